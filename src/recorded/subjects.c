/* Dates the version of each attempt, and names the jobs and legs of the record. */
#include "ciplan/recorded/subjects.h"

#include <math.h>
#include <string.h>

/* The stretch of the default branch with this version that is nearest in time: a version can come
 * back, and a pull request runs it before it is merged. */
static VersionStamp find_stamp(const Facts *facts, const Arrival *arrival)
{
    const Versions *versions = facts->options.versions;
    const RecordedWorkflow *workflow = &facts->workflows.items[arrival->workflow_id];
    int count = (int)workflow->on_default.count;
    if (count == 0 || arrival->version == NULL) {
        return (VersionStamp){0};
    }
    WorkflowVersion *const *had = workflow->on_default.items;
    int now = versions_index_at(versions, arrival->run->created_at);
    int at = now;
    while (at >= 0 && had[at] != arrival->version) {
        at--;
    }
    for (int later = now + 1; at == NONE && later < count; later++) {
        at = had[later] == arrival->version ? later : NONE;
    }
    at = at != NONE ? at : now;
    while (at > 0 && had[at - 1] == had[at]) {
        at--;
    }
    return at != NONE ? (VersionStamp){versions->on_default.items[at].commit,
                                       versions->on_default.items[at].since}
                      : (VersionStamp){0};
}

VersionStamp version_stamp_of(const Subjects *subjects, const Arrival *arrival)
{
    return subjects->stamps[arrival - subjects->facts->arrivals.items];
}

double version_rank(const Subjects *subjects, const Arrival *arrival)
{
    bool is_branchs = arrival->version != NULL && isnan(arrival->version->since);
    return version_stamp_of(subjects, arrival).at - is_branchs;
}

/* With one version, such a record only stands in for its leg, and no rename is known. */
static bool has_other_values(const Facts *facts, const Fact *fact)
{
    const RecordedLeg *leg = &facts->legs.items[fact->leg_id];
    return facts->records_of_other_values > 0 && leg->planned != NULL &&
           facts->workflows.items[leg->workflow_id].versions.count == 1 &&
           !text_matches(leg->name, fact->record->name, UNKNOWN_PART);
}

static void name_legs(Arena *arena, Subjects *subjects)
{
    const Facts *facts = subjects->facts;
    double *ranks = NEW_ARRAY(arena, double, facts->legs.count);
    subjects->leg_names = NEW_ARRAY(arena, const char *, facts->legs.count);
    EACH (arrival, facts->arrivals) {
        double rank = version_rank(subjects, arrival);
        for (int i = 0; i < arrival->fact_count; i++) {
            const Fact *fact = &arrival->facts[i];
            int id = facts->legs.items[fact->leg_id].stable_id;
            if ((subjects->leg_names[id] == NULL || rank >= ranks[id]) &&
                !has_other_values(facts, fact)) {
                subjects->leg_names[id] = fact->record->name;
                ranks[id] = rank;
            }
        }
    }
}

const Subjects *subjects_of(Arena *arena, const Facts *facts)
{
    Subjects *subjects = NEW(arena, Subjects);
    subjects->facts = facts;
    subjects->stamps = NEW_ARRAY(arena, VersionStamp, facts->arrivals.count);
    for (size_t i = 0; i < facts->arrivals.count; i++) {
        subjects->stamps[i] = find_stamp(facts, &facts->arrivals.items[i]);
    }
    name_legs(arena, subjects);
    subjects_number_steps(arena, subjects);
    return subjects;
}

LegSubject subject_of_fact(const Subjects *subjects, const Fact *fact)
{
    const Facts *facts = subjects->facts;
    const RecordedLeg *leg = &facts->legs.items[fact->leg_id];
    uint64_t leg_key = hash_mix(0, (uint64_t)leg->stable_id);
    const char *name = subjects->leg_names[leg->stable_id];
    if (has_other_values(facts, fact)) {
        name = fact->record->name;
        leg_key = hash_text(leg_key, name);
    }
    bool fits = leg->job_id != NONE;
    return (LegSubject){.workflow = facts->workflows.items[leg->workflow_id].path,
                        .job = fits ? facts->jobs.items[leg->job_id].planned->path : NULL,
                        .name = name != NULL ? name : "",
                        .job_key = fits ? hash_mix(1, (uint64_t)leg->job_id) : leg_key,
                        .leg_key = leg_key};
}

LegSubject subject_of_job(LegSubject leg)
{
    leg.name = leg.job != NULL ? NULL : leg.name;
    return leg;
}
