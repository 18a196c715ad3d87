/* The schedules of `on.schedule`. */
#ifndef CIPLAN_WORKFLOW_CRON_H
#define CIPLAN_WORKFLOW_CRON_H

#include "ciplan/base/diag.h"

enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS };

typedef struct Cron {
    const char *text;
    Place place;
    const char *zone;             /* an IANA name; NULL for UTC */
    uint64_t values[CRON_FIELDS]; /* bit n is set if the field takes n */
    bool either_day;              /* day and weekday are both restricted, so either will do */
} Cron;

typedef VEC(double) Moments;

/* NULL after an error. */
Cron *cron_parse(Arena *arena, const char *text, Place place, Diagnostics *diags);
/* False after an error. A machine without zone data gets a warning, and UTC. */
bool cron_set_zone(Arena *arena, Cron *cron, const char *zone, Place place, Diagnostics *diags);
/* Adds the moments in [from, until) at which a schedule fires, within ten years of `until`. A zone
 * is read through the process's TZ, so only the main thread may call this. */
void cron_moments(Arena *arena, const Cron *cron, double from, double until, Moments *moments);

#endif
