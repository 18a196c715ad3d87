/* Another runner. How fast a job would be there is not known, so the advice gives the speed at
 * which it would cost the same. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/purpose.h"
#include "ciplan/review/compare.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_PASSES = 5,
    SLIM_JOB_SECONDS = 90,
    LONG_JOB_SECONDS = 5 * MINUTE_SECONDS,
    LONG_QUEUE_SECONDS = 120
};

typedef struct {
    const char *label;
    const char *caveat;
} Destination;

static const Destination SLIM = {"ubuntu-slim",
                                 "It has one core and no Docker, and ends a job after 15 minutes."};
static const Destination ARM = {"ubuntu-24.04-arm", "Their tools and results must suit arm64."};
static const Destination LINUX = {"ubuntu-latest",
                                  "Only if they do not need the platform, or its cores."};
static const Destination MACOS = {"macos-latest", "It has fewer cores, and is arm64."};
static const Destination WINDOWS = {"windows-latest", "It has fewer cores."};
static const Destination *const DESTINATIONS[] = {&LINUX, &MACOS, &WINDOWS, &SLIM, &ARM};

/* A job whose legs differ in their runner is left alone: the platform is their point. */
static const Destination *destination_of(const Survey *survey, const JobUse *use)
{
    Arena *arena = survey->arena;
    const Runner *runner = only_runner(use);
    if (runner == NULL || use->passes < LEAST_PASSES || job_may_deploy(arena, use->job)) {
        return NULL;
    }
    bool is_windows = strstr(text_lower(arena, runner->labels), "windows") != NULL;
    bool is_portable = job_is_named(arena, use->job, "lint format fmt docs spelling markdown yaml");
    if (runner->price.macos || is_windows) {
        bool is_larger = runner->price.runner_class == RUNNER_LARGER;
        return is_portable ? &LINUX : !is_larger ? NULL : is_windows ? &WINDOWS : &MACOS;
    }
    if (runner->price.runner_class != RUNNER_STANDARD) {
        return runner->price.runner_class == RUNNER_LARGER && strstr(runner->labels, "gpu") == NULL
                   ? &LINUX
                   : NULL;
    }
    const Node *node = use->job->node;
    bool has_containers = node_get(node, "container") != NULL ||
                          node_get(node, "services") != NULL || node_holds_text(node, "docker");
    if (use->mean_pass_seconds <= SLIM_JOB_SECONDS &&
        use->longest_pass_seconds <= LONG_JOB_SECONDS) {
        return has_containers ? NULL : &SLIM;
    }
    bool names_platform =
        job_is_named(arena, use->job, "amd intel x") || node_get(node, "container") != NULL;
    return names_platform ? NULL : &ARM;
}

/* On the jobs' own runners if `price` is NULL. */
static Bill bill_at(const JobUses *uses, const Price *price, double speed)
{
    Bill total = {0};
    EACH (use, *uses) {
        Bill bill = {0};
        EACH (execution, (*use)->executions) {
            bill_add(&bill, price != NULL ? price : &execution->runner->price,
                     execution->record->seconds / speed);
        }
        bill = bill_scaled(bill, survey_scale(*use));
        total.usd += bill.usd;
        total.minutes += bill.minutes;
    }
    return total;
}

/* By bisection, since each job is rounded up. */
static double break_even_speed(const JobUses *uses, const Price *price, double present_usd)
{
    double slow = 1.0 / 64;
    double fast = 64;
    while (fast / slow > 1.005) {
        double speed = sqrt(slow * fast);
        *(bill_at(uses, price, speed).usd > present_usd ? &slow : &fast) = speed;
    }
    return fast;
}

static void advise_move(const Survey *survey, const Workflow *top, const Destination *destination,
                        AdviceList *list)
{
    Arena *arena = survey->arena;
    Price price = price_of(arena, survey->scope.settings, destination->label);
    JobUses uses = {0};
    Strings ids = {0};
    const JobUse *dearest = NULL;
    EACH (each, survey->jobs) {
        const JobUse *use = *each;
        if (use->top == top && use->rows.count > 0 && destination_of(survey, use) == destination &&
            only_runner(use)->price.usd_per_minute > price.usd_per_minute) {
            PUSH(arena, uses, use);
            PUSH(arena, ids, use->rows.items[0]->job);
            dearest = dearest == NULL || use->spend > dearest->spend ? use : dearest;
        }
    }
    if (dearest == NULL) {
        return;
    }
    double present_usd = bill_at(&uses, NULL, 1).usd;
    Advice advice = {
        .lever = "runner",
        .title = arena_printf(arena, "Try %s on %s", quote_names(arena, &ids), destination->label),
        .place = dearest->job->key->place,
        .command = arena_printf(
            arena, "ciplan diff --runs-on %s",
            shell_word(arena, arena_printf(arena, "%s:%s=%s", path_basename(top->path),
                                           dearest->rows.items[0]->job, destination->label)))};
    add_note(arena, &advice.notes,
             "The saving is at the same speed; it breaks even at %.2f times the speed. %s",
             break_even_speed(&uses, &price, present_usd), destination->caveat);
    advise_saving(survey, list, advice, (Bill){.usd = present_usd - bill_at(&uses, &price, 1).usd});
}

/* For the wait: twice the cores for the job that most of it is spent on. */
static void advise_larger(const Survey *survey, AdviceList *list)
{
    Arena *arena = survey->arena;
    const JobUse *slowest = NULL;
    double most_seconds = 0;
    EACH (use, survey->jobs) {
        double seconds = 0;
        EACH (row, (*use)->rows) {
            seconds += (*row)->critical_seconds;
        }
        if ((*use)->job->uses == NULL && seconds > most_seconds) {
            slowest = *use;
            most_seconds = seconds;
        }
    }
    const Runner *runner = slowest != NULL ? only_runner(slowest) : NULL;
    if (runner == NULL || runner->price.runner_class != RUNNER_STANDARD ||
        slowest->mean_pass_seconds < LONG_JOB_SECONDS) {
        return;
    }
    bool is_windows = strstr(text_lower(arena, runner->labels), "windows") != NULL;
    const char *larger = runner->price.macos ? "macos_xl"
                         : is_windows        ? "windows_4_core"
                                             : "linux_4_core";
    Price price = price_of(arena, survey->scope.settings, larger);
    JobUses uses = {.items = &slowest, .count = 1};
    Advice advice = {
        .lever = "runner",
        .title = arena_printf(arena, "Try \"%s\" on a larger runner", slowest->job->id),
        .place = slowest->job->key->place,
        .command = arena_printf(
            arena, "ciplan diff --speedup %s",
            shell_word(arena, arena_printf(arena, "%s:%s=1.5", path_basename(slowest->top->path),
                                           slowest->rows.items[0]->job)))};
    add_note(arena, &advice.notes,
             "More of the wait is spent on it than on any other job. On %s it breaks even at %.2f "
             "times the speed.",
             larger, break_even_speed(&uses, &price, bill_at(&uses, NULL, 1).usd));
    PUSH(arena, *list, advice);
}

void advise_runners(const Survey *survey, AdviceList *list)
{
    EACH (use, survey->workflows) {
        for (size_t i = 0; i < COUNT_OF(DESTINATIONS); i++) {
            advise_move(survey, use->workflow, DESTINATIONS[i], list);
        }
    }
    if (survey->request->goal == GOAL_WAIT) {
        advise_larger(survey, list);
    }
}

void advise_capacity(const Survey *survey, AdviceList *list)
{
    Arena *arena = survey->arena;
    EACH (runner, survey->baseline->runners) {
        double critical_seconds = 0;
        EACH (row, survey->baseline->jobs) {
            critical_seconds += text_equal(row->labels, runner->labels) ? row->critical_seconds : 0;
        }
        if (runner->labels == NULL || runner->price.runner_class != RUNNER_OWN ||
            critical_seconds == 0 ||
            runner->queue_seconds < LONG_QUEUE_SECONDS * runner->executions ||
            runner->recorded_peak_jobs == 0) {
            continue;
        }
        Advice advice = {.lever = "capacity",
                         .title = arena_printf(arena, "Look into the queue for %s", runner->labels),
                         .command = arena_printf(
                             arena, "ciplan diff --capacity %s",
                             shell_word(arena, arena_printf(arena, "%s=%d", runner->labels,
                                                            2 * runner->recorded_peak_jobs)))};
        add_note(arena, &advice.notes,
                 "Its jobs wait %s for a runner on average; at most %d ran at once.",
                 duration_format(arena, round(runner->queue_seconds / runner->executions)),
                 runner->recorded_peak_jobs);
        PUSH(arena, *list, advice);
    }
}
