#include "ciplan/base/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

typedef struct {
    int year, month, day; /* the year is 0 while it is still to come, after the time */
} Date;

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

/* A name or its first three letters or more; gives its number from 1, or 0. */
static int take_name(const char **at, const char *const *names, int count)
{
    size_t length = word_length(*at);
    for (int i = 0; length >= 3 && i < count; i++) {
        if (strncasecmp(*at, names[i], length) == 0) {
            *at += length;
            while (take(at, " .,-/")) {
            }
            return i + 1;
        }
    }
    return 0;
}

static int take_month(const char **at)
{
    static const char *const NAMES[] = {"January",   "February", "March",    "April",
                                        "May",       "June",     "July",     "August",
                                        "September", "October",  "November", "December"};
    return take_name(at, NAMES, COUNT_OF(NAMES));
}

static void take_weekday(const char **at)
{
    static const char *const NAMES[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday"};
    (void)take_name(at, NAMES, COUNT_OF(NAMES));
}

static void take_ordinal(const char **at)
{
    (void)(take_word(at, "st") || take_word(at, "nd") || take_word(at, "rd") ||
           take_word(at, "th"));
}

static bool take_year(const char **at, Date *date)
{
    int digits = take_digits(at, 4, &date->year);
    date->year += digits == 2 ? 2000 : 0;
    return digits == 2 || digits == 4;
}

/* What follows the first number of 31.01.2026, 1/31/2026 or 31 Jan 2026. */
static bool take_date_with_year_last(const char **at, int first, DateOrder order, Date *date)
{
    bool has_dots = **at == '.';
    bool has_dashes = **at == '-';
    take_ordinal(at);
    while (take(at, " .-/")) {
    }
    *date = (Date){.day = first, .month = take_month(at)};
    if (date->month == 0) {
        int second = 0;
        if (take_digits(at, 2, &second) == 0 || !take(at, ".-/")) {
            return false;
        }
        take_blanks(at);
        bool year_may_lead = has_dashes && first >= EARLIEST_SHORT_YEAR && second <= 12 &&
                             strspn(*at, "0123456789") == 2;
        if (year_may_lead || (order == DATE_ORDER_UNKNOWN && !has_dots && first <= 12 &&
                              second <= 12 && first != second)) {
            return false;
        }
        bool month_first = order == DATE_ORDER_UNKNOWN ? second > 12 : order == DATE_MONTH_FIRST;
        month_first &= !has_dots;
        *date = (Date){.day = month_first ? second : first, .month = month_first ? first : second};
    }
    return take_year(at, date);
}

static bool starts_with_time(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return (digits == 1 || digits == 2) && text[digits] == ':';
}

static bool take_date(const char **at, DateOrder order, Date *date)
{
    if (!is_digit(**at)) {
        take_weekday(at);
        date->month = take_month(at);
    }
    int first = 0;
    int digits = take_digits(at, 4, &first);
    if (date->month != 0) {
        date->day = first;
        take_ordinal(at);
        (void)take(at, ",");
        take_blanks(at);
        return starts_with_time(*at) || take_year(at, date);
    }
    if (digits < 4) {
        return digits > 0 && take_date_with_year_last(at, first, order, date);
    }
    date->year = first;
    bool is_compact = !take(at, "-/.");
    int least = is_compact ? 2 : 1;
    date->month = take_month(at);
    if (date->month != 0) {
        return take_digits(at, 2, &date->day) > 0;
    }
    return take_digits(at, 2, &date->month) >= least && (is_compact || take(at, "-/.")) &&
           take_digits(at, 2, &date->day) >= least;
}

static bool days_since_1970(Date date, double *days)
{
    static const int BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if (date.year < 1 || date.month < 1 || date.month > 12) {
        return false;
    }
    bool is_leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    int length = BEFORE[date.month] - BEFORE[date.month - 1] + (is_leap && date.month == 2);
    int years = date.year - 1;
    int since_year_one = years * 365 + years / 4 - years / 100 + years / 400 +
                         BEFORE[date.month - 1] + (is_leap && date.month > 2) + date.day - 1;
    *days = since_year_one - 719162;
    return date.day >= 1 && date.day <= length;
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

bool moment_parse_ordered(const char *text, DateOrder order, double *moment)
{
    Date date = {0};
    double days = 0;
    double seconds = 0;
    int offset = 0;
    take_blanks(&text);
    if (!take_date(&text, order, &date) ||
        ((take_joint(&text) || is_digit(*text)) && !take_time(&text, &seconds)) ||
        !take_offset(&text, &offset)) {
        return false;
    }
    take_blanks(&text);
    if (date.year == 0 && take_digits(&text, 4, &date.year) != 4) {
        return false;
    }
    take_blanks(&text);
    if (*text != '\0' || !days_since_1970(date, &days)) {
        return false;
    }
    *moment = days * DAY_SECONDS + seconds - offset;
    return true;
}

static int two_digits(const char *at)
{
    return (at[0] - '0') * 10 + (at[1] - '0');
}

/* A short cut for the form that GitHub writes, of which a history holds millions. */
static bool parse_usual_form(const char *text, double *moment)
{
    static const char FORM[] = "0000-00-00T00:00:00Z";
    if (strlen(text) != strlen(FORM)) {
        return false;
    }
    bool fits = true;
#pragma GCC unroll 20
    for (size_t i = 0; i < sizeof FORM - 1; i++) {
        fits &= FORM[i] == '0' ? is_digit(text[i]) : text[i] == FORM[i];
    }
    Date date = {two_digits(text) * 100 + two_digits(text + 2), two_digits(text + 5),
                 two_digits(text + 8)};
    int hour = two_digits(text + 11);
    int minute = two_digits(text + 14);
    int second = two_digits(text + 17);
    double days = 0;
    if (!fits || hour > 23 || minute > 59 || second > 59 || !days_since_1970(date, &days)) {
        return false;
    }
    *moment = days * DAY_SECONDS + (hour * HOUR_SECONDS + minute * MINUTE_SECONDS + second);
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
