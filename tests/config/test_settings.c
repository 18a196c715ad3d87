#include "support/unit.h"

#include "ciplan/config/prices.h"

#include <math.h>
#include <string.h>

static Settings settings_of(Arena *arena, const char *text)
{
    Settings settings;
    assert_true(settings_read(arena, source_of_text(arena, "ciplan.yml", text), &settings, NULL));
    return settings;
}

static void every_setting_is_read(void **state)
{
    Settings settings = settings_of(*state, "repository: acme/shop\n"
                                            "github-plan: Team\n"
                                            "runners: {big: {usd-per-minute: 0.02, capacity: 8}}\n"
                                            "delays: {start-seconds: 0}\n"
                                            "remotes: {acme/shared: vendor}\n"
                                            "shards: {e2e: group}\n"
                                            "budgets: {max-cost: 5usd}\n");
    assert_string_equal(settings.repository, "acme/shop");
    assert_int_equal(settings.plan->max_jobs, 60);
    assert_int_equal(settings.runners.items[0].capacity, 8);
    assert_true(settings.start_seconds == 0 && isnan(settings.cancel_seconds));
    assert_string_equal(setting_lookup(&settings.remotes, "Acme/Shared"), "vendor");
    assert_string_equal(setting_lookup(&settings.shards, "e2e"), "group");
    assert_string_equal(node_get(settings.budgets, "max-cost")->text, "5usd");
    assert_null(settings_of(*state, "# nothing yet\n").plan);
}

static void mistakes_are_placed_and_named(void **state)
{
    static const char *const cases[][2] = {
        {"runers: {}", "did you mean \"runners\""},
        {"runners: {big: {usd-per-minute: '0,02'}}", "plain number"},
        {"runners: {big: {usd-per-minute: -1}}", "from 0"},
        {"runners: {big: {capacity: 1.5}}", "whole number"},
        {"runners: {big: {priced-as: linux_7_core}}", "not in the price list"},
        {"runners: [big]", "must be a mapping"},
        {"github-plan: gold", "free, pro, team, enterprise"},
        {"repository: shop", "owner/name"},
        {"remotes: {acme/shared: }", "must name a folder"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Diagnostics diags = {.arena = *state};
        Settings settings;
        const char *text = arena_printf(*state, "# settings\n%s\n", cases[i][0]);
        assert_false(settings_read(*state, source_of_text(*state, "s", text), &settings, &diags));
        assert_int_equal(diags.list.items[0].place.line, 2);
        assert_non_null(strstr(diags.list.items[0].text, cases[i][1]));
    }
}

static void assert_price(Arena *arena, const Settings *settings, const char *labels, double usd)
{
    double found = price_of(arena, settings, labels).usd_per_minute;
    if (isnan(usd) ? !isnan(found) : !(fabs(found - usd) < 1e-9)) {
        fail_msg("%s costs %g, not %g", labels, found, usd);
    }
}

static void list_prices_go_by_the_whole_label(void **state)
{
    assert_price(*state, NULL, "Ubuntu-24.04", 0.006);
    assert_price(*state, NULL, "ubuntu-24.04-arm", 0.005);
    assert_price(*state, NULL, "windows-latest", 0.010);
    assert_price(*state, NULL, "macos-15", 0.062);
    assert_price(*state, NULL, "macos-15-xlarge", 0.102);
    assert_price(*state, NULL, "ubuntu-latest-16-cores", NAN);
    assert_price(*state, NULL, "self-hosted,ubuntu-latest", NAN);
    assert_price(*state, NULL, "blacksmith-8vcpu-ubuntu-2404", 0.016);
    assert_price(*state, NULL, "depot-ubuntu-24.04", 0.004);
    assert_non_null(strstr(price_of(*state, NULL, "depot-ubuntu-24.04").caveat, "2026-04"));
}

static void settings_win_and_a_whole_label_beats_a_wildcard(void **state)
{
    Settings settings = settings_of(*state, "runners:\n"
                                            "  big-*: {usd-per-minute: 1}\n"
                                            "  big-gpu: {usd-per-minute: 2}\n"
                                            "  eight: {priced-as: linux_8_core}\n"
                                            "  ubuntu-latest: {capacity: 3}\n");
    assert_price(*state, &settings, "self-hosted,big-cpu", 1);
    assert_price(*state, &settings, "BIG-GPU", 2);
    assert_price(*state, &settings, "eight", 0.022);
    assert_price(*state, &settings, "ubuntu-latest", 0.006);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNIT(every_setting_is_read),
        UNIT(mistakes_are_placed_and_named),
        UNIT(list_prices_go_by_the_whole_label),
        UNIT(settings_win_and_a_whole_label_beats_a_wildcard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
