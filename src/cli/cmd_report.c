#include "ciplan/cli/recorded_runs.h"
#include "ciplan/cli/session.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/statement.h"

static Breakdown chosen_breakdown(const Cli *cli)
{
    static const Breakdown choices[] = {BY_ALL, BY_WORKFLOW, BY_JOB, BY_RUNNER, BY_EVENT};
    size_t choice = (size_t)cli_choice(cli, OPTION_BREAKDOWN, 0);
    return choice < COUNT_OF(choices) ? choices[choice] : BY_ALL;
}

/* NULL without --billing, or after errors. The rest of the report holds either way. */
static const BillComparison *compare_with_bill(const Session *session, const Replay *replay)
{
    Cli *cli = session->cli;
    const char *path = cli_text(cli, OPTION_BILLING);
    Billing billing;
    if (path == NULL || !billing_read(cli->arena, path, &billing, &cli->diags)) {
        return NULL;
    }
    return bill_compare(cli->arena, replay_facts(replay), &billing, session->replay.repository,
                        path, &cli->diags);
}

int cmd_report(Cli *cli)
{
    if (cli->page.format == FORMAT_CSV && cli_has(cli, OPTION_BILLING)) {
        return cli_usage_error(
            cli, "CSV has no room for the comparison of --billing; choose another --format");
    }
    Session session;
    if (!session_open(&session, cli) || !recorded_runs_require(&session)) {
        return STATUS_BAD_INPUT;
    }
    /* What the model would warn of does not touch a sum of records. */
    Diagnostics of_model = {.arena = cli->arena};
    Replay *replay =
        replay_open(cli->arena, session.project, &session.history, &session.replay, &of_model);
    const Statement *statement = statement_of(cli->arena, replay);
    if (statement->runs_without_jobs > 0) {
        diag_warn(&cli->diags, NOWHERE, "sampled-history",
                  "the history lacks the jobs of %s of %s, so the sums leave those out; "
                  "\"ciplan fetch --all\" gets them",
                  figure_count(cli->arena, (double)statement->runs_without_jobs),
                  figure_counted(cli->arena, (double)statement->runs, "run"));
    }
    StatementView view = {
        .view = {.settings = &session.settings, .legs = cli_has(cli, OPTION_LEGS)},
        .only = chosen_breakdown(cli),
        .bill = compare_with_bill(&session, replay)};
    page_statement(&cli->page, statement, &view, &cli->diags);
    return STATUS_DONE;
}
