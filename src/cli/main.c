/* Parses the command line, runs one command, and writes its page and its diagnostics. */
#include "ciplan/base/file.h"
#include "ciplan/base/json.h"
#include "ciplan/cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As the shell found it. If that cannot be told, the name as it was typed. */
static const char *program_path(Arena *arena, const char *name)
{
    char resolved[PATH_MAX];
    if (strchr(name, '/') != NULL) {
        return realpath(name, resolved) != NULL ? arena_strdup(arena, resolved) : name;
    }
    for (const char *rest = getenv("PATH"); rest != NULL && *rest != '\0';) {
        size_t length = strcspn(rest, ":");
        const char *path = path_join(arena, arena_strndup(arena, rest, length), name);
        if (access(path, X_OK) == 0 && !file_is_folder(path) && realpath(path, resolved) != NULL) {
            return arena_strdup(arena, resolved);
        }
        rest += length + (rest[length] == ':');
    }
    return name;
}

static bool enter_directories(Cli *cli)
{
    Strings directories = cli_list(cli, OPTION_DIRECTORY);
    EACH (directory, directories) {
        if (chdir(*directory) != 0) {
            return diag_error(&cli->diags, NOWHERE, "directory", "cannot enter \"%s\": %s",
                              *directory, strerror(errno));
        }
    }
    return true;
}

static int run(Cli *cli)
{
    Format format = cli->page.format;
    cli->page = cli_page_for(cli, STDOUT_FILENO);
    cli->page.format = format;
    if (cli_has(cli, OPTION_HELP)) {
        cli_help(&cli->page, cli->command);
        return STATUS_DONE;
    }
    if (cli_has(cli, OPTION_VERSION)) {
        page_paragraph(&cli->page, TONE_PLAIN, "ciplan %s", CIPLAN_VERSION);
        return STATUS_DONE;
    }
    if (cli->command == NULL) {
        Page help = cli_page_for(cli, STDERR_FILENO);
        cli_help(&help, NULL);
        cli_write(STDERR_FILENO, &help);
        return STATUS_BAD_INPUT;
    }
    return enter_directories(cli) ? cli->command->run(cli) : STATUS_BAD_INPUT;
}

int main(int argc, char **argv)
{
    if (argc < 1) {
        return STATUS_BAD_INPUT;
    }
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size then reads like a full disk */
    Arena *arena = arena_create();
    json_use_arena(arena);
    Cli cli = {.arena = arena, .program = program_path(arena, argv[0]), .diags = {.arena = arena}};
    int status = cli_parse(&cli, argc - 1, argv + 1) ? run(&cli) : STATUS_BAD_INPUT;
    status = cli_finish(&cli, status);
    arena_destroy(arena);
    return status;
}
