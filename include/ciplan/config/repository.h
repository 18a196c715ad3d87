/* A repository on disk: where it is, its settings, and the copies of other people's workflows. */
#ifndef CIPLAN_CONFIG_REPOSITORY_H
#define CIPLAN_CONFIG_REPOSITORY_H

#include "ciplan/config/settings.h"
#include "ciplan/workflow/project.h"

#define SETTINGS_PATH ".github/ciplan.yml"

/* The nearest folder from here up that has .github/workflows, stopping at one that has .git; else
 * here. It is relative: ".", ".." and so on. */
const char *repository_root(Arena *arena);

typedef struct {
    const char *root;
    /* From the root; as it was named, for a file outside any .github. NULL for all the workflows,
     * where the repository or the folder of its workflows was named. */
    const char *path;
    const char *file; /* to open */
} Location;

/* Where a WORKFLOW of the command line lies: under the folder above its .github, else in the
 * repository around the current folder. A bare name such as ci.yml that is no file here is looked
 * for among that repository's workflows. The file need not exist. */
Location repository_locate(Arena *arena, const char *named);
/* The same, without asking the file system again for a neighbour of the `last` one. */
Location repository_locate_after(Arena *arena, Location last, const char *named);
/* NULL after an error, which for a missing file names the likeliest one. */
const Source *repository_read_named(Arena *arena, Location location, Diagnostics *diags);
/* The error for a repository without workflows. */
void repository_report_empty(const char *root, Diagnostics *diags);

/* ROOT/.github/ciplan.yml (or .yaml), or the defaults if there is none. False after errors. */
bool repository_settings(Arena *arena, const char *root, Settings *settings, Diagnostics *diags);
/* Looks in the folder that the settings give, then in ROOT/.ciplan/remotes/OWNER/REPO. */
RemoteReader repository_remotes(Arena *arena, const char *root, const Settings *settings);
/* The composite actions at a commit, in git's index if that is "", or on disk if it is NULL. */
LocalActions *repository_actions(Arena *arena, const char *root, const char *commit);

/* Warns of the traps in one workflow of a project, or in all of them if `workflow` is NULL. */
void project_warn(const Project *project, const Workflow *workflow, const Settings *settings,
                  Diagnostics *diags);

#endif
