/* A workflow's jobs as one flat list, with what an event would make of each. */
#ifndef CIPLAN_WORKFLOW_LISTING_H
#define CIPLAN_WORKFLOW_LISTING_H

#include "ciplan/workflow/fates.h"

typedef struct {
    const ExpandedJob *job;
    const Leg *leg; /* NULL where the matrix comes out empty */
    Strings needs;  /* job paths; the first jobs of a called workflow have their caller's */
    Strings labels; /* unknown ones stand as they are written */
    bool open;      /* it stands for any number of jobs: an unknown matrix or callee */
    Fate fate;
    /* Where it is skipped: itself, or the caller whose one record stands for it. */
    const ExpandedJob *skipped_as;
} ListedJob;

typedef struct {
    const Workflow *workflow;
    const char *path; /* as shown */
    Firing firing;
    VEC(ListedJob) jobs;   /* in file order, whatever their `if` */
    bool inputs_defaulted; /* the event brings inputs, and some took their default */
} Listing;

/* `supplied` may be NULL. False if the workflow is broken or past a limit. */
bool listing_make(Arena *arena, const Workflow *workflow, const Event *event, const Value *supplied,
                  Listing *listing, Diagnostics *diags);

#endif
