/* Finds a repository from the WORKFLOW arguments, and reads its files. */
#ifndef CIPLAN_CLI_SNAPSHOT_H
#define CIPLAN_CLI_SNAPSHOT_H

#include "ciplan/cli/cli.h"
#include "ciplan/config/repository.h"

#define WORKFLOWS_FOLDER ".github/workflows"

/* What a repository holds at one moment. */
typedef struct {
    Sources files;
    const Source *settings; /* may be NULL */
} Snapshot;

/* The root that the arguments share, and their paths from it. The files need not exist. */
bool cli_locate(Cli *cli, const char **root, Strings *named);

/* `named` files that are missing are left out. If all of `named` lie outside the workflows' folder,
 * they stand alone, with only what they call. */
Snapshot snapshot_of_folder(Arena *arena, const char *root, const Strings *named,
                            Diagnostics *diags);
/* The same from a commit, or from the index if that is NULL. */
bool snapshot_of_git(Arena *arena, const char *root, const char *commit, const Strings *named,
                     Snapshot *snapshot, Diagnostics *diags);
/* The *.yml and *.yaml of any folder, as if they lay in the workflows' folder. */
Sources snapshot_of_loose_files(Arena *arena, const char *folder, Diagnostics *diags);
/* Reports each of `named` that is among neither set of files. */
bool cli_has_named(Cli *cli, const Strings *named, const Sources *files, const Sources *others);
/* `named` and the paths of the files that they call, at any depth. */
Strings paths_reached_from(Arena *arena, const Sources *files, const Strings *named);

#endif
