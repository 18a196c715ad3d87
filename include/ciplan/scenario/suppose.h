/* What a forecast takes from outside the workflows and the history. */
#ifndef CIPLAN_SCENARIO_SUPPOSE_H
#define CIPLAN_SCENARIO_SUPPOSE_H

#include "ciplan/config/settings.h"
#include "ciplan/history/history.h"

typedef enum {
    SUPPOSE_SPEEDUP,  /* `amount` times as fast */
    SUPPOSE_DURATION, /* takes `amount` seconds */
    SUPPOSE_FAILURE   /* fails after `amount` seconds */
} SuppositionKind;

typedef struct {
    SuppositionKind kind;
    const char *name;     /* a job id or display name; * is a wildcard */
    const char *workflow; /* a path or file name; may be NULL */
    double amount;
} Supposition;

typedef struct {
    VEC(Supposition) jobs;
    RunnerSettings capacities; /* laid over the settings' */
} Suppositions;

/* Gives the files that a run's commit changed, or false if they are not known. `previous_sha` is
 * the commit of the branch's last recorded push, or NULL. `read` may be NULL. */
typedef struct {
    bool (*read)(void *state, Arena *arena, const RunRecord *run, const char *previous_sha,
                 Strings *files);
    void *state;
} ChangedFiles;

#endif
