/* Asks git for the workflow files of many commits, a batch at a time and never over the network. */
#include "ciplan/repo/trees.h"

#include <stdlib.h>
#include <string.h>

#define OFFLINE "-c", "protocol.allow=never"
#define FOLDER ".github/workflows"

static void add_logged(Arena *arena, CommitFiles *commits, Blob log)
{
    for (const char *at = log.data; at != NULL && strchr(at, ' ') != NULL;) {
        const char *blank = strchr(at, ' ');
        char *end = NULL;
        double moment = strtod(blank, &end);
        PUSH(arena, *commits,
             (SavedVersion){.commit = arena_strndup(arena, at, (size_t)(blank - at)),
                            .committed_at = moment,
                            .on_default_branch = true});
        at = end + strspn(end, "\n");
    }
}

CommitFiles trees_of_branch(Arena *arena, const char *root, const char *revision, double since)
{
    const char *spans[][2] = {{arena_printf(arena, "--max-age=%.0f", since), "--max-count=-1"},
                              {arena_printf(arena, "--min-age=%.0f", since - 1), "--max-count=1"}};
    CommitFiles commits = {0};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        add_logged(arena, &commits,
                   git_run(arena, root,
                           GIT_ARGUMENTS(OFFLINE, "log", "--first-parent", "--no-show-signature",
                                         "--format=%H %ct", spans[i][0], spans[i][1], revision,
                                         "--", FOLDER),
                           (Blob){0}));
    }
    return commits;
}

static Blob ask(Arena *arena, const char *root, const char *mode, const Strings *requests)
{
    const char *input = arena_printf(arena, "%s\n", strings_join(arena, requests, "\n"));
    return requests->count > 0 ? git_run(arena, root, GIT_ARGUMENTS(OFFLINE, "cat-file", mode),
                                         (Blob){input, strlen(input)})
                               : (Blob){0};
}

/* Each answer is the line "ID TYPE SIZE" and that many bytes, or the line "ID missing". */
Map trees_read(Arena *arena, const char *root, const Strings *ids)
{
    Map objects = {0};
    Blob all = ask(arena, root, "--batch", ids);
    for (size_t at = 0; at < all.length;) {
        const char *line = arena_strndup(arena, all.data + at, strcspn(all.data + at, "\n"));
        const char *last = strrchr(line, ' ');
        at += strlen(line) + 1;
        size_t size = last != NULL ? strtoul(last, NULL, 10) : 0;
        if (last != strchr(line, ' ') && at + size <= all.length) {
            map_put(arena, &objects, arena_strndup(arena, line, strcspn(line, " ")),
                    arena_copy(arena, &(Blob){all.data + at, size}, 1, sizeof(Blob)));
            at += size + 1;
        }
    }
    return objects;
}

/* An entry is "MODE NAME", a NUL, and an id of half as many bytes as the tree's has digits. */
static SavedVersion *files_of_tree(Arena *arena, const char *id, const Blob *tree)
{
    size_t id_bytes = strlen(id) / 2;
    VEC(SavedFile) files = {0};
    for (size_t at = 0; at < tree->length;) {
        const char *entry = tree->data + at;
        const unsigned char *raw = (const unsigned char *)entry + strlen(entry) + 1;
        at += strlen(entry) + 1 + id_bytes;
        if (at <= tree->length && text_starts_with(entry, "100") &&
            (text_ends_with(entry, ".yml") || text_ends_with(entry, ".yaml"))) {
            Buffer hex = {.arena = arena};
            for (size_t i = 0; i < id_bytes; i++) {
                buffer_putc(&hex, "0123456789abcdef"[raw[i] >> 4U]);
                buffer_putc(&hex, "0123456789abcdef"[raw[i] & 15U]);
            }
            PUSH(arena, files,
                 (SavedFile){.path = arena_printf(arena, FOLDER "/%s", strchr(entry, ' ') + 1),
                             .id = buffer_text(&hex)});
        }
    }
    return arena_copy(arena, &(SavedVersion){.files = files.items, .file_count = files.count}, 1,
                      sizeof(SavedVersion));
}

void trees_list_files(Arena *arena, const char *root, CommitFiles *commits)
{
    Strings requests = {0};
    EACH (commit, *commits) {
        PUSH(arena, requests, arena_printf(arena, "%s:" FOLDER, commit->commit));
    }
    const char *answer = ask(arena, root, "--batch-check=%(objectname)", &requests).data;
    const char **tree_ids = NEW_ARRAY(arena, const char *, commits->count);
    Strings distinct = {0};
    Map seen = {0};
    for (size_t i = 0; answer != NULL && *answer != '\0' && i < commits->count; i++) {
        const char *line = arena_strndup(arena, answer, strcspn(answer, "\n"));
        answer += strlen(line) + 1;
        tree_ids[i] = strchr(line, ' ') == NULL ? line : NULL;
        if (tree_ids[i] != NULL && map_get(&seen, line) == NULL) {
            map_put(arena, &seen, line, line);
            PUSH(arena, distinct, line);
        }
    }
    Map trees = trees_read(arena, root, &distinct);
    Map listed = {0};
    EACH (id, distinct) {
        const Blob *tree = map_get(&trees, *id);
        map_put(arena, &listed, *id, tree != NULL ? files_of_tree(arena, *id, tree) : NULL);
    }
    for (size_t i = 0; i < commits->count; i++) {
        const SavedVersion *tree = tree_ids[i] != NULL ? map_get(&listed, tree_ids[i]) : NULL;
        commits->items[i].files = tree != NULL ? tree->files : NULL;
        commits->items[i].file_count = tree != NULL ? tree->file_count : 0;
    }
}
