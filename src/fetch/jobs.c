/* The jobs of one run, which cost a request for every hundred. */
#include "ciplan/fetch/fetch.h"
#include "ciplan/history/readers.h"

#include <inttypes.h>
#include <math.h>

/* GitHub can time out on a large page where it manages small ones. */
enum { LARGE_PAGE = 100, SMALL_PAGE = 25, MOST_JOBS = 100000 };

static Reply failure(const char *problem)
{
    return (Reply){.kind = REPLY_FAILED, .problem = problem};
}

/* Gives the last reply. */
static Reply read_pages(Fetch *fetch, Builder *builder, int64_t run_id, int page_size)
{
    Arena *arena = builder->arena;
    JsonReader reader = {.builder = builder, .shown = "GitHub's list of jobs", .loose_run = 0};
    Reply reply = {.next_page = arena_printf(
                       arena, "/repos/%s/actions/runs/%" PRId64 "/jobs?filter=all&per_page=%d",
                       fetch->repository, run_id, page_size)};
    for (bool has_more = true; has_more;) {
        reply = api_get(arena, &fetch->api, reply.next_page);
        const cJSON *jobs = json_member(reply.json, "jobs");
        if (reply.kind != REPLY_OK) {
            return reply;
        }
        if (!cJSON_IsArray(jobs) ||
            (jobs->child != NULL && read_json_object(&reader, reply.json) != READ_DONE)) {
            return failure("the answer is no list of jobs");
        }
        has_more =
            reply.next_page != NULL && jobs->child != NULL && builder->jobs.count < MOST_JOBS;
    }
    return (double)builder->jobs.count < json_number(reply.json, "total_count", 0)
               ? failure("some of the jobs are missing from GitHub's list")
               : reply;
}

static Reply save_with_jobs(Arena *arena, Fetch *fetch, const RunRecord *run, int page_size)
{
    Builder builder = builder_open(arena, NULL);
    RunFacts facts = {.record = *run};
    facts.record.has_jobs = true;
    builder_add_run(&builder, &facts);
    Reply reply = read_pages(fetch, &builder, run->id, page_size);
    History history = builder_finish(&builder, (Period){NAN, NAN});
    builder_close(&builder);
    if (reply.kind != REPLY_OK) {
        return reply;
    }
    /* A run that is being re-run has to wait. One that passed, or that has jobs in the store, had
     * some, which have expired. */
    if (history.runs.count != 1 ||
        (history.runs.items[0].job_count == 0 &&
         (run->conclusion == CONCLUSION_SUCCESS || run->job_count > 0))) {
        return (Reply){.kind = REPLY_REFUSED};
    }
    Buffer lines = {.arena = arena};
    store_format_run(&lines, &history, &history.runs.items[0]);
    return fetch_save(fetch, &lines) ? reply : (Reply){.kind = REPLY_STOPPED};
}

ReplyKind fetch_jobs_of(Fetch *fetch, const RunRecord *run)
{
    Arena *arena = arena_create();
    Reply reply = save_with_jobs(arena, fetch, run, LARGE_PAGE);
    if (reply.kind == REPLY_FAILED && reply.status >= 500) {
        reply = save_with_jobs(arena, fetch, run, SMALL_PAGE);
    }
    const char *what = arena_printf(arena, "get the jobs of run %" PRId64, run->id);
    fetch->failures_in_a_row = reply.kind == REPLY_FAILED ? fetch->failures_in_a_row + 1 : 0;
    if (fetch->failures_in_a_row == MOST_FAILURES_IN_A_ROW ||
        (reply.kind == REPLY_REFUSED && (reply.status == 401 || reply.status == 403))) {
        fetch_fail(fetch, what, &reply);
        reply.kind = REPLY_STOPPED;
    } else if (reply.kind == REPLY_FAILED) {
        diag_warn(fetch->diags, NOWHERE, "missing-jobs", "cannot %s: %s", what, reply.problem);
    }
    arena_destroy(arena);
    return reply.kind;
}
