/* The folder versions/ of the store: each distinct workflow file once, named by its git id, and an
 * index of which files each commit had. A file is saved before the index names it. */
#ifndef CIPLAN_HISTORY_VERSIONS_H
#define CIPLAN_HISTORY_VERSIONS_H

#include "ciplan/history/store.h"

#define SAVED_WORKFLOWS ".github/workflows/"

/* Whether it is a whole id of git's, and so safe in a path and in a URL. */
bool is_git_id(const char *text);
/* Whether it is that of a workflow's file, and so safe in a path. */
bool is_workflow_file_name(const char *name);
SavedFile saved_file_of(const Store *store, const char *name, const char *id);

/* What is damaged is left out, with a warning: fetch saves it again. */
void versions_read(const Store *store, SavedVersions *versions);
/* In the locked store. */
bool versions_write(const Store *store, const SavedVersions *versions);

#endif
