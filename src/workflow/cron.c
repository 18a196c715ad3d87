#include "ciplan/workflow/cron.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum {
    DAY_MINUTES = DAY_SECONDS / MINUTE_SECONDS,
    SHORTEST_GAP_MINUTES = 5, /* GitHub runs a schedule no more often */
    ZONE_STEP_MINUTES = 15,   /* offsets change only at such steps */
    LONGEST_SPAN_DAYS = 3653
};

typedef struct {
    const char *name;
    unsigned least, most;
    const char *words; /* three letters for each value, from the least */
} Field;

static const Field FIELDS[CRON_FIELDS] = {{"minute", 0, 59, ""},
                                          {"hour", 0, 23, ""},
                                          {"day", 1, 31, ""},
                                          {"month", 1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
                                          {"weekday", 0, 6, "SUNMONTUEWEDTHUFRISAT"}};

static bool read_number(const char **text, unsigned *number)
{
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || digits > 4) {
        return false;
    }
    *number = (unsigned)strtoul(*text, NULL, 10);
    *text += digits;
    return true;
}

static bool read_value(const char **text, const Field *field, unsigned *value)
{
    for (size_t i = 0; field->words[3 * i] != '\0'; i++) {
        if (strncasecmp(*text, field->words + 3 * i, 3) == 0) {
            *value = field->least + (unsigned)i;
            *text += 3;
            return true;
        }
    }
    return read_number(text, value) && *value >= field->least && *value <= field->most;
}

/* range = ( "*" | value [ "-" value ] ) [ "/" step ] */
static bool read_range(const char **text, const Field *field, uint64_t *values)
{
    unsigned low = field->least;
    unsigned high = field->most;
    unsigned step = 1;
    if (**text == '*') {
        (*text)++;
    } else if (!read_value(text, field, &low)) {
        return false;
    } else if (**text == '-') {
        (*text)++;
        if (!read_value(text, field, &high) || high < low) {
            return false;
        }
    } else if (**text != '/') {
        high = low;
    }
    if (**text == '/') {
        (*text)++;
        if (!read_number(text, &step) || step == 0) {
            return false;
        }
    }
    for (unsigned value = low; value <= high; value += step) {
        *values |= (uint64_t)1 << value;
    }
    return true;
}

static bool read_field(const char *text, const Field *field, uint64_t *values)
{
    while (read_range(&text, field, values)) {
        if (*text != ',') {
            return *text == '\0';
        }
        text++;
    }
    return false;
}

Cron *cron_parse(Arena *arena, const char *text, Place place, Diagnostics *diags)
{
    Strings words = words_split(arena, text);
    if (words.count != CRON_FIELDS) {
        diag_error(diags, place, "bad-cron",
                   "a cron has five fields (minute, hour, day, month, weekday), not %zu%s",
                   words.count, text[0] == '@' ? "; GitHub has no @ forms" : "");
        return NULL;
    }
    Cron *cron = NEW(arena, Cron);
    *cron = (Cron){.text = text, .place = place};
    for (size_t i = 0; i < CRON_FIELDS; i++) {
        const Field *field = &FIELDS[i];
        if (!read_field(words.items[i], field, &cron->values[i])) {
            diag_error(diags, place, "bad-cron",
                       "the cron's %s is \"%s\", but takes %u to %u, rising ranges, lists, * and "
                       "/step",
                       field->name, words.items[i], field->least, field->most);
            return NULL;
        }
    }
    cron->either_day = words.items[CRON_DAY][0] != '*' && words.items[CRON_WEEKDAY][0] != '*';
    return cron;
}

bool cron_set_zone(Arena *arena, Cron *cron, const char *zone, Place place, Diagnostics *diags)
{
    const char *folder = getenv("TZDIR");
    folder = folder != NULL && folder[0] != '\0' ? folder : "/usr/share/zoneinfo";
    if (text_equal(zone, "UTC") || text_equal(zone, "Etc/UTC")) {
        return true;
    }
    if (!file_is_folder(folder)) {
        diag_warn(diags, place, "no-zone-data",
                  "this machine has no time zone data (tzdata), so the schedule is read in UTC");
        return true;
    }
    const char *path = path_join(arena, folder, zone);
    if (!isupper((unsigned char)zone[0]) || strchr(zone, '.') != NULL || !file_exists(path) ||
        file_is_folder(path)) {
        return diag_error(diags, place, "bad-cron",
                          "unknown time zone \"%s\"; it takes an IANA name such as Europe/Paris",
                          zone);
    }
    cron->zone = zone;
    return true;
}

static bool takes(const Cron *cron, int field, int64_t value)
{
    return (cron->values[field] >> (unsigned)value & 1U) != 0;
}

/* `minute` counts from 1970 on the clock of the cron's zone. */
static bool fires_at(const Cron *cron, int64_t minute)
{
    if (!takes(cron, CRON_MINUTE, minute % 60) || !takes(cron, CRON_HOUR, minute / 60 % 24)) {
        return false;
    }
    time_t seconds = (time_t)(minute * MINUTE_SECONDS);
    struct tm date;
    if (gmtime_r(&seconds, &date) == NULL || !takes(cron, CRON_MONTH, date.tm_mon + 1)) {
        return false;
    }
    bool day = takes(cron, CRON_DAY, date.tm_mday);
    bool weekday = takes(cron, CRON_WEEKDAY, date.tm_wday);
    return cron->either_day ? day || weekday : day && weekday;
}

/* How far the process's zone is ahead of UTC. */
static int64_t offset_minutes(int64_t minute)
{
    time_t seconds = (time_t)(minute * MINUTE_SECONDS);
    struct tm local;
    struct tm utc;
    if (localtime_r(&seconds, &local) == NULL || gmtime_r(&seconds, &utc) == NULL) {
        return 0;
    }
    int days =
        local.tm_year != utc.tm_year ? local.tm_year - utc.tm_year : local.tm_yday - utc.tm_yday;
    return days * DAY_MINUTES + (local.tm_hour - utc.tm_hour) * 60 + local.tm_min - utc.tm_min;
}

/* Each local minute is judged once, when the clock first reaches or passes it. So a time that
 * daylight saving skips fires at the next one, and a time that it repeats fires once. */
static void add_moments(Arena *arena, const Cron *cron, double from, double until, Moments *moments)
{
    int64_t start = (int64_t)(from / DAY_SECONDS - 1) * DAY_MINUTES;
    int64_t offset = cron->zone != NULL ? offset_minutes(start) : 0;
    int64_t local = start + offset;
    int64_t last_fired = start - SHORTEST_GAP_MINUTES;
    for (int64_t minute = start; (double)minute * MINUTE_SECONDS < until; minute++) {
        if (cron->zone != NULL && minute % ZONE_STEP_MINUTES == 0) {
            offset = offset_minutes(minute);
        }
        bool fires = false;
        for (; local <= minute + offset; local++) {
            fires = fires || fires_at(cron, local);
        }
        if (fires && minute - last_fired >= SHORTEST_GAP_MINUTES) {
            last_fired = minute;
            if ((double)minute * MINUTE_SECONDS >= from) {
                PUSH(arena, *moments, (double)minute * MINUTE_SECONDS);
            }
        }
    }
}

static void use_zone(const char *zone)
{
    (void)(zone != NULL ? setenv("TZ", zone, 1) : unsetenv("TZ"));
    tzset();
}

void cron_moments(Arena *arena, const Cron *cron, double from, double until, Moments *moments)
{
    if (!(from < until) || until > 0x1p40) {
        return;
    }
    /* The walk starts a day early, and local minutes must not fall below zero. */
    from = fmax(fmax(from, until - (double)LONGEST_SPAN_DAYS * DAY_SECONDS), 2.0 * DAY_SECONDS);
    if (cron->zone == NULL) {
        add_moments(arena, cron, from, until, moments);
        return;
    }
    const char *users_zone = arena_strdup(arena, getenv("TZ"));
    use_zone(cron->zone);
    add_moments(arena, cron, from, until, moments);
    use_zone(users_zone);
}
