#include "ciplan/report/figures.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/text.h"

#include <math.h>
#include <string.h>

typedef const char *Magnitude(Arena *arena, double size);

const char *figure_plain(Arena *arena, double number, int decimals)
{
    char *text = arena_printf(arena, "%.*f", decimals, number);
    if (strchr(text, '.') != NULL) {
        size_t length = strlen(text);
        while (text[length - 1] == '0') {
            length--;
        }
        text[length - (text[length - 1] == '.')] = '\0';
    }
    return text_equal(text, "-0") ? "0" : text;
}

static const char *with_commas(Arena *arena, double size)
{
    const char *digits = arena_printf(arena, "%.0f", round(size));
    Buffer out = {.arena = arena};
    for (size_t left = strlen(digits); left > 0; left--) {
        buffer_putc(&out, *digits++);
        buffer_puts(&out, left % 3 == 1 && left > 1 ? "," : "");
    }
    return buffer_text(&out);
}

static const char *count_of(Arena *arena, double size)
{
    return size < 10 ? figure_plain(arena, size, 1) : with_commas(arena, size);
}

static const char *usd_of(Arena *arena, double size)
{
    if (size >= 99.995) {
        return arena_printf(arena, "$%s", with_commas(arena, size));
    }
    if (size < 0.0095) {
        return arena_printf(arena, "$%s", figure_plain(arena, size, 3));
    }
    return arena_printf(arena, "$%.2f", size);
}

static const char *percent_of(Arena *arena, double size)
{
    /* "100%" is kept for the whole. */
    bool nearly_all = size >= 0.995 && size < 0.9995;
    return arena_printf(arena, "%s%%",
                        nearly_all ? figure_plain(arena, size * 100, 1)
                                   : count_of(arena, size * 100));
}

static const char *duration_of(Arena *arena, double size)
{
    bool in_minutes = round(size) >= HOUR_SECONDS;
    double total = round(in_minutes ? size / MINUTE_SECONDS : size);
    const char *units = in_minutes ? "hm" : "ms";
    double small = fmod(total, 60);
    if (total < 60) {
        return arena_printf(arena, "%.0fs", total);
    }
    const char *large =
        arena_printf(arena, "%s%c", with_commas(arena, floor(total / 60)), units[0]);
    return small == 0 ? large : arena_printf(arena, "%s %.0f%c", large, small, units[1]);
}

static const char *figure(Arena *arena, double number, Magnitude *magnitude, const char *plus)
{
    if (!isfinite(number)) {
        return "-";
    }
    const char *text = magnitude(arena, fabs(number));
    if (strpbrk(text, "123456789") == NULL) {
        return text;
    }
    return arena_printf(arena, "%s%s", number < 0 ? "-" : plus, text);
}

const char *figure_usd(Arena *arena, double usd)
{
    return figure(arena, usd, usd_of, "");
}

const char *figure_usd_change(Arena *arena, double usd)
{
    return figure(arena, usd, usd_of, "+");
}

const char *figure_count(Arena *arena, double count)
{
    return figure(arena, count, count_of, "");
}

const char *figure_count_change(Arena *arena, double count)
{
    return figure(arena, count, count_of, "+");
}

const char *figure_counted(Arena *arena, double count, const char *noun)
{
    const char *number = figure_count(arena, count);
    return arena_printf(arena, "%s %s%s", number, noun, text_equal(number, "1") ? "" : "s");
}

const char *figure_percent(Arena *arena, double share)
{
    return figure(arena, share, percent_of, "");
}

const char *figure_percent_change(Arena *arena, double share)
{
    return figure(arena, share, percent_of, "+");
}

const char *figure_duration(Arena *arena, double seconds)
{
    return figure(arena, seconds, duration_of, "");
}

const char *figure_duration_change(Arena *arena, double seconds)
{
    return figure(arena, seconds, duration_of, "+");
}
