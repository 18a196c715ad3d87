/* Reads the options that edit a workflow or suppose something of it. */
#include "ciplan/cli/edit_options.h"

#include "ciplan/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SHARDS = 256, MOST_COUNTS = 32, LARGEST_POOL = 1000000, LARGEST_FACTOR = 1000000 };

static void refuse(Cli *cli, GivenOption given, const char *advice)
{
    cli_usage_error(cli, "%s %s: write %s, %s", OPTIONS[given.id].name, given.value,
                    OPTIONS[given.id].value, advice);
}

/* Splits at the last `sign`. `*amount` is "" if either side is missing. */
static const char *split_name(Arena *arena, const char *text, char sign, const char **amount)
{
    const char *at = strrchr(text, sign);
    *amount = at != NULL && at > text ? at + 1 : "";
    return at != NULL ? arena_strndup(arena, text, (size_t)(at - text)) : text;
}

/* 0 unless `*text` starts with a whole number from 1 to `most`. */
static int take_count(const char **text, int most)
{
    char *end = NULL;
    long count = strtol(*text, &end, 10);
    *text = end;
    return count >= 1 && count <= most ? (int)count : 0;
}

/* NAME=N[,N...], with no counts after an error. Several become the options' one CountOption. */
static CountOption read_counts(Cli *cli, GivenOption given, CountOption option,
                               EditOptions *options)
{
    bool is_shards = option.what == COUNTING_SHARDS;
    const char *rest = NULL;
    option.name = split_name(cli->arena, given.value, '=', &rest);
    bool has_several = strchr(rest, ',') != NULL;
    if (has_several &&
        (cli->command != &COMMANDS[COMMAND_DIFF] || options->counted.what != COUNTING_NOTHING ||
         cli->page.format == FORMAT_PATCH)) {
        refuse(cli, given,
               "with one count here: only diff compares several, for one job or label and not as a "
               "patch");
        return option;
    }
    do {
        int count = take_count(&rest, is_shards ? MOST_SHARDS : LARGEST_POOL);
        if (count == 0 || (*rest != ',' && *rest != '\0') || option.counts.count == MOST_COUNTS) {
            refuse(cli, given,
                   is_shards ? "with up to 32 counts from 1 to 256, as in e2e=4,8"
                             : "with up to 32 counts of 1 or more runners, as in big-box=4,8");
            return (CountOption){0};
        }
        PUSH(cli->arena, option.counts, count);
    } while (*rest++ == ',');
    options->counted = has_several ? option : options->counted;
    return option;
}

static void read_shards(Cli *cli, GivenOption given, EditOptions *options)
{
    CountOption read = read_counts(
        cli, given, (CountOption){.what = COUNTING_SHARDS, .place = options->edits.count}, options);
    if (read.counts.count > 0) {
        PUSH(cli->arena, options->edits,
             (Edit){EDIT_SHARDS,
                    arena_printf(cli->arena, "%s=%d", read.name, read.counts.items[0])});
    }
}

static void read_capacity(Cli *cli, GivenOption given, EditOptions *options)
{
    RunnerSettings *capacities = &options->suppose.capacities;
    CountOption read = read_counts(
        cli, given, (CountOption){.what = COUNTING_MACHINES, .place = capacities->count}, options);
    if (read.counts.count > 0) {
        PUSH(cli->arena, *capacities,
             (RunnerSetting){
                 .label = read.name, .usd_per_minute = NAN, .capacity = read.counts.items[0]});
    }
}

static bool factor_parse(const char *text, double *factor)
{
    char *end = NULL;
    *factor = strtod(text, &end);
    return *factor >= 1.0 / LARGEST_FACTOR && *factor <= LARGEST_FACTOR &&
           (*end == '\0' || text_equal(end, "x"));
}

static void read_supposition(Cli *cli, GivenOption given, SuppositionKind kind,
                             Suppositions *suppose)
{
    static const char *const advice[] = {
        [SUPPOSE_SPEEDUP] = "with a factor above 0: test=2 is twice as fast",
        [SUPPOSE_DURATION] = "with a unit, as in test=90s or test=1h30m",
        [SUPPOSE_FAILURE] = "with a unit, as in lint@30s"};
    Supposition supposition = {.kind = kind};
    const char *amount = NULL;
    const char *text = edit_split_file(cli->arena, given.value, &supposition.workflow);
    supposition.name = split_name(cli->arena, text, kind == SUPPOSE_FAILURE ? '@' : '=', &amount);
    if (!(kind == SUPPOSE_SPEEDUP ? factor_parse : duration_parse)(amount, &supposition.amount)) {
        refuse(cli, given, advice[kind]);
    }
    PUSH(cli->arena, suppose->jobs, supposition);
}

/* False if the option is none of them. */
static bool read_supposed(Cli *cli, GivenOption given, EditOptions *options)
{
    Suppositions *suppose = &options->suppose;
    switch (given.id) {
    case OPTION_CAPACITY:
        read_capacity(cli, given, options);
        return true;
    case OPTION_SPEEDUP:
        read_supposition(cli, given, SUPPOSE_SPEEDUP, suppose);
        return true;
    case OPTION_DURATION:
        read_supposition(cli, given, SUPPOSE_DURATION, suppose);
        return true;
    case OPTION_ASSUME_FAIL:
        read_supposition(cli, given, SUPPOSE_FAILURE, suppose);
        return true;
    default:
        return false;
    }
}

EditOptions edit_options_read(Cli *cli)
{
    static const OptionId ids[] = {[EDIT_SET] = OPTION_SET,
                                   [EDIT_UNSET] = OPTION_UNSET,
                                   [EDIT_DROP] = OPTION_DROP,
                                   [EDIT_SHARDS] = OPTION_SHARDS,
                                   [EDIT_RUNS_ON] = OPTION_RUNS_ON};
    EditOptions options = {0};
    EACH (given, cli->options) {
        if (given->id == OPTION_SHARDS) {
            read_shards(cli, *given, &options);
        } else if (read_supposed(cli, *given, &options)) {
            PUSH(cli->arena, options.supposed,
                 arena_printf(cli->arena, "%s %s", OPTIONS[given->id].name, given->value));
        } else {
            for (EditKind kind = 0; kind < COUNT_OF(ids); kind++) {
                if (given->id == ids[kind]) {
                    PUSH(cli->arena, options.edits, (Edit){kind, given->value});
                }
            }
        }
    }
    return options;
}
