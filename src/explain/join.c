/* Which leg each record of an arrival is. */
#include "ciplan/explain/explain.h"
#include "ciplan/explain/names.h"
#include "ciplan/explain/runners.h"

#include <math.h>

typedef struct {
    Explainer *explainer;
    const PlanNumbers *numbers; /* NULL without a plan */
    LegNames *names;
    VEC(const JobRecord *) strays;
    Arrival *arrival;
    int *uses; /* by leg */
    VEC(Gate) skipped;
} Joiner;

/* Legs that share a name take its records in turn. */
static int take_leg(Joiner *joiner, const NameFit *fit)
{
    const Plan *plan = joiner->numbers->plan;
    int elastic = NONE;
    EACH (leg, fit->legs) {
        if (joiner->uses[*leg] == 0) {
            joiner->uses[*leg]++;
            return *leg;
        }
        if (elastic == NONE && plan->jobs.items[plan->legs.items[*leg].job].elastic) {
            elastic = *leg;
        }
    }
    return elastic;
}

static FactState state_of(const JobRecord *record)
{
    if (record->conclusion == CONCLUSION_CANCELLED) {
        return record->ran ? FACT_CUT : FACT_UNSTARTED;
    }
    return record->conclusion == CONCLUSION_FAILURE ? FACT_FAILED : FACT_PASSED;
}

static int runner_of(Facts *facts, int planned, const JobRecord *record)
{
    int recorded =
        runners_add(facts->arena, &facts->runners, facts->options.settings, record->labels);
    const Runner *runners = facts->runners.list.items;
    bool agree = planned != UNKNOWN_RUNNER && runners_agree(&runners[planned], &runners[recorded]);
    return agree ? planned : recorded;
}

static void add_fact(Joiner *joiner, const JobRecord *record, int leg)
{
    Facts *facts = joiner->explainer->facts;
    const PlanNumbers *numbers = joiner->numbers;
    Arrival *arrival = joiner->arrival;
    Fact fact = {.record = record,
                 .instance = NONE,
                 .seconds = record->seconds,
                 .delay = NAN,
                 .cancel_seconds = NAN,
                 .state = (uint8_t)state_of(record)};
    if (leg == NONE) {
        fact.leg_id = leg_of_name(facts, arrival->workflow_id, record->name);
    } else {
        int job = numbers->plan->legs.items[leg].job;
        fact.instance = numbers->instances[job];
        fact.leg_id = numbers->plan->jobs.items[job].elastic
                          ? leg_of_pattern(facts, numbers, leg, record->name)
                          : numbers->legs[leg];
    }
    fact.runner = runner_of(facts, leg != NONE ? numbers->runners[leg] : UNKNOWN_RUNNER, record);
    arrival->facts[arrival->fact_count++] = fact;
}

static void add_skip(Joiner *joiner, const NameFit *fit)
{
    const PlanNumbers *numbers = joiner->numbers;
    int job = NONE;
    EACH (candidate, fit->jobs) {
        Arrival so_far = {.gates = joiner->skipped.items, .gate_count = (int)joiner->skipped.count};
        if (job == NONE && arrival_gate(&so_far, numbers->instances[*candidate]) == NULL) {
            job = *candidate;
        }
    }
    if (job == NONE && fit->legs.count > 0) {
        job = numbers->plan->legs.items[fit->legs.items[0]].job;
    }
    if (job != NONE) {
        PUSH(joiner->explainer->scratch, joiner->skipped,
             (Gate){numbers->instances[job], GATE_SHUT});
    }
}

/* False if it fits nothing. */
static bool join_record(Joiner *joiner, const JobRecord *record, const NameFit *fit)
{
    if (record->conclusion == CONCLUSION_SKIPPED) {
        joiner->explainer->facts->workflows.items[joiner->arrival->workflow_id].lists_skips = true;
        if (fit->legs.count + fit->jobs.count > 0) {
            add_skip(joiner, fit);
        }
        return fit->legs.count + fit->jobs.count > 0;
    }
    int leg = fit->legs.count > 0 ? take_leg(joiner, fit) : NONE;
    if (leg != NONE) {
        add_fact(joiner, record, leg);
    }
    return leg != NONE;
}

/* Matrix values such as versions change often, and differ on release branches. So a record may be
 * that of a leg which the run lacks, under other values. */
static void join_stray(Joiner *joiner, const JobRecord *record)
{
    if (joiner->names != NULL && names_fit(joiner->names, record->name)->jobs.count == 0 &&
        join_record(joiner, record, names_fit_other_values(joiner->names, record->name))) {
        joiner->explainer->facts->records_of_other_values += record->ran;
    } else if (record->ran) {
        /* What never ran and fits no leg is a matrix cancelled before it was expanded, or a check
         * that some tool published. */
        add_fact(joiner, record, NONE);
    }
}

static int by_job_and_leg(const void *a, const void *b)
{
    const Fact *x = a;
    const Fact *y = b;
    if (x->instance != y->instance) {
        return ORDER(x->instance, y->instance);
    }
    return x->leg_id != y->leg_id ? ORDER(x->leg_id, y->leg_id) : ORDER(x->record, y->record);
}

void join_records(Explainer *explainer, Arrival *arrival)
{
    Joiner joiner = {.explainer = explainer, .arrival = arrival};
    if (arrival->planned != NULL) {
        joiner.numbers = arrival->numbers =
            plan_numbers(explainer, arrival->workflow_id, arrival->version, arrival->planned->plan);
        joiner.names = plan_names(explainer, arrival->planned->plan);
        joiner.uses = NEW_ARRAY(explainer->scratch, int, joiner.numbers->plan->legs.count);
    }
    const RunRecord *run = arrival->run;
    arrival->facts = NEW_ARRAY(explainer->scratch, Fact, run->job_count);
    for (size_t i = 0; i < run->job_count; i++) {
        static const NameFit NOTHING = {0};
        const JobRecord *record = &run->jobs[i];
        if (record->attempt == arrival->attempt &&
            !join_record(&joiner, record,
                         joiner.names != NULL ? names_fit(joiner.names, record->name) : &NOTHING)) {
            PUSH(explainer->scratch, joiner.strays, record);
        }
    }
    EACH (record, joiner.strays) {
        join_stray(&joiner, *record);
    }
    size_t count = (size_t)arrival->fact_count;
    sort_items(arrival->facts, count, sizeof(Fact), by_job_and_leg);
    arrival->facts = arena_copy(explainer->facts->arena, arrival->facts, count, sizeof(Fact));
    arrival->gate_count = (int)joiner.skipped.count;
    arrival->gates =
        arena_copy(explainer->arena, joiner.skipped.items, joiner.skipped.count, sizeof(Gate));
}
