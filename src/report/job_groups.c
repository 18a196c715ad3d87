/* Folds legs into jobs, and pairs the rows of two forecasts by the keys that lineage gave them. */
#include "ciplan/report/job_groups.h"

#include "ciplan/base/map.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/wording.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static bool weighs_by_minutes(const Forecast *forecast)
{
    const Range *metrics = forecast->totals.metrics;
    return metrics[METRIC_UNPRICED_MINUTES].mean > 0 ||
           (metrics[METRIC_COST_USD].mean == 0 && metrics[METRIC_BILLED_MINUTES].mean > 0);
}

static void group_add(JobGroup *group, const JobGroup *part)
{
    group->legs += part->legs;
    group->estimated_legs += part->estimated_legs;
    group->default_legs += part->default_legs;
    group->executions += part->executions;
    group->runner_seconds += part->runner_seconds;
    group->billed_minutes += part->billed_minutes;
    group->unpriced_minutes += part->unpriced_minutes;
    group->cost_usd += part->cost_usd;
    group->critical_seconds += part->critical_seconds;
    group->weight += part->weight;
}

static JobGroup group_of_leg(const JobRow *job, bool legs, bool by_minutes)
{
    const char *workflow = job->workflow != NULL ? job->workflow : "";
    const char *id = job->job != NULL ? job->job : job->name;
    return (JobGroup){
        .key = legs ? job->leg_key : job->job_key,
        .workflow = say_workflow(workflow),
        .job = id,
        .label = job->name,
        .legs = 1,
        .estimated_legs = job->basis == BASIS_ESTIMATED,
        .default_legs = job->basis == BASIS_DEFAULT,
        .executions = job->executions,
        .runner_seconds = job->runner_seconds,
        .billed_minutes = job->billed_minutes,
        .unpriced_minutes = job->unpriced_minutes,
        .cost_usd = job->cost_usd,
        .critical_share = isnan(job->critical_share) ? 0 : job->critical_share,
        .critical_seconds = job->critical_seconds,
        .weight = by_minutes ? job->billed_minutes : job->cost_usd,
    };
}

int job_groups_order(const JobGroup *a, const JobGroup *b)
{
    int order = strcmp(a->workflow, b->workflow);
    order = order != 0 ? order : strcmp(a->job, b->job);
    return order != 0 ? order : strcmp(a->label, b->label);
}

static int compare_groups(const void *left, const void *right)
{
    const JobGroup *a = left;
    const JobGroup *b = right;
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : job_groups_order(a, b);
}

static JobGroups group_jobs(Arena *arena, const Forecast *forecast, bool legs, bool by_minutes)
{
    JobGroups groups = {.by_minutes = by_minutes};
    Index places = {0};
    double *most_runs = NEW_ARRAY(arena, double, forecast->jobs.count);
    EACH (job, forecast->jobs) {
        if (!(job->executions > 0)) {
            continue;
        }
        JobGroup leg = group_of_leg(job, legs, by_minutes);
        size_t at = (size_t)index_number(arena, &places, leg.key);
        if (at == groups.rows.count) {
            PUSH(arena, groups.rows, leg);
            groups.rows.items[at].critical_share = 0;
        } else {
            assert(groups.rows.items != NULL);
            group_add(&groups.rows.items[at], &leg);
        }
        /* One leg of a matrix is on a commit's critical path at a time, so their counts add up. */
        groups.rows.items[at].critical_share += leg.critical_share * leg.executions;
        most_runs[at] = fmax(most_runs[at], leg.executions);
        groups.weight += leg.weight;
        groups.several_workflows |= !text_equal(leg.workflow, groups.rows.items[0].workflow);
    }
    EACH (group, groups.rows) {
        group->critical_share =
            fmin(1, group->critical_share / most_runs[group - groups.rows.items]);
        if (group->legs > 1) {
            group->label =
                arena_printf(arena, "%s (%zu legs)", legs ? group->label : group->job, group->legs);
        }
    }
    SORT(groups.rows, compare_groups);
    return groups;
}

JobGroups job_groups_of(Arena *arena, const Forecast *forecast, bool legs)
{
    return group_jobs(arena, forecast, legs, weighs_by_minutes(forecast));
}

JobGroup job_groups_rest(Arena *arena, const JobGroups *groups, size_t first)
{
    JobGroup rest = {.workflow = ""};
    for (size_t i = first; i < groups->rows.count; i++) {
        group_add(&rest, &groups->rows.items[i]);
    }
    rest.label = figure_counted(arena, (double)(groups->rows.count - first), "other job");
    return rest;
}

const char *job_group_caveat(Arena *arena, const JobGroup *group)
{
    size_t unseen = group->estimated_legs + group->default_legs;
    const char *word = group->default_legs > 0 ? "guessed" : "estimated";
    if (unseen == 0) {
        return "";
    }
    if (unseen == group->legs) {
        return word;
    }
    return arena_printf(arena, "%s %s", figure_counted(arena, (double)unseen, "leg"), word);
}

static int compare_pairs(const void *left, const void *right)
{
    const JobPair *a = left;
    const JobPair *b = right;
    double a_change = fabs(a->after.weight - a->before.weight);
    double b_change = fabs(b->after.weight - b->before.weight);
    if (a_change != b_change) {
        return ORDER(b_change, a_change);
    }
    return compare_groups(a->before.legs > 0 ? &a->before : &a->after,
                          b->before.legs > 0 ? &b->before : &b->after);
}

static const char *pair_label(Arena *arena, const JobPair *pair)
{
    if (pair->after.legs == 0) {
        return pair->before.label;
    }
    if (pair->before.legs == 0 || pair->before.legs == pair->after.legs) {
        return pair->after.label;
    }
    return arena_printf(arena, "%s (%zu to %zu legs)", pair->after.job, pair->before.legs,
                        pair->after.legs);
}

JobPairs job_pairs_of(Arena *arena, const Forecast *before, const Forecast *after, bool legs)
{
    JobPairs pairs = {.by_minutes = weighs_by_minutes(before) || weighs_by_minutes(after)};
    Index places = {0};
    const Forecast *sides[] = {before, after};
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        JobGroups groups = group_jobs(arena, sides[side], legs, pairs.by_minutes);
        EACH (group, groups.rows) {
            size_t at = (size_t)index_number(arena, &places, group->key);
            if (at == pairs.rows.count) {
                PUSH(arena, pairs.rows, (JobPair){0});
            }
            assert(pairs.rows.items != NULL);
            JobPair *pair = &pairs.rows.items[at];
            *(side == 0 ? &pair->before : &pair->after) = *group;
            pair->workflow = group->workflow;
            pair->label = pair_label(arena, pair);
        }
    }
    EACH (pair, pairs.rows) {
        pairs.several_workflows |= !text_equal(pair->workflow, pairs.rows.items[0].workflow);
    }
    SORT(pairs.rows, compare_pairs);
    return pairs;
}
