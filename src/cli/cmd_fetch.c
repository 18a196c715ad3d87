/* Works out what to fetch, then becomes the helper program, which alone is linked to libcurl. */
#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/cli/cli.h"
#include "ciplan/config/repository.h"
#include "ciplan/fetch/arguments.h"
#include "ciplan/history/endpoint.h"
#include "ciplan/history/store.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* With the last request and the saving, that is within two minutes. */
enum { USUAL_TIME_LIMIT_SECONDS = 100 };

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool find_endpoint(Cli *cli, const char *root, Endpoint *endpoint)
{
    Arena *arena = cli->arena;
    Settings settings;
    Store store;
    if (!repository_settings(arena, root, &settings, &cli->diags) ||
        !store_open(arena, store_folder(arena, root), &store, &cli->diags)) {
        return false;
    }
    EndpointClues clues = {.operand = cli->operands.count > 0 ? cli->operands.items[0] : NULL,
                           .setting = settings.repository,
                           .stored = store.repository,
                           .running_in = from_environment("GITHUB_REPOSITORY"),
                           .api_url = cli_has(cli, OPTION_API_URL)
                                          ? cli_text(cli, OPTION_API_URL)
                                          : from_environment("GITHUB_API_URL")};
    git_remote(arena, root, &clues.remote);
    return endpoint_choose(arena, &clues, endpoint, &cli->diags);
}

static Period read_window(Cli *cli)
{
    double now = (double)time(NULL);
    double until = floor(fmin(cli_moment(cli, OPTION_UNTIL, now), now));
    double since = floor(cli_moment(cli, OPTION_SINCE, until - (double)MONTH_DAYS * DAY_SECONDS));
    if (since > until) {
        cli_usage_error(cli, "--since must be before %s", until < now ? "--until" : "now");
    }
    return (Period){fmax(since, 0), fmax(until, 0)};
}

/* Beside the program in a build, and under libexec once installed. */
static const char *find_helper(const Cli *cli)
{
    const char *folder = path_dirname(cli->arena, cli->program);
    const char *beside = arena_printf(cli->arena, "%s/" FETCH_HELPER, folder);
    return file_exists(beside)
               ? beside
               : arena_printf(cli->arena, "%s/../libexec/ciplan/" FETCH_HELPER, folder);
}

int cmd_fetch(Cli *cli)
{
    Period window = read_window(cli);
    bool takes_all = cli_has(cli, OPTION_ALL);
    double time_limit =
        cli_duration(cli, OPTION_TIME_LIMIT, takes_all ? INFINITY : USUAL_TIME_LIMIT_SECONDS);
    const char *root = repository_root(cli->arena);
    Endpoint endpoint = {0};
    if (cli_failed(cli) || !find_endpoint(cli, root, &endpoint)) {
        return STATUS_BAD_INPUT;
    }
    Page messages = cli_page_for(cli, STDERR_FILENO);
    const double numbers[] = {[ARGUMENT_SINCE] = window.from,
                              [ARGUMENT_UNTIL] = window.until,
                              [ARGUMENT_ALL] = takes_all,
                              [ARGUMENT_TIME_LIMIT] = time_limit,
                              [ARGUMENT_FORMAT] = cli->page.format,
                              [ARGUMENT_RESULT_WIDTH] = (double)cli->page.width,
                              [ARGUMENT_MESSAGE_WIDTH] = (double)messages.width,
                              [ARGUMENT_MESSAGE_COLOR] = messages.color};
    const char *arguments[ARGUMENT_COUNT + 1] = {[ARGUMENT_PROGRAM] = find_helper(cli),
                                                 [ARGUMENT_ROOT] = root,
                                                 [ARGUMENT_REPOSITORY] = endpoint.repository,
                                                 [ARGUMENT_API_URL] = endpoint.api_url};
    for (int i = ARGUMENT_SINCE; i < ARGUMENT_COUNT; i++) {
        arguments[i] = arena_printf(cli->arena, "%.3f", numbers[i]);
    }
    execv(arguments[ARGUMENT_PROGRAM], (char *const *)arguments);
    diag_error(&cli->diags, NOWHERE, "no-helper",
               "cannot start the helper %s: %s. `make install` puts it in place",
               arguments[ARGUMENT_PROGRAM], strerror(errno));
    return STATUS_BAD_INPUT;
}
