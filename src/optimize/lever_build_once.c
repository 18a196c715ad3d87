/* Where jobs or legs begin with the same steps and these end in a build, one new job builds, and
 * hands over what that left in the workspace. */
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/review/compare.h"

enum { LEAST_BUILD_SECONDS = 60 };

/* What the steps run in, and when. The new job takes these keys, which all its users must share. */
static const char *const SURROUNDINGS[] = {"runs-on", "needs",    "if",
                                           "env",     "defaults", "permissions"};

typedef struct {
    JobUses users;
    size_t index; /* of the build among the steps of each */
    const char *upload, *download;
} SharedBuild;

static bool builds_alike(const Job *a, const Job *b, size_t index)
{
    const Steps *x = &job_traits(a)->steps;
    const Steps *y = &job_traits(b)->steps;
    bool alike = index + 1 < x->count && index + 1 < y->count;
    for (size_t i = 0; alike && i <= index; i++) {
        alike = node_equal(x->items[i].node, y->items[i].node);
    }
    for (size_t i = 0; alike && i < COUNT_OF(SURROUNDINGS); i++) {
        alike = node_equal(node_get(a->node, SURROUNDINGS[i]), node_get(b->node, SURROUNDINGS[i]));
    }
    return alike;
}

static bool is_surrounding(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(SURROUNDINGS); i++) {
        if (key_equal(key, SURROUNDINGS[i])) {
            return true;
        }
    }
    return false;
}

/* An artifact keeps no file modes or links, so the files travel in an archive. */
static const Source *add_builder(const Draft *draft, const SharedBuild *build, const Job *model,
                                 const char *id)
{
    Arena *arena = draft->arena;
    const Source *source =
        patch_copy(arena, draft->file->source, KEY_PATH(arena, "jobs", model->id),
                   KEY_PATH(arena, "jobs"), (size_t)(model - draft->file->jobs.items), id);
    for (size_t i = job_traits(model)->steps.count; --i > build->index;) {
        source = patch_cut(arena, source, step_path(arena, id, i));
    }
    for (size_t i = 0; i < model->node->count; i++) {
        const char *key = model->node->keys[i]->text;
        if (!is_surrounding(key) && !key_equal(key, "steps")) {
            source = patch_cut(arena, source, KEY_PATH(arena, "jobs", id, key));
        }
    }
    KeyPath steps = KEY_PATH(arena, "jobs", id, "steps");
    source = patch_insert(
        arena, source, steps, PATCH_LAST,
        "name: Pack the build\n"
        "run: git ls-files --others -z | tar -czf \"$RUNNER_TEMP/build.tgz\" --null -T -",
        NULL);
    return patch_insert(
        arena, source, steps, PATCH_LAST,
        arena_printf(arena,
                     "uses: %s\nwith:\n  name: %s\n  path: ${{ runner.temp }}/build.tgz\n"
                     "  retention-days: 3",
                     build->upload, id),
        NULL);
}

static const Source *build_once(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const SharedBuild *build = state;
    const Job *model = draft_job(draft, build->users.items[0]->job);
    if (model == NULL) {
        return NULL;
    }
    const char *id = job_free_id(arena, draft->file, "build");
    const Source *source = add_builder(draft, build, model, id);
    EACH (use, build->users) {
        const Job *job = draft_job(draft, (*use)->job);
        if (job == NULL || !builds_alike(job, model, build->index)) {
            return NULL;
        }
        KeyPath steps = KEY_PATH(arena, "jobs", job->id, "steps");
        source = patch_cut(arena, source, step_path(arena, job->id, build->index));
        source = patch_insert(
            arena, source, steps, build->index,
            arena_printf(arena, "uses: %s\nwith:\n  name: %s\n  path: ${{ runner.temp }}",
                         build->download, id),
            NULL);
        source =
            patch_insert(arena, source, steps, build->index + 1,
                         "name: Unpack the build\nrun: tar -xzf \"$RUNNER_TEMP/build.tgz\"", NULL);
        source = job_add_need(arena, source, job, id);
    }
    return source;
}

/* The archive is made by git and a POSIX shell, on the runner itself. */
static bool can_hand_over(const Survey *survey, const JobUse *use)
{
    const Runner *runner = use != NULL ? survey_only_runner(use) : NULL;
    if (runner == NULL || !has_plain_steps(use->job)) {
        return false;
    }
    const Node *node = use->job->node;
    for (size_t i = 0; i < COUNT_OF(SURROUNDINGS); i++) {
        if (node_holds_text(node_get(node, SURROUNDINGS[i]), "matrix.")) {
            return false;
        }
    }
    return !node_holds_text(node_get(node, "runs-on"), "windows") &&
           node_get(node, "container") == NULL && node_get(node, "environment") == NULL &&
           !job_judges_status(survey->arena, use->job);
}

/* The last long build before any step that differs by leg or hands something out; 0 if none. */
static size_t find_build(const Survey *survey, const JobUse *use, double *build_seconds)
{
    const Steps *steps = &job_traits(use->job)->steps;
    const double *seconds = survey_step_seconds(survey, use);
    size_t found = 0;
    bool has_checkout = false;
    for (size_t i = 0; seconds != NULL && i + 1 < steps->count; i++) {
        const Step *step = &steps->items[i];
        if (step->kind == STEP_UPLOAD || node_holds_text(step->node, "matrix.") ||
            node_holds_text(step->node, "strategy.")) {
            break;
        }
        if (has_checkout && seconds[i] >= LEAST_BUILD_SECONDS && step->id == NULL &&
            step->condition == NULL && step_seems_to_build(survey->arena, step)) {
            found = i;
            *build_seconds = seconds[i];
        }
        has_checkout |=
            step->kind == STEP_CHECKOUT && assignments_get(&step->inputs, "path") == NULL;
    }
    return found;
}

static void propose_build(const Survey *survey, SharedBuild *build, double seconds,
                          Proposals *proposals)
{
    Arena *arena = survey->arena;
    Strings ids = {0};
    size_t legs = 0;
    EACH (use, build->users) {
        PUSH(arena, ids, (*use)->job->id);
        legs += (*use)->rows.count;
    }
    if (legs < 2) {
        return;
    }
    build->upload = action_as_used(survey, "actions/upload-artifact", "v4");
    build->download = action_as_used(survey, "actions/download-artifact", "v4");
    const JobUse *first = build->users.items[0];
    const Step *step = &job_traits(first->job)->steps.items[build->index];
    const char *title = step_title(arena, step);
    Variant variant = {.title = arena_printf(arena, "Build once for %s", quote_names(arena, &ids)),
                       .rewrite = build_once,
                       .state = build};
    add_note(arena, &variant.notes,
             "%zu jobs each spend %s on \"%s\". The time of the handover is a guess.", legs,
             say_seconds(arena, seconds), title);
    add_note(
        arena, &variant.doubts,
        "See that \"%s\" only adds files to the workspace, and narrow the archive to those. If "
        "these jobs are required checks, require the new one too: its failure skips them.",
        title);
    propose(survey, proposals,
            (Proposal){.file = first->file, .place = step->node->place, .jobs = build->users},
            variant);
}

static void propose_for(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    Arena *arena = survey->arena;
    bool *is_taken = NEW_ARRAY(arena, bool, file->jobs.count);
    for (size_t i = 0; i < file->jobs.count; i++) {
        const JobUse *first = survey_job(survey, file, file->jobs.items[i].id);
        double seconds = 0;
        size_t index =
            !is_taken[i] && can_hand_over(survey, first) ? find_build(survey, first, &seconds) : 0;
        if (index == 0) {
            continue;
        }
        SharedBuild *build = NEW(arena, SharedBuild);
        build->index = index;
        for (size_t k = i; k < file->jobs.count; k++) {
            const JobUse *use = survey_job(survey, file, file->jobs.items[k].id);
            if (!is_taken[k] && can_hand_over(survey, use) &&
                builds_alike(first->job, use->job, index)) {
                PUSH(arena, build->users, use);
                is_taken[k] = true;
            }
        }
        propose_build(survey, build, seconds, proposals);
    }
}

const Lever LEVER_BUILD_ONCE = {.name = "split-job",
                                .summary = "Build once where jobs repeat a build",
                                .for_file = propose_for};
