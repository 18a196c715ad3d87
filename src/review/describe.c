/* A few words for each change. */
#include "ciplan/review/changes.h"

#include "ciplan/workflow/expand.h"

#include <string.h>

enum { LONGEST_VALUE = 32, MOST_NAMES = 3 };

/* A scalar, the items of a list or the keys of a mapping; other items by their YAML. */
static Strings words_of(Arena *arena, const Node *node)
{
    Strings words = {0};
    if (node != NULL && !node_is_collection(node)) {
        PUSH(arena, words, node->text);
    }
    for (size_t i = 0; node_is_collection(node) && i < node->count; i++) {
        const Node *word = node->kind == NODE_MAP ? node->keys[i] : node->items[i];
        PUSH(arena, words, node_is_collection(word) ? yaml_of_node(arena, word) : word->text);
    }
    return words;
}

/* The words of `node` that `other` lacks, for a sentence; NULL if there are none. */
static const char *only_in(Arena *arena, const Node *node, const Node *other)
{
    Strings words = words_of(arena, node);
    Strings others = words_of(arena, other);
    Strings only = {0};
    size_t more = 0;
    EACH (word, words) {
        if (strings_contain(&others, *word)) {
            continue;
        }
        if (only.count < MOST_NAMES) {
            PUSH(arena, only, *word);
        } else {
            more++;
        }
    }
    const char *joined = only.count > 0 ? strings_join(arena, &only, ", ") : NULL;
    return more > 0 ? arena_printf(arena, "%s and %zu more", joined, more) : joined;
}

/* "test now needs a, no longer b"; NULL if both have the same words. */
static const char *say_swap(Arena *arena, const char *subject, const char *verb, const Node *before,
                            const Node *after)
{
    const char *gained = only_in(arena, after, before);
    const char *lost = only_in(arena, before, after);
    if (gained != NULL) {
        return arena_printf(arena, "%snow %s %s%s%s", subject, verb, gained,
                            lost != NULL ? ", no longer " : "", lost != NULL ? lost : "");
    }
    return lost != NULL ? arena_printf(arena, "%sno longer %s %s", subject, verb, lost) : NULL;
}

static const char *describe_triggers(Arena *arena, const Node *before, const Node *after)
{
    const char *swap = say_swap(arena, "", "runs on", before, after);
    Strings events = words_of(arena, after);
    for (size_t i = 0; swap == NULL && i < events.count; i++) {
        const Node *old = node_get(before, events.items[i]);
        const Node *now = node_get(after, events.items[i]);
        if (!node_equal(old, now) && (node_is_collection(old) || node_is_collection(now))) {
            return text_equal(events.items[i], "schedule")
                       ? "the schedule changed"
                       : arena_printf(arena, "the %s trigger changed", events.items[i]);
        }
    }
    return swap != NULL ? swap : "the triggers changed";
}

const char *change_describe(Arena *arena, const char *job, const char *key, const Node *before,
                            const Node *after)
{
    if (job == NULL && text_equal(key, "on")) {
        return describe_triggers(arena, before, after);
    }
    const char *swap = text_equal(key, "needs") ? say_swap(arena, arena_printf(arena, "%s ", job),
                                                           "needs", before, after)
                                                : NULL;
    if (swap != NULL) {
        return swap;
    }
    const char *what = text_equal(key, "if") ? "condition" : key;
    what = job != NULL ? arena_printf(arena, "%s: %s", job, what) : what;
    if (after == NULL) {
        return arena_printf(arena, "%s removed", what);
    }
    if (node_is_scalar(after) && strlen(after->text) <= LONGEST_VALUE && !text_equal(key, "if")) {
        return arena_printf(arena, "%s is now %s", what, after->text);
    }
    return arena_printf(arena, "%s %s", what, before == NULL ? "added" : "changed");
}

/* 0 if only a run can tell. */
static size_t count_legs(Arena *arena, const Workflow *workflow, const char *id, const char *event)
{
    const Value *contexts =
        event_contexts(arena, &(Event){.name = event}, workflow->name, workflow->path, NULL);
    Expansion expansion = {0};
    workflow_expand(arena, workflow, contexts, &expansion, NULL);
    EACH (job, expansion.jobs) {
        if (text_equal_nocase(job->job->id, id)) {
            return job->matrix_unknown ? 0 : job->legs.count;
        }
    }
    return 0;
}

/* " (no macos-latest)" where one axis only gains or only loses values; else "". */
static const char *say_axis(Arena *arena, const Node *before, const Node *after)
{
    Strings notes = {0};
    for (size_t i = 0; after != NULL && after->kind == NODE_MAP && i < after->count; i++) {
        const Node *old = node_get(before, after->keys[i]->text);
        const char *gained = only_in(arena, after->items[i], old);
        const char *lost = only_in(arena, old, after->items[i]);
        if (old != NULL && gained != NULL) {
            PUSH(arena, notes, arena_printf(arena, "new %s %s", after->keys[i]->text, gained));
        }
        if (lost != NULL) {
            PUSH(arena, notes, arena_printf(arena, "no %s %s", after->keys[i]->text, lost));
        }
    }
    bool is_brief = notes.count == 1 && strlen(notes.items[0]) <= LONGEST_VALUE &&
                    strstr(notes.items[0], "more") == NULL;
    return is_brief ? arena_printf(arena, " (%s)", notes.items[0]) : "";
}

const char *change_describe_matrix(Arena *arena, const char *job, const Workflow *before,
                                   const Workflow *after)
{
    KeyPath path = KEY_PATH(arena, "jobs", job, "strategy", "matrix");
    const char *axis =
        say_axis(arena, key_path_find(before->root, path), key_path_find(after->root, path));
    size_t old = count_legs(arena, before, job, "pull_request");
    size_t now = count_legs(arena, after, job, "pull_request");
    if (old == 0 || now == 0 || old == now) {
        return arena_printf(arena, "%s: matrix changed%s", job, axis);
    }
    bool elsewhere_too =
        count_legs(arena, before, job, "push") != count_legs(arena, after, job, "push");
    return arena_printf(arena, "%s has %zu leg%s%s, not %zu%s", job, now, now == 1 ? "" : "s",
                        elsewhere_too ? "" : " on pull requests", old, axis);
}
