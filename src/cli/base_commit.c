/* Finds the commit to compare with, or says what to fetch. */
#include "ciplan/cli/base.h"

#include "ciplan/base/file.h"
#include "ciplan/base/json.h"
#include "ciplan/git/git.h"
#include "ciplan/history/store.h"

#include <stdlib.h>

enum { LARGEST_EVENT = 32 * 1024 * 1024 };

static const char NO_BASE[] = "no-base";

typedef struct {
    Arena *arena;
    const char *root;
    Diagnostics *diags;
    BaseCommit *found;
} Search;

static bool take(const Search *search, const char *commit, const char *name)
{
    const char *label = text_starts_with(commit, name)
                            ? arena_printf(search->arena, "%.7s", commit)
                            : arena_printf(search->arena, "%s (%.7s)", name, commit);
    *search->found = (BaseCommit){commit, label};
    return true;
}

static const char *commit_of(const Search *search, const char *revision)
{
    return git_commit(search->arena, search->root, revision);
}

static const char *commit_of_branch(const Search *search, const char *branch)
{
    return commit_of(search, git_branch_revision(search->arena, search->root, branch));
}

const char *say_no_git(Arena *arena, const char *root)
{
    return file_exists(path_join(arena, root, ".git"))
               ? "git cannot read this repository (\"git status\" should say why)"
               : "git finds no repository here";
}

bool base_commit_named(Session *session, const char *revision, BaseCommit *found)
{
    Search search = {session->cli->arena, session->root, &session->cli->diags, found};
    const char *commit = commit_of(&search, revision);
    commit = commit != NULL ? commit : commit_of_branch(&search, revision);
    if (commit != NULL) {
        return take(&search, commit, revision);
    }
    const char *what = file_is_folder(revision) ? "that folder holds no workflows"
                                                : "there is no such file or folder";
    if (!git_is_repository(search.arena, search.root)) {
        return diag_error(search.diags, NOWHERE, NO_BASE, "--base %s: %s, and %s", revision, what,
                          say_no_git(search.arena, search.root));
    }
    return diag_error(search.diags, NOWHERE, NO_BASE,
                      "--base %s: %s, and git knows no such revision%s", revision, what,
                      git_is_shallow(search.arena, search.root)
                          ? ". This checkout is shallow: run \"git fetch --unshallow origin "
                            "'+refs/heads/*:refs/remotes/origin/*'\", or give actions/checkout "
                            "\"fetch-depth: 0\""
                          : "");
}

static const char *setting(const char *variable)
{
    const char *value = getenv(variable);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

/* What GitHub Actions says of the event; NULL if it cannot be read. */
static const cJSON *event_payload(Arena *arena)
{
    const char *path = setting("GITHUB_EVENT_PATH");
    const Source *source =
        path != NULL ? source_read(arena, path, path, LARGEST_EVENT, NULL) : NULL;
    return source != NULL ? cJSON_ParseWithLength(source->text, source->length) : NULL;
}

typedef struct {
    const char *commit, *branch; /* either may be NULL */
    bool is_parent;              /* of HEAD */
} MergeTarget;

/* A pull request is checked out as a test merge, whose first parent is newer than the event's word
 * for it if the target has moved. */
static MergeTarget target_in_actions(const Search *search, const char *head, bool is_queue)
{
    const cJSON *payload = event_payload(search->arena);
    Strings parents = git_parents(search->arena, search->root, head);
    const char *parent = parents.count > 0 ? parents.items[0] : NULL;
    if (is_queue) {
        const char *commit = json_string(json_member(payload, "merge_group"), "base_sha");
        commit = commit != NULL ? commit : parent;
        return (MergeTarget){commit, NULL, text_equal(commit, parent)};
    }
    const cJSON *request = json_member(payload, "pull_request");
    const char *proposed = json_string(json_member(request, "head"), "sha");
    const char *branch = json_string(json_member(request, "base"), "ref");
    branch = branch != NULL ? branch : setting("GITHUB_BASE_REF");
    const char *tested = setting("GITHUB_SHA");
    bool is_test_merge =
        parents.count == 2 && (proposed != NULL ? text_equal(parents.items[1], proposed)
                                                : tested == NULL || text_equal(head, tested));
    if (is_test_merge) {
        return (MergeTarget){parent, branch, true};
    }
    return (MergeTarget){json_string(json_member(request, "base"), "sha"), branch, false};
}

static void warn_if_behind(const Search *search, const char *head, const char *target)
{
    Strings files = {0};
    git_changed_files(search->arena, search->root, head, target, &files);
    EACH (file, files) {
        if (text_starts_with(*file, WORKFLOWS_FOLDER "/")) {
            diag_warn(search->diags, (Place){.file = *file}, "behind-target",
                      "the target has changed this since the branch left it, which counts here as "
                      "undone; check out the pull request's merge commit");
        }
    }
}

static bool find_target(const Search *search, const char *head, bool is_queue)
{
    MergeTarget target = target_in_actions(search, head, is_queue);
    const char *commit = target.commit != NULL ? commit_of(search, target.commit)
                                               : commit_of_branch(search, target.branch);
    const char *name = target.branch != NULL ? target.branch : "the target";
    if (commit != NULL) {
        if (!target.is_parent) {
            warn_if_behind(search, head, commit);
        }
        return take(search, commit, name);
    }
    if (target.commit == NULL && target.branch == NULL) {
        return diag_error(search->diags, NOWHERE, NO_BASE,
                          "the event does not name its target; give it with --base");
    }
    const char *wanted = target.commit != NULL
                             ? target.commit
                             : arena_printf(search->arena, "%s:refs/remotes/origin/%s", name, name);
    return diag_error(
        search->diags, NOWHERE, NO_BASE,
        "this checkout is shallow, and lacks the commit of %s to compare with. Give "
        "actions/checkout \"fetch-depth: %d\", or run \"git fetch --depth=1 origin %s\"",
        name, target.is_parent ? 2 : 0, wanted);
}

static bool has_uncommitted_edits(const Search *search, const Strings *named)
{
    Strings patterns = KEY_PATH(search->arena, ":(glob)" WORKFLOWS_FOLDER "/*.yml",
                                ":(glob)" WORKFLOWS_FOLDER "/*.yaml");
    EACH (path, *named) {
        PUSH(search->arena, patterns, arena_printf(search->arena, ":(literal)%s", *path));
    }
    return git_has_edits(search->arena, search->root, &patterns);
}

const char *event_default_branch(Arena *arena)
{
    return json_string(json_member(event_payload(arena), "repository"), "default_branch");
}

/* NULL if nothing says, and no branch has one of the usual names. */
static const char *default_branch(const Search *search)
{
    static const char *const usual[] = {"main", "master", "trunk", "develop"};
    Store store = {0};
    const char *folder = path_join(search->arena, search->root, STORE_FOLDER);
    const char *name = git_default_branch(search->arena, search->root);
    if (name == NULL && store_open(search->arena, folder, &store, NULL)) {
        name = store.default_branch;
    }
    if (name == NULL) {
        name = event_default_branch(search->arena);
    }
    for (size_t i = 0; name == NULL && i < COUNT_OF(usual); i++) {
        name = commit_of_branch(search, usual[i]) != NULL ? usual[i] : NULL;
    }
    return name;
}

static bool find_merge_base(const Search *search, const char *head)
{
    Arena *arena = search->arena;
    const char *branch = default_branch(search);
    const char *revision = git_branch_revision(arena, search->root, branch);
    const char *commit = git_merge_base(arena, search->root, head, revision);
    if (commit != NULL) {
        return take(search, commit,
                    text_equal(commit, head)
                        ? "HEAD"
                        : arena_printf(arena, "the merge base with %s", revision));
    }
    bool is_shallow = git_is_shallow(arena, search->root);
    if (!is_shallow && (branch == NULL || revision != NULL)) {
        return diag_error(search->diags, NOWHERE, NO_BASE,
                          "the workflows have no uncommitted edits, and %s; say what to compare "
                          "with, as in --base HEAD~1",
                          branch == NULL ? "the default branch is not known"
                                         : "HEAD shares no history with the default branch");
    }
    branch = branch != NULL ? branch : "main";
    return diag_error(
        search->diags, NOWHERE, NO_BASE,
        "this checkout %slacks the commit where HEAD left %s. Run \"git fetch %sorigin "
        "%s:refs/remotes/origin/%s\", give actions/checkout \"fetch-depth: 0\", or "
        "name a commit with --base",
        is_shallow ? "is shallow, and " : "", branch, is_shallow ? "--unshallow " : "", branch,
        branch);
}

bool base_commit_by_default(Session *session, BaseCommit *found)
{
    Cli *cli = session->cli;
    Search search = {cli->arena, session->root, &cli->diags, found};
    const char *head = commit_of(&search, "HEAD");
    if (head == NULL) {
        *found = (BaseCommit){NULL, "a repository without commits"};
        return git_is_repository(search.arena, search.root) ||
               diag_error(search.diags, NOWHERE, NO_BASE,
                          "there is nothing to compare with: %s. Name a file or folder with "
                          "--base, or try an edit with an option such as --set",
                          say_no_git(search.arena, search.root));
    }
    if (cli_has(cli, OPTION_STAGED)) {
        return take(&search, head, "HEAD");
    }
    const char *event = setting("GITHUB_EVENT_NAME");
    if (event_is_pull_request(event) || text_equal(event, "merge_group")) {
        return find_target(&search, head, !event_is_pull_request(event)) &&
               (!text_equal(found->commit, head) ||
                has_uncommitted_edits(&search, &session->named) ||
                diag_error(
                    search.diags, NOWHERE, NO_BASE,
                    "this checkout is the target itself, so the change is not in it; run "
                    "on the pull_request event, or check out the pull request's merge commit"));
    }
    return has_uncommitted_edits(&search, &session->named) ? take(&search, head, "HEAD")
                                                           : find_merge_base(&search, head);
}
