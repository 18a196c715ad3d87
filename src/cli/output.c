/* All that the program writes to stdout and stderr. Ctrl-C and a closed pipe end it by their
 * signals, in silence; files are replaced atomically, so there is nothing to clean up. */
#include "ciplan/cli/cli.h"
#include "ciplan/report/diagnostics.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_WIDTH = 80, WIDEST = 1000 };

static const char USAGE[] = "usage";

static bool wants_color(const Cli *cli, int descriptor)
{
    const char *when = cli_text(cli, OPTION_COLOR);
    if (text_equal(when, "always") || text_equal(when, "never")) {
        return text_equal(when, "always");
    }
    const char *no_color = getenv("NO_COLOR");
    return (no_color == NULL || *no_color == '\0') && !text_equal(getenv("TERM"), "dumb") &&
           isatty(descriptor);
}

static size_t width_for(int descriptor)
{
    const char *columns = getenv("COLUMNS");
    long asked = columns != NULL ? strtol(columns, NULL, 10) : 0;
    if (asked > 0) {
        return asked < WIDEST ? (size_t)asked : WIDEST;
    }
    struct winsize size = {0};
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
        return 0;
    }
    return size.ws_col > 0 ? size.ws_col : USUAL_WIDTH;
}

Page cli_page_for(const Cli *cli, int descriptor)
{
    return (Page){.out = {.arena = cli->arena},
                  .color = wants_color(cli, descriptor),
                  .width = width_for(descriptor)};
}

bool cli_write(int descriptor, Page *page)
{
    Buffer out = page->out;
    page->out = (Buffer){.arena = out.arena};
    for (size_t done = 0; done < out.length;) {
        ssize_t written = write(descriptor, out.data + done, out.length - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) { /* another process made the pipe non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool cli_failed(const Cli *cli)
{
    return cli->diags.error_count > 0;
}

int cli_usage_error(Cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_error(&cli->diags, NOWHERE, USAGE, "%s", arena_vprintf(cli->arena, format, arguments));
    va_end(arguments);
    return STATUS_BAD_INPUT;
}

void cli_say(Cli *cli, const char *format, ...)
{
    Page page = cli_page_for(cli, STDERR_FILENO);
    va_list arguments;
    va_start(arguments, format);
    page_paragraph(&page, TONE_PLAIN, "%s", arena_vprintf(cli->arena, format, arguments));
    va_end(arguments);
    cli_write(STDERR_FILENO, &page);
}

static bool has_usage_error(const Cli *cli)
{
    EACH (diagnostic, cli->diags.list) {
        if (text_equal(diagnostic->code, USAGE)) {
            return true;
        }
    }
    return false;
}

int cli_finish(Cli *cli, int status)
{
    bool has_result = cli->page.out.length > 0;
    /* Some file systems report a full disk only when the file is closed. */
    bool written =
        !has_result || (cli_write(STDOUT_FILENO, &cli->page) && close(STDOUT_FILENO) == 0);
    if (!written && errno != EPIPE) {
        diag_error(&cli->diags, NOWHERE, "output", "cannot write the result: %s", strerror(errno));
    }
    Page messages = cli_page_for(cli, STDERR_FILENO);
    page_diagnostics(&messages, &cli->diags);
    if (has_usage_error(cli)) {
        page_paragraph(&messages, TONE_PLAIN, "See \"ciplan %s%s--help\".",
                       cli->command != NULL ? cli->command->name : "",
                       cli->command != NULL ? " " : "");
    }
    cli_write(STDERR_FILENO, &messages);
    return cli_failed(cli) ? STATUS_BAD_INPUT : status;
}
