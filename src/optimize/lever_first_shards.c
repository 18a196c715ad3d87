/* Shards a job that has no shards, with its test runner's own option. */
#include "ciplan/edit/tree.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/workflow/compiled.h"

#include <string.h>

enum { LEAST_SHARD_SECONDS = 60 };

static const int COUNTS[] = {2, 3, 4, 6, 8};
static const char SHARD[] = "${{ matrix.shard }}";

typedef struct {
    const Job *job;
    size_t index;
    ShardOption option;
    int count;
} Sharding;

/* The shards of a run must not upload under one name. */
static const Source *part_artifacts(Arena *arena, const Source *source, const Job *job)
{
    const Steps *steps = &job_traits(job)->steps;
    for (size_t i = 0; i < steps->count; i++) {
        if (steps->items[i].kind == STEP_UPLOAD) {
            const char *name = assignments_get(&steps->items[i].inputs, "name");
            KeyPath with = key_path_child(arena, step_path(arena, job->id, i), "with");
            name = arena_printf(arena, "%s-%s", name != NULL ? name : "artifact", SHARD);
            source = patch_set_node(arena, source, key_path_child(arena, with, "name"),
                                    node_of_string(arena, name), NULL);
        }
    }
    return source;
}

static const Source *add_shards(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Sharding *sharding = state;
    const Job *job = draft_job(draft, sharding->job);
    if (job == NULL) {
        return NULL;
    }
    const char *part = arena_printf(arena, "%s/%d", SHARD, sharding->count);
    const ShardOption *option = &sharding->option;
    const Source *source = patch_replace_text(
        arena, draft->file->source,
        key_path_child(arena, step_path(arena, job->id, sharding->index), "run"), option->command,
        arena_printf(arena, "%s%s%s", option->command, option->option, part));
    /* One job reported every failing test, and so should its shards. */
    if (node_get(job->node, "strategy") == NULL) {
        source = patch_set(arena, source, KEY_PATH(arena, "jobs", job->id, "strategy", "fail-fast"),
                           "false", NULL);
    }
    Buffer values = {.arena = arena};
    for (int shard = 1; shard <= sharding->count; shard++) {
        buffer_printf(&values, shard == 1 ? "[%d" : ", %d", shard);
    }
    buffer_putc(&values, ']');
    source =
        patch_set(arena, source, KEY_PATH(arena, "jobs", job->id, "strategy", "matrix", "shard"),
                  buffer_text(&values), NULL);
    /* GitHub adds the matrix's values only to a name without expressions. */
    const char *name = job_traits(job)->name;
    if (name != NULL && strstr(name, "${{") != NULL) {
        source =
            patch_set_node(arena, source, KEY_PATH(arena, "jobs", job->id, "name"),
                           node_of_string(arena, arena_printf(arena, "%s (%s)", name, part)), NULL);
    }
    return part_artifacts(arena, source, job);
}

/* How many legs a new axis would multiply; 0 if it would miss some, as those that `include` makes.
 */
static size_t legs_to_multiply(const Job *job)
{
    const Node *written = node_get(node_get(job->node, "strategy"), "matrix");
    const Matrix *matrix = job->templates->matrix;
    if (written == NULL) {
        return 1;
    }
    return matrix != NULL && matrix->product_count == matrix->combinations.count &&
                   node_get(written, "shard") == NULL
               ? matrix->product_count
               : 0;
}

static const char *obstacle_of(const Survey *survey, const JobUse *use)
{
    const Job *job = use->job;
    if (survey_is_required(survey, use->file, job)) {
        return "it is a required check, and its shards would have other names";
    }
    if (node_get(job->node, "outputs") != NULL || node_get(job->node, "concurrency") != NULL) {
        return "its shards would share its outputs or its concurrency group";
    }
    return legs_to_multiply(job) == 0 ? "its matrix cannot take one more axis" : NULL;
}

static Variant variant_of(Arena *arena, Sharding sharding, const Step *step, double seconds)
{
    const char *id = sharding.job->id;
    Variant variant = {.title = arena_printf(arena, "Run \"%s\" in %d shards", id, sharding.count),
                       .rewrite = add_shards,
                       .state = arena_copy(arena, &sharding, 1, sizeof sharding)};
    add_note(arena, &variant.notes,
             "\"%s\" takes %s, and %s can split its tests; that they split evenly is supposed.",
             step_title(arena, step), say_seconds(arena, seconds), sharding.option.runner);
    add_note(arena, &variant.doubts,
             "See that no test of \"%s\" needs another, and that no later step needs all their "
             "results, as a limit on coverage does.",
             id);
    return variant;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    ShardAxis axis;
    if (!has_plain_steps(use->job) || !survey_is_notable(use) ||
        use->mean_pass_seconds < COUNTS[0] * LEAST_SHARD_SECONDS ||
        survey_shard_axis(survey, use->job, &axis)) {
        return;
    }
    const double *seconds = survey_step_seconds(survey, use);
    if (seconds == NULL) {
        return;
    }
    const Steps *steps = &job_traits(use->job)->steps;
    Sharding sharding = {.job = use->job};
    double longest = 0;
    for (size_t i = 0; i < steps->count; i++) {
        ShardOption option;
        if (seconds[i] > longest && step_shard_option(survey, use, &steps->items[i], &option)) {
            sharding = (Sharding){use->job, i, option, 0};
            longest = seconds[i];
        }
    }
    const char *obstacle = longest == 0
                               ? "no step runs a test runner that is known to split its tests; "
                                 "`ciplan shard` lays them out for any other"
                               : obstacle_of(survey, use);
    if (obstacle != NULL) {
        add_note(arena, use->obstacles, "No shards: %s.", obstacle);
        return;
    }
    const Step *step = &steps->items[sharding.index];
    Proposal proposal = proposal_for(survey, use, step->node->place);
    for (size_t i = 0; i < COUNT_OF(COUNTS) && longest >= COUNTS[i] * LEAST_SHARD_SECONDS &&
                       (size_t)COUNTS[i] * legs_to_multiply(use->job) <= MATRIX_MAX_LEGS;
         i++) {
        sharding.count = COUNTS[i];
        PUSH(arena, proposal.variants, variant_of(arena, sharding, step, longest));
    }
    if (proposal.variants.count > 0) {
        PUSH(arena, *proposals, proposal);
    }
}

const Lever LEVER_FIRST_SHARDS = {.name = "shards",
                                  .summary = "Run long test jobs in shards",
                                  .for_job = propose_for,
                                  .is_for_wait = true};
