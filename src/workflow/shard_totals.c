/* Finds the copies of a shard count. A wrong find would be edited, so a number counts only by its
 * name, or by standing right after the shard's own number. */
#include "ciplan/workflow/shards.h"

#include "ciplan/base/map.h"
#include "ciplan/workflow/mention.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const Job *job;
    const ShardAxis *axis;
    const char *text; /* the file's */
    const Node *step; /* being searched, or NULL */
    Index seen;       /* by offset, since an alias leads to the same text again */
    ShardTotals totals;
} Search;

/* The whole number at `at`, or 0. */
static int number_at(const char *at, const char *end)
{
    size_t digits = strspn(at, "0123456789");
    const char *after = at + digits;
    bool whole =
        !isalpha((unsigned char)after[0]) && !(after[0] == '.' && isdigit((unsigned char)after[1]));
    return digits > 0 && digits <= 4 && after <= end && whole ? (int)strtol(at, NULL, 10) : 0;
}

static void add_total(Search *search, const Node *node, const char *at)
{
    int total = number_at(at, search->text + node->end);
    size_t start = (size_t)(at - search->text);
    if (total == 0 || search->totals.count == 1000 || index_get(&search->seen, start) != NONE) {
        return;
    }
    index_put(search->arena, &search->seen, start, 0);
    Place place = node->place;
    for (const char *before = search->text + node->start; before < at; before++) {
        place.line += *before == '\n';
        place.column = *before == '\n' ? 1 : place.column + ((*before & 0xC0) != 0x80);
    }
    PUSH(search->arena, search->totals,
         (ShardTotal){start, start + strspn(at, "0123456789"), total, place});
}

/* After the shard's own number: "/4", " of 4", "-of-4", or just " 4" if that is the count. */
static void search_after_mention(Search *search, const Node *node, const char *at)
{
    /* Past the }} of an expression, or the )) of $((INDEX + 1)). */
    for (size_t rest = strspn(at, "}) +1"); rest > 0; rest--) {
        if (at[rest - 1] == '}' || at[rest - 1] == ')') {
            at += rest;
            break;
        }
    }
    at += strspn(at, "\"'%\\");
    const char *next = at + strspn(at, " -_,:");
    if (*next == '/' || text_starts_with(next, "of")) {
        next += *next == '/' ? 1 : 2;
        add_total(search, node, next + strspn(next, " -_"));
    } else if (next > at && number_at(next, search->text + node->end) == search->axis->count &&
               next[strspn(next, "0123456789")] != '>') {
        add_total(search, node, next);
    }
}

static void search_text(Search *search, const Node *node)
{
    const char *start = search->text + node->start;
    const char *end = search->text + node->end;
    bool mentions = mention_in_node(search->job, search->axis->name, node) ||
                    mention_in_node(search->job, search->axis->name, search->step);
    for (const char *at = start; mentions && at < end;) {
        size_t mention = mention_at(search->job, search->step, search->axis->name, start, at);
        size_t length = mention > 0 ? mention : name_length(at);
        const char *value = at + length + strspn(at + length, " =:\"'");
        if (mention > 0) {
            search_after_mention(search, node, at + length);
        } else if (text_starts_with(at, "{0}/")) {
            add_total(search, node, at + 4);
        } else if (length > 0 && isdigit((unsigned char)*value) &&
                   (*at == '-' || at[length] == '=')) {
            /* parallel_tests takes its total as -n. */
            bool is_n = length == 2 && at[1] == 'n' && strstr(node->text, "--only-group") != NULL;
            if (is_n || name_sense_of(at, length) == SENSE_TOTAL) {
                add_total(search, node, value);
            }
        }
        at += length > 0 ? length : 1;
    }
}

/* `key: 4` or `key: [4]` */
static void search_named(Search *search, const Node *key, const Node *value)
{
    value = value->kind == NODE_LIST && value->count == 1 ? value->items[0] : value;
    if (node_is_scalar(value) && value->text[0] != '\0' &&
        value->text[strspn(value->text, "0123456789")] == '\0' &&
        name_sense(key->text) == SENSE_TOTAL) {
        const char *at = search->text + value->start;
        add_total(search, value, at + (*at == '"' || *at == '\''));
    }
}

static void search_node(Search *search, const Node *node)
{
    if (node == NULL || node->items == search->axis->values->items) {
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == NODE_MAP && node->items[i] != search->axis->values) {
            search_named(search, node->keys[i], node->items[i]);
        }
        search_node(search, node->items[i]);
    }
    if (node->kind == NODE_STRING) {
        search_text(search, node);
    }
}

static bool names_variable(const Node *node, const char *variable)
{
    bool found = node->text != NULL && strstr(node->text, variable) != NULL;
    for (size_t i = 0; i < node->count && !found; i++) {
        found = names_variable(node->items[i], variable);
    }
    return found;
}

ShardTotals shard_totals_find(Arena *arena, const Workflow *workflow, const Job *job,
                              const ShardAxis *axis)
{
    Search search = {.arena = arena, .job = job, .axis = axis, .text = workflow->source->text};
    const Node *env = node_get(workflow->root, "env");
    for (size_t i = 0; env != NULL && env->kind == NODE_MAP && i < env->count; i++) {
        if (name_sense(env->keys[i]->text) == SENSE_TOTAL &&
            names_variable(job->node, env->keys[i]->text)) {
            search_named(&search, env->keys[i], env->items[i]);
        }
    }
    static const char *const keys[] = {"name", "strategy", "env", "with"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        search_node(&search, node_get(job->node, keys[i]));
    }
    const Node *steps = node_get(job->node, "steps");
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        search.step = steps->items[i];
        search_node(&search, search.step);
    }
    return search.totals;
}

bool shard_totals_warn(Arena *arena, const Workflow *workflow, const Job *job,
                       const ShardAxis *axis, Diagnostics *diags)
{
    ShardTotals totals = shard_totals_find(arena, workflow, job, axis);
    for (size_t i = 0; axis->fractional && i < axis->values->count; i++) {
        const Node *value = axis->values->items[i];
        int total = (int)strtol(strchr(value->text, '/') + 1, NULL, 10);
        if (total != axis->count) {
            PUSH(arena, totals, (ShardTotal){.total = total, .place = value->place});
            break;
        }
    }
    bool warned = false;
    EACH (total, totals) {
        if (total->total != axis->count) {
            diag_warn(diags, total->place, "shard-total-mismatch",
                      "\"%s\" has %d shard%s (matrix.%s), but this says %d, so %s", job->id,
                      axis->count, axis->count == 1 ? "" : "s", axis->name, total->total,
                      total->total > axis->count ? "some tests never run"
                                                 : "some shards fail or repeat others");
            warned = true;
        }
    }
    return warned;
}
