/* What a roll-up's steps do, for one outcome of its needs at a time. A step that cannot be read is
 * taken to fail when it is shown a failure or a cancellation, and marks its job as unproven. */
#include "ciplan/coverage/internal.h"

#include "ciplan/base/hash.h"
#include "ciplan/workflow/words.h"

#include <string.h>

/* `list` is a JSON array, or has commas between its names. */
static Truth is_listed(Arena *arena, const char *list, const char *id)
{
    if (list == NULL || strchr(list, UNKNOWN_PART) != NULL) {
        return list == NULL ? TRUTH_FALSE : TRUTH_UNKNOWN;
    }
    char *words = arena_strdup(arena, list);
    for (char *at = words; (at = strpbrk(at, "[]\",\n")) != NULL;) {
        *at = ' ';
    }
    return truth_of(words_contain(words, id));
}

static const char *input_of(const StepWalk *walk, const LegStep *step, const char *name)
{
    return walk_text(walk, step, assignments_get(&step->written->inputs, name));
}

static Truth alls_green_fails(const StepWalk *walk, const LegStep *step, const uint8_t *results)
{
    const char *jobs = input_of(walk, step, "jobs");
    const char *failures = input_of(walk, step, "allowed-failures");
    const char *skips = input_of(walk, step, "allowed-skips");
    const Strings *needs = &walk->job->expanded->job->needs;
    Truth passes = TRUTH_TRUE;
    for (size_t i = 0; jobs != NULL && i < needs->count; i++) {
        const char *id = needs->items[i];
        if (results[i] != RESULT_SUCCESS &&
            strstr(jobs, arena_printf(walk->arena, "\"%s\"", id)) != NULL) {
            Truth may_skip =
                results[i] == RESULT_SKIPPED ? is_listed(walk->arena, skips, id) : TRUTH_FALSE;
            Truth may_fail = is_listed(walk->arena, failures, id);
            passes =
                truth_and(passes, truth_not(truth_and(truth_not(may_skip), truth_not(may_fail))));
        }
    }
    return truth_not(passes);
}

static Truth step_fails(const StepWalk *walk, const LegStep *step, const Script *script,
                        const uint8_t *results)
{
    const char *action = step->written->action;
    if (action == NULL) {
        return script_fails(walk->arena, script);
    }
    if (text_ends_with(action, "/alls-green")) {
        return alls_green_fails(walk, step, results);
    }
    const char *code =
        text_ends_with(action, "/github-script") ? input_of(walk, step, "script") : NULL;
    code = code != NULL ? text_trim(walk->arena, code) : "";
    return text_starts_with(code, "core.setFailed(") || text_starts_with(code, "throw ")
               ? TRUTH_TRUE
               : TRUTH_UNKNOWN;
}

/* Of all that the step is given. */
static uint64_t input_key(const StepWalk *walk, const LegStep *step, const Script *script,
                          When runs)
{
    uint64_t key = hash_text((uint64_t)runs, script->text);
    EACH (variable, script->env) {
        key = hash_text(key, variable->value);
    }
    EACH (input, step->written->inputs) {
        key = hash_text(key, walk_text(walk, step, input->value));
    }
    return key;
}

static bool shows_harm(const ExpandedJob *job, const uint8_t *results)
{
    return memchr(results, RESULT_FAILURE, job->needs.count) != NULL ||
           memchr(results, RESULT_CANCELLED, job->needs.count) != NULL;
}

/* The first call, with every need passed, keeps what each step is given then. */
static When steps_fail(CoveredJob *job, Arena *scratch, const uint8_t *results)
{
    const ExpandedJob *expanded = job->expanded;
    if (expanded->job->uses != NULL || expanded->legs.count == 0) {
        job->is_unproven = true;
        return shows_harm(expanded, results);
    }
    arena_reset(scratch);
    StepWalk walk = walk_begin(scratch, job, &expanded->legs.items[0], results);
    uint64_t *first = job->steps_if_all_pass == NULL
                          ? NEW_ARRAY(job->run->frame->arena, uint64_t, walk.steps.count + 1)
                          : NULL;
    const uint64_t *usual = job->steps_if_all_pass = first != NULL ? first : job->steps_if_all_pass;
    When fails = WHEN_NEVER;
    for (size_t i = 0; i < walk.steps.count && (fails != WHEN_ALWAYS || first != NULL); i++) {
        const LegStep *step = &walk.steps.items[i];
        When runs = walk_runs(&walk, step, false);
        Script script = walk_script(&walk, step);
        Truth own = runs != WHEN_NEVER ? step_fails(&walk, step, &script, results) : TRUTH_FALSE;
        if (first != NULL) {
            first[i] = input_key(&walk, step, &script, runs);
        } else if (own == TRUTH_UNKNOWN && usual != NULL &&
                   input_key(&walk, step, &script, runs) != usual[i]) {
            job->is_unproven = true;
            own = truth_of(shows_harm(expanded, results));
        }
        if (own == TRUTH_TRUE) {
            fails = when_or(walk.logic, fails,
                            when_unless(walk.logic, runs, walk_tolerates(&walk, step)));
        }
        walk_past(&walk, step,
                  runs == WHEN_NEVER  ? "skipped"
                  : own == TRUTH_TRUE ? "failure"
                                      : "success");
    }
    return fails;
}

/* Needs that may end in several ways are tried one at a time, which is exact for a roll-up that
 * asks whether any or all of them ended in some way. */
When roll_up_fails(CoveredJob *job, const JobCourse *siblings)
{
    const ExpandedJob *expanded = job->expanded;
    CoverageFrame *frame = job->run->frame;
    Arena *scratch = arena_create();
    if (job->steps_if_all_pass == NULL) {
        steps_fail(job, scratch, NEW_ARRAY(frame->arena, uint8_t, expanded->needs.count));
    }
    uint8_t *results = likely_results(frame->arena, expanded, siblings);
    const When likely = steps_fail(job, scratch, results);
    When fails = likely;
    for (size_t i = 0; i < expanded->needs.count && likely != WHEN_ALWAYS; i++) {
        const When *ends = siblings[expanded->needs.items[i]].ending.by_result;
        const uint8_t usual = results[i];
        for (results[i]++; results[i] < RESULT_COUNT; results[i]++) {
            When other =
                ends[results[i]] != WHEN_NEVER ? steps_fail(job, scratch, results) : likely;
            fails = other != likely ? when_choose(&frame->logic, ends[results[i]], other, fails)
                                    : fails;
        }
        results[i] = usual;
    }
    arena_destroy(scratch);
    return fails;
}
