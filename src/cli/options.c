#include "ciplan/cli/options.h"

#include <string.h>

enum {
    EXPAND = BIT(COMMAND_EXPAND),
    EVAL = BIT(COMMAND_EVAL),
    REPORT = BIT(COMMAND_REPORT),
    SIMULATE = BIT(COMMAND_SIMULATE),
    DIFF = BIT(COMMAND_DIFF),
    CHECK = BIT(COMMAND_CHECK),
    OPTIMIZE = BIT(COMMAND_OPTIMIZE),
    SHARD = BIT(COMMAND_SHARD),
    BACKTEST = BIT(COMMAND_BACKTEST),
    FETCH = BIT(COMMAND_FETCH),

    EDITING = SIMULATE | DIFF | CHECK,
    SIMULATING = EDITING | OPTIMIZE | BACKTEST,
    READING_HISTORY = SIMULATING | REPORT,
    READING_WORKFLOWS = READING_HISTORY | EXPAND,
    EVERY = BIT(COMMAND_COUNT) - 1
};

static const char INPUT[] = "Input";
static const char EDITS[] = "Edits, made in memory (NAME is a job's id or name; * is a wildcard)";
static const char BUDGETS[] = "Budgets (dollars are per month)";
static const char ADVICE[] = "Suggestions";
static const char LAYOUT[] = "Layout";
static const char MODEL[] = "Simulation";
static const char OUTPUT[] = "Output";
static const char GENERAL[] = "General";

#define ROW(id, name_, value_, commands_, group_, ...)                                             \
    [OPTION_##id] = {.name = name_,                                                                \
                     .value = value_,                                                              \
                     .commands = commands_,                                                        \
                     .group = group_,                                                              \
                     .help = __VA_ARGS__}

const Option OPTIONS[OPTION_COUNT] = {
    ROW(HISTORY, "--history", "PATH", READING_HISTORY, INPUT,
        "recorded runs: a file, a folder or - (default: .ciplan/)", .flags = REPEATS | TAKES_PATH),
    ROW(SINCE, "--since", "DATE", READING_HISTORY | FETCH, INPUT,
        "only runs from then on: 2026-09-01, or an age such as 14d"),
    ROW(UNTIL, "--until", "DATE", READING_HISTORY | FETCH, INPUT,
        "only runs up to then, that day included"),
    ROW(EVENT, "--event", "NAME", READING_WORKFLOWS | EVAL, INPUT,
        "only this event, such as push or pull_request"),
    ROW(REF, "--ref", "REF", EXPAND | EVAL, INPUT,
        "the event's branch or tag: main, refs/tags/v1.0"),
    ROW(CHANGED, "--changed", "FILE...", EXPAND, INPUT, "the files that the event changed",
        .flags = REPEATS | TAKES_MANY | TAKES_PATH),
    ROW(CONTEXT, "--context", "PATH=VALUE", READING_WORKFLOWS | EVAL, INPUT,
        "supply vars.X, inputs.x, needs.JOB.outputs.x, ...; @FILE reads the value",
        .flags = REPEATS),
    ROW(CONTEXT_FILE, "--context-file", "JSON", READING_WORKFLOWS | EVAL, INPUT,
        "supply contexts from a file, one for each top-level key", .flags = REPEATS | TAKES_PATH),
    ROW(BASE, "--base", "REVISION|PATH", DIFF | CHECK, INPUT,
        "the \"before\": a revision, a folder or one workflow file (default: HEAD if there are "
        "uncommitted edits, else the merge base)",
        .flags = TAKES_PATH),
    ROW(STAGED, "--staged", NULL, DIFF | CHECK, INPUT, "take the \"after\" from git's index"),
    ROW(COMPARE, "--compare", "SPAN", REPORT, INPUT,
        "say what changed in the newest SPAN, such as 30d, against the one before"),
    ROW(BILLING, "--billing", "CSV", REPORT, INPUT,
        "GitHub's billing export, to compare the totals with", .flags = TAKES_PATH),
    ROW(ALL, "--all", NULL, FETCH | REPORT, INPUT, "fetch the jobs of every run, not of a sample"),
    ROW(TIME_LIMIT, "--time-limit", "DURATION", FETCH | REPORT, INPUT,
        "stop fetching after this long, keeping what is done (default: 100s; for report "
        "OWNER/REPO, 45s; with --all, none)"),
    ROW(API_URL, "--api-url", "URL", FETCH | READING_WORKFLOWS, INPUT,
        "the API of GitHub Enterprise (default: $GITHUB_API_URL, else github.com's)"),

    ROW(SET, "--set", "[FILE:]PATH=YAML", EDITING | EXPAND, EDITS,
        "set a key by its dotted path, such as jobs.test.timeout-minutes=20", .flags = REPEATS),
    ROW(UNSET, "--unset", "[FILE:]PATH", EDITING | EXPAND, EDITS, "remove a key", .flags = REPEATS),
    ROW(DROP, "--drop", "NAME[@EVENT]", EDITING | EXPAND, EDITS,
        "remove jobs or legs, or keep them off one event", .flags = REPEATS),
    ROW(SHARDS, "--shards", "JOB=N[,N...]", EDITING | EXPAND, EDITS,
        "another shard count; with diff, several give one table", .flags = REPEATS),
    ROW(RUNS_ON, "--runs-on", "NAME=LABEL", EDITING | EXPAND, EDITS, "another runner",
        .flags = REPEATS),
    ROW(CAPACITY, "--capacity", "LABEL=N[,N...]", EDITING, EDITS,
        "a pool of N runners; with diff, several give one table", .flags = REPEATS),
    ROW(SPEEDUP, "--speedup", "NAME=FACTOR", EDITING, EDITS,
        "suppose a job were FACTOR times as fast", .flags = REPEATS),
    ROW(DURATION, "--duration", "NAME=DURATION", EDITING, EDITS,
        "suppose a job took this long: 90s, 10m, 1h30m", .flags = REPEATS),
    ROW(ASSUME_FAIL, "--assume-fail", "NAME@DURATION", EDITING, EDITS,
        "suppose a job failed after this long", .flags = REPEATS),

    ROW(MAX_COST_INCREASE, "--max-cost-increase", "LIMIT", CHECK | OPTIMIZE, BUDGETS,
        "the most that the cost may rise: 10% or 50usd", .flags = REPEATS),
    ROW(MAX_COST, "--max-cost", "LIMIT", CHECK | OPTIMIZE, BUDGETS,
        "the most that it may cost: 500usd"),
    ROW(MAX_WAIT_INCREASE, "--max-wait-increase", "LIMIT", CHECK | OPTIMIZE, BUDGETS,
        "the most that the wait may rise: p50=10% or p90=2m", .flags = REPEATS),
    ROW(MAX_WAIT, "--max-wait", "LIMIT", CHECK | OPTIMIZE, BUDGETS, "the longest wait: p90=20m",
        .flags = REPEATS),
    ROW(MAX_JOBS, "--max-jobs", "N", CHECK, BUDGETS, "the most jobs that one event may start"),
    ROW(REQUIRE, "--require", "CHECK", DIFF | CHECK | OPTIMIZE, BUDGETS,
        "a check that pull requests must go on reporting", .flags = REPEATS),
    ROW(IF_NO_HISTORY, "--if-no-history", "ACTION", CHECK, BUDGETS,
        "what to do if a budget needs history and there is none", .choices = "fail|warn"),
    ROW(WARN_ONLY, "--warn-only", NULL, CHECK, BUDGETS, "say what is over budget, but exit with 0"),

    ROW(GOAL, "--goal", "GOAL", OPTIMIZE, ADVICE, "what to lower", .choices = "cost|wait"),
    ROW(CUT_COST, "--cut-cost", "AMOUNT", OPTIMIZE, ADVICE,
        "a target: lower the cost by 30% or by 200usd a month"),
    ROW(CUT_WAIT, "--cut-wait", "AMOUNT", OPTIMIZE, ADVICE,
        "a target: lower the median wait by 30% or 5m, or the p90: p90=30%", .flags = REPEATS),
    ROW(PICK, "--pick", "N|LEVER[,...]", OPTIMIZE, ADVICE,
        "make the plan of these suggestions, also of those that are not provably safe",
        .flags = REPEATS),
    ROW(APPLY, "--apply", NULL, OPTIMIZE, ADVICE, "write the combined plan to the workflow files"),

    ROW(SHARD_COUNT, "--shards", "N", SHARD, LAYOUT, "lay the tests out over N shards"),
    ROW(TARGET, "--target", "DURATION", SHARD, LAYOUT,
        "use the fewest shards that finish within this time: 10m"),
    ROW(INDEX, "--index", "I", SHARD, LAYOUT,
        "print only the tests of shard I, from 1 to N, one a line"),
    ROW(BY, "--by", "UNIT", SHARD, LAYOUT, "what is never split", .choices = "test|class|file"),
    ROW(TESTS, "--tests", "LIST", SHARD, LAYOUT,
        "a file, or -, with today's tests, one a line: new ones get a typical time, others are "
        "dropped",
        .flags = TAKES_PATH),
    ROW(FOR, "--for", "TEST-RUNNER", SHARD, LAYOUT,
        "print a shard as the arguments with which this runner runs just its tests",
        .choices = "pytest|jest|vitest|playwright"),
    ROW(OVERHEAD, "--overhead", "DURATION", SHARD, LAYOUT, "set-up time that each shard repeats"),
    ROW(RUNNER, "--runner", "LABEL", SHARD, LAYOUT, "the runner to price (default: ubuntu-latest)"),
    ROW(SHARD_CAPACITY, "--capacity", "N", SHARD, LAYOUT, "the most shards that can run at once"),

    ROW(SEED, "--seed", "N", SIMULATING, MODEL, "for the random draws; one seed, one result"),
    ROW(TRIALS, "--trials", "N", SIMULATING, MODEL,
        "times to replay the history (default: by its size)"),
    ROW(THREADS, "--threads", "N", SIMULATING | REPORT | SHARD, MODEL,
        "the most threads to use; never changes the result (default: one a core)"),
    ROW(RUNS_PER_MONTH, "--runs-per-month", "N", READING_HISTORY, MODEL,
        "scale monthly figures to N runs, not by the history's dates"),
    ROW(NEXT, "--next", "N", EDITING, MODEL, "forecast the next N runs (default: a month's)"),
    ROW(EDITS, "--edits", NULL, BACKTEST, MODEL,
        "forecast each past edit from the runs before it, and compare with those after"),

    ROW(FORMAT, "--format", "FORMAT", EVERY, OUTPUT, "how to write the result"),
    ROW(BREAKDOWN, "--by", "WHAT", REPORT, OUTPUT, "the table to show, with every row",
        .choices = "all|workflow|job|runner|event|step|flake"),
    ROW(LEGS, "--legs", NULL, READING_HISTORY, OUTPUT, "give each matrix leg a row of its own"),
    ROW(COVERAGE, "--coverage", NULL, EXPAND, OUTPUT,
        "show what runs on which event, and what its failure holds back"),
    ROW(TRACE, "--trace", NULL, EDITING, OUTPUT,
        "list every job of the first trial, with its times"),
    ROW(COLOR, "--color", "WHEN", EVERY, OUTPUT, "when to use colour",
        .choices = "auto|always|never"),

    ROW(DIRECTORY, "-C", "DIR", EVERY, GENERAL, "run as if started in DIR",
        .flags = REPEATS | TAKES_PATH),
    ROW(HELP, "--help", NULL, EVERY, GENERAL, "show the help; also -h"),
    ROW(VERSION, "--version", NULL, EVERY, GENERAL, "show the version"),
};

const char *const FORMAT_NAMES[FORMAT_COUNT] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_MARKDOWN] = "markdown",
    [FORMAT_HTML] = "html", [FORMAT_CSV] = "csv",   [FORMAT_PATCH] = "patch",
};

Strings option_choices(Arena *arena, OptionId id, const Command *command)
{
    Strings choices = {0};
    for (Format format = 0; id == OPTION_FORMAT && format < FORMAT_COUNT; format++) {
        if (command == NULL || (command->formats & BIT(format)) != 0) {
            PUSH(arena, choices, FORMAT_NAMES[format]);
        }
    }
    for (const char *rest = OPTIONS[id].choices; rest != NULL && *rest != '\0';) {
        size_t length = strcspn(rest, "|");
        PUSH(arena, choices, arena_strndup(arena, rest, length));
        rest += length + (rest[length] == '|');
    }
    return choices;
}

bool option_fits(OptionId id, const Command *command)
{
    unsigned wanted = command != NULL ? BIT(command - COMMANDS) : EVERY;
    return (OPTIONS[id].commands & wanted) == wanted;
}

const char *option_synopsis(Arena *arena, OptionId id)
{
    const Option *option = &OPTIONS[id];
    return option->value != NULL ? arena_printf(arena, "%s %s", option->name, option->value)
                                 : option->name;
}

const char *option_help(Arena *arena, OptionId id, const Command *command)
{
    Strings choices = option_choices(arena, id, command);
    Buffer text = {.arena = arena};
    buffer_puts(&text, OPTIONS[id].help);
    for (size_t i = 0; i < choices.count; i++) {
        const char *before = i == 0 ? ": " : i + 1 < choices.count ? ", " : " or ";
        buffer_printf(&text, "%s%s%s", before, choices.items[i], i == 0 ? " (default)" : "");
    }
    return buffer_text(&text);
}
