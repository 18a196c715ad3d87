/* ciplan fetch: works out which repository to fetch, and into which folder. */
#include "ciplan/base/file.h"
#include "ciplan/cli/fetch_helper.h"
#include "ciplan/cli/no_clone.h"
#include "ciplan/config/repository.h"
#include "ciplan/history/store.h"

static bool find_endpoint(Cli *cli, const char *root, Endpoint *endpoint)
{
    Arena *arena = cli->arena;
    Settings settings;
    Store store;
    if (!repository_settings(arena, root, &settings, &cli->diags) ||
        !store_open(arena, store_folder(arena, root), &store, &cli->diags)) {
        return false;
    }
    EndpointClues clues = {.operand = cli->operands.count > 0 ? cli->operands.items[0] : NULL,
                           .setting = settings.repository,
                           .stored = store.repository};
    git_remote(arena, root, &clues.remote);
    return cli_endpoint(cli, clues, endpoint);
}

static bool is_repository_or_has_store(Arena *arena, const char *root)
{
    return file_exists(path_join(arena, root, ".git")) ||
           file_exists(path_join(arena, root, ".github")) ||
           file_exists(path_join(arena, root, STORE_FOLDER));
}

int cmd_fetch(Cli *cli)
{
    FetchOrder order = {.root = repository_root(cli->arena)};
    if (!find_endpoint(cli, order.root, &order.endpoint)) {
        return STATUS_BAD_INPUT;
    }
    const char *copy = cached_copy_of(cli->arena, &order.endpoint);
    if (copy != NULL && file_is_folder(copy) &&
        !is_repository_or_has_store(cli->arena, order.root)) {
        order.root = copy;
        order.has_no_clone = true;
    }
    fetch_helper_run(cli, &order);
    return STATUS_BAD_INPUT;
}
