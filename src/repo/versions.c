/* Gathers the versions of the workflows, and loads each distinct set of files once. */
#include "ciplan/repo/versions.h"

#include "ciplan/base/hash.h"
#include "ciplan/git/git.h"
#include "ciplan/repo/trees.h"

#include <math.h>
#include <string.h>

/* Beyond so many distinct sets of files, a commit counts as one that is not to be had. */
enum { MOST_VERSIONS = 500 };

typedef struct {
    Arena *arena, *scratch;
    const Project *base;
    Map blobs;   /* from git, by id */
    Map sources; /* by id and path */
    Index by_files;
    VEC(const Project *) loaded;
} Loader;

static const Source *source_of(Loader *loader, const SavedFile *file)
{
    const char *key = arena_printf(loader->scratch, "%s %s", file->id, file->path);
    const Source *source = map_get(&loader->sources, key);
    if (source != NULL) {
        return source;
    }
    const Blob *blob = map_get(&loader->blobs, file->id);
    if (blob != NULL) {
        source = source_decode(loader->arena, blob->data, blob->length,
                               arena_strdup(loader->arena, file->path), WORKFLOW_MAX_BYTES, NULL);
    } else if (file->saved_at != NULL) {
        source = saved_file_read(loader->arena, file, NULL);
    }
    const Workflow *today = project_find(loader->base, file->path);
    if (source != NULL && today != NULL && text_equal(today->source->text, source->text)) {
        source = today->source;
    }
    map_put(loader->scratch, &loader->sources, key, source);
    return source;
}

/* Each is made from the last, which it is most like. */
static const Project *project_of(Loader *loader, const SavedVersion *commit)
{
    uint64_t key = 0;
    for (size_t i = 0; i < commit->file_count; i++) {
        key += hash_text(hash_text(0, commit->files[i].path), commit->files[i].id);
    }
    int known = index_get(&loader->by_files, key);
    if (known != NONE || loader->loaded.count > MOST_VERSIONS) {
        return known != NONE ? loader->loaded.items[known] : NULL;
    }
    Sources files = {0};
    for (size_t i = 0; i < commit->file_count; i++) {
        const Source *source = source_of(loader, &commit->files[i]);
        if (source != NULL) {
            PUSH(loader->scratch, files, source);
        }
    }
    const Project *project = project_with_files(
        loader->arena, loader->loaded.items[loader->loaded.count - 1], files, NULL);
    index_put(loader->scratch, &loader->by_files, key, (int)loader->loaded.count);
    PUSH(loader->scratch, loader->loaded, project);
    return project;
}

static bool is_commit_id(const char *text)
{
    return text != NULL && strlen(text) >= strlen("1234567") &&
           text[strspn(text, "0123456789abcdef")] == '\0';
}

static CommitFiles commits_in_git(Loader *loader, const char *root, const History *history,
                                  const char *default_branch)
{
    Arena *scratch = loader->scratch;
    const char *revision = git_branch_revision(scratch, root, default_branch);
    double since = INFINITY;
    EACH (run, history->runs) {
        since = fmin(since, run->created_at);
    }
    CommitFiles commits =
        isinf(since) ? (CommitFiles){0}
                     : trees_of_branch(scratch, root, revision != NULL ? revision : "HEAD", since);
    Index asked = {0};
    for (size_t i = history->runs.count; i > 0; i--) {
        const char *sha = history->runs.items[i - 1].head_sha;
        size_t known = asked.count;
        if (is_commit_id(sha) && (size_t)index_number(scratch, &asked, (uintptr_t)sha) == known) {
            PUSH(scratch, commits, (SavedVersion){.commit = sha, .committed_at = NAN});
        }
    }
    trees_list_files(scratch, root, &commits);
    Strings ids = {0};
    Index seen = {0};
    EACH (commit, commits) {
        size_t lists = seen.count;
        bool is_new = (size_t)index_number(scratch, &seen, (uintptr_t)commit->files) == lists;
        for (size_t i = 0; is_new && i < commit->file_count; i++) {
            size_t known = seen.count;
            if ((size_t)index_number(scratch, &seen, hash_text(0, commit->files[i].id)) == known) {
                PUSH(scratch, ids, commit->files[i].id);
            }
        }
    }
    loader->blobs = trees_read(scratch, root, &ids);
    return commits;
}

/* Git lists the newest first, and that settles commits of the same second. */
static int oldest_first(const void *a, const void *b)
{
    const SavedVersion *x = *(const SavedVersion *const *)a;
    const SavedVersion *y = *(const SavedVersion *const *)b;
    return x->committed_at != y->committed_at ? ORDER(x->committed_at, y->committed_at)
                                              : ORDER(y, x);
}

const Versions *versions_find(Arena *arena, const char *root, const History *history,
                              const char *default_branch, const Project *base)
{
    if (history->runs.count == 0) {
        return NULL;
    }
    Loader loader = {.arena = arena, .scratch = arena_create(), .base = base};
    PUSH(loader.scratch, loader.loaded, base);
    CommitFiles commits =
        root != NULL ? commits_in_git(&loader, root, history, default_branch) : (CommitFiles){0};
    EACH (saved, history->versions) {
        PUSH(loader.scratch, commits, *saved);
    }
    Versions *versions = NEW(arena, Versions);
    VEC(const SavedVersion *) edits = {0};
    EACH (commit, commits) {
        const Project *project = commit->files != NULL ? project_of(&loader, commit) : NULL;
        if (project != NULL) {
            Version version = {arena_strdup(arena, commit->commit), NAN, project};
            map_put(arena, &versions->by_commit, version.commit,
                    arena_copy(arena, &version, 1, sizeof version));
        }
        if (project != NULL && commit->on_default_branch && !isnan(commit->committed_at)) {
            PUSH(loader.scratch, edits, commit);
        }
    }
    SORT(edits, oldest_first);
    const Project *last = NULL;
    EACH (edit, edits) {
        Version version = *(const Version *)map_get(&versions->by_commit, (*edit)->commit);
        version.since = (*edit)->committed_at;
        if (version.project != last) {
            PUSH(arena, versions->on_default, version);
        }
        last = version.project;
    }
    bool starts_late = versions_index_at(versions, history->runs.items[0].created_at) == NONE;
    versions->is_shallow = starts_late && root != NULL && git_is_shallow(loader.scratch, root);
    arena_destroy(loader.scratch);
    return versions->by_commit.count > 0 ? versions : NULL;
}

int versions_index_at(const Versions *versions, double moment)
{
    int index = (int)versions->on_default.count - 1;
    while (index >= 0 && versions->on_default.items[index].since > moment) {
        index--;
    }
    return index;
}
