/* What the edit options share, and others that pick or edit jobs. */
#ifndef CIPLAN_EDIT_EDITOR_H
#define CIPLAN_EDIT_EDITOR_H

#include "ciplan/edit/edits.h"
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"
#include "ciplan/workflow/expand.h"

/* One option being applied. Functions that take one give false after an error. */
typedef struct {
    Arena *arena;
    const Project *project; /* as edited so far */
    const EditScope *scope;
    Diagnostics *diags;
    const char *option; /* with its argument, for messages */
    const char *file;   /* FILE:, or NULL */
    const char *event;  /* @EVENT, or NULL */
} Editor;

bool editor_fail(const Editor *editor, Place place, const char *format, ...) PRINTF_LIKE(3, 4);
/* Takes `edited` into the project; it is NULL after an error. */
bool editor_save(Editor *editor, const Source *edited);
/* Some of `choices` for a message: "a, b, c and 9 more". */
const char *editor_choices(Arena *arena, const Strings *choices);

typedef bool (*WorkflowTest)(const Editor *editor, const Workflow *workflow, const void *state);

/* The workflows that FILE:, else the scope, lets the edit look at. */
Workflows editor_candidates(const Editor *editor);
/* Sets `*found` to the one workflow that passes, or to NULL if none does. Several are an error. */
bool editor_find_workflow(const Editor *editor, WorkflowTest fits, const void *state,
                          const Workflow **found);

/* The legs of one job that a NAME picks. */
typedef struct {
    const ExpandedJob *job;
    const bool *picked; /* by leg */
    bool whole;
} Target;

typedef struct {
    const Workflow *workflow; /* whose runs hold the targets; they may lie in files that it calls */
    ExpandedJobs jobs;
    VEC(Target) targets;
} Selection;

bool editor_select(const Editor *editor, const char *name, Selection *selection);
/* A leg that calls `callee` though no whole target holds it, and so would change with it; or NULL.
 */
const Leg *selection_other_call(const Selection *selection, const Workflow *callee);
/* Says that `leg` would change too. */
bool editor_fail_on_bystander(const Editor *editor, const Job *job, const Leg *leg);
/* The jobs of the workflow at `path`, as it is edited so far; none if it is broken. */
ExpandedJobs editor_expand(const Editor *editor, const char *path);
/* The first expansion, at any depth, of the job `id` of the file at `path`; or NULL. */
const ExpandedJob *expanded_find(const ExpandedJobs *jobs, const char *path, const char *id);
/* The text of a target's file, as it is edited so far. */
const Source *target_source(const Editor *editor, const Target *target);

/* Some of a leg's matrix values, as a flow mapping. */
typedef VEC(const Node *) LegPatterns;

/* A leg's matrix as a flow mapping. */
const Node *leg_matrix(Arena *arena, const Leg *leg);
bool leg_fits(const Node *matrix, const Node *pattern);
/* Short patterns over `keys` that together fit the `picked` of `matrices`, and if they can, no
 * other. */
LegPatterns legs_cover(Arena *arena, const LegPatterns *matrices, const bool *picked,
                       const Strings *keys);

/* Text for expressions. */
const char *expression_of_node(Arena *arena, const Node *node);
/* Its JSON in quotes, for fromJSON. */
const char *json_literal_of_node(Arena *arena, const Node *node, JsonStyle style);
/* What an `if` says, on one line and without its ${{ }}. */
const char *expression_of_condition(Arena *arena, const char *text);

bool edit_drop(Editor *editor, const char *name);
bool edit_drop_legs(Editor *editor, const Selection *selection, const Target *target);
bool edit_runs_on(Editor *editor, const char *name, const char *labels);
bool edit_shards(Editor *editor, const char *name, const char *count);

#endif
