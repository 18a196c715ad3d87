/* Which workflow and job a record was joined to. */
#include "ciplan/replay/record.h"

static const Arrival *arrival_of(const Facts *facts, const RunRecord *run, int attempt)
{
    int index = facts_arrival_of(facts, run, attempt);
    return index != NONE ? &facts->arrivals.items[index] : NULL;
}

const char *replay_workflow_of(const Replay *replay, const RunRecord *run)
{
    const Facts *facts = replay_facts(replay);
    const Arrival *arrival = arrival_of(facts, run, run->job_count > 0 ? run->jobs[0].attempt : 1);
    const Workflow *workflow = arrival != NULL ? facts->flows.items[arrival->flow].workflow : NULL;
    return workflow != NULL ? workflow->path : NULL;
}

static const Fact *fact_of(const Facts *facts, const RunRecord *run, const JobRecord *job)
{
    const Arrival *arrival = arrival_of(facts, run, job->attempt);
    for (int i = 0; arrival != NULL && i < arrival->fact_count; i++) {
        if (arrival->facts[i].record == job) {
            return &arrival->facts[i];
        }
    }
    return NULL;
}

const char *replay_job_of(const Replay *replay, const RunRecord *run, const JobRecord *job)
{
    const Facts *facts = replay_facts(replay);
    const Fact *fact = fact_of(facts, run, job);
    return fact != NULL && fact->job != NONE
               ? facts->families.items[facts->jobs.items[fact->job].family].job->path
               : NULL;
}

const char *replay_labels_of(const Replay *replay, const RunRecord *run, const JobRecord *job)
{
    const Facts *facts = replay_facts(replay);
    const Fact *fact = fact_of(facts, run, job);
    return fact != NULL ? facts->runners.list.items[fact->runner].labels : job->labels;
}
