/* Made-up events that start a workflow, with every part known, to try its expressions on. */
#ifndef CIPLAN_WORKFLOW_SAMPLES_H
#define CIPLAN_WORKFLOW_SAMPLES_H

#include "ciplan/workflow/trigger.h"

typedef struct {
    Event events[2];
    size_t count; /* 2 if the trigger takes unrelated changes: two branches or pull requests */
} Samples;

/* None if no everyday event passes the trigger's filters. */
Samples samples_of(Arena *arena, const Triggers *triggers, const Trigger *trigger);

#endif
