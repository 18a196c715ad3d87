/* One pass puts every job into a cell; each breakdown then merges cells. */
#include "ciplan/recorded/statement.h"

#include "ciplan/base/clock.h"
#include "ciplan/explain/runners.h"

#include <math.h>
#include <string.h>

/* The jobs of one leg, runner and event; or, without a `name`, the runs of a workflow and event. */
typedef struct {
    StatementRow row;
    Numbers job_seconds, queue_seconds, wait_seconds;
} Cell;

typedef struct {
    Arena *arena;
    VEC(Cell) list;
    Index by_key;
} Cells;

void spend_add(Spend *sum, const Spend *part, double times)
{
    sum->executions += part->executions * times;
    sum->failures += part->failures * times;
    sum->cancellations += part->cancellations * times;
    sum->runner_seconds += part->runner_seconds * times;
    sum->billed_minutes += part->billed_minutes * times;
    sum->unpriced_minutes += part->unpriced_minutes * times;
    sum->cost_usd += part->cost_usd * times;
}

Spend spend_of_minutes(const Price *price, double minutes)
{
    bool priced = !isnan(price->usd_per_minute);
    return (Spend){.billed_minutes = minutes,
                   .unpriced_minutes = priced ? 0 : minutes,
                   .cost_usd = priced ? minutes * price->usd_per_minute : 0};
}

Spend spend_of_fact(const Facts *facts, const Fact *fact)
{
    const JobRecord *record = fact->record;
    if (!record->ran) {
        return (Spend){0};
    }
    const Price *price = &facts->runners.list.items[fact->runner].price;
    Spend spend =
        spend_of_minutes(price, (double)billed_seconds(price, record->seconds) / MINUTE_SECONDS);
    spend.executions = 1;
    spend.failures = record->conclusion == CONCLUSION_FAILURE;
    spend.cancellations = record->conclusion == CONCLUSION_CANCELLED;
    spend.runner_seconds = record->seconds;
    return spend;
}

double statement_weight(const Statement *statement, const Spend *spend)
{
    return statement->by_minutes ? spend->billed_minutes : spend->cost_usd;
}

static bool lacks_jobs(const Arrival *arrival)
{
    return !arrival->run->has_jobs && arrival->kind != ARRIVAL_VOID;
}

uint64_t kind_of_run(const Arrival *arrival)
{
    return hash_text((uint64_t)arrival->workflow_id, arrival->run->event);
}

const double *sample_weights(Arena *arena, const Facts *facts)
{
    size_t count = facts->arrivals.count;
    double *listed = NEW_ARRAY(arena, double, count);
    double *sampled = NEW_ARRAY(arena, double, count);
    Index kinds = {0};
    EACH (arrival, facts->arrivals) {
        int kind = index_number(arena, &kinds, kind_of_run(arrival));
        bool counts = arrival->first && arrival->kind != ARRIVAL_VOID;
        listed[kind] += counts;
        sampled[kind] += counts && !lacks_jobs(arrival);
    }
    double *weights = NEW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        int kind = index_get(&kinds, kind_of_run(&facts->arrivals.items[i]));
        weights[i] = sampled[kind] > 0 ? listed[kind] / sampled[kind] : 1;
    }
    return weights;
}

static Cell *cell_at(Cells *cells, uint64_t key, StatementRow names)
{
    size_t at = (size_t)index_number(cells->arena, &cells->by_key, key);
    if (at == cells->list.count) {
        PUSH(cells->arena, cells->list, (Cell){.row = names});
    }
    return &cells->list.items[at];
}

static StatementRow names_of_run(const Facts *facts, const Arrival *arrival)
{
    return (StatementRow){.workflow = facts->workflows.items[arrival->workflow_id].path,
                          .event = arrival->run->event != NULL ? arrival->run->event : "unknown"};
}

static void enter_job(Cells *cells, const Subjects *subjects, const Arrival *arrival,
                      const Fact *fact, const Spend *spend)
{
    const JobRecord *record = fact->record;
    const Facts *facts = subjects->facts;
    LegSubject subject = subject_of_fact(subjects, fact);
    StatementRow names = names_of_run(facts, arrival);
    names.job = subject.job;
    names.name = subject.name;
    names.labels = facts->runners.list.items[fact->runner].labels;
    uint64_t leg = hash_mix(subject.leg_key, (uint64_t)fact->runner);
    Cell *cell = cell_at(cells, hash_mix(kind_of_run(arrival), leg), names);
    spend_add(&cell->row.spend, spend, 1);
    if (record->conclusion != CONCLUSION_CANCELLED && !record->untimed) {
        PUSH(cells->arena, cell->job_seconds, record->seconds);
    }
    double queued = record->started_at - record->created_at;
    if (!isnan(queued)) {
        PUSH(cells->arena, cell->queue_seconds, fmax(0, queued));
    }
}

/* WASTE_COUNT for a first attempt that passed, or whose outcome is not known. */
static WasteKind waste_of_attempt(const Arrival *arrival)
{
    if (arrival->attempt > 1) {
        return WASTE_RERUNS;
    }
    if (arrival->cause == CAUSE_CONCURRENCY || arrival->cause == CAUSE_PERSON) {
        return WASTE_CANCELLED_RUNS;
    }
    bool failed = false;
    bool cancelled = false;
    for (const Fact *fact = arrival->facts;
         fact != NULL && fact < arrival->facts + arrival->fact_count; fact++) {
        failed |= fact->record->conclusion == CONCLUSION_FAILURE || fact->cause == CAUSE_TIMEOUT;
        cancelled |= fact->record->conclusion == CONCLUSION_CANCELLED;
    }
    /* A run's conclusion is its last attempt's. It passes in spite of a tolerated failure. */
    Conclusion conclusion =
        arrival->run->attempts == 1 ? arrival->run->conclusion : CONCLUSION_UNKNOWN;
    if (conclusion == CONCLUSION_SUCCESS) {
        return WASTE_COUNT;
    }
    if (failed || conclusion == CONCLUSION_FAILURE) {
        return WASTE_FAILED_RUNS;
    }
    return cancelled || conclusion == CONCLUSION_CANCELLED ? WASTE_CANCELLED_RUNS : WASTE_COUNT;
}

/* GitHub's other runs of its own, such as Copilot's reviews, are billed. Some formats have no path.
 */
static bool is_free_on_standard_runners(const RunRecord *run)
{
    if (run->path != NULL) {
        return text_starts_with(run->path, "dynamic/dependabot/") ||
               text_starts_with(run->path, "dynamic/pages/");
    }
    return text_equal(run->event, "dynamic") && run->workflow_name != NULL &&
           (text_starts_with(run->workflow_name, "Dependabot") ||
            text_starts_with(run->workflow_name, "pages"));
}

static void enter_attempt(Statement *statement, Cells *cells, const Facts *facts,
                          const Arrival *arrival, double weight)
{
    Spend attempt = {0};
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        Spend spend = spend_of_fact(facts, fact);
        if (spend.executions > 0) {
            enter_job(cells, statement->subjects, arrival, fact, &spend);
            spend_add(&attempt, &spend, 1);
            statement->untimed_jobs += fact->record->untimed;
            const Price *price = &facts->runners.list.items[fact->runner].price;
            if (price->runner_class == RUNNER_STANDARD &&
                is_free_on_standard_runners(arrival->run)) {
                statement->built_in_usd += spend.cost_usd;
            }
            Spend rounding = spend_of_minutes(price, spend.billed_minutes -
                                                         spend.runner_seconds / MINUTE_SECONDS);
            spend_add(&statement->waste[WASTE_ROUNDING].spend, &rounding, 1);
        }
    }
    spend_add(&statement->total, &attempt, 1);
    spend_add(&statement->scaled, &attempt, weight);
    WasteKind kind = waste_of_attempt(arrival);
    if (kind != WASTE_COUNT && !lacks_jobs(arrival)) {
        spend_add(&statement->waste[kind].spend, &attempt, 1);
        statement->waste[kind].attempts++;
    }
    statement->runs += arrival->first;
    statement->runs_without_jobs += arrival->first && lacks_jobs(arrival);
    statement->runs_without_peers += arrival->first && lacks_jobs(arrival) && weight == 1;
    Cell *runs = cell_at(cells, kind_of_run(arrival), names_of_run(facts, arrival));
    runs->row.runs += arrival->first && !lacks_jobs(arrival);
    double wait = arrival_recorded_wait(arrival);
    if (!isnan(wait)) {
        PUSH(cells->arena, runs->wait_seconds, wait);
    }
}

static StatementRow names_kept(const StatementRow *row, Breakdown by)
{
    bool by_leg = by == BY_LEG || by == BY_ALL;
    bool by_job = by == BY_JOB || by_leg;
    return (StatementRow){.workflow = by == BY_WORKFLOW || by_job ? row->workflow : NULL,
                          .job = by_job ? row->job : NULL,
                          .name = by_leg || (by_job && row->job == NULL) ? row->name : NULL,
                          .labels = by == BY_RUNNER || by == BY_ALL ? row->labels : NULL,
                          .event = by == BY_EVENT || by == BY_ALL ? row->event : NULL};
}

static uint64_t key_of_names(const StatementRow *row)
{
    uint64_t job = hash_text(hash_text(hash_text(0, row->workflow), row->job), row->name);
    return hash_text(hash_text(job, row->labels), row->event);
}

static void numbers_append(Arena *arena, Numbers *all, const Numbers *more)
{
    EACH (number, *more) {
        PUSH(arena, *all, *number);
    }
}

static Spread spread_of(Numbers *numbers)
{
    numbers_sort(numbers);
    return (Spread){numbers_quantile(numbers, 0.5), numbers_quantile(numbers, 0.9)};
}

static int compare_names(const char *a, const char *b)
{
    return strcmp(a != NULL ? a : "", b != NULL ? b : "");
}

static int by_minutes(const void *left, const void *right)
{
    const StatementRow *a = left;
    const StatementRow *b = right;
    const int orders[] = {ORDER(b->spend.billed_minutes, a->spend.billed_minutes),
                          compare_names(a->workflow, b->workflow),
                          compare_names(a->name, b->name),
                          compare_names(a->job, b->job),
                          compare_names(a->labels, b->labels),
                          compare_names(a->event, b->event)};
    size_t i = 0;
    while (i + 1 < COUNT_OF(orders) && orders[i] == 0) {
        i++;
    }
    return orders[i];
}

static int by_cost(const void *left, const void *right)
{
    double a = ((const StatementRow *)left)->spend.cost_usd;
    double b = ((const StatementRow *)right)->spend.cost_usd;
    return a != b ? ORDER(b, a) : by_minutes(left, right);
}

static StatementRows break_down(Arena *arena, const Statement *statement, const Cells *cells,
                                Breakdown by)
{
    Cells merged = {.arena = arena_create()};
    Index legs_seen = {0};
    EACH (cell, cells->list) {
        const StatementRow *row = &cell->row;
        if (row->name == NULL && by != BY_WORKFLOW && by != BY_EVENT) {
            continue;
        }
        StatementRow names = names_kept(row, by);
        uint64_t key = key_of_names(&names);
        Cell *sum = cell_at(&merged, key, names);
        spend_add(&sum->row.spend, &row->spend, 1);
        sum->row.runs += row->runs;
        numbers_append(merged.arena, &sum->job_seconds, &cell->job_seconds);
        numbers_append(merged.arena, &sum->queue_seconds, &cell->queue_seconds);
        numbers_append(merged.arena, &sum->wait_seconds, &cell->wait_seconds);
        uint64_t leg = hash_text(hash_text(key, row->workflow), row->name);
        if (row->name != NULL && index_get(&legs_seen, leg) == NONE) {
            index_put(merged.arena, &legs_seen, leg, 0);
            sum->row.legs++;
        }
        if (by == BY_JOB) {
            sum->row.name = sum->row.legs == 1 ? row->name : row->job;
        }
    }
    StatementRows rows = {0};
    EACH (sum, merged.list) {
        sum->row.job_seconds = spread_of(&sum->job_seconds);
        sum->row.queue_seconds = spread_of(&sum->queue_seconds);
        sum->row.wait_seconds = spread_of(&sum->wait_seconds);
        PUSH(arena, rows, sum->row);
    }
    SORT(rows, statement->by_minutes ? by_minutes : by_cost);
    arena_destroy(merged.arena);
    return rows;
}

const Statement *statement_of(Arena *arena, Replay *replay)
{
    const Facts *facts = replay_facts(replay);
    Statement *statement = NEW(arena, Statement);
    statement->observed = replay_observed(replay);
    statement->subjects = subjects_of(arena, facts);
    statement->unfinished_runs = facts->history->unfinished_runs;
    Cells cells = {.arena = arena_create()};
    const double *weights = sample_weights(cells.arena, facts);
    EACH (arrival, facts->arrivals) {
        if (replay_reports(replay, arrival)) {
            enter_attempt(statement, &cells, facts, arrival,
                          weights[arrival - facts->arrivals.items]);
        } else if (arrival->run->event != NULL) {
            strings_add_once(arena, &statement->other_events, arrival->run->event);
        }
    }
    statement->by_minutes = statement->total.unpriced_minutes > 0 || statement->total.cost_usd == 0;
    for (Breakdown by = 0; by < BREAKDOWN_COUNT; by++) {
        statement->by[by] = break_down(arena, statement, &cells, by);
    }
    arena_destroy(cells.arena);
    return statement;
}
