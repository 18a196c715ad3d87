/* What machines cost that are paid for by the month, whatever they do. */
#include "ciplan/explain/runners.h"
#include "ciplan/replay/fleet.h"

#include <math.h>

typedef struct {
    double usd_per_month;
    int machines;
} Rent;

static void rent_add(Rent *rent, int machines, double usd_per_month)
{
    rent->usd_per_month += machines * usd_per_month;
    rent->machines += usd_per_month > 0 ? machines : 0;
}

double machine_usd_per_month(const Settings *settings, const Machine *machine)
{
    double usd = 0;
    EACH (setting, settings->runners) {
        if (setting->usd_per_month > usd && machine_carries(machine, setting->label)) {
            usd = setting->usd_per_month;
        }
    }
    return usd;
}

static bool is_used(const Replayed *replayed, size_t runner)
{
    return replayed->sums.runners[runner].executions > 0;
}

static void rent_fleet(const Replayed *replayed, const Fleet *fleet, Rent *rent)
{
    const Settings *settings = replayed->ledger->options->settings;
    for (int i = 0; i < fleet->sim.machine_count; i++) {
        const FleetMachine *one = &fleet->machines.items[i];
        bool is_needed = false;
        for (size_t runner = 0; !is_needed && runner < fleet->uses.count; runner++) {
            const uint64_t *fitting = fleet->sim.runners[runner].machines;
            is_needed = fitting != NULL && machines_hold(fitting, i) && is_used(replayed, runner);
        }
        if (is_needed && machine_is_current(&one->machine)) {
            rent_add(rent, one->copies, machine_usd_per_month(settings, &one->machine));
        }
    }
}

/* Where the history shows no machines, a label has its capacity, else its recorded peak. */
static void rent_others(const Replayed *replayed, const RunnerSetting *setting, bool *is_counted,
                        Rent *rent)
{
    const Scenario *scenario = replayed->ledger->scenario;
    int machines = 0;
    for (size_t i = 0; i < scenario->runners.list.count; i++) {
        const Runner *runner = &scenario->runners.list.items[i];
        bool has_pool = scenario->fleet->uses.items[i].pool != NONE;
        if (has_pool || is_counted[i] || !is_used(replayed, i) || runner->labels == NULL ||
            !labels_fit(setting->label, runner->labels)) {
            continue;
        }
        is_counted[i] = true;
        int given = runner_capacity(replayed->arena, runner, &scenario->capacities);
        int count = given != NONE ? scenario->capacities.items[given].capacity
                                  : (int)fmax(runner->recorded_peak, 1);
        machines = count > machines ? count : machines;
    }
    rent_add(rent, machines, setting->usd_per_month);
}

void machines_charge(const Replayed *replayed)
{
    const Scenario *scenario = replayed->ledger->scenario;
    Forecast *forecast = replayed->forecast;
    Rent rent = {0};
    bool *is_counted = NEW_ARRAY(replayed->arena, bool, scenario->runners.list.count);
    bool has_prices = false;
    EACH (setting, replayed->ledger->options->settings->runners) {
        if (setting->usd_per_month > 0) {
            has_prices = true;
            rent_others(replayed, setting, is_counted, &rent);
        }
    }
    if (has_prices) {
        rent_fleet(replayed, scenario->fleet, &rent);
    }
    double months = !isnan(forecast->month_factor)
                        ? 1 / forecast->month_factor
                        : fmax(forecast->until - forecast->from, 0) / (MONTH_DAYS * DAY_SECONDS);
    forecast->paid_machines = rent.machines;
    forecast->machines_usd_per_month = rent.usd_per_month;
    forecast->machines_usd = rent.usd_per_month * months;
    const Samples *samples = replayed->samples;
    for (size_t trial = 0; trial < samples->trials + samples->doubt_trials; trial++) {
        samples_of_trial(samples, trial)[METRIC_COST_USD] += forecast->machines_usd;
    }
}
