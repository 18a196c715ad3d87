/* One run of the program. A command reads its options from here, appends its result to `page` and
 * its complaints to `diags`, and returns its status. main() then writes the page to stdout and the
 * diagnostics to stderr; any error in `diags` makes the status STATUS_BAD_INPUT. */
#ifndef CIPLAN_CLI_CLI_H
#define CIPLAN_CLI_CLI_H

#include "ciplan/base/diag.h"
#include "ciplan/cli/options.h"

#define CIPLAN_VERSION "0.1.0"

enum { STATUS_DONE = 0, STATUS_NOT_MET = 1, STATUS_BAD_INPUT = 2 };

typedef struct {
    OptionId id;
    const char *value; /* "" for a switch */
} GivenOption;

typedef struct Cli {
    Arena *arena;        /* lives as long as the program; cJSON allocates from it */
    const char *program; /* the path of this executable, which -C does not spoil */
    const Command *command;
    Strings operands;         /* as many as the command's `operands` allow */
    VEC(GivenOption) options; /* in the order given */
    Diagnostics diags;
    Page page; /* has the --format, and the colour and width that suit stdout */
} Cli;

bool cli_has(const Cli *cli, OptionId id);
/* The last value, or NULL. */
const char *cli_text(const Cli *cli, OptionId id);
/* Every value, in order. */
Strings cli_list(const Cli *cli, OptionId id);

/* These give `otherwise` if the option is absent. A bad value is an error in `diags`, and gives
 * `otherwise` too: read all your options, then stop if cli_failed. */
int cli_int(Cli *cli, OptionId id, int least, int most, int otherwise);
uint64_t cli_uint64(Cli *cli, OptionId id, uint64_t otherwise);
double cli_positive(Cli *cli, OptionId id, double otherwise);
double cli_duration(Cli *cli, OptionId id, double otherwise);
/* A date or time, or an age such as 30d. As --until, a date alone takes in that whole day. */
double cli_moment(Cli *cli, OptionId id, double otherwise);
/* The index of the value among the option's choices. */
int cli_choice(const Cli *cli, OptionId id, int otherwise);

bool cli_failed(const Cli *cli);
/* Reports a mistake on the command line, and returns STATUS_BAD_INPUT. */
int cli_usage_error(Cli *cli, const char *format, ...) PRINTF_LIKE(2, 3);
/* A line on stderr, now: for what is no part of the result. */
void cli_say(Cli *cli, const char *format, ...) PRINTF_LIKE(2, 3);

/* Fills in `command`, `operands`, `options` and the page's format. False after errors. */
bool cli_parse(Cli *cli, int count, char **words);
/* Appends the help of `command`, or of the whole program if that is NULL. */
void cli_help(Page *page, const Command *command);
/* A page for the file descriptor, with the colour and width that suit it. */
Page cli_page_for(const Cli *cli, int descriptor);
/* Writes a page now, and empties it. False, with errno set, if that fails. */
bool cli_write(int descriptor, Page *page);
/* Writes the page and the diagnostics, and gives the status to exit with. */
int cli_finish(Cli *cli, int status);

int cmd_expand(Cli *cli);
int cmd_eval(Cli *cli);
int cmd_report(Cli *cli);
int cmd_simulate(Cli *cli);
int cmd_diff(Cli *cli);
int cmd_check(Cli *cli);
int cmd_optimize(Cli *cli);
int cmd_shard(Cli *cli);
int cmd_backtest(Cli *cli);
int cmd_fetch(Cli *cli);
int cmd_import(Cli *cli);

#endif
