/* The table of commands: what each is called, takes and prints, and its help. */
#include "ciplan/cli/cli.h"

enum {
    TEXT = BIT(FORMAT_TEXT),
    JSON = BIT(FORMAT_JSON),
    MARKDOWN = BIT(FORMAT_MARKDOWN),
    HTML = BIT(FORMAT_HTML),
    CSV = BIT(FORMAT_CSV),
    PATCH = BIT(FORMAT_PATCH)
};

const char PROGRAM_DESCRIPTION[] =
    "Tells you what an edit to your GitHub Actions workflows will do to the bill, the wait and "
    "your checks, by replaying your recorded runs.";
const char PROGRAM_STATUSES[] = "0 done; 1 a budget or target is not met, or the change blocks "
                                "merges or leaves tests unrun; 2 bad usage or input.";

const Command COMMANDS[COMMAND_COUNT] = {
    [COMMAND_EXPAND] = {.name = "expand",
                        .operands = "[OWNER/REPO] [WORKFLOW...]",
                        .summary = "the jobs that GitHub would create",
                        .description = "Lists each job and matrix leg under the name that GitHub "
                                       "gives it, through called workflows. With --event it also "
                                       "says which workflows fire and which jobs are skipped.",
                        .examples =
                            "# Every workflow of this repository\n"
                            "ciplan expand\n"
                            "# What a push of one file to main would start\n"
                            "ciplan expand --event push --ref main --changed docs/index.md\n",
                        .formats = TEXT | JSON,
                        .run = cmd_expand},

    [COMMAND_EVAL] = {.name = "eval",
                      .operands = "EXPRESSION",
                      .summary = "the value of one ${{ }} expression",
                      .description = "Evaluates an expression as GitHub does. What it rests on and "
                                     "was not supplied is named, never taken as empty.",
                      .examples = "ciplan eval \"contains(fromJSON('[1, 2]'), 2)\"\n"
                                  "ciplan eval \"vars.TIER == 'full'\" --context vars.TIER=full\n",
                      .formats = TEXT | JSON,
                      .run = cmd_eval},

    [COMMAND_REPORT] = {.name = "report",
                        .run = cmd_report,
                        .operands = "[OWNER/REPO] [WORKFLOW...]",
                        .summary = "where the money and the time went, as recorded",
                        .description = "Adds up the recorded runs by workflow, job, runner and "
                                       "event, at today's list prices. Nothing is simulated.",
                        .examples = "ciplan report\n"
                                    "# Any repository, without a clone\n"
                                    "ciplan report acme/app\n"
                                    "# Pull requests of the last two weeks, for a spreadsheet\n"
                                    "ciplan report --since 14d --event pull_request --format csv\n",
                        .formats = TEXT | JSON | MARKDOWN | HTML | CSV},

    [COMMAND_SIMULATE] = {.name = "simulate",
                          .operands = "[OWNER/REPO] [WORKFLOW...]",
                          .summary = "cost and wait, from replayed history",
                          .description =
                              "Replays the recorded runs through the workflows as they are now.",
                          .examples = "ciplan simulate\n"
                                      "# From a run's usage page, pasted into a file\n"
                                      "ciplan simulate --history usage.txt --runs-per-month 200\n",
                          .formats = TEXT | JSON | MARKDOWN | HTML | CSV,
                          .run = cmd_simulate},

    [COMMAND_DIFF] =
        {.name = "diff",
         .run = cmd_diff,
         .operands = "[OWNER/REPO] [WORKFLOW...]",
         .summary = "cost, wait and checks before and after an edit",
         .description =
             "Replays the same runs before and after an edit, and says what it saves and what it "
             "gives up. The edit is the one in your files, or is given by options.",
         .examples = "# What your uncommitted edits, or this branch, will do\n"
                     "ciplan diff\n"
                     "# Try an edit without touching a file\n"
                     "ciplan diff --drop '*macos*@pull_request'\n"
                     "ciplan diff --shards e2e=4,6,8,12\n",
         .formats = TEXT | JSON | MARKDOWN | HTML | PATCH},

    [COMMAND_CHECK] =
        {.name = "check",
         .run = cmd_check,
         .operands = "[OWNER/REPO] [WORKFLOW...]",
         .summary = "diff, held against budgets",
         .description = "Exits with 1 if an edit is over a budget, blocks merges or leaves tests "
                        "unrun. Budgets come from options, or from .github/ciplan.yml at the base.",
         .examples = "ciplan check --max-cost-increase 10% --max-wait p90=20m\n"
                     "# As a pre-commit hook\n"
                     "ciplan check --staged --require 'test (ubuntu-latest)'\n",
         .formats = TEXT | JSON | MARKDOWN | HTML},

    [COMMAND_OPTIMIZE] = {.name = "optimize",
                          .operands = "[OWNER/REPO] [WORKFLOW...]",
                          .summary = "ranked savings, as patches",
                          .description = "Proposes edits, prices each by replaying your history, "
                                         "and ranks those that help, with what each gives up.",
                          .examples = "ciplan optimize\n"
                                      "ciplan optimize --goal wait\n"
                                      "# A target: a cut, or the least wait for so much money\n"
                                      "ciplan optimize --cut-cost 30%\n"
                                      "ciplan optimize --max-cost 500usd\n"
                                      "# Read the combined plan, then write it\n"
                                      "ciplan optimize --format patch\n"
                                      "ciplan optimize --apply\n"
                                      "# Only some of the suggestions, by number or lever\n"
                                      "ciplan optimize --pick 1,timeout --apply\n",
                          .formats = TEXT | JSON | MARKDOWN | PATCH,
                          .run = cmd_optimize},

    [COMMAND_SHARD] =
        {.name = "shard",
         .run = cmd_shard,
         .operands = "TIMINGS...",
         .summary = "a layout of tests over shards",
         .description =
             "Reads test timings (JUnit XML, pytest-split, Knapsack, go test -json, Jest, Vitest, "
             "Playwright, parallel_tests, CTest or CSV; files or folders) and spreads the tests "
             "evenly. Without --shards or --target it compares shard counts and recommends one.",
         .examples = "# How many shards are worth having?\n"
                     "ciplan shard reports/ --overhead 90s\n"
                     "ciplan shard .test_durations --target 10m --overhead 90s\n"
                     "# Inside a job: the files of the second of four shards\n"
                     "ciplan shard junit.xml --by file --shards 4 --index 2\n",
         .formats = TEXT | JSON | MARKDOWN | CSV},

    [COMMAND_BACKTEST] = {.name = "backtest",
                          .run = cmd_backtest,
                          .operands = "[OWNER/REPO] [WORKFLOW...]",
                          .summary = "the model's error on your own history",
                          .description = "Holds the replay against what was recorded, and "
                                         "forecasts the newest runs from the older ones.",
                          .examples = "ciplan backtest\n"
                                      "ciplan backtest --event pull_request --format json\n",
                          .formats = TEXT | JSON | MARKDOWN | HTML},

    [COMMAND_FETCH] =
        {.name = "fetch",
         .run = cmd_fetch,
         .operands = "[OWNER/REPO]",
         .summary = "history from GitHub, into .ciplan/",
         .description =
             "Saves the last 30 days of runs, so that every other command works offline. The "
             "repository is the git remote's; the token comes from GH_TOKEN, GITHUB_TOKEN or gh. "
             "It can be stopped, and run again for what is new.",
         .examples = "ciplan fetch\n"
                     "ciplan fetch --since 90d --all\n",
         .formats = TEXT | JSON},

    [COMMAND_IMPORT] =
        {.name = "import",
         .run = cmd_import,
         .operands = "FILE...",
         .summary = "history from files, into .ciplan/",
         .description =
             "Adds runs that you have as files to the store. The format is known from the content.",
         .examples = "ciplan import runs.jsonl.gz usage.txt\n",
         .formats = TEXT | JSON},
};

const Command *command_find(const char *name)
{
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (text_equal(COMMANDS[id].name, name)) {
            return &COMMANDS[id];
        }
    }
    return NULL;
}
