/* Makes dear jobs wait for a quick one that often fails, so that they are skipped when it does. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/reach.h"

#include <math.h>

enum { LEAST_FAILURES = 2, MOST_GATES_TRIED = 3, LEAST_SPEND_RATIO = 2 };

/* A job that decides the wait this rarely has time to spare. */
static const double OFF_CRITICAL_PATH_SHARE = 0.1;

typedef struct {
    const char *id;
    Strings gated;
} Gating;

static const Source *add_needs(const Draft *draft, const void *state)
{
    const Gating *gating = state;
    const Workflow *file = draft->file;
    const Source *source = file->source;
    EACH (id, gating->gated) {
        const Job *job = job_find(file, *id);
        if (!job_descends_from(draft->arena, file, job, gating->id)) {
            source = job_add_need(draft->arena, source, job, gating->id);
        }
    }
    return source;
}

/* The jobs behind a gate are skipped with it, so it must run every time. A failure that is
 * tolerated, or that a branch rule ignores, must not come to hide the results that count. */
static bool can_be_gate(const Survey *survey, const JobUse *use)
{
    Arena *arena = survey->arena;
    const Job *gate = use->job;
    if (use->failures < LEAST_FAILURES || use->passes == 0 || gate->uses != NULL ||
        node_get(gate->node, "if") != NULL || node_get(gate->node, "outputs") != NULL ||
        node_get(gate->node, "continue-on-error") != NULL || job_traits(gate)->is_roll_up ||
        job_reach(arena, use->file, gate) != NULL) {
        return false;
    }
    bool has_required = false;
    EACH (job, use->file->jobs) {
        if (survey_is_required(survey, use->file, job)) {
            has_required = true;
            if (job == gate || job_descends_from(arena, use->file, job, gate->id)) {
                return true;
            }
        }
    }
    return !has_required;
}

static bool can_wait_for(const Survey *survey, const JobUse *use, const JobUse *gate)
{
    Arena *arena = survey->arena;
    const Workflow *file = gate->file;
    const Job *job = use->job;
    if (job == gate->job || use->spend < LEAST_SPEND_RATIO * gate->spend ||
        !survey_is_notable(use) || job_judges_status(arena, job) || job_traits(job)->is_roll_up ||
        job_reach(arena, file, job) != NULL || job_descends_from(arena, file, job, gate->job->id) ||
        job_descends_from(arena, file, gate->job, job->id)) {
        return false;
    }
    EACH (need, gate->job->needs) {
        if (!job_descends_from(arena, file, job, *need)) {
            return false;
        }
    }
    return true;
}

static double critical_share(const JobUse *use)
{
    double share = 0;
    EACH (row, use->rows) {
        share += isnan((*row)->critical_share) ? 0 : (*row)->critical_share;
    }
    return share;
}

static Gating *gating_of(const Survey *survey, const JobUse *gate, bool only_with_slack)
{
    Arena *arena = survey->arena;
    Strings fit = {0};
    EACH (job, gate->file->jobs) {
        const JobUse *use = survey_job(survey, gate->file, job->id);
        if (use != NULL && can_wait_for(survey, use, gate) &&
            !(only_with_slack && critical_share(use) > OFF_CRITICAL_PATH_SHARE)) {
            PUSH(arena, fit, job->id);
        }
    }
    Gating *gating = NEW(arena, Gating);
    gating->id = gate->job->id;
    EACH (id, fit) {
        bool is_behind_another = false;
        EACH (other, fit) {
            is_behind_another |=
                job_descends_from(arena, gate->file, job_find(gate->file, *id), *other);
        }
        if (!is_behind_another) {
            PUSH(arena, gating->gated, *id);
        }
    }
    return gating;
}

static Variant variant_of(const Survey *survey, const JobUse *gate, const Gating *gating)
{
    Arena *arena = survey->arena;
    Variant variant = {.title = arena_printf(arena, "Make %s need \"%s\"",
                                             quote_names(arena, &gating->gated), gating->id),
                       .rewrite = add_needs,
                       .state = gating};
    add_note(arena, &variant.notes,
             "\"%s\" takes %s and failed %zu of %zu times. Those commits then get no other result "
             "from these jobs.",
             gating->id, say_seconds(arena, gate->mean_pass_seconds), gate->failures,
             gate->failures + gate->passes);
    if (!survey_knows_required(survey)) {
        add_note(arena, &variant.doubts,
                 "A skipped job counts as passing, and the required checks are not known: if those "
                 "behind \"%s\" are among them, require it too.",
                 gating->id);
    }
    return variant;
}

/* The failures that a gate catches for each second that it holds the others up. */
static int by_promise(const void *a, const void *b)
{
    const JobUse *x = *(const JobUse *const *)a;
    const JobUse *y = *(const JobUse *const *)b;
    int order = ORDER((double)y->failures * x->mean_pass_seconds,
                      (double)x->failures * y->mean_pass_seconds);
    return order != 0 ? order : ORDER(x->job, y->job);
}

static void propose_for(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    Arena *arena = survey->arena;
    VEC(const JobUse *) gates = {0};
    EACH (job, file->jobs) {
        const JobUse *use = survey_job(survey, file, job->id);
        if (use != NULL && can_be_gate(survey, use)) {
            PUSH(arena, gates, use);
        }
    }
    SORT(gates, by_promise);
    for (size_t i = 0; i < gates.count && i < MOST_GATES_TRIED; i++) {
        const JobUse *gate = gates.items[i];
        const Gating *all = gating_of(survey, gate, false);
        const Gating *with_slack = gating_of(survey, gate, true);
        if (all->gated.count == 0) {
            continue;
        }
        Proposal proposal = {.file = file, .place = gate->job->key->place};
        EACH (id, all->gated) {
            PUSH(arena, proposal.jobs, survey_job(survey, file, *id));
        }
        EACH (execution, gate->executions) {
            if (execution->record->conclusion == CONCLUSION_FAILURE) {
                PUSH(arena, proposal.evidence, execution->run);
            }
        }
        if (with_slack->gated.count > 0 &&
            !text_equal(strings_join(arena, &all->gated, " "),
                        strings_join(arena, &with_slack->gated, " "))) {
            PUSH(arena, proposal.variants, variant_of(survey, gate, with_slack));
        }
        propose(survey, proposals, proposal, variant_of(survey, gate, all));
    }
}

const Lever LEVER_ADD_GATE = {.name = "add-gate",
                              .summary = "Make dear jobs need a quick one that often fails",
                              .for_file = propose_for};
