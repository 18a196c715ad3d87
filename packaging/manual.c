/* The man page. */
#include "generate.h"

#include <string.h>

static const char *const ENVIRONMENT[][2] = {
    {"GH_TOKEN, GITHUB_TOKEN", "The token for fetch; without them, that of gh auth token."},
    {"GH_ENTERPRISE_TOKEN", "The token for fetch on GitHub Enterprise Server."},
    {"GITHUB_REPOSITORY", "The repository for fetch, where nothing else names it."},
    {"SSL_CERT_FILE", "The certificate authorities that fetch trusts."},
    {"GITHUB_API_URL", "The API that fetch uses, for GitHub Enterprise."},
    {"GITHUB_ACTIONS", "If true, check annotates lines, appends a step summary and sets outputs."},
    {"NO_COLOR", "If not empty, there is no colour unless --color always asks for it."},
    {"COLUMNS", "The width to fit. Without it, output to a pipe is neither wrapped nor cut."},
};

static const char *const FILES[][2] = {
    {".github/workflows/", "The workflows, where none are named."},
    {".github/ciplan.yml", "Settings: prices, capacities and budgets. All are optional."},
    {".ciplan/", "The history that fetch and import save. Git ignores it."},
};

/* Safe at the start of a line too. Quotes stay upright, so that examples can be pasted. */
static const char *roff(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    for (const char *at = text; *at != '\0'; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n')) {
            buffer_puts(&out, "\\&");
        }
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                                           : NULL;
        buffer_append(&out, escape != NULL ? escape : at, escape != NULL ? strlen(escape) : 1);
    }
    return buffer_text(&out);
}

static void entry(Buffer *out, const char *term, const char *text)
{
    buffer_printf(out, ".TP\n\\fB%s\\fR\n%s\n", roff(out->arena, term), roff(out->arena, text));
}

static void describe_command(Buffer *out, const Command *command)
{
    Arena *arena = out->arena;
    Strings formats = option_choices(arena, OPTION_FORMAT, command);
    buffer_printf(out, ".SS ciplan %s %s\n%s\nFormats: %s.\n.PP\n.RS\n.nf\n%s.fi\n.RE\n",
                  command->name, command->operands, roff(arena, command->description),
                  strings_join(arena, &formats, ", "), roff(arena, command->examples));
}

static const char *takers(Arena *arena, OptionId id)
{
    Strings names = {0};
    EACH_COMMAND (command) {
        if (option_fits(id, command)) {
            PUSH(arena, names, command->name);
        }
    }
    return names.count == COMMAND_COUNT
               ? ""
               : arena_printf(arena, " [%s]", strings_join(arena, &names, ", "));
}

void generate_manual(Buffer *out)
{
    Arena *arena = out->arena;
    buffer_printf(
        out,
        ".TH CIPLAN 1 \"\" \"ciplan %s\" \"User Commands\"\n.nh\n.ad l\n"
        ".SH NAME\nciplan \\- forecast the cost and wait of GitHub Actions workflows\n"
        ".SH SYNOPSIS\n.B ciplan\n.I COMMAND\n.RI [ OPTION ...]\n.RI [ ARGUMENT ...]\n"
        ".SH DESCRIPTION\n%s\n.PP\nOptions may stand before or after the command. Results go "
        "to standard output, and messages to standard error.\n.SH COMMANDS\n",
        CIPLAN_VERSION, roff(arena, PROGRAM_DESCRIPTION));
    EACH_COMMAND (command) {
        describe_command(out, command);
    }
    buffer_puts(out,
                ".SH OPTIONS\nIn brackets are the commands that take an option, unless all do.\n");
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (id == 0 || OPTIONS[id].group != OPTIONS[id - 1].group) {
            buffer_printf(out, ".SS %s\n", roff(arena, OPTIONS[id].group));
        }
        entry(out, option_synopsis(arena, id),
              arena_printf(arena, "%s%s", option_help(arena, id, NULL), takers(arena, id)));
    }
    buffer_printf(out, ".SH EXIT STATUS\n%s\n.SH ENVIRONMENT\n", roff(arena, PROGRAM_STATUSES));
    for (size_t i = 0; i < COUNT_OF(ENVIRONMENT); i++) {
        entry(out, ENVIRONMENT[i][0], ENVIRONMENT[i][1]);
    }
    buffer_puts(out, ".SH FILES\n");
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        entry(out, FILES[i][0], FILES[i][1]);
    }
    buffer_puts(out,
                ".SH SEE ALSO\nThe full manual is in \\fIshare/doc/ciplan\\fR, under the prefix "
                "that ciplan was installed in.\n");
}
