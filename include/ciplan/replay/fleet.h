/* What a forecast says of the machines: their price by the month, and how far to trust its queues.
 */
#ifndef CIPLAN_REPLAY_FLEET_H
#define CIPLAN_REPLAY_FLEET_H

#include "ciplan/replay/queues.h"
#include "ciplan/replay/stages.h"

/* machine_prices.c: adds the machines that the reported jobs use to each trial's cost. */
void machines_charge(const Replayed *replayed);
/* The dearest setting by the month that the machine carries; 0 if there is none. */
double machine_usd_per_month(const Settings *settings, const Machine *machine);

/* pool_notes.c; `diags` may be NULL. */
void pools_assume(const Replayed *replayed);
void pools_warn(const Replayed *replayed, Diagnostics *diags);

#endif
