/* Lists the jobs and legs that the scenario's plans hold, and says which recorded job each is. */
#include "ciplan/explain/runners.h"
#include "ciplan/lineage/lineage.h"
#include "ciplan/scenario/scenario.h"

#include <math.h>
#include <string.h>

typedef struct {
    Scenario *scenario;
    Index links, jobs, legs;
} Linker;

ScenarioLeg scenario_leg_blank(int job, int workflow_id)
{
    return (ScenarioLeg){.job = job,
                         .workflow_id = workflow_id,
                         .leg_id = NONE,
                         .instance = NONE,
                         .same_id = NONE,
                         .pace = NO_GUESS,
                         .old_runner = NONE,
                         .speed_seen = NAN,
                         .speed = NAN,
                         .fixed_seconds = NAN,
                         .fails_after_seconds = NAN};
}

void scenario_note_guess(Scenario *scenario, int job, GuessKind kind)
{
    scenario->jobs.items[job].guesses |= 1U << kind;
    scenario->has_doubts = true;
}

static int recorded_job(const Facts *facts, int workflow_id, const WorkflowVersion *version,
                        const char *path)
{
    uint64_t key = version != NULL ? version_job_key(version, path) : key_hash(path);
    return index_get(&facts->jobs_by_key, key_in_workflow(workflow_id, key));
}

static int job_before_edit(const Scenario *scenario, const ScenarioRun *run, const char *path)
{
    const Facts *facts = scenario->facts;
    if (scenario->lineage == NULL) {
        return recorded_job(facts, run->workflow_id, run->own->version, path);
    }
    JobId was = lineage_job_before(scenario->lineage, (JobId){run->workflow->path, path});
    for (int id = 0; was.path != NULL && id < (int)facts->project->workflows.count; id++) {
        if (text_equal(facts->workflows.items[id].path, was.workflow)) {
            return recorded_job(facts, id, facts->workflows.items[id].base, was.path);
        }
    }
    /* The edit may bring back a job that the base has lost. */
    int id = recorded_job(facts, run->workflow_id, NULL, path);
    const RecordedJob *job = id != NONE ? &facts->jobs.items[id] : NULL;
    return job != NULL && job->version != facts->workflows.items[job->workflow_id].base ? id : NONE;
}

static bool is_edited(const Scenario *scenario, const ScenarioRun *run, const PlanJob *planned)
{
    for (const Plan *plan = run->planned->plan; scenario->lineage != NULL && planned->job != NULL;
         planned = &plan->jobs.items[plan->legs.items[planned->caller].job]) {
        const JobLineage *job =
            lineage_of_job(scenario->lineage, (JobId){run->workflow->path, planned->path});
        const Job *was = job != NULL && job->before != NULL ? job->before->expanded->job : NULL;
        if (job != NULL &&
            (was == NULL || job_work_key(was) != job_work_key(planned->job) ||
             !text_equal(job_traits(was)->condition, job_traits(planned->job)->condition) ||
             !node_equal(node_get(was->node, "strategy"),
                         node_get(planned->job->node, "strategy")) ||
             job_traits(was)->layout_key != job_traits(planned->job)->layout_key)) {
            return true;
        }
    }
    return false;
}

static int add_job(Linker *linker, const ScenarioRun *run, const PlanJob *planned)
{
    Scenario *scenario = linker->scenario;
    uint64_t key = hash_mix((uintptr_t)run->workflow, key_hash(planned->path));
    int index = index_number(scenario->arena, &linker->jobs, key);
    if ((size_t)index == scenario->jobs.count) {
        PUSH(scenario->arena, scenario->jobs,
             (ScenarioJob){.workflow_id = run->workflow_id,
                           .workflow = run->workflow,
                           .planned = planned,
                           .job_id = job_before_edit(scenario, run, planned->path),
                           .is_edited = is_edited(scenario, run, planned)});
    }
    EACH (path, planned->condition.unknown) {
        strings_add_once(scenario->arena, &scenario->jobs.items[index].unknown, *path);
    }
    return index;
}

static int add_leg(Linker *linker, const ScenarioRun *run, const PlanLinks *links, size_t at,
                   uint64_t work)
{
    Scenario *scenario = linker->scenario;
    const PlanLeg *planned = &links->plan->legs.items[at];
    int index = index_number(scenario->arena, &linker->legs,
                             hash_mix((uintptr_t)run->workflow, planned->key));
    if ((size_t)index == scenario->legs.count) {
        ScenarioLeg leg = scenario_leg_blank(links->jobs[planned->job].job, run->workflow_id);
        leg.plan = links->plan;
        leg.planned = planned;
        leg.name = planned->shown_name;
        leg.key = hash_text(planned->key, run->workflow->path);
        leg.work = work;
        leg.runner = links->runners[at];
        leg.is_pattern = links->plan->jobs.items[planned->job].elastic;
        PUSH(scenario->arena, scenario->legs, leg);
        PUSH(scenario->arena, scenario->jobs.items[leg.job].legs, index);
    }
    return index;
}

static PlanLinks *link_plan(Linker *linker, const ScenarioRun *run)
{
    Scenario *scenario = linker->scenario;
    const Facts *facts = scenario->facts;
    Arena *arena = scenario->arena;
    const Plan *plan = run->planned->plan;
    PlanLinks *links = NEW(arena, PlanLinks);
    *links = (PlanLinks){.plan = plan,
                         .jobs = NEW_ARRAY(arena, JobLink, plan->jobs.count),
                         .legs = NEW_ARRAY(arena, int, plan->legs.count),
                         .runners = NEW_ARRAY(arena, int, plan->legs.count)};
    for (size_t i = 1; i < plan->jobs.count; i++) {
        links->jobs[i] = (JobLink){add_job(linker, run, &plan->jobs.items[i]), NONE, NONE};
    }
    int numbered = index_get(&facts->numbers_by_plan, (uintptr_t)plan);
    const PlanNumbers *numbers = numbered != NONE ? facts->numbers.items[numbered] : NULL;
    const uint64_t *works = numbers == NULL ? plan_work_keys(arena, plan) : NULL;
    for (size_t i = 1; i < plan->legs.count; i++) {
        links->runners[i] = runners_add(arena, &scenario->runners, facts->options.settings,
                                        plan->legs.items[i].labels);
        links->legs[i] =
            add_leg(linker, run, links, i,
                    numbers == NULL ? works[i] : facts->legs.items[numbers->legs[i]].work);
    }
    return links;
}

void links_make(Scenario *scenario)
{
    Linker linker = {.scenario = scenario};
    EACH (run, scenario->runs) {
        size_t at =
            (size_t)index_number(scenario->arena, &linker.links, (uintptr_t)run->planned->plan);
        if (at == scenario->links.count) {
            PlanLinks *links = link_plan(&linker, run);
            PUSH(scenario->arena, scenario->links, links);
        }
        run->links = scenario->links.items[at];
    }
}

/* An output is the same unknown after the job that gives it is renamed. */
static const char *as_before_edit(const Scenario *scenario, const ScenarioJob *reader,
                                  const char *path)
{
    if (scenario->lineage == NULL || !text_starts_with(path, "needs.")) {
        return path;
    }
    const char *id = path + strlen("needs.");
    size_t length = strcspn(id, ".");
    JobId was =
        lineage_job_before(scenario->lineage, (JobId){reader->workflow->path,
                                                      arena_strndup(scenario->arena, id, length)});
    return was.path != NULL ? arena_printf(scenario->arena, "needs.%s%s", was.path, id + length)
                            : path;
}

static bool has_shown(const Scenario *scenario, const ScenarioJob *job, int instance)
{
    const Facts *facts = scenario->facts;
    const RecordedJob *recorded = &facts->jobs.items[facts->instances.items[instance].job_id];
    EACH (path, job->unknown) {
        if (!strings_contain(&recorded->unknown, *path) &&
            !strings_contain(&recorded->unknown, as_before_edit(scenario, job, *path))) {
            return false;
        }
    }
    return true;
}

/* A condition that is new to a job may be one that the runs show for another. */
static int find_gate(const Scenario *scenario, const ScenarioJob *job, int instance)
{
    const Facts *facts = scenario->facts;
    if (job->unknown.count == 0 || (instance != NONE && has_shown(scenario, job, instance))) {
        return instance;
    }
    const char *condition = job_traits(job->planned->job)->condition;
    for (int other = 0; other < (int)facts->instances.count; other++) {
        const JobInstance *seen = &facts->instances.items[other];
        const RecordedJob *recorded = &facts->jobs.items[seen->job_id];
        if (recorded->workflow_id == job->workflow_id && seen->gates_open + seen->gates_shut > 0 &&
            text_equal(job_traits(recorded->planned->job)->condition, condition) &&
            has_shown(scenario, job, other)) {
            return other;
        }
    }
    return NONE;
}

static void finish_job(Scenario *scenario, PlanLinks *links, size_t index)
{
    const PlanJob *planned = &links->plan->jobs.items[index];
    JobLink *link = &links->jobs[index];
    ScenarioJob *job = &scenario->jobs.items[link->job];
    for (int leg = 0; leg < planned->leg_count && link->instance == NONE; leg++) {
        link->instance = scenario->legs.items[links->legs[planned->first_leg + leg]].instance;
    }
    if (planned->elastic && link->instance != NONE) {
        links->most_works += scenario->facts->instances.items[link->instance].most_legs;
    }
    link->gate_instance = find_gate(scenario, job, link->instance);
    if (planned->condition.unknown.count > 0 && link->gate_instance == NONE &&
        (planned->leg_count > 0 || job->is_edited)) {
        job->newly_unknown = true;
        scenario_note_guess(scenario, link->job, GUESS_CONDITION);
    }
}

void links_finish(Scenario *scenario)
{
    EACH (links, scenario->links) {
        (*links)->most_works = (int)(*links)->plan->legs.count;
        for (size_t i = 1; i < (*links)->plan->jobs.count; i++) {
            finish_job(scenario, *links, i);
        }
    }
}
