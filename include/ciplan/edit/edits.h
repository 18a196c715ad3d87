/* What --set, --unset, --drop, --shards and --runs-on do to a project. */
#ifndef CIPLAN_EDIT_EDITS_H
#define CIPLAN_EDIT_EDITS_H

#include "ciplan/config/settings.h"
#include "ciplan/edit/patch.h"
#include "ciplan/workflow/project.h"
#include "ciplan/workflow/shards.h"

typedef enum { EDIT_SET, EDIT_UNSET, EDIT_DROP, EDIT_SHARDS, EDIT_RUNS_ON } EditKind;

typedef struct {
    EditKind kind;
    const char *argument; /* as typed; for EDIT_SHARDS, with one count */
} Edit;

typedef VEC(Edit) Edits;

typedef struct {
    const Settings *settings;
    const Value *supplied; /* --context; may be NULL */
    Strings workflows;     /* the paths that an edit without FILE: looks in first; none: all */
} EditScope;

/* In order; only their joint result must be valid. NULL after errors: an edit fits nothing or
 * several workflows, or they break one. */
const Project *edits_apply(Arena *arena, const Project *project, const EditScope *scope,
                           const Edits *edits, Diagnostics *diags);
/* The option with its argument. */
const char *edit_text(Arena *arena, Edit edit);
/* Whether the same fault is listed for the same file, at any line. */
bool fault_is_listed(const Diagnostics *diags, const Diagnostic *wanted);
const Project *project_without_file(Arena *arena, const Project *project, const char *path);
/* Splits FILE: off an option's argument, and gives the rest. `*file` is NULL if there is none. */
const char *edit_split_file(Arena *arena, const char *argument, const char **file);
/* The present count of the job that an argument of --shards names, or 0. */
int edit_present_shards(Arena *arena, const Project *project, const EditScope *scope,
                        const char *name);

/* The workflow's file with `count` shards, every copy of the total included. NULL after errors. */
const Source *edit_shard_count(Arena *arena, const Workflow *workflow, const Job *job,
                               const ShardAxis *axis, int count, Diagnostics *diags);

#endif
