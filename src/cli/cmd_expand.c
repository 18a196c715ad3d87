/* Unlike the commands that simulate, this one reads only the named files and what they call, and
 * the files may lie in several repositories. */
#include "ciplan/base/file.h"
#include "ciplan/cli/contexts.h"
#include "ciplan/config/repository.h"
#include "ciplan/report/expand.h"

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
    EACH (operand, cli->operands) {
        Location location = repository_locate(cli->arena, *operand);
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

static void expand_repository(Cli *cli, const Request *request, const Value *supplied,
                              ExpandResult *result, Diagnostics *diags)
{
    Arena *arena = cli->arena;
    Settings settings;
    repository_settings(arena, request->root, &settings, diags);
    Sources files = read_files(arena, request, diags);
    const Project *project = project_load_with_callees(
        arena, request->root, files, repository_remotes(arena, request->root, &settings), diags);
    Event event = result->event;
    event.repository = settings.repository;
    EACH (file, files) {
        const Workflow *workflow = project_find(project, (*file)->path);
        Listing listing;
        if (listing_make(arena, workflow, &event, supplied, &listing, diags)) {
            PUSH(arena, result->listings, listing);
        } else {
            result->left_out++;
        }
    }
    project_warn(project, NULL, &settings, diags);
}

int cmd_expand(Cli *cli)
{
    Arena *arena = cli->arena;
    ExpandResult result = {.event = cli_event(cli)};
    const Value *supplied = cli_supplied(cli);
    if (cli_has(cli, OPTION_CHANGED) && result.event.name == NULL) {
        cli_usage_error(cli, "--changed needs --event, such as --event pull_request");
    }
    if (cli_failed(cli)) {
        return STATUS_BAD_INPUT;
    }
    Requests requests = requests_of(cli);
    EACH (request, requests) {
        Diagnostics own = {.arena = arena};
        size_t first = result.listings.count;
        expand_repository(cli, request, supplied, &result, &own);
        for (size_t i = first; requests.count > 1 && i < result.listings.count; i++) {
            Listing *listing = &result.listings.items[i];
            listing->path = path_from_here(arena, request, listing->path);
        }
        EACH (diagnostic, own.list) {
            if (diagnostic->place.file != NULL) {
                diagnostic->place.file = path_from_here(arena, request, diagnostic->place.file);
            }
        }
        diag_merge(&cli->diags, &own);
    }
    page_expansion(&cli->page, &result, &cli->diags);
    return STATUS_DONE;
}
