/* Reads .github/ciplan.yml. Every key here is ciplan's own, so one that is not known is an error.
 */
#include "ciplan/config/settings.h"

#include "ciplan/config/prices.h"
#include "ciplan/workflow/fields.h"

#include <math.h>
#include <string.h>

enum { LARGEST_NUMBER = 1000000 };

/* The entries of a mapping; none if it is not set, or after reporting that it is something else. */
static size_t entry_count(Scope *scope, const Node *node, const char *name)
{
    if (node == NULL || node->kind == NODE_NULL) {
        return 0;
    }
    if (node->kind != NODE_MAP) {
        diag_error(scope->diags, node->place, "bad-setting", "%s must be a mapping, not %s", name,
                   node_describe(scope->arena, node));
        return 0;
    }
    return node->count;
}

static void check_keys(Scope *scope, const Node *node, const char *name, const char **keys,
                       size_t key_count)
{
    const Strings known = {.items = keys, .count = key_count};
    size_t count = entry_count(scope, node, name);
    for (size_t i = 0; i < count; i++) {
        const char *key = node->keys[i]->text;
        if (!strings_contain(&known, text_lower(scope->arena, key))) {
            const char *hint = suggestion(scope->arena, key, keys, key_count);
            diag_error(scope->diags, node->keys[i]->place, "bad-setting",
                       "unknown setting \"%s\"%s%s", key,
                       hint[0] != '\0' ? hint : "; here there can be ",
                       hint[0] != '\0' ? "" : strings_join(scope->arena, &known, ", "));
        }
    }
}

/* NULL if it is not set, and after an error. */
static const char *read_text(Scope *scope, const Node *node, const char *name)
{
    if (node != NULL && !node_is_scalar(node)) {
        diag_error(scope->diags, node->place, "bad-setting", "%s must be text, not %s", name,
                   node_describe(scope->arena, node));
    }
    return node != NULL && node->kind != NODE_NULL ? node->text : NULL;
}

/* NAN if it is not set, and after an error. A count is whole and positive. */
static double read_number(Scope *scope, const Node *map, const char *key, bool is_count)
{
    const Node *node = node_get(map, key);
    if (node == NULL || node->kind == NODE_NULL) {
        return NAN;
    }
    double number = node->number;
    if (node->kind == NODE_NUMBER && number >= is_count && number <= LARGEST_NUMBER &&
        (!is_count || number == floor(number))) {
        return number;
    }
    diag_error(scope->diags, node->place, "bad-setting", "%s must be a %s from %d to %d, not %s",
               key, is_count ? "whole number" : "plain number", is_count, LARGEST_NUMBER,
               node_describe(scope->arena, node));
    return NAN;
}

static void check_repository(Scope *scope, const Node *node, const char *text)
{
    const char *slash = text != NULL ? strchr(text, '/') : NULL;
    if (text != NULL && (slash == NULL || slash == text || slash[1] == '\0' ||
                         strchr(slash + 1, '/') != NULL || strpbrk(text, " :@") != NULL)) {
        diag_error(scope->diags, node->place, "bad-setting",
                   "a repository is written as owner/name, not as \"%s\"", text);
    }
}

static const GithubPlan *read_plan(Scope *scope, const Node *node)
{
    const char *name = read_text(scope, node, "github-plan");
    Strings names = {0};
    for (const GithubPlan *plan = NULL; (plan = github_plan_at(names.count)) != NULL;) {
        if (text_equal_nocase(plan->name, name)) {
            return plan;
        }
        PUSH(scope->arena, names, plan->name);
    }
    if (name != NULL && !text_equal_nocase(name, "none")) {
        diag_error(scope->diags, node->place, "bad-setting",
                   "github-plan must be %s or none, not \"%s\"",
                   strings_join(scope->arena, &names, ", "), name);
    }
    return NULL;
}

/* "self-hosted, gpu" fits the labels as they are joined. */
static const char *without_blanks_after_commas(Arena *arena, const char *label)
{
    Buffer joined = {.arena = arena};
    for (const char *at = label; *at != '\0'; at += *at == ',' ? 1 + strspn(at + 1, " ") : 1) {
        buffer_putc(&joined, *at);
    }
    return buffer_text(&joined);
}

static RunnerSetting read_runner(Scope *scope, const Node *key, const Node *node)
{
    const char *keys[] = {"usd-per-minute", "usd-per-month", "capacity", "priced-as"};
    check_keys(scope, node, key->text, keys, COUNT_OF(keys));
    double capacity = read_number(scope, node, "capacity", true);
    double usd_per_month = read_number(scope, node, "usd-per-month", false);
    const Node *priced_as = node_get(node, "priced-as");
    RunnerSetting runner = {.label = without_blanks_after_commas(scope->arena, key->text),
                            .usd_per_minute = read_number(scope, node, "usd-per-minute", false),
                            .capacity = isnan(capacity) ? 0 : (int)capacity,
                            .priced_as = read_text(scope, priced_as, "priced-as"),
                            .usd_per_month = isnan(usd_per_month) ? 0 : usd_per_month};
    if (!isnan(usd_per_month) && isnan(runner.usd_per_minute) && runner.priced_as == NULL) {
        runner.usd_per_minute = 0; /* the month pays for its minutes */
    }
    if (runner.priced_as != NULL &&
        isnan(price_of(scope->arena, NULL, runner.priced_as).usd_per_minute)) {
        diag_error(scope->diags, priced_as->place, "bad-setting",
                   "\"%s\" is not in the price list; name a SKU such as linux_8_core, or a label "
                   "such as ubuntu-latest",
                   runner.priced_as);
    }
    return runner;
}

static SettingPairs read_pairs(Scope *scope, const Node *root, const char *name, const char *wanted)
{
    const Node *node = node_get(root, name);
    SettingPairs pairs = {0};
    size_t count = entry_count(scope, node, name);
    for (size_t i = 0; i < count; i++) {
        const Node *value = node->items[i];
        if (node_is_scalar(value) && value->kind != NODE_NULL) {
            PUSH(scope->arena, pairs, (SettingPair){node->keys[i]->text, value->text});
        } else {
            diag_error(scope->diags, value->place, "bad-setting", "\"%s\" must name %s, not %s",
                       node->keys[i]->text, wanted, node_describe(scope->arena, value));
        }
    }
    return pairs;
}

static void read_root(Scope *scope, const Node *root, Settings *settings)
{
    const char *keys[] = {"repository", "github-plan", "runners", "delays",
                          "remotes",    "shards",      "budgets", "accept"};
    const char *delay_keys[] = {"start-seconds", "cancel-seconds"};
    check_keys(scope, root, "the file of settings", keys, COUNT_OF(keys));
    settings->repository = read_text(scope, node_get(root, "repository"), "repository");
    check_repository(scope, node_get(root, "repository"), settings->repository);
    settings->plan = read_plan(scope, node_get(root, "github-plan"));

    const Node *runners = node_get(root, "runners");
    size_t count = entry_count(scope, runners, "runners");
    for (size_t i = 0; i < count; i++) {
        PUSH(scope->arena, settings->runners,
             read_runner(scope, runners->keys[i], runners->items[i]));
    }
    const Node *delays = node_get(root, "delays");
    check_keys(scope, delays, "delays", delay_keys, COUNT_OF(delay_keys));
    settings->start_seconds = read_number(scope, delays, "start-seconds", false);
    settings->cancel_seconds = read_number(scope, delays, "cancel-seconds", false);

    settings->remotes = read_pairs(scope, root, "remotes", "a folder");
    EACH (remote, settings->remotes) {
        check_repository(scope, node_get_key(node_get(root, "remotes"), remote->key), remote->key);
    }
    settings->shards = read_pairs(scope, root, "shards", "a matrix axis");
    settings->accept = read_pairs(scope, root, "accept", "a reason");
    const Node *budgets = node_get(root, "budgets");
    settings->budgets = entry_count(scope, budgets, "budgets") > 0 ? budgets : NULL;
}

bool settings_read(Arena *arena, const Source *source, Settings *settings, Diagnostics *diags)
{
    *settings = (Settings){.start_seconds = NAN, .cancel_seconds = NAN};
    Diagnostics own = {.arena = arena};
    const Node *root = source != NULL ? yaml_read_despite_errors(arena, source, &own) : NULL;
    if (root != NULL) {
        read_root(&(Scope){.arena = arena, .diags = &own}, root, settings);
    }
    diag_merge(diags, &own);
    return own.error_count == 0;
}

const char *setting_lookup(const SettingPairs *pairs, const char *key)
{
    EACH (pair, *pairs) {
        if (text_equal_nocase(pair->key, key)) {
            return pair->value;
        }
    }
    return NULL;
}
