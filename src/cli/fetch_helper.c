/* Hands a fetch's options to the helper program. */
#include "ciplan/cli/fetch_helper.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/fetch/arguments.h"
#include "ciplan/history/periods.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

/* With the last request and what follows it, these are within two minutes and within one. */
enum { USUAL_TIME_LIMIT_SECONDS = 100, FIRST_ANSWER_SECONDS = 45 };

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

bool cli_endpoint(Cli *cli, EndpointClues clues, Endpoint *endpoint)
{
    clues.running_in = from_environment("GITHUB_REPOSITORY");
    clues.api_url = cli_has(cli, OPTION_API_URL) ? cli_text(cli, OPTION_API_URL)
                                                 : from_environment("GITHUB_API_URL");
    return endpoint_choose(cli->arena, &clues, endpoint, &cli->diags);
}

static Period read_window(Cli *cli)
{
    double now = (double)time(NULL);
    double until = floor(fmin(cli_moment(cli, OPTION_UNTIL, now), now));
    double span = fmax((double)MONTH_DAYS * DAY_SECONDS, 2 * cli_duration(cli, OPTION_COMPARE, 0));
    double since = floor(cli_moment(cli, OPTION_SINCE, until - span));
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

/* Returns 0 or an errno. */
static int run_aside(char *const *arguments, bool *has_succeeded)
{
    posix_spawn_file_actions_t actions;
    int cause = posix_spawn_file_actions_init(&actions);
    if (cause != 0) {
        return cause;
    }
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t helper = -1;
    cause = posix_spawn(&helper, arguments[ARGUMENT_PROGRAM], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    int status = 0;
    *has_succeeded = cause == 0 && waitpid(helper, &status, 0) == helper && WIFEXITED(status) &&
                     WEXITSTATUS(status) == STATUS_DONE;
    return cause;
}

bool fetch_helper_run(Cli *cli, const FetchOrder *order)
{
    Period window = read_window(cli);
    bool takes_all = cli_has(cli, OPTION_ALL);
    double usual_limit = order->is_aside ? FIRST_ANSWER_SECONDS : USUAL_TIME_LIMIT_SECONDS;
    double time_limit = cli_duration(cli, OPTION_TIME_LIMIT, takes_all ? INFINITY : usual_limit);
    if (cli_failed(cli)) {
        return false;
    }
    Page messages = cli_page_for(cli, STDERR_FILENO);
    const Page *result = order->is_aside ? &messages : &cli->page;
    const double numbers[] = {[ARGUMENT_SINCE] = window.from,
                              [ARGUMENT_UNTIL] = window.until,
                              [ARGUMENT_ALL] = takes_all,
                              [ARGUMENT_IS_GUESS] = order->endpoint.is_guess,
                              [ARGUMENT_HAS_NO_CLONE] = order->has_no_clone,
                              [ARGUMENT_TIME_LIMIT] = time_limit,
                              [ARGUMENT_FORMAT] = result->format,
                              [ARGUMENT_RESULT_WIDTH] = (double)result->width,
                              [ARGUMENT_MESSAGE_WIDTH] = (double)messages.width,
                              [ARGUMENT_MESSAGE_COLOR] = messages.color};
    const char *arguments[ARGUMENT_COUNT + 1] = {[ARGUMENT_PROGRAM] = find_helper(cli),
                                                 [ARGUMENT_ROOT] = order->root,
                                                 [ARGUMENT_REPOSITORY] = order->endpoint.repository,
                                                 [ARGUMENT_API_URL] = order->endpoint.api_url};
    for (int i = ARGUMENT_SINCE; i < ARGUMENT_COUNT; i++) {
        arguments[i] = arena_printf(cli->arena, "%.3f", numbers[i]);
    }
    bool has_succeeded = false;
    int cause = 0;
    if (order->is_aside) {
        cause = run_aside((char *const *)arguments, &has_succeeded);
    } else {
        execv(arguments[ARGUMENT_PROGRAM], (char *const *)arguments);
        cause = errno;
    }
    return cause == 0
               ? has_succeeded
               : diag_error(&cli->diags, NOWHERE, "no-helper",
                            "cannot start the helper %s: %s. `make install` puts it in place",
                            arguments[ARGUMENT_PROGRAM], strerror(cause));
}
