#include "ciplan/cli/contexts.h"

#include "ciplan/expr/supplied.h"
#include "ciplan/workflow/trigger.h"

const Value *cli_supplied(Cli *cli)
{
    Value *supplied = value_object(cli->arena);
    EACH (option, cli->options) {
        if (option->id == OPTION_CONTEXT) {
            supplied_add(cli->arena, supplied, option->value, &cli->diags);
        } else if (option->id == OPTION_CONTEXT_FILE) {
            supplied_add_file(cli->arena, supplied, option->value, &cli->diags);
        }
    }
    return supplied->keys.count > 0 ? supplied : NULL;
}

Event cli_event(Cli *cli)
{
    Event event = {.name = cli_text(cli, OPTION_EVENT)};
    const char *nearest = NULL;
    if (event.name != NULL && !trigger_event_exists(event.name, &nearest) && nearest != NULL) {
        cli_usage_error(cli, "unknown event \"%s\"; did you mean \"%s\"?", event.name, nearest);
    }
    if (cli_has(cli, OPTION_REF)) {
        if (event.name == NULL) {
            cli_usage_error(cli, "--ref needs --event, such as --event push");
        }
        event_set_ref(&event, cli_text(cli, OPTION_REF));
    }
    if (event_is_pull_request(event.name) || text_equal(event.name, "merge_group")) {
        event.base_branch = event.branch;
        event.branch = NULL;
    }
    if (cli_has(cli, OPTION_CHANGED)) {
        Strings files = cli_list(cli, OPTION_CHANGED);
        EACH (file, files) {
            *file += text_starts_with(*file, "./") ? 2 : 0;
        }
        event.changed_files = arena_copy(cli->arena, &files, 1, sizeof files);
    }
    return event;
}
