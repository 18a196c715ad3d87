/* Asks git about commits, branches, remotes and files. */
#include "ciplan/git/git.h"

#include <stdlib.h>
#include <string.h>

#define OFFLINE "-c", "protocol.allow=never"

static const Blob NO_INPUT = {0};
/* In a fork, the first is the project's own repository. */
static const char *const REMOTES[] = {"upstream", "origin"};

static Strings split(Arena *arena, Blob bytes, char separator)
{
    Strings parts = {0};
    for (size_t at = 0; at < bytes.length;) {
        const char *end = memchr(bytes.data + at, separator, bytes.length - at);
        size_t length = end != NULL ? (size_t)(end - bytes.data) - at : bytes.length - at;
        PUSH(arena, parts, arena_strndup(arena, bytes.data + at, length));
        at += length + 1;
    }
    return parts;
}

/* What a command that ends its entries with NUL prints for the pathspecs. */
static Strings entries_for(Arena *arena, const char *folder, const char *const *command,
                           const Strings *pathspecs)
{
    Strings words = {0};
    for (; *command != NULL; command++) {
        PUSH(arena, words, *command);
    }
    PUSH(arena, words, "--");
    EACH (pathspec, *pathspecs) {
        PUSH(arena, words, *pathspec);
    }
    PUSH(arena, words, NULL);
    return split(arena, git_run(arena, folder, words.items, NO_INPUT), '\0');
}

/* Git would take a leading dash for an option. */
static bool is_revision(const char *text)
{
    return text != NULL && text[0] != '\0' && text[0] != '-';
}

bool git_is_repository(Arena *arena, const char *folder)
{
    return text_equal(git_line(arena, folder, GIT_ARGUMENTS("rev-parse", "--is-inside-work-tree")),
                      "true");
}

bool git_is_shallow(Arena *arena, const char *folder)
{
    return text_equal(
        git_line(arena, folder, GIT_ARGUMENTS("rev-parse", "--is-shallow-repository")), "true");
}

const char *git_commit(Arena *arena, const char *folder, const char *revision)
{
    if (!is_revision(revision)) {
        return NULL;
    }
    const char *commit = arena_printf(arena, "%s^{commit}", revision);
    const char *id = git_line(arena, folder, GIT_ARGUMENTS("rev-parse", "--verify", "-q", commit));
    return id != NULL && id[0] != '^' ? id : NULL;
}

Strings git_parents(Arena *arena, const char *folder, const char *commit)
{
    Strings parents = {0};
    if (!is_revision(commit)) {
        return parents;
    }
    Strings lines = split(
        arena, git_run(arena, folder, GIT_ARGUMENTS("cat-file", "commit", commit), NO_INPUT), '\n');
    for (size_t i = 1; i < lines.count && text_starts_with(lines.items[i], "parent "); i++) {
        PUSH(arena, parents, lines.items[i] + strlen("parent "));
    }
    return parents;
}

const char *git_merge_base(Arena *arena, const char *folder, const char *commit, const char *other)
{
    if (!is_revision(commit) || !is_revision(other)) {
        return NULL;
    }
    return git_line(arena, folder, GIT_ARGUMENTS("merge-base", commit, other));
}

bool git_contains(Arena *arena, const char *folder, const char *commit, const char *earlier)
{
    return is_revision(commit) && is_revision(earlier) &&
           git_run(arena, folder,
                   GIT_ARGUMENTS(OFFLINE, "merge-base", "--is-ancestor", earlier, commit), NO_INPUT)
                   .data != NULL;
}

Strings git_branch_copies(Arena *arena, const char *folder, const char *name)
{
    Strings copies = {0};
    if (!is_revision(name)) {
        return copies;
    }
    for (size_t i = COUNT_OF(REMOTES); i > 0; i--) {
        const char *copy = arena_printf(arena, "%s/%s", REMOTES[i - 1], name);
        if (git_commit(arena, folder, arena_printf(arena, "refs/remotes/%s", copy)) != NULL) {
            PUSH(arena, copies, copy);
        }
    }
    const char *followed = git_line(
        arena, folder,
        GIT_ARGUMENTS("rev-parse", "--abbrev-ref", arena_printf(arena, "%s@{upstream}", name)));
    if (followed != NULL) {
        strings_add_once(arena, &copies, followed);
    }
    if (copies.count == 0 &&
        git_commit(arena, folder, arena_printf(arena, "refs/heads/%s", name)) != NULL) {
        PUSH(arena, copies, name);
    }
    return copies;
}

const char *git_branch_revision(Arena *arena, const char *folder, const char *name)
{
    Strings copies = git_branch_copies(arena, folder, name);
    return copies.count > 0 ? copies.items[0] : NULL;
}

const char *git_default_branch(Arena *arena, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(REMOTES); i++) {
        const char *prefix = arena_printf(arena, "refs/remotes/%s/", REMOTES[i]);
        const char *head = arena_printf(arena, "%sHEAD", prefix);
        const char *ref = git_line(arena, folder, GIT_ARGUMENTS("symbolic-ref", "-q", head));
        if (ref != NULL && text_starts_with(ref, prefix)) {
            return ref + strlen(prefix);
        }
    }
    return NULL;
}

bool git_remote_parse(Arena *arena, const char *url, GitRemote *remote)
{
    const char *scheme_end = strstr(url, "://");
    const char *host = scheme_end != NULL ? scheme_end + strlen("://") : url;
    /* Without a scheme the form is [user@]host:path. */
    const char *path = host + strcspn(host, scheme_end != NULL ? "/" : ":/");
    if (path == host || *path != (scheme_end != NULL ? '/' : ':')) {
        return false;
    }
    for (const char *at = host; at < path; at++) {
        host = *at == '@' ? at + 1 : host;
    }
    path += 1 + strspn(path + 1, "/");
    char *repository = arena_strdup(arena, path);
    while (text_ends_with(repository, "/")) {
        repository[strlen(repository) - 1] = '\0';
    }
    if (text_ends_with(repository, ".git")) {
        repository[strlen(repository) - strlen(".git")] = '\0';
    }
    const char *slash = strchr(repository, '/');
    if (slash == NULL || slash[1] == '\0' || strchr(slash + 1, '/') != NULL) {
        return false;
    }
    remote->host = text_lower(arena, arena_strndup(arena, host, strcspn(host, ":/")));
    remote->repository = repository;
    return true;
}

bool git_remote(Arena *arena, const char *folder, GitRemote *remote)
{
    /* Each line reads: NAME, a tab, URL, a blank, (fetch) or (push). */
    Strings lines =
        split(arena, git_run(arena, folder, GIT_ARGUMENTS("remote", "-v"), NO_INPUT), '\n');
    size_t best = SIZE_MAX;
    EACH (line, lines) {
        const char *tab = strchr(*line, '\t');
        if (tab == NULL || strstr(tab, " (fetch)") == NULL) {
            continue;
        }
        const char *name = arena_strndup(arena, *line, (size_t)(tab - *line));
        size_t rank = 0;
        while (rank < COUNT_OF(REMOTES) && !text_equal(name, REMOTES[rank])) {
            rank++;
        }
        const char *url = arena_strndup(arena, tab + 1, strcspn(tab + 1, " "));
        best = rank < best && git_remote_parse(arena, url, remote) ? rank : best;
    }
    return best != SIZE_MAX;
}

Strings git_unmerged_files(Arena *arena, const char *folder, const Strings *pathspecs)
{
    return entries_for(
        arena, folder,
        GIT_ARGUMENTS("diff-files", "-z", "--name-only", "--relative", "--diff-filter=U"),
        pathspecs);
}

/* After `git add -N` the index has a file as empty, and a commit leaves it out. */
static Strings without_intended(Arena *arena, const char *folder, const char *path, Strings paths)
{
    Strings intended = entries_for(arena, folder,
                                   GIT_ARGUMENTS("diff-files", "-z", "--name-only", "--relative",
                                                 "--diff-filter=A", "--ita-invisible-in-index"),
                                   &(Strings){&path, 1, 1});
    Strings kept = {0};
    EACH (file, paths) {
        if (!strings_contain(&intended, *file)) {
            PUSH(arena, kept, *file);
        }
    }
    return kept;
}

bool git_list_files(Arena *arena, const char *folder, const char *commit, const char *path,
                    Strings *paths)
{
    Blob listed = {0};
    if (commit == NULL) {
        listed = git_run(arena, folder, GIT_ARGUMENTS("ls-files", "-z", "--", path), NO_INPUT);
    } else if (is_revision(commit)) {
        listed = git_run(arena, folder,
                         GIT_ARGUMENTS("ls-tree", "-r", "-z", "--name-only", commit, "--", path),
                         NO_INPUT);
    }
    *paths = split(arena, listed, '\0');
    *paths = commit == NULL ? without_intended(arena, folder, path, *paths) : *paths;
    return listed.data != NULL;
}

/* An answer of `cat-file --batch` is the line "ID TYPE SIZE" and that many bytes, or a line that
 * ends in "missing". A link that leads nowhere answers "REASON SIZE" and that many bytes. */
static Blob take_answer(Blob *rest)
{
    const char *line = rest->data;
    const char *line_end = memchr(line, '\n', rest->length);
    if (line_end == NULL) {
        return (Blob){0};
    }
    const char *last_word = line_end;
    while (last_word > line && last_word[-1] != ' ') {
        last_word--;
    }
    char *number_end = NULL;
    size_t size = strtoul(last_word, &number_end, 10);
    size_t taken = (size_t)(line_end - line) + 1 + (number_end == line_end ? size + 1 : 0);
    if (taken > rest->length) {
        return (Blob){0};
    }
    *rest = (Blob){line + taken, rest->length - taken};
    bool is_blob = number_end == line_end && text_starts_with(line + strcspn(line, " "), " blob ");
    return is_blob ? (Blob){line_end + 1, size} : (Blob){0};
}

const Blob *git_read_files(Arena *arena, const char *folder, const char *commit,
                           const Strings *paths)
{
    Buffer requests = {.arena = arena};
    EACH (path, *paths) {
        if (strchr(*path, '\n') != NULL) {
            return NULL;
        }
        buffer_printf(&requests, "%s:./%s\n", commit != NULL ? commit : "", *path);
    }
    Blob rest = git_run(arena, folder, GIT_ARGUMENTS("cat-file", "--batch", "--follow-symlinks"),
                        (Blob){requests.data, requests.length});
    if (rest.data == NULL) {
        return NULL;
    }
    Blob *contents = NEW_ARRAY(arena, Blob, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        Blob content = take_answer(&rest);
        if (content.data != NULL) {
            char *copy = arena_alloc(arena, content.length + 1, 1);
            contents[i] = (Blob){memcpy(copy, content.data, content.length), content.length};
        }
    }
    return contents;
}

bool git_has_edits(Arena *arena, const char *folder, const Strings *pathspecs)
{
    return entries_for(arena, folder, GIT_ARGUMENTS("status", "-z", "--untracked-files=all"),
                       pathspecs)
               .count > 0;
}

Strings git_known_commits(Arena *arena, const char *folder, const Strings *ids)
{
    Buffer requests = {.arena = arena};
    EACH (id, *ids) {
        if (is_revision(*id) && (*id)[strspn(*id, "0123456789abcdef")] == '\0') {
            buffer_printf(&requests, "%s\n", *id);
        }
    }
    Blob answers =
        git_run(arena, folder,
                GIT_ARGUMENTS(OFFLINE, "cat-file", "--batch-check=%(objecttype) %(objectname)"),
                (Blob){requests.data, requests.length});
    Strings lines = split(arena, answers, '\n');
    Strings known = {0};
    EACH (line, lines) {
        if (text_starts_with(*line, "commit ")) {
            PUSH(arena, known, *line + strlen("commit "));
        }
    }
    return known;
}

const char *git_commit_at(Arena *arena, const char *folder, const char *revision, double moment)
{
    if (!is_revision(revision)) {
        return NULL;
    }
    const char *before = arena_printf(arena, "--min-age=%.0f", moment);
    return git_line(
        arena, folder,
        GIT_ARGUMENTS(OFFLINE, "rev-list", "-1", "--first-parent", before, revision, "--"));
}

bool git_changed_files(Arena *arena, const char *folder, const char *base, const char *commit,
                       Strings *files)
{
    if (!is_revision(base) || !is_revision(commit)) {
        return false;
    }
    const char *range = arena_printf(arena, "%s...%s", base, commit);
    Blob listed = git_run(arena, folder,
                          GIT_ARGUMENTS(OFFLINE, "diff", "--name-only", "--no-renames",
                                        "--no-relative", "-z", range, "--"),
                          NO_INPUT);
    *files = split(arena, listed, '\0');
    return listed.data != NULL;
}
