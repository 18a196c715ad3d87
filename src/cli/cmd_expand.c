/* Unlike the commands that simulate, this one reads only the named files and what they call, and
 * the files may lie in several repositories. */
#include "ciplan/base/file.h"
#include "ciplan/cli/contexts.h"
#include "ciplan/cli/edit_options.h"
#include "ciplan/cli/no_clone.h"
#include "ciplan/config/repository.h"
#include "ciplan/git/git.h"
#include "ciplan/repo/default_branch.h"
#include "ciplan/report/coverage.h"
#include "ciplan/report/expand.h"
#include "ciplan/review/budgets.h"

/* What the command line asks of one repository. */
typedef struct {
    const char *root;
    bool whole;
    VEC(Location) named;
} Request;

typedef VEC(Request) Requests;

static Request *request_for(Arena *arena, Requests *requests, const char *root)
{
    EACH (request, *requests) {
        if (text_equal(request->root, root)) {
            return request;
        }
    }
    PUSH(arena, *requests, (Request){.root = root});
    return &requests->items[requests->count - 1];
}

static Requests requests_of(const Cli *cli)
{
    Requests requests = {0};
    if (cli->operands.count == 0) {
        request_for(cli->arena, &requests, repository_root(cli->arena))->whole = true;
    }
    Location location = {0};
    EACH (operand, cli->operands) {
        location = repository_locate_after(cli->arena, location, *operand);
        Request *request = request_for(cli->arena, &requests, location.root);
        if (location.path == NULL) {
            request->whole = true;
        } else {
            PUSH(cli->arena, request->named, location);
        }
    }
    return requests;
}

static bool has_file(const Sources *files, const char *path)
{
    EACH (file, *files) {
        if (text_equal((*file)->path, path)) {
            return true;
        }
    }
    return false;
}

static Sources read_files(Arena *arena, const Request *request, Diagnostics *diags)
{
    Sources files = {0};
    if (request->whole) {
        files = project_read_files(arena, request->root, diags);
        if (files.count == 0 && diags->error_count == 0) {
            repository_report_empty(request->root, diags);
        }
    }
    EACH (location, request->named) {
        const Source *file = has_file(&files, location->path)
                                 ? NULL
                                 : repository_read_named(arena, *location, diags);
        if (file != NULL) {
            PUSH(arena, files, file);
        }
    }
    return files;
}

/* A path as it would be typed here. A file outside any .github already goes by that name. */
static const char *path_from_here(Arena *arena, const Request *request, const char *path)
{
    EACH (location, request->named) {
        if (text_equal(location->path, path)) {
            return location->file;
        }
    }
    return path_join(arena, request->root, path);
}

/* `from` and the files that it quotes are about to be freed. */
static void keep_diagnostics(Diagnostics *into, const Diagnostics *from, const Request *request)
{
    Map texts = {0};
    EACH (diagnostic, from->list) {
        Place *place = &diagnostic->place;
        if (place->file != NULL) {
            place->file =
                arena_strdup(into->arena, path_from_here(from->arena, request, place->file));
        }
        place->text = map_intern(into->arena, &texts, place->text);
    }
    diag_merge(into, from);
}

/* What the command line asks of every repository. */
typedef struct {
    const Value *supplied;
    Edits edits;
    bool has_several_roots;
    ExpandResult result;
    cJSON *coverage; /* with --coverage, the list for JSON; else NULL */
    Arena *scratch;  /* for one workflow */
} Expand;

/* Conditions often test the repository's name or default branch. */
static Event event_in(Arena *arena, Event event, const char *root, const Settings *settings)
{
    event.repository = settings->repository;
    if (event.name != NULL && file_exists(path_join(arena, root, ".git"))) {
        GitRemote remote;
        if (event.repository == NULL && git_remote(arena, root, &remote)) {
            event.repository = remote.repository;
        }
        event.default_branch = git_default_branch(arena, root);
    }
    return event;
}

static void show_coverage(const Expand *expand, const Project *project, const Sources *files,
                          CoverageQuery query, Diagnostics *diags)
{
    Arena *arena = diags->arena;
    Budgets budgets = budgets_of_settings(arena, query.settings->budgets, diags);
    EACH (budget, budgets) {
        if (budget->kind == BUDGET_REQUIRE) {
            PUSH(arena, query.required_checks, budget->limit);
        }
    }
    Workflows workflows = {0};
    EACH (file, *files) {
        const Workflow *workflow = project_find(project, (*file)->path);
        if (workflow != NULL && !workflow->broken) {
            PUSH(arena, workflows, workflow);
        }
    }
    CoverageFrame *frame = coverage_frame(arena, &workflows, project, &query);
    CoverageRows rows = coverage_rows(frame, coverage_of(frame, project, &workflows));
    if (expand->result.page->format == FORMAT_JSON) {
        document_coverage(expand->coverage, &rows);
    } else {
        page_coverage(expand->result.page, &rows, query.required_checks.count > 0);
    }
}

static void expand_repository(Expand *expand, const Request *request, Diagnostics *diags)
{
    Arena *arena = diags->arena;
    Settings settings;
    repository_settings(arena, request->root, &settings, diags);
    Sources files = read_files(arena, request, diags);
    const Project *project = project_load_with_callees(
        arena, request->root, files, repository_remotes(arena, request->root, &settings), diags);
    EditScope scope = {.settings = &settings, .supplied = expand->supplied};
    EACH (location, request->named) {
        PUSH(arena, scope.workflows, location->path);
    }
    project = files.count > 0 ? edits_apply(arena, project, &scope, &expand->edits, diags) : NULL;
    if (project == NULL) {
        return;
    }
    if (expand->coverage != NULL) {
        Event push = event_in(arena, (Event){.name = "push"}, request->root, &settings);
        BranchClues clues = {.told = push.default_branch, .project = project};
        show_coverage(expand, project, &files,
                      (CoverageQuery){default_branch_find(arena, clues).name, push.repository,
                                      expand->supplied, .settings = &settings},
                      diags);
        return;
    }
    Event event = event_in(arena, expand->result.event, request->root, &settings);
    EACH (file, files) {
        const Workflow *workflow = project_find(project, (*file)->path);
        Listing listing;
        if (workflow == NULL) {
            continue; /* an edit dropped all its jobs */
        }
        if (listing_make(expand->scratch, workflow, &event, expand->supplied, &listing, diags)) {
            if (expand->has_several_roots) {
                listing.path = path_from_here(arena, request, listing.path);
            }
            expansion_add(&expand->result, expand->scratch, &listing);
        } else {
            expand->result.left_out++;
        }
        arena_reset(expand->scratch);
    }
    project_warn(project, NULL, &settings, diags);
}

int cmd_expand(Cli *cli)
{
    if (!cli_use_cached_copy(cli)) {
        return STATUS_BAD_INPUT;
    }
    Requests requests = requests_of(cli);
    EditOptions options = edit_options_read(cli);
    Expand expand = {.supplied = cli_supplied(cli),
                     .edits = options.edits,
                     .has_several_roots = requests.count > 1,
                     .coverage = cli_has(cli, OPTION_COVERAGE) ? cJSON_CreateArray() : NULL,
                     .result = {.page = &cli->page, .event = cli_event(cli)}};
    if (cli_has(cli, OPTION_CHANGED) && expand.result.event.name == NULL) {
        cli_usage_error(cli, "--changed needs --event, such as --event pull_request");
    }
    if (expand.coverage != NULL && (expand.result.event.name != NULL || expand.has_several_roots)) {
        cli_usage_error(cli, "--coverage shows every event of one repository");
    }
    if (expand.has_several_roots && expand.edits.count > 0) {
        cli_usage_error(cli, "an edit applies to one repository, but the workflows are in several");
    }
    if (cli_failed(cli)) {
        return STATUS_BAD_INPUT;
    }
    Arena *arena = arena_create();
    expand.scratch = arena_create();
    EACH (request, requests) {
        Diagnostics diags = {.arena = arena};
        expand_repository(&expand, request, &diags);
        faults_sort(&diags);
        keep_diagnostics(&cli->diags, &diags, request);
        arena_reset(arena);
    }
    arena_destroy(expand.scratch);
    arena_destroy(arena);
    if (expand.coverage == NULL) {
        page_expansion(&expand.result, &cli->diags);
    } else if (cli->page.format == FORMAT_JSON) {
        cJSON *document = document_create();
        cJSON_AddItemToObject(document, "coverage", expand.coverage);
        page_document(&cli->page, document, &cli->diags);
    }
    return STATUS_DONE;
}
