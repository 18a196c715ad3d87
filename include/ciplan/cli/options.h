/* The tables of commands and options, from which come the parser, the help, the man page and the
 * shell completions. */
#ifndef CIPLAN_CLI_OPTIONS_H
#define CIPLAN_CLI_OPTIONS_H

#include "ciplan/report/page.h"

typedef enum {
    COMMAND_EXPAND,
    COMMAND_EVAL,
    COMMAND_REPORT,
    COMMAND_SIMULATE,
    COMMAND_DIFF,
    COMMAND_CHECK,
    COMMAND_OPTIMIZE,
    COMMAND_SHARD,
    COMMAND_BACKTEST,
    COMMAND_FETCH,
    COMMAND_IMPORT,
    COMMAND_COUNT
} CommandId;

/* In the order of the help. */
typedef enum {
    OPTION_HISTORY,
    OPTION_SINCE,
    OPTION_UNTIL,
    OPTION_EVENT,
    OPTION_REF,
    OPTION_CHANGED,
    OPTION_CONTEXT,
    OPTION_CONTEXT_FILE,
    OPTION_BASE,
    OPTION_STAGED,
    OPTION_COMPARE,
    OPTION_BILLING,
    OPTION_ALL,
    OPTION_TIME_LIMIT,
    OPTION_API_URL,

    OPTION_SET,
    OPTION_UNSET,
    OPTION_DROP,
    OPTION_SHARDS,
    OPTION_RUNS_ON,
    OPTION_CAPACITY,
    OPTION_SPEEDUP,
    OPTION_DURATION,
    OPTION_ASSUME_FAIL,

    OPTION_MAX_COST_INCREASE,
    OPTION_MAX_COST,
    OPTION_MAX_WAIT_INCREASE,
    OPTION_MAX_WAIT,
    OPTION_MAX_JOBS,
    OPTION_REQUIRE,
    OPTION_IF_NO_HISTORY,
    OPTION_WARN_ONLY,

    OPTION_GOAL,
    OPTION_CUT_COST,
    OPTION_CUT_WAIT,
    OPTION_PICK,
    OPTION_APPLY,

    OPTION_SHARD_COUNT, /* --shards of `shard` */
    OPTION_TARGET,
    OPTION_INDEX,
    OPTION_BY,
    OPTION_TESTS,
    OPTION_FOR,
    OPTION_OVERHEAD,
    OPTION_RUNNER,
    OPTION_SHARD_CAPACITY, /* --capacity of `shard` */

    OPTION_SEED,
    OPTION_TRIALS,
    OPTION_THREADS,
    OPTION_RUNS_PER_MONTH,
    OPTION_NEXT,
    OPTION_EDITS,

    OPTION_FORMAT,
    OPTION_BREAKDOWN, /* --by of `report` */
    OPTION_LEGS,
    OPTION_COVERAGE,
    OPTION_TRACE,
    OPTION_COLOR,

    OPTION_DIRECTORY,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

#define BIT(id) (1U << (unsigned)(id))

enum {
    REPEATS = 1,    /* every use counts; of other options, the last one does */
    TAKES_MANY = 2, /* the words up to the next option are all values */
    TAKES_PATH = 4  /* shells complete file names */
};

typedef struct {
    const char *name;  /* with its dashes */
    const char *value; /* its name in the help; NULL for a switch */
    const char *group; /* the heading in the help */
    const char *help;
    unsigned commands; /* BITs of CommandId */
    unsigned flags;
    const char *choices; /* "a|b": nothing else is accepted, and a is the default; or NULL */
} Option;

struct Cli;

typedef struct {
    const char *name;
    const char *operands; /* "[X]" is at most one, "X..." at least one, and so on */
    const char *summary;
    const char *description;
    const char *examples; /* lines; those that start with # explain the next */
    unsigned formats;     /* BITs of Format */
    int (*run)(struct Cli *cli);
} Command;

extern const char PROGRAM_DESCRIPTION[];
extern const char PROGRAM_STATUSES[];
extern const Option OPTIONS[OPTION_COUNT];
extern const Command COMMANDS[COMMAND_COUNT];
extern const char *const FORMAT_NAMES[FORMAT_COUNT];

/* The values that the option accepts, or none if it takes any. `command` may be NULL, for all. */
Strings option_choices(Arena *arena, OptionId id, const Command *command);
/* With a NULL `command`: whether every command takes it. */
bool option_fits(OptionId id, const Command *command);
/* "--history PATH" */
const char *option_synopsis(Arena *arena, OptionId id);
/* Its help, with its choices. */
const char *option_help(Arena *arena, OptionId id, const Command *command);
/* NULL if there is none. */
const Command *command_find(const char *name);

#endif
