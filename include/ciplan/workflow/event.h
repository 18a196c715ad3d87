/* What set a run off, and the `github` context that follows from it. */
#ifndef CIPLAN_WORKFLOW_EVENT_H
#define CIPLAN_WORKFLOW_EVENT_H

#include "ciplan/base/diag.h"
#include "ciplan/expr/value.h"

/* Whatever is NULL or 0 is not known, and stays unknown in expressions. */
typedef struct {
    const char *name;           /* push, pull_request, ... */
    const char *action;         /* the activity type */
    const char *branch;         /* pushed or chosen; for a pull request, its source */
    const char *tag;            /* instead of `branch` */
    const char *base_branch;    /* the target of a pull request or merge group */
    const char *default_branch; /* of the repository */
    const char *repository;     /* owner/name */
    const char *head_repository;
    int64_t pull_request; /* its number */
    const char *head_sha; /* pushed, or the pull request's head */
    const char *sha;      /* github.sha: for a pull request, the test merge */
    const char *run_id, *run_number;
    int run_attempt;
    const char *actor;
    const Strings *changed_files;
} Event;

bool event_is_pull_request(const char *name); /* pull_request or pull_request_target */
/* `base_branch`, else what the name of a merge queue's branch says; NULL if neither tells. */
const char *event_target_branch(Arena *arena, const Event *event);
/* Sets `branch` or `tag` from "main", "refs/heads/main" or "refs/tags/v1". */
void event_set_ref(Event *event, const char *ref);

/* The contexts of a run of the workflow at `path`: `github`, open `vars` and `inputs`, with the
 * user's `supplied` object (may be NULL) laid over them. What an event provably lacks is null, such
 * as github.event.pull_request or an input on a push. Every value that follows from `branch`,
 * `tag`, `head_repository`, `pull_request` or `actor` is watched. */
const Value *event_contexts(Arena *arena, const Event *event, const char *workflow_name,
                            const char *path, const Value *supplied);

#endif
