/* The input is a workflow, which may call itself or a sound one beside it. */
#include "ciplan/workflow/expand.h"
#include "ciplan/workflow/project.h"
#include "fuzz.h"

static const char CALLED[] = "on:\n"
                             "  workflow_call:\n"
                             "    inputs: {os: {type: string, default: a}, n: {type: number}}\n"
                             "jobs:\n"
                             "  inner: {runs-on: '${{ inputs.os }}', steps: [{run: x}]}\n";

static void check_jobs(const ExpandedJobs *jobs)
{
    EACH (job, *jobs) {
        EACH (need, job->needs) {
            assert(*need < jobs->count);
        }
        EACH (leg, job->legs) {
            assert(leg->name != NULL && leg->shown_name != NULL);
            check_jobs(&leg->callee_jobs);
        }
    }
}

void fuzz(const FuzzInput *input)
{
    if (input->source == NULL) {
        return;
    }
    Arena *arena = input->arena;
    Sources files = {0};
    PUSH(arena, files, input->source);
    PUSH(arena, files, source_of_text(arena, ".github/workflows/called.yml", CALLED));
    const Project *project = project_load(arena, files, (RemoteReader){0}, input->diags);
    const Workflow *workflow = project_find(project, input->source->path);
    assert(!workflow->broken || input->diags->error_count > 0);

    static const Event events[] = {{0}, {.name = "push", .branch = "main"}};
    for (size_t i = 0; !workflow->broken && i < COUNT_OF(events); i++) {
        const Value *contexts =
            event_contexts(arena, &events[i], workflow->name, workflow->path, NULL);
        Expansion expansion;
        triggers_fire(arena, &workflow->triggers, &events[i]);
        workflow_concurrency(arena, workflow, contexts);
        if (workflow_expand(arena, workflow, contexts, &expansion, input->diags)) {
            check_jobs(&expansion.jobs);
        }
    }
}
