/* The workflows of one repository at one moment: on disk, at a revision, or edited in memory. */
#ifndef CIPLAN_WORKFLOW_PROJECT_H
#define CIPLAN_WORKFLOW_PROJECT_H

#include "ciplan/base/map.h"
#include "ciplan/workflow/workflow.h"

enum { WORKFLOW_MAX_BYTES = 1024 * 1024 };

/* Each file's `path` is from the repository's root, such as .github/workflows/ci.yml. */
typedef VEC(const Source *) Sources;
typedef VEC(const Workflow *) Workflows;

/* What workflows use from outside their folder. `read` finds a workflow of another repository; NULL
 * if it is out of reach. */
typedef struct {
    const Source *(*read)(const void *state, Arena *arena, const char *repository, const char *path,
                          const char *ref, Diagnostics *diags);
    const void *state;
    LocalActions *actions; /* the repository's own, at the project's moment; may be NULL */
} RemoteReader;

typedef struct {
    Sources files;
    RemoteReader remote;  /* `read` may be NULL */
    Workflows workflows;  /* one for each of `files`, broken ones too */
    Map remote_workflows; /* those loaded so far, for project_with_file */
} Project;

/* The file at ROOT/PATH, shown as PATH. */
const Source *project_read_file(Arena *arena, const char *root, const char *path,
                                Diagnostics *diags);
/* Every *.yml and *.yaml in ROOT/.github/workflows, sorted; none if there is no such folder. */
Sources project_read_files(Arena *arena, const char *root, Diagnostics *diags);
/* Reads and checks the files and resolves their calls. Never NULL: see Workflow.broken. */
const Project *project_load(Arena *arena, Sources files, RemoteReader remote, Diagnostics *diags);
/* The same, for a few files: what they call is read from `root`, and follows them in the project.
 */
const Project *project_load_with_callees(Arena *arena, const char *root, Sources files,
                                         RemoteReader remote, Diagnostics *diags);
/* The same project with the file at `file->path` replaced or added. A Workflow that neither changed
 * nor calls one that did keeps its address, and its errors are not reported again. */
const Project *project_with_file(Arena *arena, const Project *project, const Source *file,
                                 Diagnostics *diags);
/* The same for any set of files, reusing those of `earlier`. */
const Project *project_with_files(Arena *arena, const Project *earlier, Sources files,
                                  Diagnostics *diags);
const Workflow *project_find(const Project *project, const char *path);

#endif
