/* `--help`, from the tables of commands and options. */
#include "ciplan/cli/cli.h"

#include <string.h>

enum { HELP_WIDTH = 100, NAME_WIDTH = 8 };

static void list_options(Page *page, const Command *command)
{
    Arena *arena = page->out.arena;
    int width = 0;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        int length = (int)strlen(option_synopsis(arena, id));
        width = option_fits(id, command) && length > width ? length : width;
    }
    const char *group = NULL;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!option_fits(id, command)) {
            continue;
        }
        if (OPTIONS[id].group != group) {
            group = OPTIONS[id].group;
            page_heading(page, "%s", group);
        }
        page_note(page, TONE_PLAIN,
                  arena_printf(arena, "  %-*s", width, option_synopsis(arena, id)), "%s",
                  option_help(arena, id, command));
    }
}

static void help_program(Page *page)
{
    page_paragraph(page, TONE_STRONG, "Usage: ciplan COMMAND [OPTION...]");
    page_gap(page);
    page_paragraph(page, TONE_PLAIN, "%s", PROGRAM_DESCRIPTION);
    page_heading(page, "Commands");
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        page_note(page, TONE_PLAIN,
                  arena_printf(page->out.arena, "  %-*s", NAME_WIDTH, command->name), "%s",
                  command->summary);
    }
    page_heading(page, "Examples");
    page_code(page, "sh",
              "ciplan fetch       # once, and whenever you want newer runs\n"
              "ciplan report      # where does it go?\n"
              "ciplan optimize    # what could be saved?\n"
              "ciplan diff        # what will my edit do?\n");
    list_options(page, NULL);
    page_gap(page);
    page_paragraph(page, TONE_PLAIN, "Exit status: %s", PROGRAM_STATUSES);
    page_paragraph(page, TONE_PLAIN, "\"ciplan help COMMAND\" gives a command's options.");
}

void cli_help(Page *page, const Command *command)
{
    page->width = page->width > 0 ? page->width : HELP_WIDTH;
    if (command == NULL) {
        help_program(page);
        return;
    }
    page_paragraph(page, TONE_STRONG, "Usage: ciplan %s [OPTION...] %s", command->name,
                   command->operands);
    page_gap(page);
    page_paragraph(page, TONE_PLAIN, "%s", command->description);
    page_heading(page, "Examples");
    page_code(page, "sh", command->examples);
    list_options(page, command);
}
