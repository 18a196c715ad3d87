#include "ciplan/cli/comparison.h"

#include "ciplan/edit/unified.h"

static int print_patch(Session *session)
{
    Cli *cli = session->cli;
    if (session->edit_options.edits.count == 0) {
        return cli_usage_error(cli, "--format patch needs an option that edits a file: --set, "
                                    "--unset, --drop, --shards or --runs-on");
    }
    EACH (option, session->edit_options.supposed) {
        diag_warn(&cli->diags, NOWHERE, "not-in-patch", "%s edits no file, so the patch lacks it",
                  *option);
    }
    Snapshot files;
    if (!session_read_after(session, &files) ||
        !cli_has_named(cli, &session->named, &files.files, &files.files) ||
        !settings_read(cli->arena, files.settings, &session->settings, &cli->diags) ||
        !session_load_workflows(session, files.files)) {
        return STATUS_BAD_INPUT;
    }
    const char *patch =
        unified_diff_files(cli->arena, &session->project->files, &session->edited->files);
    if (patch[0] == '\0') {
        diag_warn(&cli->diags, NOWHERE, "empty-patch", "the files are that way already");
    }
    buffer_puts(&cli->page.out, patch);
    return STATUS_DONE;
}

int cmd_diff(Cli *cli)
{
    Session session;
    if (!session_begin(&session, cli)) {
        return STATUS_BAD_INPUT;
    }
    if (cli->page.format == FORMAT_PATCH) {
        return print_patch(&session);
    }
    const Review *review = session_review(&session, NULL);
    if (review == NULL) {
        return STATUS_BAD_INPUT;
    }
    ReportView view = session_view(&session);
    page_review(&cli->page, review, &view, &cli->diags);
    return STATUS_DONE;
}
