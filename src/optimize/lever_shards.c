/* Another number of shards: fewer repeat less set-up, and more end sooner. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/purpose.h"
#include "ciplan/workflow/matrix.h"

#include <math.h>
#include <string.h>

static const double FACTORS[] = {0.25, 0.5, 0.66, 0.75, 0.88, 1.25, 1.5, 2, 3};

typedef struct {
    const char *id;
    int count;
} Resharding;

static bool find_axis(const Survey *survey, const Job *job, ShardAxis *axis)
{
    return shard_axis_find(job, setting_lookup(&survey->scope.settings->shards, job->id), axis);
}

static const Source *reshard(const Survey *survey, const Project *project, const Workflow *file,
                             const void *state)
{
    (void)project;
    const Resharding *resharding = state;
    const Job *job = editor_job(file, resharding->id);
    ShardAxis axis;
    return find_axis(survey, job, &axis)
               ? edit_shard_count(survey->arena, file, job, &axis, resharding->count, NULL)
               : NULL;
}

/* A job that is never told the total has its split written down elsewhere, and would lose tests. */
static bool splits_by_total(const Survey *survey, const JobUse *use, const ShardAxis *axis)
{
    Arena *arena = survey->arena;
    const Node *matrix = node_get(node_get(use->job->node, "strategy"), "matrix");
    const char *name = text_lower(arena, axis->name);
    ShardTotals totals = shard_totals_find(arena, use->file, use->job, axis);
    EACH (total, totals) {
        if (total->total != axis->count) {
            return false;
        }
    }
    return !node_mentions(arena, node_get(matrix, "include"), name) &&
           !node_mentions(arena, node_get(matrix, "exclude"), name) &&
           (totals.count > 0 || axis->fractional ||
            node_mentions(arena, use->job->node, "job-total"));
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

/* Step times tell set-up from work. A history of another count, as after this very edit, tells
 * neither. */
static bool is_measured(const Survey *survey, const JobUse *use)
{
    EACH (row, use->rows) {
        if ((*row)->basis != BASIS_OBSERVED) {
            return false;
        }
    }
    EACH (unmatched, survey->baseline->unmatched) {
        EACH (row, use->rows) {
            if (differ_in_digits(unmatched->name, (*row)->name)) {
                return false;
            }
        }
    }
    EACH (execution, use->executions) {
        if (execution->record->step_count > 0) {
            return true;
        }
    }
    return false;
}

static Variant variant_of(const Survey *survey, const JobUse *use, const ShardAxis *axis, int count)
{
    Arena *arena = survey->arena;
    Resharding *resharding = NEW(arena, Resharding);
    *resharding = (Resharding){use->job->id, count};
    Variant variant = {.title = arena_printf(arena, "Run \"%s\" in %s instead of %d", use->job->id,
                                             counted(arena, (size_t)count, "shard"), axis->count),
                       .rewrite = reshard,
                       .state = resharding};
    add_note(arena, &variant.notes,
             "Supposes that `%s` counts the shards%s, and that the tests split as evenly as now.",
             axis->name, axis->guessed ? " (a guess)" : "");
    return variant;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    ShardAxis axis;
    /* A branch rule that names the legs would miss a new one, or wait for one that is gone. */
    if (!find_axis(survey, use->job, &axis) || !splits_by_total(survey, use, &axis) ||
        !is_measured(survey, use) || survey_is_required(survey, use->file, use->job)) {
        return;
    }
    Proposal proposal = {.file = use->file, .place = axis.values->place};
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

const Lever LEVER_SHARDS = {.name = "shards", .for_job = propose_for, .renames_checks = true};
