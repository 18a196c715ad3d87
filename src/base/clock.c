/* Reads and writes moments and durations. The calendar is the C library's. */
#define _DEFAULT_SOURCE /* NOLINT: the C library's own switch, for timegm */

#include "ciplan/base/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"

/* GitHub Actions is no older, so a smaller number at the start of 14-09-26 is a day. */
enum { EARLIEST_SHORT_YEAR = 18 };

/* Each take_ function moves `*at` past what it reads. */
static bool take(const char **at, const char *choices)
{
    for (; *choices != '\0'; choices++) {
        if (**at == *choices) {
            ++*at;
            return true;
        }
    }
    return false;
}

static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    bool found = strncasecmp(*at, word, length) == 0;
    *at += found ? length : 0;
    return found;
}

/* Clocks are written with no-break spaces too. */
static void take_blanks(const char **at)
{
    while (take(at, " \t") ||
           ((unsigned char)**at >= 0x80 && (take_word(at, "\u00A0") || take_word(at, "\u202F")))) {
    }
}

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

/* Returns the number of digits. */
static int take_digits(const char **at, int most, int *value)
{
    int count = 0;
    for (*value = 0; count < most && is_digit(**at); count++) {
        *value = *value * 10 + (*(*at)++ - '0');
    }
    return count;
}

static double take_fraction(const char **at)
{
    if ((**at != '.' && **at != ',') || !is_digit((*at)[1])) {
        return 0;
    }
    double digits = 0;
    double scale = 1;
    for (++*at; is_digit(**at); ++*at) {
        if (scale < 1e15) {
            digits = digits * 10 + (**at - '0');
            scale *= 10;
        }
    }
    return digits / scale;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length])) {
        length++;
    }
    return length;
}

static void take_ordinal(const char **at)
{
    (void)(take_word(at, "st") || take_word(at, "nd") || take_word(at, "rd") ||
           take_word(at, "th"));
}

/* One of strptime's conversions, on the next word or number. */
static bool take_field(const char **at, char conversion, struct tm *date)
{
    take_blanks(at);
    const char *start = *at + strspn(*at, " .,-/");
    bool is_name = conversion == 'a' || conversion == 'b';
    size_t width = conversion == 'Y' ? 4 : 2;
    size_t length = is_name ? word_length(start) : strspn(start, DIGITS);
    char field[8] = {0};
    memcpy(field, start, is_name ? (length < 3 ? length : 3) : (length < width ? length : width));
    const char *end = strptime(field, (const char[]){'%', conversion, '\0'}, date);
    bool is_year = conversion == 'Y' || conversion == 'y';
    if (end == NULL || *end != '\0' || (is_year && length < width)) {
        return false;
    }
    *at = start + (is_name ? length : strlen(field));
    take_ordinal(at);
    return true;
}

/* Midnight in UTC; NAN for a day that the month lacks. */
static double midnight_of(struct tm date)
{
    int day = date.tm_mday;
    time_t moment = timegm(&date);
    return date.tm_mday == day ? (double)moment : NAN;
}

static bool take_time(const char **at, double *seconds)
{
    int hour = 0;
    int minute = 0;
    int second = 0;
    (void)take_digits(at, 2, &hour);
    const char *mark = **at == '.' ? "." : ":";
    (void)take(at, mark);
    if (take_digits(at, 2, &minute) != 2 ||
        ((take(at, mark) || is_digit(**at)) && take_digits(at, 2, &second) != 2)) {
        return false;
    }
    double fraction = take_fraction(at);
    take_blanks(at);
    bool is_afternoon = take_word(at, "pm") || take_word(at, "p.m.");
    if (is_afternoon || take_word(at, "am") || take_word(at, "a.m.")) {
        if (hour > 12) {
            return false;
        }
        hour = hour % 12 + (is_afternoon ? 12 : 0);
    }
    *seconds = hour * HOUR_SECONDS + minute * MINUTE_SECONDS + second + fraction;
    return minute < 60 && second <= 60 && *seconds <= DAY_SECONDS;
}

/* Only names that mean one zone: CST, IST and BST each mean several. */
static void take_zone_name(const char **at, int *seconds)
{
    static const struct {
        const char *name;
        int hours;
    } ZONES[] = {{"Z", 0},    {"UTC", 0},   {"GMT", 0},   {"WET", 0},  {"WEST", 1},
                 {"CET", 1},  {"CEST", 2},  {"EET", 2},   {"EEST", 3}, {"JST", 9},
                 {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"EDT", -4}, {"EST", -5},
                 {"MDT", -6}, {"MST", -7},  {"PDT", -7},  {"PST", -8}};
    for (size_t i = 0; i < COUNT_OF(ZONES); i++) {
        if (word_length(*at) == strlen(ZONES[i].name) && take_word(at, ZONES[i].name)) {
            *seconds = ZONES[i].hours * HOUR_SECONDS;
            return;
        }
    }
}

/* After an offset, Go, JavaScript and Java each name the zone again. */
static void take_zone_remark(const char **at)
{
    take_blanks(at);
    *at += word_length(*at);
    if (take(at, "([")) {
        *at += strcspn(*at, ")]");
        (void)take(at, ")]");
    }
}

static bool take_offset(const char **at, int *seconds)
{
    take_blanks(at);
    take_zone_name(at, seconds);
    int sign = **at == '-' ? -1 : 1;
    if (*seconds != 0 || !take(at, "+-")) {
        return true;
    }
    int hours = 0;
    int minutes = 0;
    int digits = take_digits(at, 2, &hours);
    (void)take(at, ":");
    (void)take_digits(at, 2, &minutes);
    *seconds = sign * (hours * HOUR_SECONDS + minutes * MINUTE_SECONDS);
    take_zone_remark(at);
    return digits > 0 && hours < 24 && minutes < 60;
}

/* What stands between a date and its time. False if no time need follow. */
static bool take_joint(const char **at)
{
    bool found = take(at, "Tt,_:");
    take_blanks(at);
    found = take_word(at, "at ") || take_word(at, "- ") || found;
    take_blanks(at);
    return found;
}

/* `form` holds strptime's conversions for the date. Where they lack the year, it follows the time.
 * NAN unless all of the text fits. */
static double read_in_form(const char *text, const char *form)
{
    struct tm date = {0};
    bool is_compact = strspn(text, DIGITS) >= strlen("20260914") && form[0] == 'Y';
    for (const char *conversion = form; *conversion != '\0'; conversion++) {
        if (!take_field(&text, *conversion, &date) ||
            (!is_compact && *conversion != 'b' && is_digit(*text))) {
            return NAN;
        }
    }
    /* In "Sep 14 10:05:00" the 10 is no year. */
    if (strcmp(form, "bdy") == 0 && *text == ':') {
        return NAN;
    }
    double seconds = 0;
    int offset = 0;
    if (((take_joint(&text) || is_digit(*text)) && !take_time(&text, &seconds)) ||
        !take_offset(&text, &offset) ||
        (strpbrk(form, "Yy") == NULL && !take_field(&text, 'Y', &date))) {
        return NAN;
    }
    take_blanks(&text);
    return *text == '\0' ? midnight_of(date) + seconds - offset : NAN;
}

static double read_in_any(const char *text, const char *const *forms)
{
    double moment = NAN;
    for (; *forms != NULL && isnan(moment); forms++) {
        moment = read_in_form(text, *forms);
    }
    return moment;
}

/* 31.01.2026, 1/31/2026 and the like; NAN if it reads two ways. */
static double read_with_year_last(const char *text, DateOrder order)
{
    char separator = text[strspn(text, DIGITS)];
    double day_first = read_in_any(text, (const char *[]){"dmY", "dmy", NULL});
    double month_first = read_in_any(text, (const char *[]){"mdY", "mdy", NULL});
    bool year_may_lead = separator == '-' && strtol(text, NULL, 10) >= EARLIEST_SHORT_YEAR &&
                         isnan(read_in_form(text, "dmY"));
    if (separator == ' ' || separator == ',' || year_may_lead) {
        return NAN;
    }
    if (separator == '.' || order != DATE_ORDER_UNKNOWN) {
        return separator == '.' || order == DATE_DAY_FIRST ? day_first : month_first;
    }
    return day_first < month_first || day_first > month_first ? NAN : fmin(day_first, month_first);
}

bool moment_parse_ordered(const char *text, DateOrder order, double *moment)
{
    static const char *const NAMED[] = {"Ybd", "dbY", "dby", "bdY", "bdy", "bd", NULL};
    take_blanks(&text);
    if (!is_digit(*text) && take_field(&text, 'a', &(struct tm){0})) {
        text += strspn(text, " .,-/");
    }
    double read =
        strspn(text, DIGITS) > 2 ? read_in_form(text, "Ymd") : read_with_year_last(text, order);
    read = isnan(read) ? read_in_any(text, NAMED) : read;
    *moment = isnan(read) ? *moment : read;
    return !isnan(read);
}

/* A history holds millions of moments such as 2026-09-01T10:00:00Z, most on the day of the one
 * before. So only the time of day is read anew. */
static bool parse_usual_form(const char *text, double *moment)
{
    static const char TIME[] = "T00:00:00Z";
    static _Thread_local char day[sizeof "2026-09-01"];
    static _Thread_local double midnight;
    const size_t day_length = sizeof day - 1;
    if (strlen(text) != day_length + strlen(TIME)) {
        return false;
    }
    const char *time = text + day_length;
    bool fits = true;
#pragma GCC unroll 10
    for (size_t i = 0; i < sizeof TIME - 1; i++) {
        fits &= TIME[i] == '0' ? is_digit(time[i]) : time[i] == TIME[i];
    }
    int hour = (time[1] - '0') * 10 + time[2] - '0';
    int minute = (time[4] - '0') * 10 + time[5] - '0';
    int second = (time[7] - '0') * 10 + time[8] - '0';
    if (memcmp(day, text, day_length) != 0) {
        memcpy(day, text, day_length);
        midnight = read_in_form(day, "Ymd");
    }
    if (!fits || day[4] != '-' || hour > 23 || minute > 59 || second > 59 || isnan(midnight)) {
        return false;
    }
    *moment = midnight + (hour * HOUR_SECONDS + minute * MINUTE_SECONDS + second);
    return true;
}

bool moment_parse(const char *text, double *moment)
{
    if (parse_usual_form(text, moment)) {
        return true;
    }
    /* Windows PowerShell writes milliseconds so. */
    return take_word(&text, "/Date(") ? moment_of_number(strtod(text, NULL), moment)
                                      : moment_parse_ordered(text, DATE_ORDER_UNKNOWN, moment);
}

bool moment_of_number(double number, double *moment)
{
    /* From 2001 to 2100 the ranges lie far apart. */
    const double first = 1e9;
    const double last = 4.1e9;
    const double spreadsheet_days_to_1970 = 25569;
    const double readings[] = {number, number / 1e3, number / 1e6, number / 1e9,
                               round((number - spreadsheet_days_to_1970) * DAY_SECONDS)};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        if (readings[i] >= first && readings[i] <= last) {
            *moment = readings[i];
            return true;
        }
    }
    return false;
}

const char *moment_format(Arena *arena, double moment)
{
    struct tm parts;
    time_t whole = fabs(moment) < 1e12 ? (time_t)floor(moment) : 0;
    if (!(fabs(moment) < 1e12) || gmtime_r(&whole, &parts) == NULL) {
        return "unknown";
    }
    return arena_printf(arena, "%04d-%02d-%02dT%02d:%02d:%02dZ", parts.tm_year + 1900,
                        parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
}

double duration_unit_seconds(const char *word, size_t length)
{
    static const struct {
        const char *names[7];
        double seconds;
    } UNITS[] = {
        {{"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"}, 0.001},
        {{"s", "sec", "secs", "second", "seconds"}, 1},
        {{"m", "min", "mins", "minute", "minutes"}, MINUTE_SECONDS},
        {{"h", "hr", "hrs", "hour", "hours"}, HOUR_SECONDS},
        {{"d", "day", "days"}, DAY_SECONDS},
        {{"w", "week", "weeks"}, 7 * DAY_SECONDS},
    };
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        for (const char *const *name = UNITS[i].names; *name != NULL; name++) {
            if (strlen(*name) == length && strncasecmp(word, *name, length) == 0) {
                return UNITS[i].seconds;
            }
        }
    }
    return 0;
}

/* What follows the hours of 1:02:03. With one colon nobody knows hours from minutes. */
static bool take_clock_rest(const char **at, double *seconds)
{
    int minutes = 0;
    int whole = 0;
    if (take_digits(at, 2, &minutes) != 2 || !take(at, ":") || take_digits(at, 2, &whole) != 2) {
        return false;
    }
    *seconds += minutes * MINUTE_SECONDS + whole + take_fraction(at);
    return minutes < 60 && whole < 60;
}

/* Units must get smaller, so that "1m 1m" is no duration. */
static bool take_duration_part(const char **at, double *last_unit, double *seconds)
{
    int whole = 0;
    const char *start = *at;
    if (take_digits(at, 9, &whole) > 0 && take(at, ":")) {
        bool in_order = *last_unit > HOUR_SECONDS;
        *last_unit = 0;
        *seconds += (double)whole * HOUR_SECONDS;
        return in_order && take_clock_rest(at, seconds);
    }
    const char *mark = *at;
    double number = whole + take_fraction(at);
    bool may_be_thousands = *mark == ',' && *at - mark == 4 && whole > 0;
    if (*at == start || may_be_thousands) {
        return false;
    }
    take_blanks(at);
    size_t length = word_length(*at);
    double unit = duration_unit_seconds(*at, length);
    bool in_order = unit > 0 && unit < *last_unit;
    *at += length;
    *last_unit = unit;
    *seconds += number * unit;
    return in_order;
}

bool duration_parse(const char *text, double *seconds)
{
    double total = 0;
    double last_unit = INFINITY;
    take_blanks(&text);
    if (!take_word(&text, "PT") && take(&text, "P")) {
        /* In P1DT2H only days may come before the T: an M there is a month. */
        int days = 0;
        if (take_digits(&text, 4, &days) == 0 || !take_word(&text, "DT")) {
            return false;
        }
        total = (double)days * DAY_SECONDS;
    }
    do {
        if (!take_duration_part(&text, &last_unit, &total)) {
            return false;
        }
        (void)take(&text, ",");
        take_blanks(&text);
        (void)take_word(&text, "and ");
    } while (*text != '\0');
    *seconds = total;
    return true;
}

const char *duration_format(Arena *arena, double seconds)
{
    if (!(fabs(seconds) < 1e15)) {
        return "unknown";
    }
    long long whole = llround(fabs(seconds));
    const char *sign = seconds < 0 && whole > 0 ? "-" : "";
    if (whole >= HOUR_SECONDS) {
        return arena_printf(arena, "%s%lldh %lldm %llds", sign, whole / HOUR_SECONDS,
                            whole / MINUTE_SECONDS % 60, whole % 60);
    }
    if (whole >= MINUTE_SECONDS) {
        return arena_printf(arena, "%s%lldm %llds", sign, whole / MINUTE_SECONDS, whole % 60);
    }
    return arena_printf(arena, "%s%llds", sign, whole);
}
