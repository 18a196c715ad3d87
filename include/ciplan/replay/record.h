/* The explained history, for whoever reports on the record itself. */
#ifndef CIPLAN_REPLAY_RECORD_H
#define CIPLAN_REPLAY_RECORD_H

#include "ciplan/explain/facts.h"
#include "ciplan/replay/replay.h"

/* A job on a commit's critical path. */
typedef struct {
    const Fact *fact;
    double seconds; /* with the queueing before it */
} AwaitedJob;

typedef struct CommitWait {
    const char *event;
    double created, seconds;
    const Arrival *arrival; /* that ended the wait */
    VEC(AwaitedJob) path;   /* the last job first */
} CommitWait;

const Facts *replay_facts(const Replay *replay);
/* How many machines carry the label now: as the settings say, else as the history shows. 0 if
 * neither does. */
int replay_machines_carrying(const Replay *replay, const char *label);
/* Whether the options choose this attempt. */
bool replay_reports(const Replay *replay, const Arrival *arrival);
/* As in the totals; NAN for a re-run, a cancelled run and one without times. */
double arrival_recorded_wait(const Arrival *arrival);

#endif
