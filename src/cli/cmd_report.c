/* ciplan report: adds up the record, and says where it went and why it moved. */
#include "ciplan/cli/recorded_runs.h"
#include "ciplan/cli/session.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/statement.h"

#include <math.h>

static StatementView chosen_view(const Cli *cli)
{
    /* In the order of the choices of --by. */
    static const struct {
        StatementPart part;
        Breakdown by;
    } choices[] = {{SHOW_ALL, BY_ALL},         {SHOW_BREAKDOWN, BY_WORKFLOW},
                   {SHOW_BREAKDOWN, BY_JOB},   {SHOW_BREAKDOWN, BY_RUNNER},
                   {SHOW_BREAKDOWN, BY_EVENT}, {SHOW_STEPS, BY_ALL},
                   {SHOW_FLAKES, BY_ALL}};
    int choice = cli_choice(cli, OPTION_BREAKDOWN, 0);
    bool legs = cli_has(cli, OPTION_LEGS);
    return (StatementView){
        .view = {.legs = legs},
        .part = cli_has(cli, OPTION_COMPARE) ? SHOW_CHANGE : choices[choice].part,
        .by = legs && choices[choice].by == BY_JOB ? BY_LEG : choices[choice].by};
}

static bool check_options(Cli *cli, double span_seconds)
{
    if (cli->page.format == FORMAT_CSV && cli_has(cli, OPTION_BILLING)) {
        cli_usage_error(cli,
                        "CSV has no room for the comparison of --billing; choose another --format");
    } else if (cli_has(cli, OPTION_COMPARE) && cli_choice(cli, OPTION_BREAKDOWN, 0) != 0) {
        cli_usage_error(cli, "--compare has tables of its own; leave out --by");
    } else if (span_seconds < HOUR_SECONDS) {
        cli_usage_error(cli, "--compare takes a span of an hour or more, such as 30d");
    }
    return !cli_failed(cli);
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
    double span_seconds = cli_duration(cli, OPTION_COMPARE, NAN);
    Session session;
    if (!check_options(cli, span_seconds) || !session_open(&session, cli) ||
        !recorded_runs_require(&session)) {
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
                  "fetching with --all gets them",
                  figure_count(cli->arena, (double)statement->runs_without_jobs),
                  figure_counted(cli->arena, (double)statement->runs, "run"));
    }
    const Forecast *observed = statement->observed;
    StatementView view = chosen_view(cli);
    if (view.part == SHOW_CHANGE) {
        view.change = span_change_of(cli->arena, replay, statement, span_seconds, &cli->diags);
        if (view.change == NULL) {
            return STATUS_BAD_INPUT;
        }
    }
    view.view.settings = &session.settings;
    view.steps = step_times_of(cli->arena, replay, statement);
    view.flakes = flakes_of(cli->arena, replay, statement->subjects);
    view.trend = trend_of(cli->arena, replay, observed,
                          view.change != NULL ? view.change->sides[EARLIER].from : observed->from);
    view.pools = pool_uses(cli->arena, replay, false);
    view.bill = compare_with_bill(&session, replay);
    page_statement(&cli->page, statement, &view, &cli->diags);
    return STATUS_DONE;
}
