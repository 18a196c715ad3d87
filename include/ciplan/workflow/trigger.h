/* A workflow's `on`: which events start it. */
#ifndef CIPLAN_WORKFLOW_TRIGGER_H
#define CIPLAN_WORKFLOW_TRIGGER_H

#include "ciplan/workflow/cron.h"
#include "ciplan/workflow/event.h"
#include "ciplan/workflow/filter.h"
#include "ciplan/yaml/yaml.h"

typedef struct {
    const char *event;
    const Node *key, *node; /* `node` is NULL where the event is only named */
    Strings types;
    Filter branches, tags, paths;
    Strings workflows; /* of workflow_run */
    VEC(const Cron *) crons;
} Trigger;

typedef VEC(Trigger) Triggers;

bool triggers_read(Arena *arena, const Node *on, Triggers *triggers, Diagnostics *diags);
const Trigger *triggers_find(const Triggers *triggers, const char *event);
/* Whether GitHub has an event of this name; if not, `nearest` is the likeliest one, or NULL. */
bool trigger_event_exists(const char *name, const char **nearest);

typedef struct {
    Truth fires;        /* false only if it provably does not */
    const char *reason; /* for false and unknown: a clause for the user */
    Place place;
} Firing;

/* An event without a name may be any. One without an action is taken for an everyday one. */
Firing triggers_fire(Arena *arena, const Triggers *triggers, const Event *event);

#endif
