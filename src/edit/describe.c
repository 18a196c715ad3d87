/* A few words for each change. */
#include "ciplan/edit/changes.h"

#include "ciplan/edit/editor.h"
#include "ciplan/workflow/mention.h"

#include <string.h>

enum { LONGEST_VALUE = 32, MOST_NAMES = 3 };

/* A scalar, the items of a list or the keys of a mapping; other items by their YAML. */
static Strings words_of(Arena *arena, const Node *node)
{
    Strings words = {0};
    if (node != NULL && !node_is_collection(node)) {
        PUSH(arena, words, node->text);
    }
    for (size_t i = 0; node != NULL && i < node->count; i++) {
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

typedef VEC(const Value *) Matrices;

/* Each leg's values on one event. False if only a run can tell. */
static bool list_legs(Arena *arena, const Workflow *workflow, const char *id, const char *event,
                      Matrices *legs)
{
    const Value *contexts =
        event_contexts(arena, &(Event){.name = event}, workflow->name, workflow->path, NULL);
    Expansion expansion = {0};
    workflow_expand(arena, workflow, contexts, &expansion, NULL);
    const ExpandedJob *job = expanded_find(&expansion.jobs, workflow->path, id);
    for (size_t i = 0; job != NULL && i < job->legs.count; i++) {
        PUSH(arena, *legs, job->legs.items[i].axes);
    }
    return job != NULL && !job->matrix_unknown;
}

static bool has_value(const Matrices *legs, const char *axis, const Value *value)
{
    EACH (leg, *legs) {
        const Value *own = value_get(*leg, axis);
        if (own != NULL && value_equal(own, value) == TRUTH_TRUE) {
            return true;
        }
    }
    return false;
}

/* " (os macos-latest)": the values of one axis that `legs` have and `others` lack; or "". */
static const char *say_values(Arena *arena, const Matrices *legs, const Matrices *others)
{
    const char *axis = NULL;
    Strings values = {0};
    EACH (leg, *legs) {
        for (size_t i = 0; *leg != NULL && i < (*leg)->keys.count; i++) {
            const char *key = (*leg)->keys.items[i];
            const Value *value = (*leg)->items.items[i];
            if (value_is_collection(value) || has_value(others, key, value)) {
                continue;
            }
            if (axis != NULL && !text_equal(axis, key)) {
                return "";
            }
            axis = key;
            strings_add_once(arena, &values, value_text(arena, value));
        }
    }
    const char *text = strings_join(arena, &values, ", ");
    return axis != NULL && strlen(text) <= LONGEST_VALUE
               ? arena_printf(arena, " (%s %s)", axis, text)
               : "";
}

/* "3 legs dropped (os macos-latest)"; NULL if there is nothing as brief to say. */
static const char *say_legs(Arena *arena, const char *job, const Workflow *before,
                            const Workflow *after, const char *event)
{
    Matrices old = {0};
    Matrices now = {0};
    if (!list_legs(arena, before, job, event, &old) || !list_legs(arena, after, job, event, &now)) {
        return NULL;
    }
    if (old.count == now.count) {
        const char *gained = say_values(arena, &now, &old);
        return gained[0] != '\0' ? arena_printf(arena, "legs replaced%s", gained) : NULL;
    }
    bool grows = now.count > old.count;
    size_t count = grows ? now.count - old.count : old.count - now.count;
    return arena_printf(arena, "%zu leg%s %s%s", count, count == 1 ? "" : "s",
                        grows ? "added" : "dropped",
                        say_values(arena, grows ? &now : &old, grows ? &old : &now));
}

/* 0 if it has none. */
static int count_shards(const Workflow *workflow, const char *id)
{
    const Job *job = job_find(workflow, id);
    ShardAxis axis;
    bool is_plain = job != NULL && shard_axis_find(job, NULL, &axis) &&
                    (axis.fractional || name_sense(axis.name) != SENSE_NONE);
    return is_plain ? axis.count : 0;
}

const char *change_describe_matrix(Arena *arena, const char *job, const Workflow *before,
                                   const Workflow *after)
{
    int old_shards = count_shards(before, job);
    int shards = count_shards(after, job);
    if (old_shards > 0 && shards > 0 && shards != old_shards) {
        return arena_printf(arena, "%s has %d shard%s, not %d", job, shards, shards == 1 ? "" : "s",
                            old_shards);
    }
    const char *on_request = say_legs(arena, job, before, after, "pull_request");
    const char *on_push = say_legs(arena, job, before, after, "push");
    if (on_request == NULL && on_push == NULL) {
        return arena_printf(arena, "%s: matrix changed", job);
    }
    if (on_request == NULL) {
        return arena_printf(arena, "%s: %s on pushes", job, on_push);
    }
    return arena_printf(arena, "%s: %s%s", job, on_request,
                        text_equal(on_request, on_push) ? "" : " on pull requests");
}
