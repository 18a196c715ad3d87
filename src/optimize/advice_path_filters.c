/* Pull requests that change only prose. Only a person knows whether the jobs read it, and a path
 * filter leaves a required check pending for ever. */
#include "ciplan/base/file.h"
#include "ciplan/optimize/advice.h"
#include "ciplan/optimize/purpose.h"

#include <string.h>

/* Git is asked once for each, so a longer history is sampled. */
enum { MOST_RUNS_EXAMINED = 100, LEAST_RUNS = 3 };

static const char *const PROSE[] = {"docs/**", "doc/**", "**.md", "**.rst", "**.adoc", "LICENSE*"};

/* Adds the patterns that the files need; false if one of them is not prose. */
static bool is_all_prose(const Strings *files, bool *needed)
{
    bool matched[COUNT_OF(PROSE)] = {false};
    EACH (file, *files) {
        size_t i = 0;
        while (i < COUNT_OF(PROSE) && !filter_pattern_matches(PROSE[i], *file)) {
            i++;
        }
        if (i == COUNT_OF(PROSE)) {
            return false;
        }
        matched[i] = true;
    }
    for (size_t i = 0; i < COUNT_OF(PROSE); i++) {
        needed[i] |= matched[i];
    }
    return true;
}

static void add_cautions(const Survey *survey, const Workflow *workflow, Strings *notes)
{
    Arena *arena = survey->arena;
    bool has_required = false;
    bool reads_prose = false;
    EACH (job, workflow->jobs) {
        has_required |= survey_is_required(survey, workflow, job);
        reads_prose |= job_is_named(arena, job, "doc docs documentation spelling links markdown");
    }
    if (reads_prose) {
        add_note(arena, notes,
                 "The saving includes the jobs that check the documentation, which should stay.");
    }
    add_note(arena, notes,
             has_required
                 ? "It has a required check, which `paths-ignore` would leave pending: skip "
                   "the jobs with an `if` instead."
                 : "If one of its checks is required, `paths-ignore` leaves that pending.");
}

static void advise_workflow(const Survey *survey, const WorkflowUse *use, AdviceList *list)
{
    Arena *arena = survey->arena;
    const ChangedFiles *git = &survey->request->options->changed_files;
    const Trigger *trigger = triggers_find(&use->workflow->triggers, "pull_request");
    if (git->read == NULL || trigger == NULL || trigger->paths.patterns.count > 0 ||
        !survey_is_notable(survey, use->spend) ||
        strstr(text_lower(arena, path_basename(use->workflow->path)), "doc") != NULL) {
        return;
    }
    Runs all = {0};
    EACH (run, use->runs) {
        if (text_equal((*run)->event, "pull_request")) {
            PUSH(arena, all, *run);
        }
    }
    bool needed[COUNT_OF(PROSE)] = {false};
    Runs prose = {0};
    size_t examined = 0;
    size_t tries = all.count < MOST_RUNS_EXAMINED ? all.count : MOST_RUNS_EXAMINED;
    for (size_t i = 0; i < tries; i++) {
        const RunRecord *run = all.items[i * all.count / tries];
        Strings files = {0};
        if (git->read(git->state, arena, run, NULL, &files)) {
            examined++;
            if (is_all_prose(&files, needed)) {
                PUSH(arena, prose, run);
            }
        }
    }
    if (prose.count < LEAST_RUNS) {
        return;
    }
    Strings patterns = {0};
    for (size_t i = 0; i < COUNT_OF(PROSE); i++) {
        if (needed[i]) {
            PUSH(arena, patterns, PROSE[i]);
        }
    }
    Advice advice = {.lever = "path-filter",
                     .title = "Skip pull requests that change only documentation",
                     .place = trigger->key->place};
    add_note(arena, &advice.notes, "%zu of %s changed only %s.%s", prose.count,
             counted(arena, examined, "run"), strings_join(arena, &patterns, ", "),
             examined < all.count
                 ? arena_printf(arena, " The saving is scaled to all %zu.", all.count)
                 : "");
    add_cautions(survey, use->workflow, &advice.notes);
    advise_saving(
        survey, list, advice,
        bill_scaled(survey_bill_of_runs(survey, &prose), (double)all.count / (double)examined));
}

void advise_path_filters(const Survey *survey, AdviceList *list)
{
    EACH (use, survey->workflows) {
        advise_workflow(survey, use, list);
    }
}
