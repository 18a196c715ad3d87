#include "ciplan/report/expand.h"

static void document_truth(cJSON *parent, const char *name, Truth truth)
{
    if (truth == TRUTH_UNKNOWN) {
        document_string(parent, name, NULL);
    } else {
        document_bool(parent, name, truth == TRUTH_TRUE);
    }
}

static void document_job(Arena *arena, cJSON *job, const ListedJob *listed, bool with_fate)
{
    const Leg *leg = listed->leg;
    document_string(job, "job", listed->job->path);
    document_string(job, "name", leg->shown_name);
    cJSON_AddRawToObject(job, "matrix",
                         leg->matrix != NULL ? value_to_json(arena, leg->matrix, JSON_COMPACT)
                                             : "null");
    document_strings(job, "runs_on", &listed->labels);
    document_strings(job, "needs", &listed->needs);
    document_strings(job, "unresolved", &leg->unresolved);
    if (listed->job->job->uses != NULL) {
        document_string(job, "uses", listed->job->job->uses);
    }
    if (with_fate) {
        document_truth(job, "skipped", truth_not(listed->fate.runs));
        document_string(job, "reason", listed->fate.reason);
    }
}

void document_listing(cJSON *workflows, Arena *scratch, const Listing *listing, const Event *event)
{
    cJSON *workflow = document_object(workflows, NULL);
    document_string(workflow, "path", listing->path);
    document_string(workflow, "name", listing->workflow->name);
    if (event->name != NULL) {
        document_truth(workflow, "fires", listing->firing.fires);
        document_string(workflow, "reason", listing->firing.reason);
    }
    cJSON *jobs = document_array(workflow, "jobs");
    EACH (listed, listing->jobs) {
        if (listed->leg != NULL) {
            document_job(scratch, document_object(jobs, NULL), listed, event->name != NULL);
        }
    }
}
