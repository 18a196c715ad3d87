#include "ciplan/cli/comparison.h"

#include "ciplan/base/file.h"
#include "ciplan/cli/base.h"
#include "ciplan/edit/unified.h"
#include "ciplan/git/git.h"
#include "ciplan/review/compare.h"

bool session_read_after(Session *session, Snapshot *after)
{
    Cli *cli = session->cli;
    if (!cli_has(cli, OPTION_STAGED)) {
        *after = snapshot_of_folder(cli->arena, session->root, &session->named, &cli->diags);
        return true;
    }
    if (!git_is_repository(cli->arena, session->root)) {
        cli_usage_error(cli, "--staged reads git's index, but %s",
                        say_no_git(cli->arena, session->root));
        return false;
    }
    return snapshot_of_git(cli->arena, session->root, NULL, &session->named, after, &cli->diags);
}

static bool read_settings(Arena *arena, const Source *source, Settings *settings,
                          Diagnostics *diags)
{
    size_t errors = diags->error_count;
    settings_read(arena, source, settings, diags);
    budgets_of_settings(arena, settings->budgets, diags);
    return diags->error_count == errors;
}

/* Without `accept`, which an edit does set for itself. */
static const Node *tree_of(Arena *arena, const Source *source)
{
    const Node *root = source != NULL ? yaml_read(arena, source, NULL) : NULL;
    if (root != NULL && node_get(root, "accept") != NULL) {
        root = root->count > 1 ? tree_with(arena, root, KEY_PATH(arena, "accept"), NULL) : NULL;
    }
    return root;
}

/* Budgets and prices are the base's, so that a change cannot raise its own limit. `diff` has no
 * limit to raise, and takes from the edited settings what the base's lack. */
static bool choose_settings(Session *session, const Snapshot *after, const Base *base,
                            bool is_check)
{
    Arena *arena = session->cli->arena;
    Settings *settings = &session->settings;
    Settings old;
    if (!read_settings(arena, after->settings, settings, &session->cli->diags)) {
        return false;
    }
    /* An edit that mends the settings must be able to pass. */
    if (base->snapshot.settings == after->settings ||
        !read_settings(arena, base->snapshot.settings, &old, &(Diagnostics){.arena = arena})) {
        return true;
    }
    settings->accept = old.accept = acceptances_added(arena, &old.accept, &settings->accept);
    const Source *old_file = base->snapshot.settings;
    if ((is_check || old_file != NULL) &&
        !node_equal(tree_of(arena, old_file), tree_of(arena, after->settings))) {
        diag_warn(&session->cli->diags, (Place){.file = SETTINGS_PATH}, "settings-from-base",
                  "budgets and prices are those of %s; the edited ones count once they are there",
                  base->label);
    }
    if (!is_check) {
        EACH (runner, settings->runners) {
            PUSH(arena, old.runners, *runner);
        }
        settings->runners = old.runners;
        settings->budgets = old.budgets != NULL ? old.budgets : settings->budgets;
        return true;
    }
    old.remotes = settings->remotes;
    old.shards = settings->shards;
    *settings = old;
    return true;
}

/* An edit that mends a committed workflow must be able to pass; a copy can be mended itself. */
static void report_old_error(Cli *cli, const Base *base, const Diagnostic *error)
{
    if (base->commit != NULL) {
        diag_warn(&cli->diags, (Place){.file = error->place.file}, "base-has-errors",
                  "this workflow has errors in %s, so it counts as new", base->label);
    } else {
        diag_error(&cli->diags, error->place, error->code, "in --base %s, %s", base->label,
                   error->text);
    }
}

/* NULL after errors. */
static const Project *load_before(const Session *session, const Base *base)
{
    Cli *cli = session->cli;
    if (base->is_after) {
        return session->project;
    }
    Diagnostics found = {.arena = cli->arena};
    RemoteReader remote = session->project->remote;
    if (base->commit != NULL) {
        remote.actions = repository_actions(cli->arena, session->root, base->commit);
    } else if (file_is_folder(path_join(cli->arena, base->label, ".github"))) {
        remote.actions = repository_actions(cli->arena, base->label, NULL);
    }
    const Project *before = project_load(cli->arena, base->snapshot.files, remote, &found);
    size_t errors = cli->diags.error_count;
    EACH (fault, found.list) {
        const Workflow *now = project_find(session->project, fault->place.file);
        if (fault->severity == SEVERITY_ERROR && now != NULL && !now->broken) {
            report_old_error(cli, base, fault);
        }
    }
    return cli->diags.error_count == errors ? before : NULL;
}

/* `project` with the files that `old` called and that are gone. */
static const Project *with_lost_callees(Arena *arena, const Project *project, const Project *before,
                                        const Workflow *old)
{
    EACH (file, before->files) {
        if (project_find(project, (*file)->path) == NULL && workflow_reaches(old, (*file)->path)) {
            project = project_with_file(arena, project, *file, NULL);
        }
    }
    return project;
}

/* A workflow that cannot be read is no saving: it counts as it was. */
static const Project *without_broken(const Session *session, const Project *before, Strings *broken)
{
    Arena *arena = session->cli->arena;
    const Project *project = session->project;
    EACH (workflow, session->project->workflows) {
        const char *path = (*workflow)->path;
        if (!(*workflow)->broken) {
            continue;
        }
        const Source *old = sources_find(&before->files, path);
        project = old != NULL ? project_with_file(arena, project, old, NULL)
                              : project_without_file(arena, project, path);
        project = with_lost_callees(arena, project, before, project_find(before, path));
        if (session->named.count == 0 || strings_contain(&session->replay.workflows, path)) {
            PUSH(arena, *broken, path);
        }
    }
    return project;
}

/* Options that are valid only together make one stage. */
static void add_stages(const Session *session, Comparison *sides)
{
    Arena *arena = session->cli->arena;
    const Edits *edits = &session->edit_options.edits;
    Strings options = {0};
    for (size_t count = 1; count <= edits->count; count++) {
        Edits first = {.items = edits->items, .count = count};
        PUSH(arena, options, edit_text(arena, edits->items[count - 1]));
        const Project *project =
            count == edits->count && sides->saved == session->project
                ? session->edited
                : edits_apply(arena, sides->saved, &session->edit_scope, &first, NULL);
        if (project != NULL) {
            PUSH(arena, sides->stages, (EditStage){project, strings_join(arena, &options, " ")});
            sides->after = project;
            options = (Strings){0};
        }
    }
}

static bool add_shard_variants(const Session *session, Comparison *sides)
{
    Cli *cli = session->cli;
    const EditOptions *options = &session->edit_options;
    sides->present_count =
        edit_present_shards(cli->arena, sides->saved, &session->edit_scope, options->counted.name);
    Indexes counts = counts_with_present(cli->arena, &options->counted, sides->present_count);
    Edits edits = {.count = options->edits.count};
    edits.items = arena_copy(cli->arena, options->edits.items, edits.count, sizeof *edits.items);
    EACH (count, counts) {
        edits.items[options->counted.place].argument =
            arena_printf(cli->arena, "%s=%d", options->counted.name, *count);
        const Project *project =
            *count == options->counted.counts.items[0]
                ? sides->after
                : edits_apply(cli->arena, sides->saved, &session->edit_scope, &edits, &cli->diags);
        if (project == NULL) {
            return false;
        }
        PUSH(cli->arena, sides->variants, (CountVariant){*count, project, sides->suppose});
    }
    return true;
}

/* Old traps are not this edit's business. */
static void warn_of_new_traps(const Session *session, const Comparison *sides)
{
    Arena *arena = session->cli->arena;
    EACH (workflow, sides->after->workflows) {
        const Workflow *old = project_find(sides->before, (*workflow)->path);
        if ((*workflow)->broken || (old != NULL && node_same(old->root, (*workflow)->root))) {
            continue;
        }
        Diagnostics traps = {.arena = arena};
        Diagnostics old_traps = {.arena = arena};
        project_warn(sides->after, *workflow, &session->settings, &traps);
        if (traps.list.count > 0 && old != NULL && !old->broken) {
            project_warn(sides->before, old, &session->settings, &old_traps);
        }
        EACH (trap, traps.list) {
            if (!fault_is_listed(&old_traps, trap)) {
                diag_warn(&session->cli->diags, trap->place, trap->code, "%s", trap->text);
            }
        }
    }
}

static const char *after_label(const Session *session, const Base *base)
{
    if (base->is_after) {
        return "The edit options";
    }
    return arena_printf(session->cli->arena, "%s%s",
                        cli_has(session->cli, OPTION_STAGED) ? "The index" : "Working tree",
                        session->has_edits ? " with the edit options" : "");
}

static bool load_sides(Session *session, Base *base, bool is_check)
{
    Cli *cli = session->cli;
    Snapshot after;
    if (!session_read_after(session, &after) || cli_failed(cli)) {
        return false;
    }
    /* Only a base can hold what the working tree lacks; without one, that is the lesser fault. */
    bool can_have_base = cli_has(cli, OPTION_BASE) || after.files.count > 0 ||
                         git_is_repository(cli->arena, session->root);
    *base = (Base){0};
    if ((can_have_base && !base_choose(session, &after, base)) ||
        !cli_has_named(cli, &session->named, &after.files, &base->snapshot.files)) {
        return false;
    }
    if (after.files.count + base->snapshot.files.count == 0) {
        repository_report_empty(session->root, &cli->diags);
        return false;
    }
    return choose_settings(session, &after, base, is_check) && session_load(session, after.files);
}

Review *session_review(Session *session, const Budgets *given)
{
    Cli *cli = session->cli;
    Base base;
    if (!load_sides(session, &base, given != NULL)) {
        return NULL;
    }
    const Strings *supposed = &session->edit_options.supposed;
    Comparison sides = {
        .before = load_before(session, &base),
        .suppose = &session->suppose,
        .supposed = supposed->count > 0 ? strings_join(cli->arena, supposed, " ") : NULL,
        .counted = session->edit_options.counted,
        .history = &session->history,
        .next_runs = session->next_runs,
        .options = &session->replay,
        .asked_checks = session->asked_checks,
        .accepted = session->settings.accept,
        .budgets = given != NULL
                       ? budgets_in_force(session->cli->arena, given, session->settings.budgets)
                       : (Budgets){0}};
    if (sides.before == NULL) {
        return NULL;
    }
    if (session->replay.default_branch_guessed) {
        session_find_branch(session, sides.before);
    }
    session_find_versions(session, sides.before);
    sides.after = sides.saved = without_broken(session, sides.before, &sides.broken);
    add_stages(session, &sides);
    if (sides.counted.what == COUNTING_SHARDS && !add_shard_variants(session, &sides)) {
        return NULL;
    }
    warn_of_new_traps(session, &sides);
    Review *review = review_compare(cli->arena, &sides, &cli->diags);
    if (review != NULL) {
        review->after_label = after_label(session, &base);
        review->before_label = base.label;
        review->base_commit = base.commit;
    }
    return review;
}

ReportView session_view(const Session *session)
{
    return (ReportView){.settings = &session->settings,
                        .legs = cli_has(session->cli, OPTION_LEGS),
                        .trace = session->replay.trace};
}

Budgets read_budgets(Cli *cli)
{
    static const OptionId options[BUDGET_KIND_COUNT] = {
        [BUDGET_COST_INCREASE] = OPTION_MAX_COST_INCREASE,
        [BUDGET_COST] = OPTION_MAX_COST,
        [BUDGET_WAIT_INCREASE] = OPTION_MAX_WAIT_INCREASE,
        [BUDGET_WAIT] = OPTION_MAX_WAIT,
        [BUDGET_JOBS] = OPTION_MAX_JOBS,
        [BUDGET_REQUIRE] = OPTION_REQUIRE};
    Budgets budgets = {0};
    for (BudgetKind kind = 0; kind < BUDGET_KIND_COUNT; kind++) {
        Strings limits = cli_list(cli, options[kind]);
        EACH (limit, limits) {
            Budget budget;
            if (budget_parse(cli->arena, kind, *limit, NOWHERE, &budget, &cli->diags)) {
                PUSH(cli->arena, budgets, budget);
            }
        }
    }
    return budgets;
}
