#include "ciplan/workflow/fields.h"

#include <math.h>
#include <string.h>

enum { LONGEST_GROUP = 400, MOST_KEYS_REPORTED = 20 };

static const char WHOLLY_UNKNOWN[] = {UNKNOWN_PART, '\0'};

Field field_evaluate(const Template *template, Scope *scope, const char *name)
{
    return (Field){template_evaluate(template, scope), template != NULL ? template->node : NULL,
                   name};
}

Field field_member(Field field, const char *key)
{
    const Value *member =
        field.value->kind == VALUE_UNKNOWN ? field.value : value_get(field.value, key);
    return (Field){member != NULL ? member : value_null(), node_of_member(field.node, key), key};
}

bool field_is_unset(Field field)
{
    return field.value->kind == VALUE_NULL ||
           (field.value->kind == VALUE_STRING && field.value->string[0] == '\0');
}

bool field_refuse(Scope *scope, Field field, const char *wanted)
{
    const Value *value = field.value;
    const char *found = field_is_unset(field) ? "empty" : value_text(scope->arena, value);
    if (value_is_collection(value)) {
        found = value->kind == VALUE_ARRAY ? "a list" : "a mapping";
    } else if (value->kind == VALUE_STRING && !field_is_unset(field)) {
        found = strlen(found) > 60 ? "text" : arena_printf(scope->arena, "the text \"%s\"", found);
    }
    return diag_error(scope->diags, field.node->place, "bad-value", "%s must be %s, not %s",
                      field.name, wanted, found);
}

const char *suggestion(Arena *arena, const char *word, const char *const *choices, size_t count)
{
    const char *nearest = text_nearest(word, choices, count);
    return nearest != NULL ? arena_printf(arena, "; did you mean \"%s\"?", nearest) : "";
}

bool field_is_mapping_of(Scope *scope, Field field, const char *const *keys)
{
    if (field.value->kind != VALUE_OBJECT) {
        return field_refuse(scope, field, "a mapping");
    }
    int faults = 0;
    EACH (key, field.value->keys) {
        size_t count = 0;
        while (keys[count] != NULL && !text_equal_nocase(keys[count], *key)) {
            count++;
        }
        if (keys[count] == NULL && faults++ < MOST_KEYS_REPORTED) {
            const char *hint = suggestion(scope->arena, *key, keys, count);
            Strings all = {.items = (const char **)keys, .count = count};
            diag_error(scope->diags, node_of_key(field.node, *key)->place, "unknown-key",
                       "%s has no key \"%s\"%s%s", field.name, *key,
                       hint[0] != '\0' ? hint : "; it takes ",
                       hint[0] != '\0' ? "" : strings_join(scope->arena, &all, ", "));
        }
    }
    return faults == 0;
}

Truth field_truth(Scope *scope, Field field, bool otherwise)
{
    if (field_is_unset(field)) {
        return truth_of(otherwise);
    }
    if (field.value->kind != VALUE_BOOL && field.value->kind != VALUE_UNKNOWN) {
        field_refuse(scope, field, "true or false");
        return TRUTH_UNKNOWN;
    }
    return value_truth(field.value);
}

double field_number(Scope *scope, Field field)
{
    if (field_is_unset(field) || field.value->kind == VALUE_NUMBER) {
        return field.value->number;
    }
    if (field.value->kind != VALUE_UNKNOWN) {
        field_refuse(scope, field, "a number");
    }
    return NAN;
}

const char *field_text(Scope *scope, Field field)
{
    if (value_is_collection(field.value)) {
        field_refuse(scope, field, "text");
        return WHOLLY_UNKNOWN;
    }
    return value_text(scope->arena, field.value);
}

static void add_label(Scope *scope, Field label, Strings *labels)
{
    enum { MOST_LABELS = 100 };
    const char *text = text_trim(scope->arena, field_text(scope, label));
    if (labels->count == MOST_LABELS) {
        diag_error(scope->diags, label.node->place, "limit",
                   "runs-on has more than the limit of %d labels", MOST_LABELS);
    } else if (text[0] != '\0') {
        strings_add_once(scope->arena, labels, text);
    }
}

static void add_labels(Scope *scope, Field field, Strings *labels)
{
    if (field.value->kind != VALUE_ARRAY) {
        add_label(scope, field, labels);
        return;
    }
    for (size_t i = 0; i < field.value->items.count; i++) {
        add_label(scope, (Field){field.value->items.items[i], field.node, "a label"}, labels);
    }
}

Strings field_labels(Scope *scope, Field runs_on)
{
    static const char *const keys[] = {"group", "labels", NULL};
    Strings labels = {0};
    if (runs_on.value->kind != VALUE_OBJECT) {
        add_labels(scope, runs_on, &labels);
    } else if (field_is_mapping_of(scope, runs_on, keys)) {
        add_labels(scope, field_member(runs_on, "labels"), &labels);
        const char *group = field_text(scope, field_member(runs_on, "group"));
        if (group[0] != '\0') {
            PUSH(scope->arena, labels, arena_printf(scope->arena, "group:%s", group));
        }
    } else {
        PUSH(scope->arena, labels, WHOLLY_UNKNOWN);
    }
    if (labels.count == 0) {
        diag_error(scope->diags, runs_on.node->place, "bad-value", "runs-on names no runner");
        PUSH(scope->arena, labels, WHOLLY_UNKNOWN);
    }
    return labels;
}

static bool queue_is_max(Scope *scope, Field queue)
{
    const char *text = queue.value->kind == VALUE_STRING ? queue.value->string : NULL;
    if (!field_is_unset(queue) && queue.value->kind != VALUE_UNKNOWN &&
        !text_equal(text, "single") && !text_equal(text, "max")) {
        field_refuse(scope, queue, "single or max");
    }
    return text_equal(text, "max");
}

static size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text != '\0'; text++) {
        count += (*text & 0xC0) != 0x80;
    }
    return count;
}

Concurrency field_concurrency(Scope *scope, Field concurrency)
{
    static const char *const keys[] = {"group", "cancel-in-progress", "queue", NULL};
    if (concurrency.node == NULL || concurrency.node->kind == NODE_NULL) {
        return (Concurrency){0};
    }
    Concurrency result = {.place = concurrency.node->place};
    Field group = concurrency;
    bool sound = true;
    if (concurrency.value->kind == VALUE_OBJECT) {
        sound = field_is_mapping_of(scope, concurrency, keys);
        group = field_member(concurrency, "group");
        result.cancel_in_progress =
            field_truth(scope, field_member(concurrency, "cancel-in-progress"), false);
        Field queue = field_member(concurrency, "queue");
        result.queue_max = queue_is_max(scope, queue);
        if (result.queue_max && result.cancel_in_progress == TRUTH_TRUE) {
            diag_error(scope->diags, queue.node->place, "bad-value",
                       "queue: max cannot go with cancel-in-progress: true");
        }
    }
    const char *name = field_text(scope, group);
    if (character_count(name) > LONGEST_GROUP) {
        diag_error(scope->diags, group.node->place, "bad-value",
                   "the concurrency group's name is longer than GitHub's limit of %d characters",
                   LONGEST_GROUP);
    } else if (name[0] == '\0' && sound) {
        diag_error(scope->diags, group.node->place, "bad-value",
                   "concurrency needs a group whose name is not empty");
    }
    result.group = name[0] != '\0' ? name : NULL;
    return result;
}
