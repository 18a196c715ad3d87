/* Finds the runs that each occasion starts, with those that wait for them by workflow_run. */
#include "ciplan/coverage/internal.h"

#include <string.h>
#include <strings.h>

enum { MOST_CHAINED = 3, MOST_RUNS = 2000 };

static When file_is_changed(CoverageFrame *frame, const char *file)
{
    Arena *arena = frame->arena;
    return when_asked(&frame->logic, arena_printf(arena, "\n%s", file),
                      arena_printf(arena, "only files such as %s change", file), "");
}

CoverageFrame *coverage_frame(Arena *arena, const Workflows *workflows, const Project *project,
                              const CoverageQuery *query)
{
    CoverageFrame *frame = NEW(arena, CoverageFrame);
    *frame = (CoverageFrame){arena,
                             {.arena = arena},
                             query,
                             .occasions = occasions_list(arena, workflows, project, query)};
    frame->some_file = frame->occasions.files.count == 0;
    EACH (file, frame->occasions.files) {
        frame->some_file = when_or(&frame->logic, file_is_changed(frame, *file), frame->some_file);
    }
    return frame;
}

static When trigger_fires(CoverageFrame *frame, const Workflow *workflow, const Event *event)
{
    const Trigger *trigger = triggers_find(&workflow->triggers, event->name);
    if (trigger == NULL ||
        triggers_fire(frame->arena, &workflow->triggers, event).fires == TRUTH_FALSE) {
        return WHEN_NEVER;
    }
    if (trigger->paths.patterns.count == 0 || event->tag != NULL) {
        return WHEN_ALWAYS;
    }
    When fires = WHEN_NEVER;
    EACH (file, frame->occasions.files) {
        if (filter_passes(&trigger->paths, *file)) {
            fires = when_or(&frame->logic, file_is_changed(frame, *file), fires);
        }
    }
    return fires == frame->some_file ? WHEN_ALWAYS : fires;
}

/* An output that the job lacks, or whose step is gone, is empty in every run. */
static bool is_never_set(const Job *job, const char *output)
{
    static const char PREFIX[] = "steps.";
    const char *value = assignments_get(&job_traits(job)->outputs, output);
    const char *read = value != NULL ? strstr(value, PREFIX) : NULL;
    if (read == NULL || strpbrk(value, "|&=(") != NULL) {
        return value == NULL;
    }
    read += strlen(PREFIX);
    EACH (step, job_traits(job)->steps) {
        size_t length = step->id != NULL ? strlen(step->id) : 0;
        if (length > 0 && strncasecmp(read, step->id, length) == 0 && read[length] == '.') {
            return false;
        }
    }
    return true;
}

static const Value *with_empty_outputs(Arena *arena, const Workflow *workflow,
                                       const Value *supplied)
{
    static const char NAME[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    static const char OUTPUTS[] = ".outputs.";

    const Value *empty = NULL;
    for (const char *at = workflow->source->text; (at = strstr(at, "needs.")) != NULL;) {
        at += strlen("needs.");
        const char *rest = at + strspn(at, NAME);
        if (!text_starts_with(rest, OUTPUTS)) {
            continue;
        }
        const char *id = arena_strndup(arena, at, (size_t)(rest - at));
        rest += strlen(OUTPUTS);
        const char *output = arena_strndup(arena, rest, strspn(rest, NAME));

        EACH (job, workflow->jobs) {
            if (text_equal_nocase(job->id, id) && job->uses == NULL && is_never_set(job, output)) {
                const char *json =
                    arena_printf(arena, "{needs: {'%s': {outputs: {'%s': ''}}}}", id, output);
                empty = value_overlay(arena, empty, value_from_json(arena, json, NULL));
            }
        }
    }
    return value_overlay(arena, empty, supplied);
}

static void add_run(CoverageFrame *frame, Coverage *coverage, CoveredRun run)
{
    Arena *arena = frame->arena;
    const Workflow *workflow = run.workflow;
    run.frame = frame;
    run.contexts = event_contexts(arena, &run.happening->event, workflow->name, workflow->path,
                                  with_empty_outputs(arena, workflow, run.happening->supplied));
    PUSH(arena, coverage->runs, arena_copy(arena, &run, 1, sizeof run));
}

/* NULL if it has none, or one that no other run of the commit shares. */
static const char *group_of(const CoveredRun *run, bool *cancels)
{
    Arena *arena = run->frame->arena;
    Event event = run->happening->event;
    event.pull_request = 1;
    event.sha = event.head_sha = "1";
    event.branch = event.branch != NULL ? event.branch : "topic";
    Concurrency rule =
        workflow_concurrency(arena, run->workflow,
                             event_contexts(arena, &event, run->workflow->name, run->workflow->path,
                                            run->happening->supplied));
    *cancels = rule.cancel_in_progress == TRUTH_TRUE;
    return rule.group != NULL && strchr(rule.group, UNKNOWN_PART) == NULL ? rule.group : NULL;
}

/* A later run of the commit reports the same checks anew, and may cancel the earlier one. */
static void supersede(Logic *logic, const Coverage *coverage, const CoveredRun *later)
{
    bool cancels = false;
    const char *group = group_of(later, &cancels);
    EACH (entry, coverage->runs) {
        CoveredRun *run = *entry;
        if (run->happening->is_later || run->workflow != later->workflow) {
            continue;
        }
        if (text_equal(run->happening->event.name, later->happening->event.name)) {
            run->decides = when_unless(logic, run->decides, later->starts);
        }
        if (cancels && group != NULL && text_equal_nocase(group, group_of(run, &(bool){false}))) {
            run->starts = when_unless(logic, run->starts, later->starts);
        }
    }
}

static const char *head_branch_of(const Event *event)
{
    if (event->branch != NULL || event->tag != NULL) {
        return event->branch != NULL ? event->branch : event->tag;
    }
    return event_is_pull_request(event->name) || text_equal(event->name, "merge_group")
               ? "some-topic"
               : event->default_branch;
}

static void add_follower(CoverageFrame *frame, Coverage *coverage, const Workflow *workflow,
                         const CoveredRun *upstream)
{
    Arena *arena = frame->arena;
    const Event *first = &upstream->happening->event;
    const Trigger *trigger = triggers_find(&workflow->triggers, "workflow_run");
    if (trigger->branches.patterns.count > 0 &&
        !filter_passes(&trigger->branches, head_branch_of(first))) {
        return;
    }
    Value *payload = value_open_object(arena, "github.event.workflow_run");
    value_append(arena, payload, "event", value_string(arena, first->name));
    value_append(arena, payload, "name", value_string(arena, upstream->workflow->name));
    value_append(arena, payload, "head_branch", value_string(arena, head_branch_of(first)));
    value_append(arena, payload, "conclusion", value_string(arena, "success"));
    Happening happening = {
        {"workflow_run", .default_branch = first->default_branch, .repository = first->repository},
        .supplied = with_payload(arena, frame->query->supplied, "workflow_run", payload)};
    add_run(frame, coverage,
            (CoveredRun){.workflow = workflow,
                         .happening = arena_copy(arena, &happening, 1, sizeof happening),
                         .upstream = upstream,
                         .starts = upstream->starts});
}

const CoveredRun *run_after_failure(const CoveredRun *run)
{
    Arena *arena = run->frame->arena;
    Value *payload = value_object(arena);
    value_append(arena, payload, "conclusion", value_string(arena, "failure"));
    CoveredRun *other = NEW(arena, CoveredRun);
    *other = (CoveredRun){run->frame, run->workflow, run->happening,
                          with_payload(arena, run->contexts, "workflow_run", payload),
                          .starts = run->starts};
    return run_lay_out(other) && other->jobs.count == run->jobs.count ? other : run;
}

static void add_followers(CoverageFrame *frame, Coverage *coverage, const Workflows *workflows)
{
    size_t next = 0;
    for (int level = 0; level < MOST_CHAINED; level++) {
        for (size_t end = coverage->runs.count; next < end && coverage->runs.count < MOST_RUNS;
             next++) {
            EACH (workflow, *workflows) {
                const CoveredRun *upstream = coverage->runs.items[next];
                if (workflow_follows(*workflow, upstream->workflow)) {
                    add_follower(frame, coverage, *workflow, upstream);
                }
            }
        }
    }
}

/* A call or a workflow_run is an occasion of its own only where no workflow here brings it. */
static bool comes_from_within(const Project *project, const Workflow *workflow, const char *event)
{
    bool is_call = text_equal(event, "workflow_call");
    for (size_t i = 0;
         (is_call || text_equal(event, "workflow_run")) && i < project->workflows.count; i++) {
        const Workflow *other = project->workflows.items[i];
        if (other != workflow && (is_call ? workflow_reaches(other, workflow->path)
                                          : workflow_follows(workflow, other))) {
            return true;
        }
    }
    return false;
}

static Coverage cover(CoverageFrame *frame, const Project *project, const Workflows *workflows,
                      const Occasion *occasion)
{
    Coverage coverage = {.occasion = occasion};
    EACH (happening, occasion->happenings) {
        EACH (workflow, *workflows) {
            When starts = trigger_fires(frame, *workflow, &happening->event);
            if (starts == WHEN_NEVER ||
                comes_from_within(project, *workflow, happening->event.name)) {
                continue;
            }
            add_run(frame, &coverage,
                    (CoveredRun){.workflow = *workflow,
                                 .happening = happening,
                                 .starts = starts,
                                 .decides = occasion_merges(occasion) ? starts : WHEN_NEVER});
            if (happening->is_later) {
                supersede(&frame->logic, &coverage, coverage.runs.items[coverage.runs.count - 1]);
            }
        }
    }
    add_followers(frame, &coverage, workflows);
    EACH (run, coverage.runs) {
        run_lay_out(*run);
        EACH (job, (*run)->jobs) {
            job_list_work(*job);
            EACH (work, (*job)->work) {
                PUSH(frame->arena, coverage.work, *work);
            }
        }
    }
    return coverage;
}

Coverage *coverage_of(CoverageFrame *frame, const Project *project, const Workflows *workflows)
{
    Coverage *coverages = NEW_ARRAY(frame->arena, Coverage, frame->occasions.list.count);
    for (size_t i = 0; i < frame->occasions.list.count; i++) {
        coverages[i] = cover(frame, project, workflows, &frame->occasions.list.items[i]);
    }
    return coverages;
}
