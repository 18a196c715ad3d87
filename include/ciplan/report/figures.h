/* Numbers as people read them. NAN is "-". A change has its sign, unless it rounds to nothing. */
#ifndef CIPLAN_REPORT_FIGURES_H
#define CIPLAN_REPORT_FIGURES_H

#include "ciplan/base/arena.h"

/* "$0.004", "$4.76", "$684", "$12,300" */
const char *figure_usd(Arena *arena, double usd);
const char *figure_usd_change(Arena *arena, double usd);
/* "12,675"; a mean under 10 keeps one decimal: "2.5" */
const char *figure_count(Arena *arena, double count);
const char *figure_count_change(Arena *arena, double count);
/* "1 run", "1,200 runs". The plural adds an s. */
const char *figure_counted(Arena *arena, double count, const char *noun);
/* Of a share, where 1 is all: "31%", "0.4%" */
const char *figure_percent(Arena *arena, double share);
const char *figure_percent_change(Arena *arena, double share);
/* Two units at most: "45s", "3m 14s", "14m", "1h 52m". See duration_format for every second. */
const char *figure_duration(Arena *arena, double seconds);
const char *figure_duration_change(Arena *arena, double seconds);
/* For programs: at most `decimals` decimals, no exponent, no zeros at the end, and no "-0". */
const char *figure_plain(Arena *arena, double number, int decimals);

#endif
