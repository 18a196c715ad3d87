/* ciplan optimize: reads the targets, shows progress, and writes the plan. */
#include "ciplan/base/file.h"
#include "ciplan/cli/comparison.h"
#include "ciplan/edit/unified.h"
#include "ciplan/report/optimize.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A cut is read as the increase of the same size, and turned round. */
static void read_cut(Cli *cli, OptionId option, BudgetKind kind, const char *forms,
                     Budgets *targets)
{
    Strings cuts = cli_list(cli, option);
    EACH (cut, cuts) {
        bool is_median = kind == BUDGET_WAIT_INCREASE && strchr(*cut, '=') == NULL;
        Budget budget;
        if (!budget_parse(cli->arena, kind,
                          is_median ? arena_printf(cli->arena, "p50=%s", *cut) : *cut, NOWHERE,
                          &budget, NULL) ||
            (budget.unit == UNIT_PERCENT && budget.allowed >= 100)) {
            cli_usage_error(cli, "--cut-%s \"%s\": write an amount with its unit, under 100%%: %s",
                            kind == BUDGET_COST_INCREASE ? "cost" : "wait", *cut, forms);
            continue;
        }
        budget.allowed = -budget.allowed;
        PUSH(cli->arena, *targets, budget);
    }
}

/* Those of cost and of wait that the options give. */
static Budgets read_targets(Cli *cli)
{
    Budgets targets = {0};
    Budgets given = read_budgets(cli);
    EACH (budget, given) {
        if (budget->kind != BUDGET_REQUIRE) {
            PUSH(cli->arena, targets, *budget);
        }
    }
    read_cut(cli, OPTION_CUT_COST, BUDGET_COST_INCREASE, "30% or 200usd", &targets);
    read_cut(cli, OPTION_CUT_WAIT, BUDGET_WAIT_INCREASE, "30%, 5m or p90=30%", &targets);
    return targets;
}

/* A limit on one figure asks for the least of the other, and a cut for less of its own. */
static Goal read_goal(const Cli *cli)
{
    bool is_for_wait = !cli_has(cli, OPTION_CUT_COST) && !cli_has(cli, OPTION_MAX_WAIT) &&
                       (cli_has(cli, OPTION_CUT_WAIT) || cli_has(cli, OPTION_MAX_COST) ||
                        cli_has(cli, OPTION_MAX_COST_INCREASE));
    return (Goal)cli_choice(cli, OPTION_GOAL, is_for_wait ? GOAL_WAIT : GOAL_COST);
}

static void add_saved_limits(const Session *session, Budgets *targets)
{
    Cli *cli = session->cli;
    Budgets saved = budgets_of_settings(cli->arena, session->settings.budgets, NULL);
    EACH (budget, saved) {
        if (budget->kind == BUDGET_WAIT && !cli_has(cli, OPTION_MAX_WAIT)) {
            PUSH(cli->arena, *targets, *budget);
        }
    }
}

static void refuse_unjudged(Cli *cli, const Budgets *given, const Forecast *baseline)
{
    const EventWait *wait = totals_headline(&baseline->totals);
    EACH (target, *given) {
        bool is_wait = target->kind == BUDGET_WAIT || target->kind == BUDGET_WAIT_INCREASE;
        if (baseline->recorded_runs == 0 || (is_wait && wait == NULL)) {
            diag_error(&cli->diags, NOWHERE, "no-history",
                       "the target %s cannot be judged without recorded runs%s", target->limit,
                       is_wait ? " that have a wait" : "");
        }
    }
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

typedef struct {
    time_t started;
    bool is_shown;
} ProgressLine;

/* A quick search stays silent. A NULL text clears the line. */
static void show_progress(void *state, double share, const char *text)
{
    enum { SILENT_SECONDS = 2 };
    ProgressLine *line = state;
    if (text != NULL && time(NULL) - line->started >= SILENT_SECONDS) {
        (void)fprintf(stderr, "\r\033[K%3.0f%% %s", 100 * share, text);
        line->is_shown = true;
    } else if (line->is_shown) {
        (void)fputs("\r\033[K", stderr);
    }
}

int cmd_optimize(Cli *cli)
{
    Session session;
    ProgressLine line = {.started = time(NULL)};
    bool is_terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    OptimizeRequest request = {.history = &session.history,
                               .options = &session.replay,
                               .goal = read_goal(cli),
                               .targets = read_targets(cli),
                               .picks = read_picks(cli),
                               .progress = is_terminal ? show_progress : NULL,
                               .progress_state = &line};
    if (cli_failed(cli) || !session_open(&session, cli)) {
        return STATUS_BAD_INPUT;
    }
    request.project = session.project;
    request.root = session.root;
    size_t given_count = request.targets.count;
    add_saved_limits(&session, &request.targets);
    OptimizeView view = {.request = &request,
                         .result = optimize(cli->arena, &request, &cli->diags)};
    show_progress(&line, 1, NULL);
    if (view.result == NULL) {
        return STATUS_BAD_INPUT;
    }
    refuse_unjudged(cli, &(Budgets){request.targets.items, given_count, 0}, view.result->baseline);
    /* A broken workflow hides its checks, which the plan may then have lost. */
    if (cli_has(cli, OPTION_APPLY) && cli_failed(cli)) {
        cli_say(cli, "Nothing is written while there are errors.");
    } else if (cli_has(cli, OPTION_APPLY)) {
        view.written = apply(&session, view.result->plan.project);
    }
    page_optimization(&cli->page, &view, &cli->diags);
    if (cli->page.format == FORMAT_PATCH) {
        cli_say(cli, "%s", optimization_verdict(cli->arena, &view));
    }
    return view.result->plan.meets_limits ? STATUS_DONE : STATUS_NOT_MET;
}
