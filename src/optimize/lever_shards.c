/* Another number of shards: fewer repeat less set-up, and more end sooner. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/workflow/matrix.h"

#include <math.h>

static const double FACTORS[] = {0.25, 0.5, 0.66, 0.75, 0.88, 1.25, 1.5, 2, 3};

typedef struct {
    const JobUse *use;
    int count;
} Resharding;

/* Fewer shards take longer, and must not come nearer to their timeout than they were. */
static const Source *stretch_timeout(Arena *arena, const Source *source, const JobUse *use,
                                     const Job *job, double factor)
{
    const Node *timeout = node_get(job->node, "timeout-minutes");
    if (factor <= 1 || timeout == NULL || timeout->kind != NODE_NUMBER) {
        return source;
    }
    double wanted =
        fmin(timeout->number, TIMEOUT_HEADROOM * use->longest_pass_seconds / MINUTE_SECONDS) *
        factor;
    return wanted <= timeout->number
               ? source
               : patch_set(arena, source, KEY_PATH(arena, "jobs", job->id, "timeout-minutes"),
                           arena_printf(arena, "%.0f", ceil(wanted)), NULL);
}

static const Source *reshard(const Draft *draft, const void *state)
{
    const Resharding *resharding = state;
    const Job *job = draft_job(draft, resharding->use->job);
    ShardAxis axis;
    if (job == NULL || !survey_shard_axis(draft->survey, job, &axis)) {
        return NULL;
    }
    const Source *source =
        edit_shard_count(draft->arena, draft->file, job, &axis, resharding->count, NULL);
    return stretch_timeout(draft->arena, source, resharding->use, job,
                           (double)axis.count / resharding->count);
}

/* An entry that an expression makes may have any key. */
static bool has_entry_with(const Node *entries, const char *key)
{
    for (size_t i = 0; entries != NULL && i < entries->count; i++) {
        if (entries->items[i]->kind != NODE_MAP || node_get(entries->items[i], key) != NULL) {
            return true;
        }
    }
    return entries != NULL && entries->kind != NODE_LIST;
}

/* A job that is never told the total has its split written down elsewhere, and would lose tests. */
static bool splits_by_total(const Survey *survey, const JobUse *use, const ShardAxis *axis)
{
    Arena *arena = survey->arena;
    const Node *matrix = node_get(node_get(use->job->node, "strategy"), "matrix");

    ShardTotals totals = shard_totals_find(arena, use->file, use->job, axis);
    EACH (total, totals) {
        if (total->total != axis->count) {
            return false;
        }
    }
    return !has_entry_with(node_get(matrix, "include"), axis->name) &&
           !has_entry_with(node_get(matrix, "exclude"), axis->name) &&
           (totals.count > 0 || axis->fractional || node_holds_text(use->job->node, "job-total"));
}

static Variant variant_of(const Survey *survey, const JobUse *use, const ShardAxis *axis, int count)
{
    Arena *arena = survey->arena;
    Resharding *resharding = NEW(arena, Resharding);
    *resharding = (Resharding){use, count};
    Variant variant = {.title = arena_printf(arena, "Run \"%s\" in %s instead of %d", use->job->id,
                                             counted(arena, (size_t)count, "shard"), axis->count),
                       .rewrite = reshard,
                       .state = resharding};
    add_note(arena, &variant.notes, "Supposes that the tests split as evenly as now.");
    if (axis->guessed) {
        add_note(
            arena, &variant.doubts,
            "That `%s` counts the shards of \"%s\" is read from its scripts. If it does, say so "
            "under `shards` in .github/ciplan.yml.",
            axis->name, use->job->id);
    }
    if (!survey_knows_required(survey) && count > axis->count) {
        add_note(arena, &variant.doubts,
                 "If the shards of \"%s\" are required checks, require the new ones too.",
                 use->job->id);
    }
    return variant;
}

static const char *obstacle_of(const Survey *survey, const JobUse *use, const ShardAxis *axis)
{
    if (!splits_by_total(survey, use, axis)) {
        return "it is not told their total, or treats some apart";
    }
    if (survey_is_required(survey, use->file, use->job)) {
        return "they are required checks by their names";
    }
    return survey_step_seconds(survey, use) == NULL
               ? "without step times, its set-up cannot be told from its work"
               : NULL;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    ShardAxis axis;
    if (!survey_shard_axis(survey, use->job, &axis) || !survey_is_notable(use)) {
        return;
    }
    const char *obstacle = obstacle_of(survey, use, &axis);
    if (obstacle != NULL) {
        add_note(survey->arena, use->obstacles, "No other count of shards: %s.", obstacle);
        return;
    }
    Proposal proposal = proposal_for(survey, use, axis.values->place);
    int previous = 0;
    for (size_t i = 0; i < COUNT_OF(FACTORS); i++) {
        int count =
            (int)(FACTORS[i] < 1 ? floor(axis.count * FACTORS[i]) : ceil(axis.count * FACTORS[i]));
        if (count > previous && count != axis.count && count <= MATRIX_MAX_LEGS) {
            PUSH(survey->arena, proposal.variants, variant_of(survey, use, &axis, count));
            previous = count;
        }
    }
    PUSH(survey->arena, *proposals, proposal);
}

const Lever LEVER_SHARDS = {
    .name = "shards", .summary = "Change the number of shards", .for_job = propose_for};
