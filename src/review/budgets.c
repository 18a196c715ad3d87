/* Reads budgets; judge.c holds a review against them. */
#include "ciplan/review/budgets.h"

#include "ciplan/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const NAMES[BUDGET_KIND_COUNT] = {
    [BUDGET_COST_INCREASE] = "max-cost-increase",
    [BUDGET_COST] = "max-cost",
    [BUDGET_WAIT_INCREASE] = "max-wait-increase",
    [BUDGET_WAIT] = "max-wait",
    [BUDGET_JOBS] = "max-jobs",
    [BUDGET_REQUIRE] = "require",
};

static const char *const FORMS[BUDGET_KIND_COUNT] = {
    [BUDGET_COST_INCREASE] = "a limit with its unit: 10% or 50usd",
    [BUDGET_COST] = "dollars a month with their unit: 500usd",
    [BUDGET_WAIT_INCREASE] = "p50 or p90, and a limit with its unit: p50=10% or p50=2m",
    [BUDGET_WAIT] = "p50 or p90, and a time with its unit: p90=20m",
    [BUDGET_JOBS] = "a whole number: 40",
    [BUDGET_REQUIRE] = "the name of a check",
};

const char *budget_name(BudgetKind kind)
{
    return NAMES[kind];
}

/* A plain decimal number, then `unit`. */
static bool read_amount(const char *text, const char *unit, double *amount)
{
    char *end = NULL;
    *amount = strtod(text, &end);
    return end > text && end == text + strspn(text, "0123456789.") && isfinite(*amount) &&
           text_equal(end + strspn(end, " "), unit);
}

static BudgetUnit read_dollars(const char *text, double *amount)
{
    bool is_valid =
        text[0] == '$' ? read_amount(text + 1, "", amount) : read_amount(text, "usd", amount);
    return is_valid ? UNIT_USD : UNIT_NONE;
}

static BudgetUnit read_wait(Arena *arena, const char *text, Budget *budget)
{
    const char *sign = strchr(text, '=');
    if (sign == NULL) {
        return UNIT_NONE;
    }
    const char *which = text_trim(arena, arena_strndup(arena, text, (size_t)(sign - text)));
    const char *amount = text_trim(arena, sign + 1);
    budget->is_p90 = text_equal(which, "p90");
    if (!budget->is_p90 && !text_equal(which, "p50")) {
        return UNIT_NONE;
    }
    if (budget->kind == BUDGET_WAIT_INCREASE && read_amount(amount, "%", &budget->allowed)) {
        return UNIT_PERCENT;
    }
    return duration_parse(amount, &budget->allowed) ? UNIT_SECONDS : UNIT_NONE;
}

static BudgetUnit read_limit(Arena *arena, const char *text, Budget *budget)
{
    double *amount = &budget->allowed;
    switch (budget->kind) {
    case BUDGET_COST_INCREASE:
        return read_amount(text, "%", amount) ? UNIT_PERCENT : read_dollars(text, amount);
    case BUDGET_COST:
        return read_dollars(text, amount);
    case BUDGET_JOBS:
        return read_amount(text, "", amount) && *amount == floor(*amount) ? UNIT_JOBS : UNIT_NONE;
    default:
        return read_wait(arena, text, budget);
    }
}

bool budget_parse(Arena *arena, BudgetKind kind, const char *limit, Place place, Budget *budget,
                  Diagnostics *diags)
{
    *budget = (Budget){kind, limit, UNIT_NONE, NAN, false};
    const char *text = text_lower(arena, text_trim(arena, limit));
    if (kind != BUDGET_REQUIRE) {
        budget->unit = read_limit(arena, text, budget);
    }
    if (kind == BUDGET_REQUIRE ? text[0] != '\0' : budget->unit != UNIT_NONE) {
        return true;
    }
    bool is_option = place.file == NULL;
    return diag_error(diags, place, is_option ? "usage" : "bad-budget", "%s%s \"%s\": write %s",
                      is_option ? "--" : "", NAMES[kind], limit, FORMS[kind]);
}

/* One limit, a list of them or, for a wait, `{p50: 10m, p90: 20m}`. */
static void add_limits(Arena *arena, BudgetKind kind, const Node *node, Budgets *budgets,
                       Diagnostics *diags)
{
    bool by_percentile =
        node->kind == NODE_MAP && (kind == BUDGET_WAIT || kind == BUDGET_WAIT_INCREASE);
    bool has_several = by_percentile || node->kind == NODE_LIST;
    for (size_t i = 0; i < (has_several ? node->count : 1); i++) {
        const Node *item = has_several ? node->items[i] : node;
        if (!node_is_scalar(item) || item->kind == NODE_NULL) {
            diag_error(diags, item->place, "bad-budget", "%s takes %s, not %s", NAMES[kind],
                       FORMS[kind], node_describe(arena, item));
            continue;
        }
        const char *limit = by_percentile
                                ? arena_printf(arena, "%s=%s", node->keys[i]->text, item->text)
                                : item->text;
        Budget budget;
        if (budget_parse(arena, kind, limit, item->place, &budget, diags)) {
            PUSH(arena, *budgets, budget);
        }
    }
}

Budgets budgets_of_settings(Arena *arena, const Node *map, Diagnostics *diags)
{
    Budgets budgets = {0};
    for (size_t i = 0; map != NULL && i < map->count; i++) {
        const Node *key = map->keys[i];
        BudgetKind kind = 0;
        while (kind < BUDGET_KIND_COUNT && !text_equal_nocase(key->text, NAMES[kind])) {
            kind++;
        }
        if (kind < BUDGET_KIND_COUNT) {
            add_limits(arena, kind, map->items[i], &budgets, diags);
            continue;
        }
        const char *nearest = text_nearest(key->text, NAMES, BUDGET_KIND_COUNT);
        diag_error(diags, key->place, "bad-budget", "there is no budget \"%s\"; %s", key->text,
                   nearest != NULL ? arena_printf(arena, "did you mean \"%s\"?", nearest)
                                   : "\"ciplan check --help\" lists them");
    }
    return budgets;
}

Budgets budgets_in_force(Arena *arena, const Budgets *given, const Node *saved_map)
{
    Budgets budgets = {0};
    bool is_replaced[BUDGET_KIND_COUNT] = {false};
    EACH (budget, *given) {
        is_replaced[budget->kind] = true;
        PUSH(arena, budgets, *budget);
    }
    Budgets saved = budgets_of_settings(arena, saved_map, NULL);
    EACH (budget, saved) {
        if (!is_replaced[budget->kind]) {
            PUSH(arena, budgets, *budget);
        }
    }
    return budgets;
}
