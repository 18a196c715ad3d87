/* Draws the bar, and prints notes around it. */
#include "ciplan/fetch/progress.h"

#include "ciplan/base/file.h"
#include "ciplan/report/page.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { BAR_COLUMNS = 20, LONGEST_LINE = 120 };

/* The store is whole at every moment, so there is nothing to finish first. */
static void say_stopped(int number)
{
    static const char TEXT[] = "\nStopped. What was fetched is kept; run it again to go on.\n";
    ssize_t written = write(STDERR_FILENO, TEXT, sizeof TEXT - 1);
    (void)written;
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

Progress progress_open(size_t width)
{
    if (signal(SIGINT, say_stopped) == SIG_IGN) {
        (void)signal(SIGINT, SIG_IGN);
    }
    return (Progress){isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"), width};
}

void progress_show(const Progress *progress, double share, const char *text)
{
    if (!progress->has_bar) {
        return;
    }
    char bar[BAR_COLUMNS + 1] = {0};
    long filled = lround(fmin(fmax(share, 0), 1) * BAR_COLUMNS);
    for (int i = 0; i < BAR_COLUMNS; i++) {
        bar[i] = i < filled ? '#' : '-';
    }
    /* A line that wraps could not be drawn over. */
    char line[LONGEST_LINE];
    bool is_narrow = progress->width > 0 && progress->width < sizeof line;
    (void)snprintf(line, is_narrow ? progress->width : sizeof line, "[%s] %s", bar, text);
    (void)fprintf(stderr, CLEAR_LINE "%s", line);
}

void progress_clear(const Progress *progress)
{
    if (progress->has_bar) {
        (void)fputs(CLEAR_LINE, stderr);
    }
}

void progress_say(const Progress *progress, const char *text)
{
    Arena *arena = arena_create();
    Page page = {.out.arena = arena, .width = progress->width};
    page_paragraph(&page, TONE_PLAIN, "%s", text);
    progress_clear(progress);
    file_write_all(STDERR_FILENO, page.out.data, page.out.length);
    arena_destroy(arena);
}
