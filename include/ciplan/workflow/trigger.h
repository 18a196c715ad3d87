/* A workflow's `on`: which events start it. */
#ifndef CIPLAN_WORKFLOW_TRIGGER_H
#define CIPLAN_WORKFLOW_TRIGGER_H

#include "ciplan/workflow/event.h"
#include "ciplan/yaml/yaml.h"

typedef struct {
    Strings patterns; /* empty: no filter */
    bool ignore;      /* the -ignore twin */
} Filter;

typedef struct Cron Cron;

typedef struct {
    const char *event;
    const Node *key, *node; /* `node` is NULL where the event is only named */
    Strings types;
    Filter branches, tags, paths;
    Strings workflows; /* of workflow_run */
    VEC(const Cron *) crons;
} Trigger;

typedef VEC(Trigger) Triggers;
typedef VEC(double) Moments;

bool triggers_read(Arena *arena, const Node *on, Triggers *triggers, Diagnostics *diags);
const Trigger *triggers_find(const Triggers *triggers, const char *event);

typedef struct {
    Truth fires;        /* false only if it provably does not */
    const char *reason; /* for false and unknown: a clause for the user */
    Place place;
} Firing;

Firing triggers_fire(Arena *arena, const Triggers *triggers, const Event *event);

/* Adds the moments in [from, until) at which a schedule fires. */
void cron_moments(Arena *arena, const Cron *cron, double from, double until, Moments *moments);

#endif
