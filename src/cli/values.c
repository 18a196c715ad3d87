/* The values of options, by type. */
#include "ciplan/base/clock.h"
#include "ciplan/cli/cli.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char DIGITS[] = "0123456789";

const char *cli_text(const Cli *cli, OptionId id)
{
    const char *value = NULL;
    EACH (given, cli->options) {
        value = given->id == id ? given->value : value;
    }
    return value;
}

bool cli_has(const Cli *cli, OptionId id)
{
    return cli_text(cli, id) != NULL;
}

Strings cli_list(const Cli *cli, OptionId id)
{
    Strings values = {0};
    EACH (given, cli->options) {
        if (given->id == id) {
            PUSH(cli->arena, values, given->value);
        }
    }
    return values;
}

static void refuse(Cli *cli, OptionId id, const char *wanted)
{
    cli_usage_error(cli, "%s takes %s, not \"%s\"", OPTIONS[id].name, wanted, cli_text(cli, id));
}

static bool parse_whole(const char *text, uint64_t *number)
{
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return *text != '\0' && text[strspn(text, DIGITS)] == '\0' && errno == 0;
}

int cli_int(Cli *cli, OptionId id, int least, int most, int otherwise)
{
    const char *text = cli_text(cli, id);
    uint64_t number = 0;
    if (text == NULL) {
        return otherwise;
    }
    if (parse_whole(text, &number) && number <= (uint64_t)most && (int)number >= least) {
        return (int)number;
    }
    refuse(cli, id, arena_printf(cli->arena, "a whole number from %d to %d", least, most));
    return otherwise;
}

uint64_t cli_uint64(Cli *cli, OptionId id, uint64_t otherwise)
{
    const char *text = cli_text(cli, id);
    uint64_t number = otherwise;
    if (text == NULL || parse_whole(text, &number)) {
        return number;
    }
    refuse(cli, id, "a whole number from 0 to 2^64-1");
    return otherwise;
}

double cli_positive(Cli *cli, OptionId id, double otherwise)
{
    const char *text = cli_text(cli, id);
    if (text == NULL) {
        return otherwise;
    }
    char *end = NULL;
    double number = strtod(text, &end);
    if (*end == '\0' && text[strspn(text, "0123456789.")] == '\0' && number > 0 &&
        isfinite(number)) {
        return number;
    }
    refuse(cli, id, "a number above 0");
    return otherwise;
}

double cli_duration(Cli *cli, OptionId id, double otherwise)
{
    const char *text = cli_text(cli, id);
    double seconds = otherwise;
    if (text == NULL || (duration_parse(text, &seconds) && seconds >= 0)) {
        return seconds;
    }
    refuse(cli, id, "a duration with its unit, such as 90s, 10m or 1h30m");
    return otherwise;
}

double cli_moment(Cli *cli, OptionId id, double otherwise)
{
    const char *text = cli_text(cli, id);
    double seconds = 0;
    if (text == NULL) {
        return otherwise;
    }
    bool has_time = strchr(text, ':') != NULL;
    if (!has_time && duration_parse(text, &seconds) && seconds >= 0) {
        return (double)time(NULL) - seconds;
    }
    if (moment_parse(text, &seconds)) {
        bool is_whole_day = id == OPTION_UNTIL && !has_time && fmod(seconds, DAY_SECONDS) == 0;
        return is_whole_day ? seconds + DAY_SECONDS - 1 : seconds;
    }
    refuse(cli, id, "a date such as 2026-09-01 or 2026-09-01T10:00Z, or an age such as 14d");
    return otherwise;
}

int cli_choice(const Cli *cli, OptionId id, int otherwise)
{
    Strings choices = option_choices(cli->arena, id, NULL);
    for (size_t i = 0; i < choices.count; i++) {
        if (text_equal(choices.items[i], cli_text(cli, id))) {
            return (int)i;
        }
    }
    return otherwise;
}
