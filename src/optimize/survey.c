#include "ciplan/optimize/survey.h"

#include "ciplan/base/clock.h"
#include "ciplan/edit/editor.h"
#include "ciplan/explain/runners.h"

#include <math.h>
#include <string.h>

static const double NOTABLE_SHARE = 0.005;

double survey_spend(const Survey *survey, double cost_usd, double unpriced_minutes)
{
    return cost_usd + unpriced_minutes * survey->linux_usd_per_minute;
}

bool survey_is_notable(const Survey *survey, double spend)
{
    return spend > 0 && spend >= NOTABLE_SHARE * survey->spend;
}

void bill_add(Bill *bill, const Price *price, double seconds)
{
    double minutes = (double)billed_seconds(price, seconds) / MINUTE_SECONDS;
    bill->minutes += minutes;
    if (isnan(price->usd_per_minute)) {
        bill->unpriced_minutes += minutes;
    } else {
        bill->usd += minutes * price->usd_per_minute;
    }
}

Bill bill_scaled(Bill bill, double factor)
{
    return (Bill){bill.usd * factor, bill.minutes * factor, bill.unpriced_minutes * factor};
}

double survey_scale(const JobUse *use)
{
    double replayed = 0;
    EACH (row, use->rows) {
        replayed += (*row)->executions;
    }
    return use->executions.count > 0 ? replayed / (double)use->executions.count : 0;
}

static void bill_attempt(Bill *bill, const Facts *facts, const Arrival *arrival)
{
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        bill_add(bill, &facts->runners.list.items[fact->runner].price, fact->record->seconds);
    }
}

Bill survey_bill_of_runs(const Survey *survey, const Runs *runs)
{
    Bill bill = {0};
    size_t recorded = 0;
    EACH (run, *runs) {
        recorded += (*run)->has_jobs;
        for (int attempt = 1; attempt <= (*run)->attempts; attempt++) {
            int index = facts_arrival_of(survey->facts, *run, attempt);
            if (index != NONE) {
                bill_attempt(&bill, survey->facts, &survey->facts->arrivals.items[index]);
            }
        }
    }
    return bill_scaled(bill, recorded > 0 ? (double)runs->count / (double)recorded : 0);
}

static const char *use_key(Arena *arena, const Workflow *file, const char *id)
{
    return arena_printf(arena, "%s\n%s", file->path, id);
}

const JobUse *survey_job(const Survey *survey, const Workflow *file, const char *id)
{
    return map_get(&survey->jobs_by_name, use_key(survey->arena, file, id));
}

typedef VEC(JobUse *) Chain;

/* The jobs along a path such as caller/callee, as far as they lie in this repository. `chains`
 * keeps the answers for one workflow. */
static const Chain *chain_of(Survey *survey, Map *chains, const Workflow *top, const char *path)
{
    Arena *arena = survey->arena;
    Chain *chain = map_get(chains, path);
    if (chain != NULL) {
        return chain;
    }
    chain = NEW(arena, Chain);
    map_put(arena, chains, path, chain);
    const Workflow *file = top;
    while (*path != '\0' && file != NULL &&
           project_find(survey->request->project, file->path) != NULL) {
        size_t length = strcspn(path, "/");
        const Job *job = job_find(file, arena_strndup(arena, path, length));
        if (job == NULL) {
            break;
        }
        const char *key = use_key(arena, file, job->id);
        JobUse *use = map_get(&survey->jobs_by_name, key);
        if (use == NULL) {
            use = NEW(arena, JobUse);
            *use = (JobUse){.job = job, .file = file, .top = top};
            map_put(arena, &survey->jobs_by_name, key, use);
            PUSH(arena, survey->jobs, use);
        }
        PUSH(arena, *chain, use);
        file = job->callee;
        path += length + (path[length] == '/');
    }
    return chain;
}

static void add_execution(Arena *arena, JobUse *use, Execution execution)
{
    const JobRecord *record = execution.record;
    PUSH(arena, use->executions, execution);
    use->failures += record->conclusion == CONCLUSION_FAILURE;
    if (record->conclusion == CONCLUSION_SUCCESS) {
        use->passes++;
        use->longest_pass_seconds = fmax(use->longest_pass_seconds, record->seconds);
        use->mean_pass_seconds += (record->seconds - use->mean_pass_seconds) / (double)use->passes;
    }
}

static void add_attempt(Survey *survey, Map *chains, const Workflow *top, const Arrival *arrival)
{
    const Facts *facts = survey->facts;
    for (int i = 0; i < arrival->fact_count; i++) {
        const Fact *fact = &arrival->facts[i];
        int recorded_job = facts->legs.items[fact->leg_id].job_id;
        if (recorded_job == NONE || !fact->record->ran || fact->record->untimed) {
            continue;
        }
        Execution execution = {arrival->run, fact->record,
                               &facts->runners.list.items[fact->runner]};
        const Chain *chain =
            chain_of(survey, chains, top, facts->jobs.items[recorded_job].planned->path);
        EACH (use, *chain) {
            add_execution(survey->arena, *use, execution);
        }
    }
}

static void add_workflow(Survey *survey, int workflow_id)
{
    const Workflow *workflow =
        project_find(survey->request->project, survey->facts->workflows.items[workflow_id].path);
    WorkflowUse whole = {.workflow = workflow};
    Map chains = {0};
    EACH (row, survey->baseline->jobs) {
        if (row->job == NULL || !text_equal(row->workflow, workflow->path)) {
            continue;
        }
        double spend = survey_spend(survey, row->cost_usd, row->unpriced_minutes);
        whole.spend += spend;
        const Chain *chain = chain_of(survey, &chains, workflow, row->job);
        EACH (use, *chain) {
            (*use)->spend += spend;
            PUSH(survey->arena, (*use)->rows, row);
        }
    }
    /* Runs of every event, whatever --event says: an edit must be safe for them all. */
    EACH (arrival, survey->facts->arrivals) {
        if (arrival->workflow_id == workflow_id) {
            add_attempt(survey, &chains, workflow, arrival);
            if (arrival->first) {
                PUSH(survey->arena, whole.runs, arrival->run);
            }
        }
    }
    PUSH(survey->arena, survey->workflows, whole);
}

const Survey *survey_take(Arena *arena, const OptimizeRequest *request, const Replay *replay,
                          const Forecast *baseline)
{
    const ReplayOptions *options = request->options;
    Survey *survey = NEW(arena, Survey);
    *survey = (Survey){.arena = arena,
                       .request = request,
                       .facts = replay_facts(replay),
                       .baseline = baseline,
                       .default_branch = request->options->default_branch,
                       .scope = {.settings = options->settings, .supplied = options->supplied}};
    survey->checks = survey_checks(arena, survey, request->project, "pull_request");
    survey->linux_usd_per_minute =
        price_of(arena, options->settings, "ubuntu-latest").usd_per_minute;
    survey->spend = survey_spend(survey, baseline->totals.metrics[METRIC_COST_USD].mean,
                                 baseline->totals.metrics[METRIC_UNPRICED_MINUTES].mean);
    for (size_t i = 0; !survey->facts->made_up && i < survey->facts->workflows.count; i++) {
        const RecordedWorkflow *workflow_id = &survey->facts->workflows.items[i];
        if (workflow_id->workflow != NULL && !workflow_id->workflow->broken &&
            workflow_id->arrival_count > 0 &&
            (options->workflows.count == 0 ||
             strings_contain(&options->workflows, workflow_id->path))) {
            add_workflow(survey, (int)i);
        }
    }
    return survey;
}

Checks survey_checks(Arena *arena, const Survey *survey, const Project *project, const char *event)
{
    const ReplayOptions *options = survey->request->options;
    CheckQuery query = {event, survey->default_branch, options->repository, options->supplied};
    return checks_list(arena, project, &query);
}

static bool survey_requires(const Survey *survey, const char *check_name)
{
    EACH (name, survey->request->options->required_checks) {
        if (text_matches(check_name, *name, UNKNOWN_PART)) {
            return true;
        }
    }
    return false;
}

static bool passes_through(const Workflow *from, const char *path, const Workflow *file,
                           const Job *job)
{
    size_t length = strcspn(path, "/");
    EACH (step, from->jobs) {
        if (strlen(step->id) == length && strncmp(step->id, path, length) == 0) {
            return (text_equal(from->path, file->path) && text_equal(step->id, job->id)) ||
                   (path[length] == '/' && step->callee != NULL &&
                    passes_through(step->callee, path + length + 1, file, job));
        }
    }
    return false;
}

bool survey_is_required(const Survey *survey, const Workflow *file, const Job *job)
{
    EACH (check, survey->checks) {
        if (survey_requires(survey, check->pattern) &&
            passes_through(project_find(survey->request->project, check->workflow), check->job,
                           file, job)) {
            return true;
        }
    }
    return false;
}

bool survey_shard_axis(const Survey *survey, const Job *job, ShardAxis *axis)
{
    return shard_axis_find(job, setting_lookup(&survey->scope.settings->shards, job->id), axis);
}

static bool differ_in_digits(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    for (;; a++, b++) {
        a += strspn(a, digits);
        b += strspn(b, digits);
        if (*a != *b || *a == '\0') {
            return *a == *b;
        }
    }
}

bool survey_was_resharded(const Survey *survey, const JobUse *use)
{
    ShardAxis axis;
    if (!survey_shard_axis(survey, use->job, &axis)) {
        return false;
    }
    EACH (row, use->rows) {
        EACH (unmatched, survey->baseline->unmatched) {
            if (text_equal(unmatched->workflow, (*row)->workflow) &&
                differ_in_digits(unmatched->name, (*row)->name)) {
                return true;
            }
        }
        if ((*row)->recorded_passes == 0) {
            return true;
        }
    }
    return false;
}

Event survey_event(const Survey *survey, const char *name, const char *branch)
{
    const char *repository = survey->request->options->repository;
    return (Event){.name = name,
                   .branch = branch,
                   .base_branch = event_is_pull_request(name) ? survey->default_branch : NULL,
                   .default_branch = survey->default_branch,
                   .repository = repository,
                   .head_repository = repository};
}

const Value *survey_contexts(const Survey *survey, const Workflow *workflow, const Event *event)
{
    return event_contexts(survey->arena, event, workflow->name, workflow->path,
                          survey->scope.supplied);
}
