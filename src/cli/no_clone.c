/* `report` brings a repository's copy up to date; the other commands fetch only if there is none,
 * so that one edit after another is tried on the same runs. */
#include "ciplan/cli/no_clone.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/cli/fetch_helper.h"
#include "ciplan/cli/snapshot.h"
#include "ciplan/history/versions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Written when a fetch has ended well, so a copy without it is one that was interrupted. */
#define FETCHED_MARK ".fetched"

static const char *cache_folder(Arena *arena)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache != NULL && cache[0] == '/') {
        return path_join(arena, cache, "ciplan");
    }
    return home != NULL && home[0] == '/' ? path_join(arena, home, ".cache/ciplan") : NULL;
}

const char *cached_copy_of(Arena *arena, const Endpoint *endpoint)
{
    const char *cache = cache_folder(arena);
    return cache != NULL
               ? arena_printf(arena, "%s/%s/%s", cache, api_login_host(arena, endpoint->api_url),
                              text_lower(arena, endpoint->repository))
               : NULL;
}

/* A mistyped path must not become a request. */
static bool names_repository(Arena *arena, const char *operand)
{
    return text_starts_with(operand, "https://") ||
           (is_repository_name(operand) && operand[0] != '.' &&
            !is_workflow_file_name(path_basename(operand)) &&
            !file_exists(path_dirname(arena, operand)));
}

/* The copies of private repositories are for their user alone. */
static bool make_cache_folder(Cli *cli)
{
    const char *cache = cache_folder(cli->arena);
    if (!folder_make(path_dirname(cli->arena, cache), &cli->diags)) {
        return false;
    }
    (void)mkdir(cache, 0700);
    return true;
}

static bool update_copy(Cli *cli, const FetchOrder *order)
{
    const char *name = order->endpoint.repository;
    const char *mark = path_join(cli->arena, order->root, FETCHED_MARK);
    struct stat last;
    const char *fetched_at =
        stat(mark, &last) == 0 ? moment_format(cli->arena, (double)last.st_mtime) : NULL;
    if (fetched_at != NULL && (cli->command != &COMMANDS[COMMAND_REPORT] ||
                               cli_duration(cli, OPTION_TIME_LIMIT, 1) == 0)) {
        cli_say(cli, "%s as fetched on %.10s; `ciplan report %s` fetches what is new.", name,
                fetched_at, name);
        return true;
    }
    if (make_cache_folder(cli) && fetch_helper_run(cli, order)) {
        return file_write_atomic(mark, "", 0, &cli->diags);
    }
    if (cli_failed(cli)) {
        return false;
    }
    if (fetched_at == NULL) {
        return diag_error(&cli->diags, NOWHERE, "fetch",
                          "\"%s\" is no path here, and could not be fetched as a repository", name);
    }
    diag_warn(&cli->diags, NOWHERE, "old-copy",
              "the fetch failed, so this is %s as fetched on %.10s", name, fetched_at);
    return true;
}

bool cli_use_cached_copy(Cli *cli)
{
    Arena *arena = cli->arena;
    if (cli->operands.count == 0 || !names_repository(arena, cli->operands.items[0])) {
        return true;
    }
    if (cli_has(cli, OPTION_APPLY)) {
        cli_usage_error(cli, "--apply needs a clone; --format patch gives the edit to take to one");
    }
    FetchOrder order = {.has_no_clone = true, .is_aside = true};
    if (cli_failed(cli) ||
        !cli_endpoint(cli, (EndpointClues){.operand = cli->operands.items[0]}, &order.endpoint)) {
        return false;
    }
    order.root = cached_copy_of(arena, &order.endpoint);
    if (order.root == NULL) {
        return diag_error(&cli->diags, NOWHERE, "no-cache",
                          "there is no folder to keep %s in: set HOME or XDG_CACHE_HOME",
                          order.endpoint.repository);
    }
    /* The home folder may be a repository itself, which the copy is no part of. */
    (void)setenv("GIT_CEILING_DIRECTORIES", cache_folder(arena), 1);
    const char *workflows = path_join(arena, order.root, WORKFLOWS_FOLDER);
    Strings paths = {0};
    for (size_t i = 1; i < cli->operands.count; i++) {
        PUSH(arena, paths, path_join(arena, workflows, path_basename(cli->operands.items[i])));
    }
    if (paths.count == 0) {
        PUSH(arena, paths, workflows);
    }
    cli->operands = paths;
    return update_copy(cli, &order);
}
