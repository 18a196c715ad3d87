/* Finds the commit to compare with, or says what to fetch. */
#include "ciplan/cli/base.h"

#include "ciplan/base/file.h"
#include "ciplan/base/json.h"
#include "ciplan/config/store_folder.h"
#include "ciplan/git/git.h"
#include "ciplan/history/store.h"
#include "ciplan/repo/default_branch.h"

#include <stdlib.h>

enum { LARGEST_EVENT = 32 * 1024 * 1024 };

static const char NO_BASE[] = "no-base";

typedef struct {
    Arena *arena;
    const char *root;
    const Strings *named;
    Diagnostics *diags;
    BaseCommit *found;
} Search;

static Search search_of(Session *session, BaseCommit *found)
{
    return (Search){session->cli->arena, session->root, &session->named, &session->cli->diags,
                    found};
}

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
    Search search = search_of(session, found);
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

/* Workflows, and the local actions that they may use. */
static Strings pathspecs_of_workflows(const Search *search)
{
    Strings patterns = KEY_PATH(search->arena, ":(glob)" WORKFLOWS_FOLDER "/*.yml",
                                ":(glob)" WORKFLOWS_FOLDER "/*.yaml", ":(glob)**/action.yml",
                                ":(glob)**/action.yaml");
    EACH (path, *search->named) {
        PUSH(search->arena, patterns, arena_printf(search->arena, ":(literal)%s", *path));
    }
    return patterns;
}

static bool has_uncommitted_edits(const Search *search)
{
    Strings patterns = pathspecs_of_workflows(search);
    return git_has_edits(search->arena, search->root, &patterns);
}

bool base_index_is_merged(Session *session)
{
    Search search = search_of(session, NULL);
    Strings patterns = pathspecs_of_workflows(&search);
    Strings unmerged = git_unmerged_files(search.arena, search.root, &patterns);
    return unmerged.count == 0 ||
           diag_error(search.diags, (Place){.file = unmerged.items[0]}, "unmerged",
                      "a merge has left this in conflict; resolve that, and \"git add\" it");
}

typedef struct {
    const char *commit, *branch; /* either may be NULL */
    bool is_parent;              /* of HEAD */
} MergeTarget;

/* A pull request is checked out as a test merge, whose first parent is newer than the event's word
 * for it if the target has moved. */
static MergeTarget target_in_actions(const Search *search, const char *head, const cJSON *payload,
                                     bool is_queue)
{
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

/* Under pull_request_target the checkout is the default branch, which may be ahead of the event's
 * target. Under other events it may be a rewritten copy of the change, so proof is needed. */
static bool lacks_the_change(const Search *search, const char *head, const cJSON *request,
                             MergeTarget target)
{
    const char *proposed = json_string(json_member(request, "head"), "sha");
    if (target.is_parent || text_equal(head, json_string(request, "merge_commit_sha")) ||
        git_contains(search->arena, search->root, head, proposed)) {
        return false;
    }
    return text_equal(setting("GITHUB_EVENT_NAME"), "pull_request_target") ||
           text_equal(head, target.commit) ||
           git_contains(search->arena, search->root, commit_of_branch(search, target.branch), head);
}

static bool find_target(const Search *search, const char *head, const cJSON *payload, bool is_queue)
{
    MergeTarget target = target_in_actions(search, head, payload, is_queue);
    if (lacks_the_change(search, head, json_member(payload, "pull_request"), target)) {
        return has_uncommitted_edits(search)
                   ? take(search, head, "HEAD")
                   : diag_error(search->diags, NOWHERE, NO_BASE,
                                "this checkout is the target itself, so the change is not in it; "
                                "use ciplan's action, run on the pull_request event, or check out "
                                "the pull request's merge commit");
    }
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

const char *event_default_branch(Arena *arena)
{
    return json_string(json_member(event_payload(arena), "repository"), "default_branch");
}

static DefaultBranch default_branch(const Search *search)
{
    Store store = {0};
    store_open(search->arena, store_folder(search->arena, search->root), &store, NULL);
    const char *told =
        store.default_branch != NULL ? store.default_branch : event_default_branch(search->arena);
    return default_branch_find(search->arena, (BranchClues){.told = told, .root = search->root});
}

typedef struct {
    const char *commit; /* NULL if there is none */
    const char *copy;   /* of the branch, such as upstream/main */
} MergeBase;

/* The latest one: a fork's copy of the branch may be far behind the project's. */
static MergeBase merge_base_with(const Search *search, const char *commit, const char *branch)
{
    MergeBase latest = {0};
    Strings copies = git_branch_copies(search->arena, search->root, branch);
    EACH (copy, copies) {
        const char *base = git_merge_base(search->arena, search->root, commit, *copy);
        if (base != NULL && !git_contains(search->arena, search->root, latest.commit, base)) {
            latest = (MergeBase){base, *copy};
        }
    }
    return latest;
}

/* What uncommitted edits start from. Those that a merge of the default branch brings are others'.
 */
static bool take_last_commit(const Search *search, const char *head)
{
    const char *merged = commit_of(search, "MERGE_HEAD");
    if (merged == NULL) {
        return take(search, head, "HEAD");
    }
    const char *branch = default_branch(search).name;
    const char *local = commit_of(search, arena_printf(search->arena, "refs/heads/%s", branch));
    const char *brought = git_contains(search->arena, search->root, local, merged)
                              ? merged
                              : merge_base_with(search, merged, branch).commit;
    return brought == NULL || git_contains(search->arena, search->root, head, brought)
               ? take(search, head, "HEAD")
               : take(search, brought, branch);
}

static bool find_merge_base(const Search *search, const char *head)
{
    Arena *arena = search->arena;
    DefaultBranch branch = default_branch(search);
    MergeBase base = merge_base_with(search, head, branch.name);
    if (base.commit != NULL) {
        return take(search, base.commit,
                    text_equal(base.commit, head)
                        ? "HEAD"
                        : arena_printf(arena, "the merge base with %s", base.copy));
    }
    bool is_here = commit_of_branch(search, branch.name) != NULL;
    bool is_shallow = git_is_shallow(arena, search->root);
    if (!is_shallow && (branch.is_guess || is_here)) {
        return diag_error(search->diags, NOWHERE, NO_BASE,
                          "the workflows have no uncommitted edits, and %s; say what to compare "
                          "with, as in --base HEAD~1",
                          is_here ? "HEAD shares no history with the default branch"
                                  : "the default branch is not known");
    }
    return diag_error(
        search->diags, NOWHERE, NO_BASE,
        "this checkout %slacks the commit where HEAD left %s. Run \"git fetch %sorigin "
        "%s:refs/remotes/origin/%s\", give actions/checkout \"fetch-depth: 0\", or "
        "name a commit with --base",
        is_shallow ? "is shallow, and " : "", branch.name, is_shallow ? "--unshallow " : "",
        branch.name, branch.name);
}

bool base_commit_by_default(Session *session, BaseCommit *found)
{
    Cli *cli = session->cli;
    Search search = search_of(session, found);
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
        return take_last_commit(&search, head);
    }
    const char *event = setting("GITHUB_EVENT_NAME");
    bool is_queue = text_equal(event, "merge_group");
    /* A review of a pull request has the same checkout as the pull request. */
    if (is_queue || (event != NULL && text_starts_with(event, "pull_request"))) {
        return find_target(&search, head, event_payload(search.arena), is_queue);
    }
    return has_uncommitted_edits(&search) ? take_last_commit(&search, head)
                                          : find_merge_base(&search, head);
}
