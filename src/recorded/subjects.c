/* Names the jobs and steps of the record, and tells set-up from work. */
#include "ciplan/recorded/subjects.h"

#include "ciplan/workflow/step.h"

#include <string.h>

LegSubject subject_of_fact(const Facts *facts, const Fact *fact)
{
    const RecordedLeg *leg = &facts->legs.items[fact->leg_id];
    uint64_t leg_key = hash_mix(0, (uint64_t)fact->leg_id);
    bool fits = leg->job_id != NONE;
    return (LegSubject){.workflow = facts->workflows.items[leg->workflow_id].path,
                        .job = fits ? facts->jobs.items[leg->job_id].planned->path : NULL,
                        .name = fact->record->name != NULL ? fact->record->name : "",
                        .job_key = fits ? hash_mix(1, (uint64_t)leg->job_id) : leg_key,
                        .leg_key = leg_key};
}

LegSubject subject_of_job(LegSubject leg)
{
    leg.name = leg.job != NULL ? NULL : leg.name;
    return leg;
}

VersionStamp version_stamp_of(const Arrival *arrival)
{
    (void)arrival;
    return (VersionStamp){0};
}

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (text_matches(patterns[i], text, '*')) {
            return true;
        }
    }
    return false;
}

static SpentOn spent_on_kind(StepKind kind)
{
    static const SpentOn SPENT_ON[] = {
        [STEP_WORK] = SPENT_ON_WORK,        [STEP_CHECKOUT] = SPENT_ON_CHECKOUT,
        [STEP_TOOL] = SPENT_ON_INSTALL,     [STEP_CACHE] = SPENT_ON_CACHE,
        [STEP_UPLOAD] = SPENT_ON_ARTIFACTS, [STEP_DOWNLOAD] = SPENT_ON_ARTIFACTS,
        [STEP_WAIT] = SPENT_ON_WORK};
    return SPENT_ON[kind];
}

/* By its recorded name alone, which for a step without one is "Run" and its action or command. */
static SpentOn spent_on_name(Arena *arena, const char *name)
{
    static const char *const OF_RUNNER[] = {
        "set up job",      "set up runner",         "complete job",
        "complete runner", "initialize containers", "stop containers"};
    static const char *const INSTALLS[] = {"install*", "set up *", "setup*", "run * install*",
                                           "run npm ci*"};
    const char *lower = text_lower(arena, name);
    if (text_matches("run */*@*", lower, '*')) {
        return spent_on_kind(step_kind_of_action(lower));
    }
    if (matches_any(OF_RUNNER, COUNT_OF(OF_RUNNER), lower)) {
        return SPENT_ON_RUNNER;
    }
    return matches_any(INSTALLS, COUNT_OF(INSTALLS), lower) ? SPENT_ON_INSTALL : SPENT_ON_WORK;
}

/* An action's last part, such as saving a cache, is a step of its own, named after the first. */
static SpentOn spent_on_step(StepSubjects *steps, const Fact *fact, size_t index)
{
    const char **names = steps->facts->history->step_names.items;
    const char *name = names[fact->record->steps[index].name];
    for (size_t i = 0; text_starts_with(name, "Post ") && i < index; i++) {
        if (text_equal(name + strlen("Post "), names[fact->record->steps[i].name])) {
            SpentOn first = spent_on_step(steps, fact, i);
            return first != SPENT_ON_WORK ? first : SPENT_ON_RUNNER;
        }
    }
    return spent_on_name(steps->arena, name);
}

int step_subject_number(StepSubjects *steps, const Fact *fact, size_t index)
{
    unsigned name = fact->record->steps[index].name;
    uint64_t record_key = hash_mix((uint64_t)fact->leg_id, name);
    int number = index_get(&steps->by_record, record_key);
    if (number == NONE) {
        const char *title = steps->facts->history->step_names.items[name];
        uint64_t key = hash_text(subject_of_fact(steps->facts, fact).job_key, title);
        number = index_number(steps->arena, &steps->by_key, key);
        if ((size_t)number == steps->list.count) {
            PUSH(steps->arena, steps->list,
                 (StepSubject){title, spent_on_step(steps, fact, index)});
        }
        index_put(steps->arena, &steps->by_record, record_key, number);
    }
    return number;
}
