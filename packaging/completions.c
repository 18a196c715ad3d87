/* Completions for bash, zsh and fish. Each finds the command among the words typed so far, and
 * offers its options and their choices. */
#include "generate.h"

#include <string.h>

static const char *choices_of(Arena *arena, OptionId id, const Command *command)
{
    Strings choices = option_choices(arena, id, command);
    return strings_join(arena, &choices, " ");
}

static const char *command_names(Arena *arena, const char *separator)
{
    Strings names = {0};
    EACH_COMMAND (command) {
        PUSH(arena, names, command->name);
    }
    return strings_join(arena, &names, separator);
}

static bool takes_path(OptionId id)
{
    return (OPTIONS[id].flags & TAKES_PATH) != 0;
}

static void bash_command(Buffer *out, const Command *command)
{
    buffer_printf(out, "    %s)\n        options='", command != NULL ? command->name : "*");
    EACH_OPTION (id, command) {
        buffer_printf(out, "%s ", OPTIONS[id].name);
    }
    buffer_puts(out, "'\n        case $previous in\n");
    EACH_OPTION (id, command) {
        if (OPTIONS[id].value != NULL) {
            const char *choices = choices_of(out->arena, id, command);
            buffer_printf(out, "        %s) %s ;;\n", OPTIONS[id].name,
                          *choices != '\0' ? arena_printf(out->arena, "words='%s'", choices)
                                           : "return");
        }
    }
    buffer_puts(out, "        esac ;;\n");
}

void generate_bash(Buffer *out)
{
    buffer_printf(
        out,
        "# shellcheck shell=bash disable=SC2207\n"
        "_ciplan() {\n"
        "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
        "    local command='' options='' words='' word\n"
        "    [[ $current == = ]] && current=\n"
        "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
        "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
        "        case $word in %s) command=${command:-$word} ;; esac\n"
        "    done\n"
        "    case $command in\n",
        command_names(out->arena, "|"));
    EACH_COMMAND (command) {
        bash_command(out, command);
    }
    bash_command(out, NULL);
    buffer_printf(out,
                  "    esac\n"
                  "    [[ -z $words && $current == -* ]] && words=$options\n"
                  "    [[ -z $words && -z $command ]] && words='%s help'\n"
                  "    COMPREPLY=($(compgen -W \"$words\" -- \"$current\"))\n"
                  "}\n"
                  "complete -o default -F _ciplan ciplan\n",
                  command_names(out->arena, " "));
}

/* Within double quotes, of a text that _arguments then takes apart. */
static const char *zsh_text(Arena *arena, const char *text)
{
    return backslashed(arena, backslashed(arena, text, "[]:"), "\"$`");
}

static void zsh_options(Buffer *out, const Command *command)
{
    Arena *arena = out->arena;
    EACH_OPTION (id, command) {
        const Option *option = &OPTIONS[id];
        const char *choices = choices_of(arena, id, command);
        const char *joint = option->value == NULL ? "" : option->name[1] == '-' ? "=" : "+";
        buffer_printf(out, " \\\n        \"%s%s%s[%s]", (option->flags & REPEATS) != 0 ? "*" : "",
                      option->name, joint, zsh_text(arena, option->help));
        if (option->value != NULL) {
            const char *action = *choices != '\0' ? arena_printf(arena, "(%s)", choices) : " ";
            buffer_printf(out, ":%s:%s", zsh_text(arena, option->value),
                          takes_path(id) ? "_files" : action);
        }
        buffer_putc(out, '"');
    }
}

void generate_zsh(Buffer *out)
{
    buffer_puts(out, "#compdef ciplan\n\nlocal -a commands=(\n");
    EACH_COMMAND (command) {
        buffer_printf(out, "    \"%s:%s\"\n", command->name,
                      zsh_text(out->arena, command->summary));
    }
    buffer_printf(out, ")\ncase ${${(M)words[2,CURRENT-1]:#(%s)}[1]} in\n",
                  command_names(out->arena, "|"));
    EACH_COMMAND (command) {
        buffer_printf(out, "%s)\n    _arguments -S '1:command:' '*:file:_files'", command->name);
        zsh_options(out, command);
        buffer_puts(out, " ;;\n");
    }
    buffer_puts(out, "*)\n    _arguments -S '*:command:{_describe command commands}'");
    zsh_options(out, NULL);
    buffer_puts(out, " ;;\nesac\n");
}

static void fish_options(Buffer *out, const Command *command, const char *condition)
{
    EACH_OPTION (id, command) {
        const Option *option = &OPTIONS[id];
        const char *choices = choices_of(out->arena, id, command);
        size_t dashes = strspn(option->name, "-");
        buffer_printf(out, "complete -c ciplan -n '%s' -%c %s", condition, dashes == 1 ? 's' : 'l',
                      option->name + dashes);
        if (option->value != NULL) {
            buffer_puts(out, takes_path(id) ? " -r -F" : " -x");
        }
        if (*choices != '\0') {
            buffer_printf(out, " -a '%s'", choices);
        }
        buffer_printf(out, " -d '%s'\n", backslashed(out->arena, option->help, "'\\"));
    }
}

void generate_fish(Buffer *out)
{
    Arena *arena = out->arena;
    const char *none =
        arena_printf(arena, "not __fish_seen_subcommand_from %s", command_names(arena, " "));
    fish_options(out, NULL, none);
    EACH_COMMAND (command) {
        buffer_printf(out, "complete -c ciplan -n '%s' -f -a %s -d '%s'\n", none, command->name,
                      backslashed(arena, command->summary, "'\\"));
        fish_options(out, command,
                     arena_printf(arena, "__fish_seen_subcommand_from %s", command->name));
    }
}
