/* Lists the checks that an event reports. */
#include "ciplan/review/checks.h"

#include "ciplan/workflow/fates.h"

#include <string.h>

/* Stands for a pull request's branch where a filter needs a name. */
static const char TOPIC_BRANCH[] = "some-topic";

typedef struct {
    Arena *arena;
    Checks checks;
    Check run; /* what all the checks of the present run share */
} Lister;

static void add_jobs(Lister *lister, const ExpandedJobs *jobs, const char *hangs_on, bool is_open);

static void add_legs(Lister *lister, const ExpandedJob *job, Check check)
{
    Arena *arena = lister->arena;
    EACH (leg, job->legs) {
        if (leg->callee_jobs.count > 0) {
            add_jobs(lister, &leg->callee_jobs, check.hangs_on, check.is_open);
            continue;
        }
        check.name = leg->shown_name;
        check.pattern = leg->name;
        check.labels = strings_join(arena, &leg->runs_on, ",");
        if (job->job->uses != NULL && leg->name[strlen(leg->name) - 1] != UNKNOWN_PART) {
            check.pattern = arena_printf(arena, "%s / %c", leg->name, UNKNOWN_PART);
        }
        PUSH(arena, lister->checks, check);
    }
}

static void add_jobs(Lister *lister, const ExpandedJobs *jobs, const char *hangs_on, bool is_open)
{
    const Fate *fates = fates_of(lister->arena, jobs);
    for (size_t i = 0; i < jobs->count; i++) {
        const ExpandedJob *job = &jobs->items[i];
        if (strchr(job->path, '/') == NULL) {
            lister->run.outermost = job;
        }
        Check check = lister->run;
        check.job = job->path;
        check.place = job->job->key->place;
        check.hangs_on = hangs_on;
        if (fates[i].runs == TRUTH_FALSE) {
            check.name = check.pattern = job->skipped_name;
            check.labels = "";
            check.skipped = true;
            PUSH(lister->arena, lister->checks, check);
            continue;
        }
        if (hangs_on == NULL && (job->has_matrix || job->job->uses != NULL)) {
            check.hangs_on = fates[i].rests_on;
        }
        check.is_open =
            is_open || job->matrix_unknown || (job->job->uses != NULL && job->job->callee == NULL);
        add_legs(lister, job, check);
    }
}

static bool filters_paths(const Trigger *trigger)
{
    const Strings *patterns = &trigger->paths.patterns;
    bool takes_all = !trigger->paths.ignore && patterns->count > 0 &&
                     text_equal(patterns->items[patterns->count - 1], "**");
    return patterns->count > 0 && !takes_all;
}

static bool takes_action(const Trigger *trigger, const char *action)
{
    return trigger->types.count == 0 || strings_contain(&trigger->types, action);
}

bool takes_every_commit(const Trigger *trigger)
{
    return takes_action(trigger, "opened") && takes_action(trigger, "synchronize");
}

static void add_run(Lister *lister, const Workflow *workflow, const CheckQuery *query, Event event)
{
    Arena *arena = lister->arena;
    const Trigger *trigger = triggers_find(&workflow->triggers, event.name);
    if (trigger == NULL) {
        return;
    }
    bool is_partial = filters_paths(trigger);
    Event firing = event;
    if (event_is_pull_request(event.name)) {
        firing.action = takes_action(trigger, "synchronize") ? "synchronize" : "opened";
        is_partial |= !takes_every_commit(trigger);
    }
    const Value *contexts =
        event_contexts(arena, &event, workflow->name, workflow->path, query->supplied);
    Expansion expansion = {0};
    if (triggers_fire(arena, &workflow->triggers, &firing).fires != TRUTH_FALSE &&
        workflow_expand(arena, workflow, contexts, &expansion, NULL)) {
        lister->run = (Check){.workflow = workflow->path,
                              .event = event.name,
                              .filtered_by = is_partial ? trigger : NULL};
        add_jobs(lister, &expansion.jobs, NULL, false);
    }
}

Checks checks_list(Arena *arena, const Project *project, const CheckQuery *query)
{
    const char *target = query->default_branch;
    Event event = {.name = query->event,
                   .default_branch = target,
                   .repository = query->repository,
                   .head_repository = query->repository};
    bool is_pull_request = event_is_pull_request(query->event);
    if (is_pull_request || text_equal(query->event, "merge_group")) {
        event.base_branch = target;
    } else {
        event.branch = target;
    }
    Event on_target = event;
    on_target.name = "pull_request_target";
    Event push = {.name = "push",
                  .branch = TOPIC_BRANCH,
                  .default_branch = target,
                  .repository = query->repository};
    Lister lister = {.arena = arena};
    EACH (workflow, project->workflows) {
        if ((*workflow)->broken) {
            continue;
        }
        add_run(&lister, *workflow, query, event);
        if (text_equal(query->event, "pull_request")) {
            add_run(&lister, *workflow, query, on_target);
            add_run(&lister, *workflow, query, push);
        }
    }
    return lister.checks;
}

/* A sure name counts for most, then being there on forks and on every commit, then being run. */
static int merit(const Check *check, const char *name)
{
    bool is_exact = text_equal(check->pattern, name) || text_equal(check->name, name);
    if (!is_exact && !text_matches(check->pattern, name, UNKNOWN_PART)) {
        return 0;
    }
    return 1 + 16 * is_exact + 8 * !check_is_from_push(check) + 4 * (check->filtered_by == NULL) +
           2 * (check->hangs_on == NULL) + !check->skipped;
}

const Check *checks_find(const Checks *checks, const char *name)
{
    const Check *best = NULL;
    int best_merit = 0;
    EACH (check, *checks) {
        int own = merit(check, name);
        if (own > best_merit) {
            best = check;
            best_merit = own;
        }
    }
    return best;
}

size_t checks_count_running(const Checks *checks, const Strings *paths)
{
    size_t count = 0;
    EACH (check, *checks) {
        count += !check->skipped && (paths->count == 0 || strings_contain(paths, check->workflow));
    }
    return count;
}
