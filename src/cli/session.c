#include "ciplan/cli/session.h"

#include "ciplan/base/file.h"
#include "ciplan/cli/base.h"
#include "ciplan/cli/contexts.h"
#include "ciplan/cli/recorded_runs.h"
#include "ciplan/edit/unified.h"
#include "ciplan/git/git.h"
#include "ciplan/repo/default_branch.h"
#include "ciplan/repo/versions.h"
#include "ciplan/review/changed_files.h"

#include <math.h>

enum { MOST_TRIALS = 1000000, MOST_THREADS = 1024 };

bool session_begin(Session *session, Cli *cli)
{
    *session = (Session){.cli = cli, .edit_options = edit_options_read(cli)};
    session->next_runs = cli_int(cli, OPTION_NEXT, 1, MOST_TRIALS, 0);
    session->suppose = session->edit_options.suppose;
    session->has_edits =
        session->edit_options.edits.count + session->edit_options.supposed.count > 0;
    session->replay = (ReplayOptions){.settings = &session->settings,
                                      .supplied = cli_supplied(cli),
                                      .event = cli_event(cli).name,
                                      .runs_per_month = cli_positive(cli, OPTION_RUNS_PER_MONTH, 0),
                                      .seed = cli_uint64(cli, OPTION_SEED, 1),
                                      .trials = cli_int(cli, OPTION_TRIALS, 1, MOST_TRIALS, 0),
                                      .threads = cli_int(cli, OPTION_THREADS, 1, MOST_THREADS, 0),
                                      .trace = cli_has(cli, OPTION_TRACE)};
    EACH (pool, session->suppose.capacities) {
        PUSH(cli->arena, session->replay.resized_labels, pool->label);
    }
    return cli_locate(cli, &session->root, &session->named) && !cli_failed(cli);
}

/* With WORKFLOW named, the faults of other files are not this command's business. */
static const Project *load_project(Session *session, Sources files)
{
    Arena *arena = session->cli->arena;
    Diagnostics *diags = &session->cli->diags;
    RemoteReader remote = repository_remotes(arena, session->root, &session->settings);
    if (cli_has(session->cli, OPTION_STAGED)) {
        remote.actions = repository_actions(arena, session->root, "");
    }
    if (session->named.count == 0) {
        return project_load(arena, files, remote, diags);
    }
    Diagnostics found = {.arena = arena};
    const Project *project = project_load(arena, files, remote, &found);
    Strings reached = paths_reached_from(arena, &files, &session->named);
    Diagnostics own = {.arena = arena};
    EACH (diagnostic, found.list) {
        const char *file = diagnostic->place.file;
        if (sources_find(&files, file) == NULL || strings_contain(&reached, file)) {
            PUSH(arena, own.list, *diagnostic);
        } else if (diagnostic->severity == SEVERITY_ERROR) {
            diag_warn(diags, (Place){.file = file}, "workflow-left-out",
                      "this workflow has errors and is left out; `ciplan expand` lists them");
        }
    }
    diag_merge(diags, &own);
    return project;
}

/* A called workflow has no runs of its own: it is reported through those of its callers. */
static Strings paths_to_report(const Session *session)
{
    Arena *arena = session->cli->arena;
    const Project *project = session->project;
    Strings paths = {0};
    EACH (path, session->named) {
        strings_add_once(arena, &paths, *path);
        const Workflow *named = project_find(project, *path);
        if (named == NULL || triggers_find(&named->triggers, "workflow_call") == NULL) {
            continue;
        }
        EACH (file, project->files) {
            Strings caller = KEY_PATH(arena, (*file)->path);
            Strings reached = paths_reached_from(arena, &project->files, &caller);
            if (strings_contain(&reached, *path)) {
                strings_add_once(arena, &paths, (*file)->path);
            }
        }
    }
    return paths;
}

static void find_required_checks(Session *session)
{
    Arena *arena = session->cli->arena;
    session->asked_checks = cli_list(session->cli, OPTION_REQUIRE);
    const Node *listed = node_get(session->settings.budgets, "require");
    for (size_t i = 0; listed != NULL && i < (listed->kind == NODE_LIST ? listed->count : 1); i++) {
        const Node *name = listed->kind == NODE_LIST ? listed->items[i] : listed;
        if (node_is_scalar(name) && name->kind != NODE_NULL) {
            strings_add_once(arena, &session->asked_checks, name->text);
        }
    }
    EACH (name, session->asked_checks) {
        strings_add_once(arena, &session->replay.required_checks, *name);
    }
    EACH (name, session->history.required_checks) {
        strings_add_once(arena, &session->replay.required_checks, *name);
    }
}

/* A folder that merely lies inside some repository is not that repository. */
const char *session_git_root(const Session *session)
{
    return file_exists(path_join(session->cli->arena, session->root, ".git")) ? session->root
                                                                              : NULL;
}

void session_find_branch(Session *session, const Project *base)
{
    Arena *arena = session->cli->arena;
    ReplayOptions *options = &session->replay;
    const char *root = session_git_root(session);
    /* actions/checkout leaves no origin/HEAD, but its event tells. */
    const char *told = root != NULL ? event_default_branch(arena) : NULL;
    DefaultBranch branch = default_branch_find(
        arena, (BranchClues){told, root, &session->history, base, session->edited});
    options->default_branch = branch.name;
    options->default_branch_guessed = branch.is_guess;
    if (root != NULL) {
        options->changed_files =
            changed_files_from_git(arena, root, &session->history, branch.name);
    }
}

void session_find_versions(Session *session, const Project *base)
{
    /* A draft outside the workflows' folder stands alone, for whatever the runs ran. */
    EACH (file, base->files) {
        if (!text_starts_with((*file)->path, WORKFLOWS_FOLDER "/")) {
            return;
        }
    }
    session->replay.versions =
        versions_find(session->cli->arena, session_git_root(session), &session->history,
                      session->replay.default_branch, base);
}

static void identify_repository(Session *session)
{
    Arena *arena = session->cli->arena;
    ReplayOptions *options = &session->replay;
    bool has_git = session_git_root(session) != NULL;
    GitRemote remote;
    options->repository = session->settings.repository != NULL ? session->settings.repository
                                                               : session->history.repository;
    if (options->repository == NULL && has_git && git_remote(arena, session->root, &remote)) {
        options->repository = remote.repository;
    }
    session_find_branch(session, session->project);
}

bool session_load_workflows(Session *session, Sources files)
{
    Cli *cli = session->cli;
    session->project = load_project(session, files);
    session->replay.workflows = paths_to_report(session);
    session->edit_scope = (EditScope){&session->settings, session->replay.supplied, session->named};
    session->edited = edits_apply(cli->arena, session->project, &session->edit_scope,
                                  &session->edit_options.edits, &cli->diags);
    return session->edited != NULL;
}

bool session_load(Session *session, Sources files)
{
    Cli *cli = session->cli;
    if (!session_load_workflows(session, files)) {
        return false;
    }
    size_t errors = cli->diags.error_count;
    HistoryRequest request = {cli_list(cli, OPTION_HISTORY), session->root,
                              cli_moment(cli, OPTION_SINCE, NAN),
                              cli_moment(cli, OPTION_UNTIL, NAN)};
    if (request.since > request.until) {
        cli_usage_error(cli, "--since is later than --until");
    }
    if (cli->diags.error_count > errors ||
        !history_load(cli->arena, &request, &session->history, &cli->diags)) {
        return false;
    }
    find_required_checks(session);
    identify_repository(session);
    return true;
}

/* Whether any workflow that the command is about can be expanded, or none is broken. */
static bool has_something_to_show(const Session *session)
{
    EACH (workflow, session->project->workflows) {
        if (!(*workflow)->broken &&
            (session->named.count == 0 || strings_contain(&session->named, (*workflow)->path))) {
            return true;
        }
    }
    return !cli_failed(session->cli);
}

bool session_open(Session *session, Cli *cli)
{
    if (!session_begin(session, cli)) {
        return false;
    }
    Snapshot snapshot = snapshot_of_folder(cli->arena, session->root, &session->named, &cli->diags);
    if (!cli_has_named(cli, &session->named, &snapshot.files, &snapshot.files) ||
        !settings_read(cli->arena, snapshot.settings, &session->settings, &cli->diags) ||
        !session_load(session, snapshot.files)) {
        return false;
    }
    session_find_versions(session, session->project);
    if (snapshot.files.count == 0 && session->history.runs.count == 0 && !cli_failed(cli)) {
        recorded_runs_report_nothing(session);
    }
    EACH (workflow, session->edited->workflows) {
        const Strings *reported = &session->replay.workflows;
        if (reported->count == 0 || strings_contain(reported, (*workflow)->path)) {
            project_warn(session->edited, *workflow, &session->settings, &cli->diags);
        }
    }
    return has_something_to_show(session);
}
