/* Runs the long steps of one job side by side, in copies of it that each repeat the set-up. */
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/reach.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { LEAST_STEP_SECONDS = 60, MOST_JOBS = 4, MOST_ID_WORDS = 2 };

static const double LEAST_STEP_SHARE = 0.1;

typedef VEC(size_t) StepIndexes;

typedef struct {
    const Job *job;
    const bool *is_shared; /* by step: every job that has a later step repeats it */
    StepIndexes starts;    /* the first long step of each job; the first job is the old one */
} Split;

/* A job's own steps run from its long step to the next job's, less the set-up at their end. */
static bool holds_step(const Split *split, size_t part, size_t index)
{
    bool is_last = part + 1 == split->starts.count;
    size_t end = is_last ? job_traits(split->job)->steps.count : split->starts.items[part + 1];
    while (!is_last && split->is_shared[end - 1]) {
        end--;
    }
    return index < end &&
           (part == 0 || split->is_shared[index] || index >= split->starts.items[part]);
}

/* Words of the step's title that the first job's lacks: "browser" for test:browser. */
static const char *suffix_of(Arena *arena, const Split *split, size_t part)
{
    const Step *steps = job_traits(split->job)->steps.items;
    const char *known =
        text_lower(arena, arena_printf(arena, "%s run %s", split->job->id,
                                       step_title(arena, &steps[split->starts.items[0]])));
    char *title = text_lower(arena, step_title(arena, &steps[split->starts.items[part]]));
    title[strcspn(title, "$")] = '\0';
    for (char *at = title; *at != '\0'; at++) {
        *at = (char)(isalnum((unsigned char)*at) ? *at : ' ');
    }
    Strings words = words_split(arena, title);
    Strings own = {0};
    EACH (word, words) {
        if (**word != '\0' && own.count < MOST_ID_WORDS && text_find_words(known, *word) == NULL) {
            PUSH(arena, own, *word);
        }
    }
    return own.count > 0 ? strings_join(arena, &own, "-") : arena_printf(arena, "%zu", part + 1);
}

static const Source *keep_own_steps(Arena *arena, const Source *source, const Split *split,
                                    size_t part, const char *id)
{
    for (size_t i = job_traits(split->job)->steps.count; i-- > 0;) {
        source =
            holds_step(split, part, i) ? source : patch_cut(arena, source, step_path(arena, id, i));
    }
    return source;
}

static const Source *split_job(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Split *split = state;
    const Workflow *file = draft->file;
    const Job *job = draft_job(draft, split->job);
    /* New shards would divide one of the steps, and repeat the others. */
    if (job == NULL ||
        !node_equal(node_get(job->node, "strategy"), node_get(split->job->node, "strategy"))) {
        return NULL;
    }
    const Source *source = file->source;
    Strings ids = {0};
    for (size_t part = 1; part < split->starts.count; part++) {
        const char *suffix = suffix_of(arena, split, part);
        const char *id = job_free_id(arena, file, arena_printf(arena, "%s-%s", job->id, suffix));
        if (strings_contain(&ids, id)) {
            suffix = arena_printf(arena, "%s-%zu", suffix, part + 1);
            id = job_free_id(arena, file, arena_printf(arena, "%s-%s", job->id, suffix));
        }
        PUSH(arena, ids, id);
        source = patch_copy(arena, source, KEY_PATH(arena, "jobs", job->id),
                            KEY_PATH(arena, "jobs"), (size_t)(job - file->jobs.items) + part, id);
        source = keep_own_steps(arena, source, split, part, id);
        if (job_traits(job)->name != NULL) {
            const char *name = arena_printf(arena, "%s - %s", job_traits(job)->name, suffix);
            source = patch_set_node(arena, source, KEY_PATH(arena, "jobs", id, "name"),
                                    node_of_string(arena, name), NULL);
        }
    }
    EACH (later, file->jobs) {
        for (size_t i = 0; i < ids.count && strings_contain(&later->needs, job->id); i++) {
            source = job_add_need(arena, source, later, ids.items[i]);
        }
    }
    return keep_own_steps(arena, source, split, 0, job->id);
}

/* Whether some job would have a step that reads one which it lacks. */
static bool parts_readers(Arena *arena, const Split *split)
{
    const Steps *steps = &job_traits(split->job)->steps;
    for (size_t read = 0; read < steps->count; read++) {
        const char *id = steps->items[read].id;
        for (size_t i = read + 1; id != NULL && i < steps->count; i++) {
            bool reads =
                node_holds_text(steps->items[i].node, arena_printf(arena, "steps.%s.", id));
            for (size_t part = 0; reads && part < split->starts.count; part++) {
                if (holds_step(split, part, i) && !holds_step(split, part, read)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static void add_variant(Arena *arena, Split split, const double *seconds, Proposal *proposal)
{
    if (parts_readers(arena, &split)) {
        return;
    }
    const Step *steps = job_traits(split.job)->steps.items;
    Strings moved = {0};
    Strings times = {0};
    EACH (start, split.starts) {
        const char *title = step_title(arena, &steps[*start]);
        add_note(arena, &times, "\"%s\" takes %s", title, say_seconds(arena, seconds[*start]));
        if (start > split.starts.items) {
            PUSH(arena, moved, title);
        }
    }
    Variant variant = {.title =
                           arena_printf(arena, "Split \"%s\" into %zu jobs that run side by side",
                                        split.job->id, split.starts.count),
                       .rewrite = split_job,
                       .state = arena_copy(arena, &split, 1, sizeof split)};
    add_note(arena, &variant.notes, "%s.", strings_join(arena, &times, "; "));
    add_note(arena, &variant.doubts,
             "See that %s can do without what \"%s\" leaves behind; if \"%s\" is a required check, "
             "require the new ones too.",
             quote_names(arena, &moved), step_title(arena, &steps[split.starts.items[0]]),
             split.job->id);
    PUSH(arena, proposal->variants, variant);
}

/* The long step before which the steps that move take the nearest to half the time. */
static size_t middle_of(const StepIndexes *long_steps, const double *seconds)
{
    double left = 0;
    EACH (index, *long_steps) {
        left += seconds[*index] / 2;
    }
    size_t best = 1;
    double nearest = INFINITY;
    for (size_t i = 1; i < long_steps->count; i++) {
        left -= seconds[long_steps->items[i - 1]];
        best = fabs(left) < nearest ? i : best;
        nearest = fmin(fabs(left), nearest);
    }
    return long_steps->items[best];
}

static const char *obstacle_of(const Survey *survey, const JobUse *use)
{
    const Job *job = use->job;
    const char *reach = job_reach(survey->arena, use->file, job);
    if (node_get(job->node, "environment") != NULL) {
        return arena_printf(survey->arena, "it has %s", reach);
    }
    if (survey_is_required(survey, use->file, job)) {
        return "it is a required check, which the new jobs would not be";
    }
    bool is_one = node_get(job->node, "outputs") != NULL ||
                  node_get(job->node, "concurrency") != NULL ||
                  job_is_read(survey->arena, use->file, job);
    return is_one ? "its outputs, its result or its concurrency group stand for all its steps"
                  : NULL;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const double *seconds = has_plain_steps(use->job) && use->critical_seconds > 0
                                ? survey_step_seconds(survey, use)
                                : NULL;
    if (seconds == NULL) {
        return;
    }
    const Steps *steps = &job_traits(use->job)->steps;
    bool *is_shared = NEW_ARRAY(arena, bool, steps->count);
    StepIndexes long_steps = {0};
    for (size_t i = 0; i < steps->count; i++) {
        const Step *step = &steps->items[i];
        bool checks = step_seems_to_check(arena, step);
        if (checks &&
            seconds[i] >= fmax(LEAST_STEP_SECONDS, LEAST_STEP_SHARE * use->mean_pass_seconds)) {
            PUSH(arena, long_steps, i);
        }
        /* Any other step may prepare for later ones, unless it reports on what went before. */
        is_shared[i] = !checks && step->kind != STEP_UPLOAD &&
                       !condition_judges_status(arena, step->condition);
    }
    const char *obstacle = long_steps.count < 2
                               ? "it has no two long checks that could run side by side"
                               : obstacle_of(survey, use);
    if (obstacle != NULL) {
        add_note(arena, use->obstacles, "No split: %s.", obstacle);
        return;
    }
    Proposal proposal = proposal_for(survey, use, use->job->key->place);
    Split halves = {.job = use->job, .is_shared = is_shared};
    PUSH(arena, halves.starts, long_steps.items[0]);
    PUSH(arena, halves.starts, middle_of(&long_steps, seconds));
    add_variant(arena, halves, seconds, &proposal);
    if (long_steps.count > 2 && long_steps.count <= MOST_JOBS) {
        add_variant(arena, (Split){use->job, is_shared, long_steps}, seconds, &proposal);
    }
    if (proposal.variants.count > 0) {
        PUSH(arena, *proposals, proposal);
    }
}

const Lever LEVER_SPLIT_JOB = {.name = "split-job",
                               .summary = "Run long steps side by side",
                               .for_job = propose_for,
                               .is_for_wait = true};
