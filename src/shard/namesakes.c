/* Keeps files in one shard if Vitest, asked for one of them, would run the other too. It has no
 * exact form of argument, and its --exclude does not reach projects. */
#include "ciplan/expr/casefold.h"
#include "ciplan/shard/test_runner.h"

#include <string.h>

/* Sets of files, as a forest: each holds its parent's index. */
static size_t leader_of(size_t *parents, size_t file)
{
    while (parents[file] != file) {
        parents[file] = parents[parents[file]];
        file = parents[file];
    }
    return file;
}

typedef struct {
    Map by_path; /* in one case, to the file's place in `parents` */
    size_t *parents;
    bool any;
} Ties;

static void tie(Ties *ties, size_t file, const char *path)
{
    const size_t *other = map_get(&ties->by_path, path);
    if (other != NULL && other != &ties->parents[file]) {
        size_t leader = leader_of(ties->parents, (size_t)(other - ties->parents));
        ties->parents[leader_of(ties->parents, file)] = leader;
        ties->any = true;
    }
}

/* Vitest runs a file whose path, from its project's folder, holds that of an argument. Any folder
 * may be a project's, so lib/app/a.js is also run for app/a.js, lib/a.js and lib/pp/a.js. */
static void tie_to_parts(Ties *ties, size_t file, const char *path, char *part)
{
    size_t length = strlen(path);
    for (size_t folder = 0; folder < length; folder += strcspn(path + folder, "/") + 1) {
        memcpy(part, path, folder);
        for (size_t start = folder; start < length; start++) {
            memcpy(part + folder, path + start, length - start + 1);
            tie(ties, file, part);
        }
    }
}

static Ties find_ties(Arena *arena, const Suite *suite)
{
    enum { LONGEST_PATH = 512 };
    Ties ties = {.parents = NEW_ARRAY(arena, size_t, suite->pieces.count)};
    Strings paths = {0};
    for (size_t i = 0; i < suite->pieces.count; i++) {
        PUSH(
            arena, paths,
            text_lower(arena, casefold_text(arena, path_without_dot(suite->pieces.items[i].name))));
        ties.parents[i] = i;
        map_put(arena, &ties.by_path, paths.items[i], &ties.parents[i]);
    }
    for (size_t i = 0; i < paths.count; i++) {
        char part[LONGEST_PATH + 1];
        char *path = arena_strndup(arena, paths.items[i], strnlen(paths.items[i], LONGEST_PATH));
        tie_to_parts(&ties, i, path, part);
        /* a.js is also part of a.jsx. */
        for (size_t end = strlen(path); end > 1; end--) {
            path[end - 1] = '\0';
            if (path_is_javascript(path)) {
                tie_to_parts(&ties, i, path, part);
            }
        }
    }
    return ties;
}

bool suite_has_namesakes(Arena *arena, const Suite *suite)
{
    return find_ties(arena, suite).any;
}

void suite_tie_namesakes(Arena *arena, Suite *suite, Diagnostics *diags)
{
    Ties ties = find_ties(arena, suite);
    size_t count = suite->pieces.count;
    typedef VEC(Piece) Pieces;
    Pieces *sets = NEW_ARRAY(arena, Pieces, count);
    for (size_t i = 0; i < count; i++) {
        Pieces *set = &sets[leader_of(ties.parents, i)];
        PUSH(arena, *set, suite->pieces.items[i]);
    }
    suite->pieces.count = 0;
    for (const Pieces *set = sets; set < sets + count; set++) {
        if (set->count == 0) {
            continue;
        }
        Piece piece = set->items[0];
        if (set->count > 1) {
            piece = (Piece){arena_printf(arena, "%s with %zu more", piece.name, set->count - 1), 0,
                            set->items, set->count};
            EACH (part, *set) {
                piece.micros += part->micros;
            }
        }
        suite->pieces.items[suite->pieces.count++] = piece;
    }
    SORT(suite->pieces, pieces_longest_first);
    const Piece *longest = suite->pieces.items;
    if (longest->parts != NULL) {
        diag_warn(diags, NOWHERE, "tied-files",
                  "%zu files, such as %s and %s, share a shard, since Vitest runs every file whose "
                  "path holds another's; rename the one with the shortest path to spread them",
                  longest->part_count, longest->parts[0].name, longest->parts[1].name);
    }
}
