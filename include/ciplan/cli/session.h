/* The loading that the commands share: from the options to workflows, settings and history.
 *
 *     Session session;
 *     if (session_open(&session, cli)) {
 *         Replay *replay =
 *             replay_open(arena, session.project, &session.history, &session.replay, diags);
 *         replay_forecast(arena, replay, session.edited, &session.suppose, diags);
 *     }
 *
 * A Session points into itself: do not copy one. */
#ifndef CIPLAN_CLI_SESSION_H
#define CIPLAN_CLI_SESSION_H

#include "ciplan/cli/edit_options.h"
#include "ciplan/cli/snapshot.h"
#include "ciplan/replay/replay.h"

typedef struct {
    Cli *cli;
    const char *root; /* the repository's folder */
    Strings named;    /* the paths of the WORKFLOW arguments, from there */
    Settings settings;
    const Project *project; /* the files as they are */
    History history;
    /* Also the paths to report on, --context, the repository and its required checks. */
    ReplayOptions replay;
    Strings asked_checks; /* the required checks that options and settings name */
    EditOptions edit_options;
    EditScope edit_scope;
    const Project *edited; /* `project` after the edit options; the same pointer without any */
    Suppositions suppose;
    int next_runs;  /* --next; 0 for a month's */
    bool has_edits; /* an edit option or a supposition was given */
} Session;

/* False if nothing can be done. A broken workflow is no such case: its errors are in `diags`, the
 * others are loaded, and the command still ends with status 2. A repository without workflows is an
 * error, unless it has history. */
bool session_open(Session *session, Cli *cli);

/* The steps of session_open, for a command that takes its files from elsewhere. The first reads the
 * options and finds the root. The second needs `settings` filled in. */
bool session_begin(Session *session, Cli *cli);
bool session_load(Session *session, Sources files);
/* The second step, without the history. */
bool session_load_workflows(Session *session, Sources files);

/* NULL unless the root is that of a git repository. */
const char *session_git_root(const Session *session);
/* Settles the default branch, going by the filters of `base` where nothing else tells. */
void session_find_branch(Session *session, const Project *base);
/* Finds the versions that the runs ran, sharing with `base` the files that are the same. */
void session_find_versions(Session *session, const Project *base);

#endif
