#include "ciplan/cli/comparison.h"

#include "ciplan/base/file.h"
#include "ciplan/report/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A budget that is surely exceeded counts for more than one that cannot be judged. */
static int status_of(const Review *review)
{
    int status = review_is_grave(review) ? STATUS_NOT_MET : STATUS_DONE;
    EACH (result, review->budgets) {
        if (result->status == BUDGET_EXCEEDED) {
            status = STATUS_NOT_MET;
        } else if (review_fails_on(review, result) && status == STATUS_DONE) {
            status = STATUS_BAD_INPUT;
        }
    }
    return status;
}

/* To the file that GitHub Actions names in `variable`, if it does. */
static void append_to_file_of(Cli *cli, const char *variable, const char *text)
{
    const char *path = getenv(variable);
    if (path == NULL || path[0] == '\0') {
        return;
    }
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT, 0666);
    bool written = descriptor >= 0 && file_write_all(descriptor, text, strlen(text));
    if ((descriptor >= 0 && close(descriptor) != 0) || !written) {
        diag_error(&cli->diags, (Place){.file = path}, "output", "cannot append to $%s: %s",
                   variable, strerror(errno));
    }
}

/* The runner reads commands from both streams; they must not spoil a document on stdout. */
static void annotate(Cli *cli, const Review *review)
{
    Page aside = {.out = {.arena = cli->arena}};
    Page *page = cli->page.format == FORMAT_TEXT ? &cli->page : &aside;
    EACH (diagnostic, cli->diags.list) {
        if (diagnostic->severity == SEVERITY_ERROR) {
            page_annotation(page, "error", diagnostic->place,
                            arena_printf(cli->arena, "ciplan: %s", diagnostic->code),
                            diagnostic->text);
        }
    }
    if (review != NULL) {
        page_review_annotations(page, review);
    }
    cli_write(STDERR_FILENO, &aside);
}

/* `review` is NULL if errors left nothing to compare. */
static void tell_actions(const Session *session, const Review *review)
{
    static const char FAILED[] = "Failed: nothing could be compared.";
    Cli *cli = session->cli;
    if (text_equal(getenv("GITHUB_ACTIONS"), "true")) {
        annotate(cli, review);
    }
    Page summary = {.out = {.arena = cli->arena}, .format = FORMAT_MARKDOWN};
    if (review == NULL) {
        page_answer(&summary, TONE_BAD, FAILED);
    } else if (getenv("GITHUB_STEP_SUMMARY") != NULL) {
        ReportView view = session_view(session);
        page_review(&summary, review, &view, &cli->diags);
    }
    EACH (diagnostic, cli->diags.list) {
        if (diagnostic->severity == SEVERITY_ERROR && summary.out.length < MARKDOWN_MAX_BYTES) {
            page_item(&summary, "%s", say_at(cli->arena, diagnostic->text, diagnostic->place));
        }
    }
    append_to_file_of(cli, "GITHUB_STEP_SUMMARY",
                      arena_printf(cli->arena, "\n%s", buffer_text(&summary.out)));
    append_to_file_of(cli, "GITHUB_OUTPUT",
                      review != NULL
                          ? review_outputs(cli->arena, review)
                          : arena_printf(cli->arena, "passed=false\nverdict=%s\n", FAILED));
}

int cmd_check(Cli *cli)
{
    Session session;
    Budgets given = read_budgets(cli);
    Review *review = session_begin(&session, cli) ? session_review(&session, &given) : NULL;
    if (review == NULL) {
        tell_actions(&session, NULL);
        return STATUS_BAD_INPUT;
    }
    review->is_check = true;
    review->warn_only = cli_has(cli, OPTION_WARN_ONLY);
    review->history_optional = text_equal(cli_text(cli, OPTION_IF_NO_HISTORY), "warn");
    int status = status_of(review);
    review->passed = status == STATUS_DONE && !cli_failed(cli);
    ReportView view = session_view(&session);
    page_review(&cli->page, review, &view, &cli->diags);
    tell_actions(&session, review);
    return review->warn_only ? STATUS_DONE : status;
}
