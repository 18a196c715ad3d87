/* ciplan-fetch, which `ciplan fetch` starts. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/fetch/arguments.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/report/diagnostics.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_FAILED = 2 };

/* The shares of the budget that each of these may take before the jobs, which matter most. */
static const double PULL_REQUESTS_SHARE = 0.08;
static const double VERSIONS_SHARE = 0.12;
static const double JOBS_START_BY = 0.85;

static double with_share(const Fetch *fetch, double share)
{
    return fmin(api_spent_share(&fetch->api) + share, JOBS_START_BY);
}

static void take_steps(Fetch *fetch)
{
    if (fetch->has_no_clone) {
        fetch_checkout(fetch);
    }
    fetch_list_runs(fetch);
    fetch_required_checks(fetch);
    fetch_callees(fetch);
    bool has_versions = fetch_default_branch_versions(fetch, with_share(fetch, VERSIONS_SHARE));
    bool has_requests = fetch_pull_requests(fetch, with_share(fetch, PULL_REQUESTS_SHARE));
    fetch_sample_jobs(fetch);
    /* GitHub does not forget what is left, so it is not worth waiting an hour for. */
    fetch->api.longest_wait_seconds = 2 * MINUTE_SECONDS;
    if (!has_versions) {
        fetch_default_branch_versions(fetch, 1);
    }
    if (!has_requests) {
        fetch_pull_requests(fetch, 1);
    }
    fetch_run_versions(fetch, false);
}

static void run(Fetch *fetch, Page *result)
{
    Api *api = &fetch->api;
    if (!token_find(fetch->arena, api->base_url, &api->token, fetch->diags)) {
        return;
    }
    if (api->token.secret == NULL) {
        diag_warn(fetch->diags, NOWHERE, "no-token",
                  "without a token GitHub allows 60 requests an hour: set GH_TOKEN, or run "
                  "`gh auth login`");
    }
    /* A token's other half is for its other users. Without one, half would give no first answer. */
    if (!fetch->takes_all) {
        api->request_share = fetch->has_no_clone && api->token.secret == NULL ? 1 : 0.5;
    }
    api->http = http_open(fetch->arena, api->base_url, api->token.secret);
    if (api->http == NULL) {
        diag_error(fetch->diags, NOWHERE, "bad-api-url", "libcurl cannot use the address \"%s\"",
                   api->base_url);
        return;
    }
    if (fetch_open(fetch)) {
        take_steps(fetch);
    }
    store_unlock(&fetch->store);
    http_close(api->http);
    progress_clear(&fetch->progress);
    fetch_conclude(fetch, result);
}

int main(int argc, char **argv)
{
    if (argc != ARGUMENT_COUNT) {
        (void)fputs(FETCH_HELPER " is a part of ciplan: run `ciplan fetch`.\n", stderr);
        return STATUS_FAILED;
    }
    double numbers[ARGUMENT_COUNT] = {0};
    for (int i = ARGUMENT_SINCE; i < ARGUMENT_COUNT; i++) {
        numbers[i] = strtod(argv[i], NULL);
    }
    Arena *arena = arena_create();
    json_use_arena(arena);
    Diagnostics diags = {.arena = arena};
    Page result = {.out.arena = arena,
                   .format = (Format)numbers[ARGUMENT_FORMAT],
                   .width = (size_t)numbers[ARGUMENT_RESULT_WIDTH]};
    Page messages = {.out.arena = arena,
                     .color = numbers[ARGUMENT_MESSAGE_COLOR] != 0,
                     .width = (size_t)numbers[ARGUMENT_MESSAGE_WIDTH]};
    Fetch fetch = {.arena = arena,
                   .diags = &diags,
                   .root = argv[ARGUMENT_ROOT],
                   .repository = argv[ARGUMENT_REPOSITORY],
                   .window = {numbers[ARGUMENT_SINCE], numbers[ARGUMENT_UNTIL]},
                   .takes_all = numbers[ARGUMENT_ALL] != 0,
                   .is_guess = numbers[ARGUMENT_IS_GUESS] != 0,
                   .has_no_clone = numbers[ARGUMENT_HAS_NO_CLONE] != 0,
                   .progress = progress_open(messages.width),
                   .store.lock = -1};
    fetch.api = (Api){.base_url = argv[ARGUMENT_API_URL],
                      .progress = &fetch.progress,
                      .diags = &diags,
                      .time_limit_seconds = numbers[ARGUMENT_TIME_LIMIT],
                      .longest_wait_seconds = INFINITY,
                      .started_at = api_clock()};
    run(&fetch, &result);

    if (!file_write_all(STDOUT_FILENO, result.out.data, result.out.length) && errno != EPIPE) {
        diag_error(&diags, NOWHERE, "output", "cannot write the result: %s", strerror(errno));
    }
    page_diagnostics(&messages, &diags);
    file_write_all(STDERR_FILENO, messages.out.data, messages.out.length);
    int status = diags.error_count > 0 ? STATUS_FAILED : EXIT_SUCCESS;
    arena_destroy(arena);
    return status;
}
