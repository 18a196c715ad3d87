/* ciplan import: history from files into the store. */
#include "ciplan/cli/cli.h"
#include "ciplan/config/repository.h"
#include "ciplan/history/store.h"
#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"

static void say_waiting(void *cli)
{
    cli_say(cli, STORE_IS_BUSY);
}

static void write_json(Cli *cli, const Imported *imported)
{
    cJSON *document = document_create();
    document_number(document, "new_runs", (double)imported->new_runs);
    document_number(document, "updated_runs", (double)imported->updated_runs);
    document_number(document, "new_jobs", (double)imported->new_jobs);
    document_number(document, "typical_jobs", (double)imported->typical_jobs);
    document_number(document, "unfinished_runs", (double)imported->unfinished_runs);
    document_number(document, "stored_runs", (double)imported->stored_runs);
    page_document(&cli->page, document, &cli->diags);
}

static void write_text(Cli *cli, const char *folder, const Imported *imported)
{
    Arena *arena = cli->arena;
    const struct {
        size_t count;
        const char *noun;
    } kinds[] = {{imported->new_runs, "new run"},
                 {imported->updated_runs, "updated run"},
                 {imported->new_jobs, "job"},
                 {imported->typical_jobs, "typical time"}};
    Strings parts = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (kinds[i].count > 0) {
            PUSH(arena, parts, figure_counted(arena, (double)kinds[i].count, kinds[i].noun));
        }
    }
    page_paragraph(&cli->page, TONE_PLAIN, "Imported %s. %s/ holds %s.",
                   parts.count > 0 ? strings_join(arena, &parts, ", ") : "nothing new", folder,
                   figure_counted(arena, (double)imported->stored_runs, "run"));
    if (imported->unfinished_runs > 0) {
        page_paragraph(&cli->page, TONE_PLAIN, "Left out %s that had not finished.",
                       figure_counted(arena, (double)imported->unfinished_runs, "run"));
    }
}

int cmd_import(Cli *cli)
{
    const char *folder = store_folder(cli->arena, repository_root(cli->arena));
    Store store;
    Imported imported = {0};
    bool is_done = store_lock(cli->arena, folder, &store, say_waiting, cli, &cli->diags) &&
                   store_import(&store, &cli->operands, &imported);
    store_unlock(&store);
    if (!is_done) {
        return STATUS_BAD_INPUT;
    }
    if (cli->page.format == FORMAT_JSON) {
        write_json(cli, &imported);
    } else {
        write_text(cli, folder, &imported);
    }
    return STATUS_DONE;
}
