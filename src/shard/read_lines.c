/* Logs with a test on each line: parallel_tests' "file:seconds" and CTest's "name runs seconds". */
#include "ciplan/shard/readers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *shape;
    const char *last_line; /* may be NULL */
    /* Cuts the line down to the test's name. NAN if it has another shape. */
    double (*split)(char *line);
} LineFormat;

static double cut_number(char *line, char separator)
{
    char *mark = strrchr(line, separator);
    if (mark == NULL || mark[1 + strspn(mark + 1, "0123456789.eE+- ")] != '\0') {
        return NAN;
    }
    char *end = NULL;
    double number = strtod(mark + 1, &end);
    *mark = '\0';
    return end > mark + 1 && *end == '\0' ? number : NAN;
}

static double split_parallel_tests(char *line)
{
    double seconds = cut_number(line, ':');
    /* Not a table's row that ends in 0:01:30. */
    return strpbrk(line, "./") != NULL && strchr(line, ':') == NULL ? seconds : NAN;
}

static double split_ctest(char *line)
{
    double seconds = cut_number(line, ' ');
    double runs = cut_number(line, ' ');
    return runs == floor(runs) ? seconds : NAN;
}

char *timings_next_line(Arena *arena, const char **at)
{
    size_t length = strcspn(*at, "\r\n");
    char *line = text_trim(arena, arena_strndup(arena, *at, length));
    *at += length;
    *at += text_starts_with(*at, "\r\n") ? 2 : **at != '\0';
    return line;
}

/* NULL at the end. Empty lines are passed over. */
static char *next_line(const Reader *reader, const LineFormat *format, const char **at, int *number)
{
    while (**at != '\0') {
        char *line = timings_next_line(reader->scratch, at);
        (*number)++;
        if (*line != '\0') {
            return text_equal(line, format->last_line) ? NULL : line;
        }
    }
    return NULL;
}

/* At least half of its first lines have the shape. */
static bool has_format(const Reader *reader, const LineFormat *format)
{
    enum { LOOKED_AT = 20 };
    const char *at = reader->source->text;
    int number = 0;
    int seen = 0;
    int fitting = 0;
    for (char *line = NULL;
         seen < LOOKED_AT && (line = next_line(reader, format, &at, &number)) != NULL; seen++) {
        fitting += !isnan(format->split(line));
    }
    return fitting > 0 && 2 * fitting >= seen;
}

static ReportStatus read_lines(const Reader *reader, const LineFormat *format)
{
    if (!has_format(reader, format)) {
        return REPORT_UNKNOWN;
    }
    const char *at = reader->source->text;
    int number = 0;
    for (char *line = NULL; (line = next_line(reader, format, &at, &number)) != NULL;) {
        double seconds = format->split(line);
        if (isnan(seconds)) {
            diag_error(reader->diags,
                       (Place){reader->source->path, number, 0, reader->source->text}, "bad-timing",
                       "the line does not read %s, as the others do", format->shape);
            return REPORT_BROKEN;
        }
        if (!reader_add(reader, timing_of_name(reader->scratch, line), seconds, number)) {
            return REPORT_BROKEN;
        }
    }
    return REPORT_READ;
}

ReportStatus read_parallel_tests(const Reader *reader)
{
    return read_lines(reader, &(LineFormat){"FILE:SECONDS", NULL, split_parallel_tests});
}

/* After "---" come the names of the tests that failed. */
ReportStatus read_ctest_costs(const Reader *reader)
{
    return read_lines(reader, &(LineFormat){"NAME RUNS SECONDS", "---", split_ctest});
}
