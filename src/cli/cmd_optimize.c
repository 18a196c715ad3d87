#include "ciplan/base/file.h"
#include "ciplan/cli/comparison.h"
#include "ciplan/edit/unified.h"
#include "ciplan/report/optimize.h"

#include <math.h>
#include <string.h>

static WaitLimits wait_limits(Budgets budgets)
{
    WaitLimits limits = {NAN, NAN};
    EACH (budget, budgets) {
        if (budget->kind == BUDGET_WAIT) {
            double *limit = budget->is_p90 ? &limits.p90_seconds : &limits.p50_seconds;
            *limit = fmin(*limit, budget->allowed);
        }
    }
    return limits;
}

static Strings read_picks(Cli *cli)
{
    Strings picks = {0};
    Strings lists = cli_list(cli, OPTION_PICK);
    EACH (list, lists) {
        const char *rest = *list;
        do {
            size_t length = strcspn(rest, ",");
            PUSH(cli->arena, picks, text_trim(cli->arena, arena_strndup(cli->arena, rest, length)));
            rest += length;
        } while (*rest++ != '\0');
    }
    return picks;
}

static bool save(const Session *session, const Source *source)
{
    Cli *cli = session->cli;
    size_t length = 0;
    const char *bytes = source_encode(cli->arena, source, &length);
    return file_write_atomic(path_join(cli->arena, session->root, source->path), bytes, length,
                             &cli->diags);
}

/* The search takes a while, and an editor may have saved the file meanwhile. */
static bool is_as_read(const Session *session, const Source *source)
{
    Cli *cli = session->cli;
    const Source *now = project_read_file(cli->arena, session->root, source->path, &cli->diags);
    return now != NULL &&
           (text_equal(now->text, source->text) ||
            diag_error(&cli->diags, (Place){.file = source->path}, "changed-meanwhile",
                       "the file changed while ciplan was running, so nothing is written"));
}

/* All the files or none: if one cannot be written, those before it are put back. */
static Strings apply(const Session *session, const Project *plan)
{
    Arena *arena = session->cli->arena;
    const Sources *originals = &session->project->files;
    Strings paths = {0};
    EACH (source, plan->files) {
        const Source *original = sources_find(originals, (*source)->path);
        if (original != *source) {
            if (!is_as_read(session, original)) {
                return (Strings){0};
            }
            PUSH(arena, paths, original->path);
        }
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (!save(session, sources_find(&plan->files, paths.items[i]))) {
            while (i-- > 0) {
                save(session, sources_find(originals, paths.items[i]));
            }
            return (Strings){0};
        }
    }
    return paths;
}

int cmd_optimize(Cli *cli)
{
    Session session;
    Budgets given = read_budgets(cli);
    OptimizeRequest request = {.history = &session.history,
                               .options = &session.replay,
                               .goal = (Goal)cli_choice(cli, OPTION_GOAL, GOAL_COST),

                               .picks = read_picks(cli)};
    if (cli_failed(cli) || !session_open(&session, cli)) {
        return STATUS_BAD_INPUT;
    }
    request.project = session.project;
    request.limits = wait_limits(budgets_in_force(cli->arena, &given, session.settings.budgets));
    OptimizeView view = {.request = &request,
                         .result = optimize(cli->arena, &request, &cli->diags)};
    if (view.result == NULL) {
        return STATUS_BAD_INPUT;
    }
    const Forecast *baseline = view.result->baseline;
    const EventWait *wait = baseline->recorded_runs > 0 ? totals_headline(&baseline->totals) : NULL;
    if (cli_has(cli, OPTION_MAX_WAIT) && (wait == NULL || isnan(wait->wait_p50_seconds.mean))) {
        diag_error(&cli->diags, NOWHERE, "no-history",
                   "--max-wait cannot be judged without recorded runs that have a wait");
    }
    /* A broken workflow hides its checks, which the plan may then have lost. */
    if (cli_has(cli, OPTION_APPLY) && cli_failed(cli)) {
        cli_say(cli, "Nothing is written while there are errors.");
    } else if (cli_has(cli, OPTION_APPLY)) {
        view.written = apply(&session, view.result->project);
    }
    page_optimization(&cli->page, &view, &cli->diags);
    if (cli->page.format == FORMAT_PATCH) {
        cli_say(cli, "%s", optimization_verdict(cli->arena, &view));
    }
    return view.result->meets_limits ? STATUS_DONE : STATUS_NOT_MET;
}
