#include "ciplan/optimize/safety.h"

#include "ciplan/review/compare.h"

static const char *check_key(Arena *arena, const Check *check, const Lever *lever)
{
    return arena_printf(arena, "%s\n%s\n%s\n%s", check->workflow, check->job, check->labels,
                        lever->renames_checks ? "" : check->name);
}

static void find_lost(Arena *arena, const Survey *survey, const Lever *lever, const Project *before,
                      const Project *after, const char *event, Strings *lost)
{
    Checks old = survey_checks(arena, survey, before, event);
    Checks now = survey_checks(arena, survey, after, event);
    Map running = {0};
    EACH (check, now) {
        if (!check->skipped) {
            map_put(arena, &running, check_key(arena, check, lever), check);
        }
    }
    EACH (check, old) {
        if (!check->skipped && map_get(&running, check_key(arena, check, lever)) == NULL) {
            strings_add_once(survey->arena, lost, arena_strdup(survey->arena, check->name));
        }
    }
}

Safety safety_of(const Survey *survey, const Lever *lever, const Project *before,
                 const Project *after)
{
    Arena *scratch = arena_create();
    /* An edit of a called file reaches the checks of callers that were not named, too. */
    ReplayOptions options = *survey->request->options;
    options.workflows = (Strings){0};
    Comparison comparison = {.before = before,
                             .saved = before,
                             .after = after,
                             .history = survey->request->history,
                             .options = &options};
    const Review *review = review_files(scratch, &comparison, survey->default_branch);
    Safety safety = {.is_safe = true};
    EACH (finding, review->findings) {
        /* The one finding that only says what is not known. */
        safety.is_safe &= text_equal(finding->code, "checks-removed");
        PUSH(survey->arena, safety.risks, arena_strdup(survey->arena, finding->text));
    }
    find_lost(scratch, survey, lever, before, after, "pull_request", &safety.lost);
    find_lost(scratch, survey, lever, before, after, "push", &safety.lost);
    arena_destroy(scratch);
    return safety;
}
