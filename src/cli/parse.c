/* Options may come before the command, so words are first sorted into options and operands, and
 * then held against the command. Rows of one name agree on whether they take a value. */
#include "ciplan/cli/cli.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    char **next, **end;
} Words;

/* The row that fits `command`, else any of that name, else OPTION_COUNT. */
static OptionId find_option(const char *name, const Command *command)
{
    OptionId found = OPTION_COUNT;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (text_equal(OPTIONS[id].name, name) &&
            (found == OPTION_COUNT || option_fits(id, command))) {
            found = id;
        }
    }
    return found;
}

static const char *suggestion(Cli *cli, const char *word, const Strings *choices)
{
    const char *nearest = text_nearest(word, choices->items, choices->count);
    return nearest != NULL ? arena_printf(cli->arena, "; did you mean \"%s\"?", nearest) : "";
}

static void refuse_option(Cli *cli, const char *name)
{
    Strings names = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (cli->command == NULL || option_fits(id, cli->command)) {
            PUSH(cli->arena, names, OPTIONS[id].name);
        }
    }
    cli_usage_error(cli, "unknown option \"%s\"%s", name, suggestion(cli, name, &names));
}

static void take_command(Cli *cli, const char *word)
{
    cli->command = command_find(word);
    if (cli->command == NULL) {
        Strings names = {0};
        for (CommandId id = 0; id < COMMAND_COUNT; id++) {
            PUSH(cli->arena, names, COMMANDS[id].name);
        }
        cli_usage_error(cli, "unknown command \"%s\"%s", word, suggestion(cli, word, &names));
    }
}

static void take_operand(Cli *cli, const char *word)
{
    if (cli->command != NULL) {
        PUSH(cli->arena, cli->operands, word);
    } else if (text_equal(word, "help")) {
        PUSH(cli->arena, cli->options, (GivenOption){OPTION_HELP, ""});
    } else {
        take_command(cli, word);
    }
}

/* "-" is standard input, and "-1" a number. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !isdigit((unsigned char)word[1]);
}

static bool is_further_value(const Cli *cli, const Words *words)
{
    return words->next < words->end && !is_option(*words->next) &&
           (cli->command != NULL || command_find(*words->next) == NULL);
}

static void take_option(Cli *cli, const char *word, Words *words)
{
    bool is_short = text_starts_with(word, "-C");
    size_t length = is_short ? 2 : strcspn(word, "=");
    const char *name = text_equal(word, "-h") ? "--help" : arena_strndup(cli->arena, word, length);
    const char *value = word[length] != '\0' ? word + length + !is_short : NULL;
    OptionId id = find_option(name, cli->command);
    if (id == OPTION_COUNT) {
        refuse_option(cli, name);
        return;
    }
    if (OPTIONS[id].value == NULL && value != NULL) {
        cli_usage_error(cli, "%s takes no value", name);
        return;
    }
    if (OPTIONS[id].value != NULL && value == NULL) {
        if (words->next == words->end || text_starts_with(*words->next, "--")) {
            cli_usage_error(cli, "%s needs a value: %s", name, option_synopsis(cli->arena, id));
            return;
        }
        value = *words->next++;
    }
    PUSH(cli->arena, cli->options, (GivenOption){id, value != NULL ? value : ""});
    while ((OPTIONS[id].flags & TAKES_MANY) != 0 && is_further_value(cli, words)) {
        PUSH(cli->arena, cli->options, (GivenOption){id, *words->next++});
    }
}

static const char *commands_with(Cli *cli, const char *name)
{
    Strings names = {0};
    for (const Command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++) {
        if (option_fits(find_option(name, command), command)) {
            PUSH(cli->arena, names, command->name);
        }
    }
    return strings_join(cli->arena, &names, ", ");
}

static void check_option(Cli *cli, GivenOption *given)
{
    const char *name = OPTIONS[given->id].name;
    given->id = find_option(name, cli->command);
    Strings choices = option_choices(cli->arena, given->id, cli->command);
    if (!option_fits(given->id, cli->command)) {
        cli_usage_error(cli, "%s does not take %s, which is for %s", cli->command->name, name,
                        commands_with(cli, name));
    } else if (choices.count > 0 && !strings_contain(&choices, given->value)) {
        cli_usage_error(cli, "%s of %s cannot be \"%s\": choose from %s", name, cli->command->name,
                        given->value, strings_join(cli->arena, &choices, ", "));
    }
}

static void check_operands(Cli *cli)
{
    const Command *command = cli->command;
    if (cli->operands.count == 0 && command->operands[0] != '[') {
        cli_usage_error(cli, "%s needs %s", command->name, command->operands);
    } else if (cli->operands.count > 1 && strstr(command->operands, "...") == NULL) {
        cli_usage_error(cli, "%s takes one argument, %s, and \"%s\" is a second", command->name,
                        command->operands, cli->operands.items[1]);
    }
}

bool cli_parse(Cli *cli, int count, char **words)
{
    Words rest = {words, words + count};
    bool only_operands = false;
    while (rest.next < rest.end && !cli_failed(cli)) {
        const char *word = *rest.next++;
        if (only_operands || !is_option(word)) {
            take_operand(cli, word);
        } else if (text_equal(word, "--")) {
            only_operands = true;
        } else {
            take_option(cli, word, &rest);
        }
    }
    if (cli_failed(cli) || cli->command == NULL || cli_has(cli, OPTION_HELP) ||
        cli_has(cli, OPTION_VERSION)) {
        return !cli_failed(cli);
    }
    EACH (given, cli->options) {
        check_option(cli, given);
    }
    check_operands(cli);
    cli->page.format = (Format)cli_choice(cli, OPTION_FORMAT, FORMAT_TEXT);
    return !cli_failed(cli);
}
