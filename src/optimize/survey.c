/* Sorts the history and its replay by workflow and job, and answers the levers' questions. */
#include "ciplan/optimize/survey.h"

#include "ciplan/base/file.h"
#include "ciplan/edit/editor.h"
#include "ciplan/explain/steps.h"
#include "ciplan/lineage/steps.h"

#include <math.h>
#include <string.h>

static const double NOTABLE_SHARE = 0.005;

double survey_spend(const Survey *survey, double cost_usd, double unpriced_minutes)
{
    return cost_usd + unpriced_minutes * survey->linux_usd_per_minute;
}

bool survey_is_notable(const JobUse *use)
{
    return use->critical_seconds > 0 ||
           (use->spend > 0 && use->spend >= NOTABLE_SHARE * use->workflow_spend);
}

void survey_progress(const Survey *survey, double share, const char *text)
{
    const OptimizeRequest *request = survey->request;
    if (request->progress != NULL) {
        request->progress(request->progress_state, share, text);
    }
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
            *use = (JobUse){.job = job, .file = file, .top = top, .obstacles = NEW(arena, Strings)};
            map_put(arena, &survey->jobs_by_name, key, use);
            PUSH(arena, survey->jobs, use);
        }
        PUSH(arena, *chain, use);
        file = job->callee;
        path += length + (path[length] == '/');
    }
    return chain;
}

static bool is_current(const Facts *facts, int leg_id)
{
    const RecordedLeg *leg = &facts->legs.items[leg_id];
    return leg->version == facts->workflows.items[leg->workflow_id].base;
}

static void add_execution(const Survey *survey, JobUse *use, Execution execution)
{
    const JobRecord *record = execution.record;
    PUSH(survey->arena, use->executions, execution);
    use->failures += record->conclusion == CONCLUSION_FAILURE;
    if (record->conclusion == CONCLUSION_SUCCESS) {
        use->passes++;
        use->current_passes += is_current(survey->facts, execution.leg_id);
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
        if (recorded_job == NONE || !fact->record->ran || fact->record->untimed ||
            facts->jobs.items[recorded_job].version !=
                facts->workflows.items[arrival->workflow_id].base) {
            continue;
        }
        Execution execution = {arrival->run, fact->record, &facts->runners.list.items[fact->runner],
                               fact->leg_id};
        const Chain *chain =
            chain_of(survey, chains, top, facts->jobs.items[recorded_job].planned->path);
        EACH (use, *chain) {
            add_execution(survey, *use, execution);
        }
    }
}

static void add_workflow(Survey *survey, int workflow_id)
{
    const Workflow *workflow =
        project_find(survey->request->project, survey->facts->workflows.items[workflow_id].path);
    WorkflowUse whole = {.workflow = workflow};
    Map chains = {0};
    size_t first_job = survey->jobs.count;
    EACH (row, survey->baseline->jobs) {
        if (row->job == NULL || !text_equal(row->workflow, workflow->path)) {
            continue;
        }
        double spend = survey_spend(survey, row->cost_usd, row->unpriced_minutes);
        whole.spend += spend;
        whole.critical_seconds += row->critical_seconds;
        const Chain *chain = chain_of(survey, &chains, workflow, row->job);
        EACH (use, *chain) {
            (*use)->spend += spend;
            (*use)->critical_seconds += row->critical_seconds;
            PUSH(survey->arena, (*use)->rows, row);
        }
    }
    /* Runs of every event, whatever --event says: an edit must be safe for them all. */
    EACH (arrival, survey->facts->arrivals) {
        if (survey->has_history && arrival->workflow_id == workflow_id) {
            add_attempt(survey, &chains, workflow, arrival);
            if (arrival->first) {
                PUSH(survey->arena, whole.runs, arrival->run);
            }
        }
    }
    for (size_t i = first_job; i < survey->jobs.count; i++) {
        survey->jobs.items[i]->workflow_spend = whole.spend;
    }
    survey->critical_seconds += whole.critical_seconds;
    PUSH(survey->arena, survey->workflows, whole);
}

const Survey *survey_take(Arena *arena, const OptimizeRequest *request, Replay *replay,
                          const Forecast *baseline)
{
    const ReplayOptions *options = request->options;
    Survey *survey = NEW(arena, Survey);
    *survey = (Survey){.arena = arena,
                       .request = request,
                       .facts = replay_facts(replay),
                       .baseline = baseline,
                       .next = replay_next(replay, baseline, baseline, 0),
                       .has_history = baseline->recorded_runs > 0,
                       .default_branch = request->options->default_branch,
                       .scope = {.settings = options->settings, .supplied = options->supplied}};
    survey->checks = survey_checks(arena, survey, request->project, "pull_request");
    survey->linux_usd_per_minute =
        price_of(arena, options->settings, "ubuntu-latest").usd_per_minute;
    survey->spend = survey_spend(survey, baseline->totals.metrics[METRIC_COST_USD].mean,
                                 baseline->totals.metrics[METRIC_UNPRICED_MINUTES].mean);
    for (size_t i = 0; i < survey->facts->workflows.count; i++) {
        const RecordedWorkflow *recorded = &survey->facts->workflows.items[i];
        const Workflow *workflow = project_find(request->project, recorded->path);
        if (workflow != NULL && !workflow->broken &&
            (survey->has_history ? recorded->arrival_count > 0 : workflow_can_start(workflow)) &&
            (options->workflows.count == 0 ||
             strings_contain(&options->workflows, workflow->path))) {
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

bool survey_knows_required(const Survey *survey)
{
    return survey->request->options->required_checks.count > 0;
}

typedef struct {
    Arena *scratch;
    const Step *written; /* the job's own steps */
    LegSteps steps;
    double *sums, *weights; /* by written step */
} StepMeans;

/* A leg that ran an older text of the job counts only where no other shows the step. */
static void add_step_seconds(StepMeans *means, const StepTimes *times, bool is_now)
{
    static const double OLDER_WEIGHT = 1e-3;
    double weight = (double)times->rows.count * (is_now ? 1 : OLDER_WEIGHT);
    StepPairs pairs = steps_pair_same(means->scratch, &times->steps, &means->steps);
    steps_pair_alike(means->scratch, &pairs);
    const Step *last = NULL;
    for (size_t i = 0; i < means->steps.count; i++) {
        int former = is_now && times->steps.count == means->steps.count ? (int)i : pairs.former[i];
        const Step *own = leg_step_outermost(&means->steps.items[i])->written;
        if (former >= 0) {
            means->sums[own - means->written] += weight * times->summaries[former].mean_seconds;
            means->weights[own - means->written] += own != last ? weight : 0;
            last = own;
        }
    }
}

const double *survey_step_seconds(const Survey *survey, const JobUse *use)
{
    Arena *scratch = arena_create();
    const Steps *steps = &job_traits(use->job)->steps;
    StepMeans means = {scratch, steps->items, job_steps(scratch, use->file, use->job),
                       NEW_ARRAY(survey->arena, double, steps->count),
                       NEW_ARRAY(scratch, double, steps->count)};
    Index seen = {0};
    EACH (execution, use->executions) {
        if (steps->count == 0 || index_get(&seen, (uint64_t)execution->leg_id) != NONE) {
            continue;
        }
        index_put(scratch, &seen, (uint64_t)execution->leg_id, 0);
        const StepTimes *times = facts_step_times(survey->facts, execution->leg_id);
        if (times->is_timed) {
            add_step_seconds(&means, times, is_current(survey->facts, execution->leg_id));
        }
    }
    bool is_timed = false;
    for (size_t i = 0; i < steps->count; i++) {
        is_timed |= means.weights[i] > 0;
        means.sums[i] /= means.weights[i] > 0 ? means.weights[i] : 1;
    }
    arena_destroy(scratch);
    return is_timed ? means.sums : NULL;
}

const Runner *survey_only_runner(const JobUse *use)
{
    if (use->job->uses != NULL || use->passes == 0) {
        return NULL;
    }
    const Runner *runner = use->executions.items[0].runner;
    EACH (execution, use->executions) {
        if (execution->runner != runner) {
            return NULL;
        }
    }
    return runner->labels != NULL ? runner : NULL;
}

bool survey_has_file(const Survey *survey, const char *path)
{
    return strstr(path, "..") == NULL &&
           file_exists(path_join(survey->arena, survey->request->root, path));
}

const Source *survey_file(const Survey *survey, const char *path)
{
    return survey_has_file(survey, path)
               ? project_read_file(survey->arena, survey->request->root, path, NULL)
               : NULL;
}

bool survey_shard_axis(const Survey *survey, const Job *job, ShardAxis *axis)
{
    return shard_axis_find(job, setting_lookup(&survey->scope.settings->shards, job->id), axis);
}

Event survey_event(const Survey *survey, const char *name, const char *branch)
{
    return (Event){.name = name,
                   .branch = branch,
                   .pull_request = event_is_pull_request(name),
                   .default_branch = survey->default_branch,
                   .repository = survey->request->options->repository};
}

const Value *survey_contexts(const Survey *survey, const Workflow *workflow, const Event *event)
{
    return event_contexts(survey->arena, event, workflow->name, workflow->path,
                          survey->scope.supplied);
}
