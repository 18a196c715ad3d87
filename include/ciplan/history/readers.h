/* One reader a format. Each knows its own by the content. */
#ifndef CIPLAN_HISTORY_READERS_H
#define CIPLAN_HISTORY_READERS_H

#include "ciplan/base/json_stream.h"
#include "ciplan/history/builder.h"

/* The ids that JSON's numbers hold exactly. */
#define LARGEST_ID 9007199254740991.0
/* In the `workflow_url` of a run that a ruleset required. */
#define RULESET_WORKFLOWS "/actions/required_workflows/"

/* Only READ_FAILED comes with an error. */
typedef enum { READ_DONE, READ_OTHER_FORMAT, READ_FAILED } ReadStatus;

/* Any format, from a file, "-", a folder or a store; in load.c. */
bool read_path(Builder *builder, const char *path);

/* Runs, jobs and pages of them: one after another, or in arrays. */
ReadStatus read_json_file(Builder *builder, Input *input, const char *shown);

typedef struct {
    Builder *builder;
    const JsonStream *stream; /* to find lines in; may be NULL */
    const char *shown;
    int loose_run;     /* holds the jobs that name no run; NONE at first */
    size_t jobs_total; /* of the page of jobs being read */
    bool failed;
} JsonReader;

/* One run, job or page, as the REST API or gh spells it. */
ReadStatus read_json_object(JsonReader *reader, const cJSON *object);

/* `arena` is for work. */
ReadStatus read_usage_page(Builder *builder, Arena *arena, const Source *source);
ReadStatus read_metrics(Builder *builder, Arena *arena, const Source *source);
ReadStatus read_job_table(Builder *builder, Arena *arena, const Source *source);

/* A cell such as `a, b` or `["a", "b"]` as "a,b". NULL stays NULL. */
const char *labels_tidy(Arena *arena, const char *cell);
/* An id that is no whole number, such as "nightly-7", as one that is. */
int64_t id_of_text(const char *text);

#endif
