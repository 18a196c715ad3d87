/* Each job is billed to the next whole minute and repeats its set-up, so short jobs cost less as
 * steps of one. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/comments.h"
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"
#include "ciplan/workflow/reach.h"
#include "ciplan/workflow/words.h"

#include <math.h>

/* A second variant takes only the jobs that are over sooner. */
static const double MOST_SECONDS[] = {2 * MINUTE_SECONDS, 40};

/* The keys in which jobs may differ and still become one. */
static const char OWN_KEYS[] = "name steps timeout-minutes";

static bool has_keys_of(const Job *job, const Job *other)
{
    for (size_t i = 0; i < other->node->count; i++) {
        const char *key = other->node->keys[i]->text;
        if (!words_contain(OWN_KEYS, key) &&
            !node_equal(other->node->items[i], node_get(job->node, key))) {
            return false;
        }
    }
    return true;
}

/* The first steps, which both have and one job needs only once. Each keeps at least one. */
static size_t count_shared_steps(const Job *a, const Job *b)
{
    const Steps *x = &job_traits(a)->steps;
    const Steps *y = &job_traits(b)->steps;
    size_t count = 0;
    while (count + 1 < x->count && count + 1 < y->count &&
           node_equal(x->items[count].node, y->items[count].node)) {
        count++;
    }
    return count;
}

static bool step_ids_clash(const Job *earlier, const Job *job, size_t shared)
{
    const Steps *steps = &job_traits(job)->steps;
    for (size_t i = shared; i < steps->count; i++) {
        EACH (step, job_traits(earlier)->steps) {
            if (step->id != NULL && text_equal_nocase(step->id, steps->items[i].id)) {
                return true;
            }
        }
    }
    return false;
}

/* Its steps run even after those of an earlier job have failed, as they did apart. */
static const Source *move_steps(Arena *arena, const Source *before, const Job *job, const Job *host,
                                size_t *step_count)
{
    const Source *source = before;
    const Steps *steps = &job_traits(job)->steps;
    KeyPath first = step_path(arena, host->id, *step_count);
    for (size_t i = count_shared_steps(host, job); i < steps->count; i++) {
        const Step *step = &steps->items[i];
        source = patch_copy(arena, source, step_path(arena, job->id, i),
                            KEY_PATH(arena, "jobs", host->id, "steps"), PATCH_LAST, NULL);
        if (!condition_judges_status(arena, step->condition)) {
            source = patch_set_node(
                arena, source, key_path_child(arena, step_path(arena, host->id, *step_count), "if"),
                condition_joined(arena, "!cancelled()", node_get(step->node, "if")), NULL);
        }
        ++*step_count;
    }
    source = patch_cut(arena, source, KEY_PATH(arena, "jobs", job->id));
    return source != NULL ? comments_restore_at(arena, before, source, first) : NULL;
}

static const Source *redirect_needs(Arena *arena, const Source *source, const Workflow *file,
                                    const Strings *ids, const Job *host)
{
    EACH (job, file->jobs) {
        Strings needs = {0};
        bool differs = false;
        EACH (need, job->needs) {
            bool is_merged = strings_contain(ids, *need);
            strings_add_once(arena, &needs, is_merged ? host->id : *need);
            differs |= is_merged && !text_equal(*need, host->id);
        }
        source = differs ? job_set_needs(arena, source, job, &needs, NULL) : source;
    }
    return source;
}

static double timeout_of(const Job *job)
{
    const Node *timeout = node_get(job->node, "timeout-minutes");
    return timeout != NULL && timeout->kind == NODE_NUMBER ? timeout->number : 0;
}

static const Source *merge(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const JobUses *group = state;
    const Job *host = draft_job(draft, group->items[0]->job);
    if (host == NULL) {
        return NULL;
    }
    const Source *source = draft->file->source;
    size_t step_count = job_traits(host)->steps.count;
    Strings ids = {0};
    double minutes = 0;
    EACH (use, *group) {
        const Job *job = draft_job(draft, (*use)->job);
        if (source == NULL || job == NULL || !has_keys_of(job, host) || !has_keys_of(host, job)) {
            return NULL;
        }
        source = job != host ? move_steps(arena, source, job, host, &step_count) : source;
        PUSH(arena, ids, job->id);
        minutes += timeout_of(job) > 0 ? timeout_of(job) : timeout_of(host);
    }
    if (timeout_of(host) > 0) {
        source = patch_set(arena, source, KEY_PATH(arena, "jobs", host->id, "timeout-minutes"),
                           arena_printf(arena, "%.0f", ceil(minutes)), NULL);
    }
    return redirect_needs(arena, source, draft->file, &ids, host);
}

/* In one job, each step could read what another is given. */
static bool can_merge(const Survey *survey, const JobUse *use)
{
    static const char *const APART[] = {"outputs", "concurrency", "continue-on-error", "strategy"};
    if (use == NULL || use->passes == 0 || use->mean_pass_seconds > MOST_SECONDS[0] ||
        !has_plain_steps(use->job)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(APART); i++) {
        if (node_get(use->job->node, APART[i]) != NULL) {
            return false;
        }
    }
    return !job_traits(use->job)->is_roll_up &&
           job_reach(survey->arena, use->file, use->job) == NULL &&
           !job_is_read(survey->arena, use->file, use->job);
}

/* The first of a group keeps its name, so only that one may be a required check. */
static bool can_join(const Survey *survey, const JobUses *group, const JobUse *use)
{
    const Job *host = group->items[0]->job;
    EACH (member, *group) {
        if (step_ids_clash((*member)->job, use->job, count_shared_steps(host, use->job))) {
            return false;
        }
    }
    return has_keys_of(host, use->job) && has_keys_of(use->job, host) &&
           !survey_is_required(survey, use->file, use->job);
}

static Variant variant_of(Arena *arena, const JobUses *group)
{
    Strings others = {0};
    double longest = 0;
    EACH (use, *group) {
        longest = fmax(longest, (*use)->mean_pass_seconds);
        if (use > group->items) {
            PUSH(arena, others, (*use)->job->id);
        }
    }
    const char *host = group->items[0]->job->id;
    Variant variant = {
        .title = arena_printf(arena, "Merge %s into \"%s\"", quote_names(arena, &others), host),
        .rewrite = merge,
        .state = group};
    add_note(arena, &variant.notes,
             "Each of the %zu takes %s or less, and pays for a set-up and a whole minute.",
             group->count, say_seconds(arena, longest));
    add_note(arena, &variant.doubts,
             "See that no step of \"%s\" leaves files or settings that disturb a later one.", host);
    return variant;
}

static void propose_group(const Survey *survey, const JobUses *group, Proposals *proposals)
{
    Arena *arena = survey->arena;
    Proposal proposal = {
        .file = group->items[0]->file, .place = group->items[0]->job->key->place, .jobs = *group};
    size_t previous = 0;
    for (size_t i = 0; i < COUNT_OF(MOST_SECONDS); i++) {
        JobUses *some = NEW(arena, JobUses);
        EACH (use, *group) {
            if (use == group->items || (*use)->mean_pass_seconds <= MOST_SECONDS[i]) {
                PUSH(arena, *some, *use);
            }
        }
        if (some->count > 1 && some->count != previous) {
            PUSH(arena, proposal.variants, variant_of(arena, some));
        }
        previous = some->count;
    }
    PUSH(arena, *proposals, proposal);
}

static void propose_for(const Survey *survey, const Workflow *file, Proposals *proposals)
{
    Arena *arena = survey->arena;
    VEC(JobUses) groups = {0};
    EACH (job, file->jobs) {
        const JobUse *use = survey_job(survey, file, job->id);
        if (!can_merge(survey, use)) {
            continue;
        }
        size_t i = 0;
        while (i < groups.count && !can_join(survey, &groups.items[i], use)) {
            i++;
        }
        if (i == groups.count) {
            PUSH(arena, groups, (JobUses){0});
        }
        PUSH(arena, groups.items[i], use);
    }
    EACH (group, groups) {
        if (group->count > 1) {
            propose_group(survey, group, proposals);
        }
    }
}

const Lever LEVER_MERGE_JOBS = {
    .name = "merge-jobs", .summary = "Merge short jobs", .for_file = propose_for};
