/* Reads and checks `on`. A word that is nearly one of GitHub's is an error, since the plan rests on
 * it; any other unknown word may be GitHub's next feature, and gets a warning. */
#include "ciplan/workflow/trigger.h"

#include "ciplan/workflow/words.h"

#include <string.h>

#define PULL_REQUEST_TYPES                                                                         \
    "assigned unassigned labeled unlabeled opened edited closed reopened synchronize "             \
    "converted_to_draft ready_for_review locked unlocked milestoned demilestoned "                 \
    "review_requested review_request_removed auto_merge_enabled auto_merge_disabled enqueued "     \
    "dequeued stacked"
#define BRANCH_KEYS "branches branches-ignore"
#define PATH_KEYS "paths paths-ignore"

enum { MOST_EVENTS = 100 };

/* Lists of words, with a space between. */
typedef struct {
    const char *name;
    const char *keys;
    const char *types; /* NULL if any will do */
} EventKind;

static const EventKind EVENTS[] = {
    {"push", BRANCH_KEYS " tags tags-ignore " PATH_KEYS, NULL},
    {"pull_request", "types " BRANCH_KEYS " " PATH_KEYS, PULL_REQUEST_TYPES},
    {"pull_request_target", "types " BRANCH_KEYS " " PATH_KEYS, PULL_REQUEST_TYPES},
    {"merge_group", "types " BRANCH_KEYS, "checks_requested"},
    {"schedule", "", NULL},
    {"workflow_dispatch", "inputs", NULL},
    {"workflow_call", "inputs outputs secrets", NULL},
    {"workflow_run", "types workflows " BRANCH_KEYS, "requested in_progress completed"},
    {"branch_protection_rule", "types", "created edited deleted"},
    {"check_run", "types", "created rerequested completed requested_action"},
    {"check_suite", "types", "completed"},
    {"create", "", NULL},
    {"delete", "", NULL},
    {"deployment", "", NULL},
    {"deployment_status", "", NULL},
    {"discussion", "types",
     "created edited deleted transferred pinned unpinned labeled unlabeled locked unlocked "
     "category_changed answered unanswered closed reopened"},
    {"discussion_comment", "types", "created edited deleted"},
    {"fork", "", NULL},
    {"gollum", "", NULL},
    {"image_version", "types names versions", NULL},
    {"issue_comment", "types", "created edited deleted"},
    {"issues", "types",
     "opened edited deleted transferred pinned unpinned closed reopened assigned unassigned "
     "labeled unlabeled locked unlocked milestoned demilestoned typed untyped field_added "
     "field_removed"},
    {"label", "types", "created edited deleted"},
    {"milestone", "types", "created closed opened edited deleted"},
    {"page_build", "", NULL},
    {"project", "types", "created closed reopened edited deleted"},
    {"project_card", "types", "created moved converted edited deleted"},
    {"project_column", "types", "created updated moved deleted"},
    {"public", "", NULL},
    {"pull_request_comment", "types", "created edited deleted"},
    {"pull_request_review", "types", "submitted edited dismissed"},
    {"pull_request_review_comment", "types", "created edited deleted"},
    {"registry_package", "types", "published updated"},
    {"release", "types", "published unpublished created edited deleted prereleased released"},
    {"repository_dispatch", "types", NULL},
    {"status", "", NULL},
    {"watch", "types", "started"},
};

static const EventKind *find_event(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        if (text_equal(EVENTS[i].name, name)) {
            return &EVENTS[i];
        }
    }
    return NULL;
}

bool trigger_event_exists(const char *name, const char **nearest)
{
    if (find_event(name) != NULL) {
        return true;
    }
    const char *names[COUNT_OF(EVENTS)];
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        names[i] = EVENTS[i].name;
    }
    *nearest = text_nearest(name, names, COUNT_OF(EVENTS));
    return false;
}

static const char *nearest_word(Arena *arena, const char *word, const char *words)
{
    Strings choices = words_split(arena, words);
    return text_nearest(word, choices.items, choices.count);
}

static void report_unknown(Diagnostics *diags, const Node *word, const char *what,
                           const char *nearest)
{
    if (nearest != NULL) {
        diag_error(diags, word->place, "bad-trigger", "unknown %s \"%s\"; did you mean \"%s\"?",
                   what, word->text, nearest);
    } else {
        diag_warn(diags, word->place, "unknown-key",
                  "unknown %s \"%s\"; it is left out of the plan", what, word->text);
    }
}

static bool is_word(const Node *node)
{
    return node->kind != NODE_NULL && node->kind != NODE_LIST && node->kind != NODE_MAP;
}

typedef VEC(const Node *) Words;

/* A string, or a list of them. */
static Words read_words(Arena *arena, const Node *node, const char *key, Diagnostics *diags)
{
    Words words = {0};
    size_t count = node->kind == NODE_LIST ? node->count : node->kind != NODE_NULL;
    for (size_t i = 0; i < count; i++) {
        const Node *item = node->kind == NODE_LIST ? node->items[i] : node;
        if (is_word(item)) {
            PUSH(arena, words, item);
        } else if (item->kind != NODE_NULL) {
            diag_error(diags, item->place, "bad-trigger",
                       "`%s` takes a string or a list of strings", key);
        }
    }
    return words;
}

static void read_filter(Arena *arena, const Node *key, const Node *node, Filter *filter,
                        Diagnostics *diags)
{
    if (filter->place.line != 0) {
        int stem = (int)strcspn(key->text, "-");
        diag_error(diags, key->place, "bad-trigger",
                   "`%.*s` and `%.*s-ignore` cannot both be given; use `%.*s` with ! patterns",
                   stem, key->text, stem, key->text, stem, key->text);
        return;
    }
    filter->place = key->place;
    filter->ignore = strchr(key->text, '-') != NULL;
    bool only_negative = true;
    Words words = read_words(arena, node, key->text, diags);
    EACH (word, words) {
        const char *fault = filter_pattern_fault((*word)->text);
        if (fault != NULL) {
            diag_warn(diags, (*word)->place, "bad-pattern", "the pattern \"%s\" %s", (*word)->text,
                      fault);
        }
        only_negative = only_negative && (*word)->text[0] == '!';
        PUSH(arena, filter->patterns, (*word)->text);
    }
    if (only_negative && words.count > 0 && !filter->ignore) {
        diag_warn(
            diags, key->place, "filter-never-passes",
            "`%s` has only ! patterns, so nothing passes it; put '**' first, or use `%s-ignore`",
            key->text, key->text);
    }
}

static void read_types(Arena *arena, const EventKind *kind, const Node *node, Trigger *trigger,
                       Diagnostics *diags)
{
    Words words = read_words(arena, node, "types", diags);
    EACH (word, words) {
        const char *type = (*word)->text;
        if (kind->types != NULL && !words_contain(kind->types, type)) {
            const char *nearest = nearest_word(arena, type, kind->types);
            diag_warn(diags, (*word)->place, "unknown-activity", "%s has no activity type \"%s\"%s",
                      kind->name, type,
                      nearest != NULL ? arena_printf(arena, "; did you mean \"%s\"?", nearest)
                                      : "");
        }
        PUSH(arena, trigger->types, type);
    }
}

static void read_setting(Arena *arena, const EventKind *kind, const Node *key, const Node *node,
                         Trigger *trigger, Diagnostics *diags)
{
    const char *name = text_lower(arena, key->text);
    if (!words_contain(kind->keys, name)) {
        report_unknown(diags, key, arena_printf(arena, "%s key", kind->name),
                       words_contain(EVENTS[0].keys, name) ? NULL
                                                           : nearest_word(arena, name, kind->keys));
    } else if (text_equal(name, "types")) {
        read_types(arena, kind, node, trigger, diags);
    } else if (text_starts_with(name, "branches")) {
        read_filter(arena, key, node, &trigger->branches, diags);
    } else if (text_starts_with(name, "tags")) {
        read_filter(arena, key, node, &trigger->tags, diags);
    } else if (text_starts_with(name, "paths")) {
        read_filter(arena, key, node, &trigger->paths, diags);
    } else if (text_equal(name, "workflows")) {
        Words words = read_words(arena, node, name, diags);
        EACH (word, words) {
            PUSH(arena, trigger->workflows, (*word)->text);
        }
    }
}

static void read_schedule_entry(Arena *arena, const Node *entry, Trigger *trigger,
                                Diagnostics *diags)
{
    const Node *text = node_get(entry, "cron");
    if (text == NULL || !is_word(text)) {
        diag_error(diags, entry->place, "bad-trigger",
                   "an entry of `schedule` needs a cron, as in `- cron: '30 5 * * 1'`");
        return;
    }
    for (size_t i = 0; i < entry->count; i++) {
        const char *key = text_lower(arena, entry->keys[i]->text);
        if (!words_contain("cron timezone", key)) {
            report_unknown(diags, entry->keys[i], "schedule key",
                           nearest_word(arena, key, "timezone"));
        }
    }
    Cron *cron = cron_parse(arena, text->text, text->place, diags);
    const Node *zone = node_get(entry, "timezone");
    if (cron != NULL && (zone == NULL || cron_set_zone(arena, cron, is_word(zone) ? zone->text : "",
                                                       zone->place, diags))) {
        PUSH(arena, trigger->crons, cron);
    }
}

static void read_details(Arena *arena, const EventKind *kind, Trigger *trigger, Diagnostics *diags)
{
    const Node *node = trigger->node;
    if (text_equal(kind->name, "schedule")) {
        if (node == NULL || node->kind != NODE_LIST) {
            diag_error(diags, trigger->key->place, "bad-trigger",
                       "`schedule` takes a list, as in `- cron: '30 5 * * 1'`");
            return;
        }
        for (size_t i = 0; i < node->count; i++) {
            read_schedule_entry(arena, node->items[i], trigger, diags);
        }
    } else if (node != NULL && node->kind != NODE_MAP) {
        diag_error(diags, node->place, "bad-trigger", "`%s` takes a mapping%s%s, or nothing",
                   kind->name, kind->keys[0] != '\0' ? " with the keys " : "", kind->keys);
    } else {
        for (size_t i = 0; node != NULL && i < node->count; i++) {
            read_setting(arena, kind, node->keys[i], node->items[i], trigger, diags);
        }
    }
}

static void read_trigger(Arena *arena, const Node *key, const Node *node, Triggers *triggers,
                         Diagnostics *diags)
{
    Trigger trigger = {.event = text_lower(arena, key->text), .key = key};
    trigger.node = node != NULL && node->kind != NODE_NULL ? node : NULL;
    const char *nearest = NULL;
    if (trigger_event_exists(trigger.event, &nearest)) {
        read_details(arena, find_event(trigger.event), &trigger, diags);
    } else if (nearest != NULL) {
        report_unknown(diags, key, "event", nearest);
    } else if (words_contain(EVENTS[0].keys, trigger.event) || text_equal(trigger.event, "types")) {
        diag_error(diags, key->place, "bad-trigger", "`%s` is no event; indent it under one",
                   key->text);
    } else if (strpbrk(trigger.event, ", ") != NULL) {
        diag_error(diags, key->place, "bad-trigger",
                   "\"%s\" is no event; several go in a list, as in [push, pull_request]",
                   key->text);
    } else {
        diag_warn(diags, key->place, "unknown-event",
                  "unknown event \"%s\"; any filters of it are left out of the plan", key->text);
    }
    PUSH(arena, *triggers, trigger);
}

bool triggers_read(Arena *arena, const Node *on, Triggers *triggers, Diagnostics *diags)
{
    Diagnostics own = {.arena = arena};
    diags = diags != NULL ? diags : &own;
    size_t error_count = diags->error_count;
    if (on->count > MOST_EVENTS) {
        return diag_error(diags, on->place, "limit", "`on` has more than the limit of %d events",
                          MOST_EVENTS);
    }
    if (on->kind == NODE_MAP) {
        for (size_t i = 0; i < on->count; i++) {
            read_trigger(arena, on->keys[i], on->items[i], triggers, diags);
        }
    } else {
        Words names = read_words(arena, on, "on", diags);
        EACH (name, names) {
            read_trigger(arena, *name, NULL, triggers, diags);
        }
    }
    if (triggers->count == 0 && diags->error_count == error_count) {
        diag_error(diags, on->place, "bad-trigger",
                   "`on` names no event, so nothing starts this workflow");
    }
    return diags->error_count == error_count;
}

const Trigger *triggers_find(const Triggers *triggers, const char *event)
{
    EACH (trigger, *triggers) {
        if (text_equal(trigger->event, event)) {
            return trigger;
        }
    }
    return NULL;
}
