/* What a fetch shows on stderr while it works: a bar on a terminal, and notes anywhere. */
#ifndef CIPLAN_FETCH_PROGRESS_H
#define CIPLAN_FETCH_PROGRESS_H

#include "ciplan/base/arena.h"

typedef struct {
    bool has_bar;
    size_t width; /* 0 if not known */
} Progress;

/* From now on, Ctrl-C also says that nothing is lost. */
Progress progress_open(size_t width);
/* `share` is from 0 to 1. */
void progress_show(const Progress *progress, double share, const char *text);
void progress_clear(const Progress *progress);
/* A line that stays. */
void progress_say(const Progress *progress, const char *text);

#endif
