/* The text of a run's Usage page, as a browser copies it: a heading, then each job's name and its
 * times, on one line or on several, then the total. */
#include "ciplan/base/clock.h"
#include "ciplan/history/readers.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const char *at;
    Place place; /* of the last cell */
} Cells;

static void make_blanks_plain(char *cell)
{
    char *to = cell;
    for (const char *from = cell; *from != '\0'; from++) {
        if (text_starts_with(from, "\u00A0")) {
            *to++ = ' ';
            from++;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
}

/* Pasted into Markdown, a job's name is a link, and a reply quotes every line. */
static char *without_markdown(char *cell)
{
    while (cell[0] == '>' && (cell[1] == ' ' || cell[1] == '\0')) {
        cell += 1 + strspn(cell + 1, " ");
    }
    char *target = cell[0] == '[' ? strstr(cell, "](http") : NULL;
    const char *end = target != NULL ? strchr(target, ')') : NULL;
    if (end == NULL) {
        return cell;
    }
    memmove(target, end + 1, strlen(end + 1) + 1);
    return cell + 1;
}

/* Cells end at tabs and line ends. NULL after the last. */
static char *next_cell(Cells *cells)
{
    while (*cells->at != '\0') {
        for (; *cells->at != '\0' && isspace((unsigned char)*cells->at); cells->at++) {
            cells->place.line += *cells->at == '\n' || (*cells->at == '\r' && cells->at[1] != '\n');
        }
        size_t length = strcspn(cells->at, "\t\r\n");
        char *cell = arena_strndup(cells->arena, cells->at, length);
        cells->at += length;
        make_blanks_plain(cell);
        cell = without_markdown(text_trim(cells->arena, cell));
        if (cell[0] != '\0' && !text_starts_with(cell, "```")) {
            return cell;
        }
    }
    return NULL;
}

static const char BETWEEN_WORDS[] = " \t\r\n\u00A0>";

/* Words in any case, with any blanks between them, up to the end of a line. */
static bool take_heading(const char **at, const char *letters)
{
    const char *next = *at;
    for (; *letters != '\0'; letters++, next++) {
        next += strspn(next, BETWEEN_WORDS);
        if (tolower((unsigned char)*next) != *letters) {
            return false;
        }
    }
    next += strspn(next, " \t\u00A0");
    bool ends_line = *next == '\r' || *next == '\n' || *next == '\0';
    *at = ends_line ? next : *at;
    return ends_line;
}

/* Gives the number of times that a job has; 0 if no heading starts here. */
static int take_any_heading(const char **at)
{
    if (take_heading(at, "jobruntimebillabletime") || take_heading(at, "jobruntimebillable")) {
        return 2;
    }
    return take_heading(at, "jobruntime");
}

/* The same for the next heading, wherever it is. */
static int find_heading(Cells *cells)
{
    const char *line = cells->at;
    for (int number = 0; *line != '\0' && number < 2000; number++) {
        const char *end = line;
        int columns = take_any_heading(&end);
        if (columns > 0) {
            for (; cells->at < end; cells->at++) {
                cells->place.line += *cells->at == '\n';
            }
            return columns;
        }
        line += strcspn(line, "\r\n");
        line += strspn(line, BETWEEN_WORDS);
    }
    return 0;
}

static bool read_time(const char *cell, double *seconds)
{
    *seconds = 0;
    return text_equal(cell, "-") || text_equal(cell, "\u2013") || text_equal(cell, "\u2014") ||
           (duration_parse(cell, seconds) && *seconds <= LONGEST_JOB_SECONDS);
}

/* Where the time starts in "build 3m 14s", a row that lost its tab; else 0. */
static size_t find_time(const char *cell, double *seconds)
{
    size_t length = strlen(cell);
    for (size_t at = length > 20 ? length - 20 : 1; at < length; at++) {
        if (cell[at] == ' ' && cell[at - 1] != ' ' && read_time(cell + at, seconds)) {
            return at;
        }
    }
    return 0;
}

typedef struct {
    Builder *builder;
    int run;
    size_t jobs;
    double sum, total;
    bool lost_tabs;
} Page;

static void add_job(Page *page, const char *name, double seconds)
{
    if (page->run == NONE) {
        RunFacts run = run_facts_blank();
        page->run = builder_add_run(page->builder, &run);
    }
    JobFacts job = job_facts_blank();
    job.record.name = name;
    job.record.seconds = (float)seconds;
    /* The page lists skipped jobs too, and tells them only by their time. */
    job.record.conclusion = seconds > 0 ? CONCLUSION_SUCCESS : CONCLUSION_SKIPPED;
    builder_add_job(page->builder, page->run, &job);
    page->jobs++;
    page->sum += seconds;
}

static bool starts_next_page(const Cells *cells)
{
    const char *at = cells->at;
    return take_any_heading(&at) > 0;
}

static bool read_jobs(Page *page, Cells *cells, int columns)
{
    double seconds = 0;
    char *cell = next_cell(cells);
    while (cell != NULL && (page->jobs == 0 || !read_time(cell, &page->total))) {
        char *name = cell;
        Place place = cells->place;
        Cells ahead = *cells;
        const char *time = next_cell(&ahead);
        bool has_own_cell = time != NULL && read_time(time, &seconds);
        double beside = 0;
        size_t cut = find_time(name, &beside);
        if (columns == 2 && cut > 0) {
            cut = find_time(arena_strndup(cells->arena, name, cut), &beside);
        }
        /* A name may end like a time too, so the first row decides for all. */
        if (page->jobs == 0) {
            page->lost_tabs = cut > 0 && (!has_own_cell || beside == seconds);
        }
        if (page->lost_tabs && cut > 0) {
            name[cut] = '\0';
            seconds = beside;
            has_own_cell = false;
        } else if (!has_own_cell) {
            return diag_error(page->builder->diags, place, "bad-history",
                              "expected a run time such as 3m 14s after the job \"%s\"", name);
        }
        *cells = has_own_cell ? ahead : *cells;
        if (page->jobs > 0 && text_equal_nocase(name, "total")) {
            page->total = seconds;
            return true;
        }
        add_job(page, name, seconds);
        /* The billable time, also where the heading's last cell was not copied. */
        ahead = *cells;
        cell = next_cell(&ahead);
        if (cell != NULL && read_time(cell, &seconds) &&
            ((columns == 2 && has_own_cell) || ahead.place.line == cells->place.line)) {
            *cells = ahead;
        }
        cell = starts_next_page(cells) ? NULL : next_cell(cells);
    }
    return true;
}

/* For text that was copied without its heading. 0 unless it starts with a job and its time. */
static int count_first_times(Cells cells)
{
    double seconds = 0;
    const char *name = next_cell(&cells);
    const char *time = next_cell(&cells);
    if (time == NULL || read_time(name, &seconds) || !read_time(time, &seconds) || seconds == 0) {
        return 0;
    }
    const char *second_time = next_cell(&cells);
    return second_time != NULL && read_time(second_time, &seconds) ? 2 : 1;
}

ReadStatus read_usage_page(Builder *builder, Arena *arena, const Source *source)
{
    Cells cells = {arena, source->text, {.file = source->path, .line = 1}};
    ReadStatus status = READ_OTHER_FORMAT;
    int columns = find_heading(&cells);
    columns = columns > 0 ? columns : count_first_times(cells);
    for (; columns > 0; columns = find_heading(&cells), status = READ_DONE) {
        Page page = {.builder = builder, .run = NONE};
        if (!read_jobs(&page, &cells, columns)) {
            return READ_FAILED;
        }
        /* Each time on the page is rounded to a second. */
        if (page.total > 0 && fabs(page.total - page.sum) > (double)page.jobs) {
            diag_warn(builder->diags, cells.place, "usage-total",
                      "the jobs add up to %s but the page's total is %s: was all of it copied?",
                      duration_format(arena, page.sum), duration_format(arena, page.total));
        }
    }
    return status;
}
