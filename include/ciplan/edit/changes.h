/* How two versions of a repository's workflows differ, as edits that can be made one by one. */
#ifndef CIPLAN_EDIT_CHANGES_H
#define CIPLAN_EDIT_CHANGES_H

#include "ciplan/edit/edits.h"
#include "ciplan/edit/tree.h"
#include "ciplan/workflow/project.h"

typedef struct {
    KeyPath path;      /* empty: the whole file */
    const Node *value; /* NULL: removed */
} TreeEdit;

/* One edit as its author would count it: a new job comes with the `needs` that name it. */
typedef struct {
    const char *file;
    const char *job;  /* NULL outside a job */
    KeyPath path;     /* the key to point at */
    const char *text; /* a clause: "test now needs lint" */
    VEC(TreeEdit) edits;
    const char *former_file; /* NULL unless the change is that the file has moved */
} Change;

typedef VEC(Change) Changes;

/* Keys that no forecast rests on, such as `permissions`, are left out. */
Changes changes_between(Arena *arena, const Project *before, const Project *after);
/* `project` with some changes towards `after`. Files are written anew, so their places are void. */
const Project *changes_apply(Arena *arena, const Project *project, const Project *after,
                             const Change *changes, size_t count);
/* Where `path` stands in `workflow`, the file as it is saved. For a key that only another version
 * has, the place of what follows it. Any of the three may be NULL. */
Place place_of_key(const char *file, const Workflow *workflow, const Workflow *before,
                   const Workflow *after, KeyPath path);

/* Equal, and with their keys in one order, on which the names of legs rest. */
bool node_same(const Node *a, const Node *b);
/* They differ in comments and layout at most. */
bool projects_same(const Project *a, const Project *b);

/* The clause for a key of a job, or of the workflow if `job` is NULL. */
const char *change_describe(Arena *arena, const char *job, const char *key, const Node *before,
                            const Node *after);
const char *change_describe_matrix(Arena *arena, const char *job, const Workflow *before,
                                   const Workflow *after);

#endif
