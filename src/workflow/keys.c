/* A key that ciplan does not know is a warning, unless it looks like a slip that changes the plan.
 */
#include "ciplan/workflow/compiled.h"

static const KeyRule *rule_named(const KeyRule *rules, size_t count, const char *name)
{
    for (size_t i = 0; name != NULL && i < count; i++) {
        if (key_equal(rules[i].name, name)) {
            return &rules[i];
        }
    }
    return NULL;
}

/* A job or an event at the wrong depth would otherwise drop out of the plan. */
static bool check_indentation(Scope *scope, const Node *key, const Node *value)
{
    const char *nearest = NULL;
    if (node_get(value, "runs-on") != NULL || node_get(value, "uses") != NULL) {
        return diag_error(scope->diags, key->place, "misplaced-key",
                          "\"%s\" looks like a job; indent it as the other jobs are", key->text);
    }
    bool is_event = (value->kind == NODE_NULL || node_get(value, "branches") != NULL ||
                     node_get(value, "types") != NULL || text_equal(key->text, "schedule")) &&
                    trigger_event_exists(key->text, &nearest);
    return !is_event || diag_error(scope->diags, key->place, "misplaced-key",
                                   "%s is an event, and belongs under on", key->text);
}

static void report_unknown_key(Scope *scope, const Node *map, const Node *key, const KeyRule *rules,
                               size_t count)
{
    Strings absent = {0};
    for (size_t i = 0; i < count; i++) {
        if (rules[i].owner == NULL && node_get(map, rules[i].name) == NULL) {
            PUSH(scope->arena, absent, rules[i].name);
        }
    }
    const char *nearest = text_nearest(key->text, absent.items, absent.count);
    const KeyRule *meant = rule_named(rules, count, nearest);
    const char *hint = suggestion(scope->arena, key->text, absent.items, absent.count);
    if (meant != NULL && meant->planned) {
        diag_error(scope->diags, key->place, "unknown-key", "unknown key \"%s\"%s", key->text,
                   hint);
    } else {
        diag_warn(scope->diags, key->place, "unknown-key",
                  "ciplan does not know the key \"%s\" and ignores it%s", key->text, hint);
    }
}

void keys_check(Scope *scope, const Node *map, const KeyRule *rules, size_t count)
{
    enum { MOST_REPORTS = 20 };
    int reports = 0;
    for (size_t i = 0; i < map->count && reports < MOST_REPORTS; i++) {
        const Node *key = map->keys[i];
        const KeyRule *rule = rule_named(rules, count, key->text);
        if (rule == NULL) {
            if (check_indentation(scope, key, map->items[i])) {
                report_unknown_key(scope, map, key, rules, count);
            }
            reports++;
        } else if (rule->owner != NULL) {
            diag_error(scope->diags, key->place, "misplaced-key", "%s belongs under %s", rule->name,
                       rule->owner);
        }
    }
}
