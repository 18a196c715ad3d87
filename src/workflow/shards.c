/* Finds the shard axis of a job, and the steps whose work it splits. */
#include "ciplan/workflow/shards.h"

#include "ciplan/workflow/matrix.h"
#include "ciplan/workflow/mention.h"

#include <stdlib.h>
#include <string.h>

/* "3", or "3/8" with its total. */
static bool read_position(const Node *value, int *position, int *total)
{
    const char *text = node_is_scalar(value) ? value->text : "";
    size_t digits = strspn(text, "0123456789");
    size_t more = text[digits] == '/' ? strspn(text + digits + 1, "0123456789") : 0;
    if (digits == 0 || digits > 4 || more > 4 || text[digits + (more > 0 ? more + 1 : 0)] != '\0') {
        return false;
    }
    *position = (int)strtol(text, NULL, 10);
    *total = more > 0 ? (int)strtol(text + digits + 1, NULL, 10) : 0;
    return true;
}

/* An axis that is plainly one of shards may have lost some, which is then worth a warning. */
static bool read_axis(const char *name, const Node *values, bool plainly, ShardAxis *axis)
{
    if (values->kind != NODE_LIST || values->count == 0 || values->count > MATRIX_MAX_LEGS) {
        return false;
    }
    *axis = (ShardAxis){.name = name, .values = values, .count = (int)values->count, .first = 1};
    bool is_seen[MATRIX_MAX_LEGS + 1] = {0};
    int position = 0;
    int total = 0;
    for (size_t i = 0; i < values->count; i++) {
        if (!read_position(values->items[i], &position, &total) ||
            (i > 0 && axis->fractional != (total > 0))) {
            return false;
        }
        axis->fractional = total > 0;
        if (position <= axis->count) {
            is_seen[position] = true;
        }
    }
    axis->first = is_seen[0] ? 0 : 1;
    bool counts = true;
    for (int i = 0; i < axis->count; i++) {
        counts = counts && is_seen[axis->first + i];
    }
    if (axis->count == 1) {
        return counts && (plainly || axis->fractional);
    }
    return counts || plainly;
}

static bool job_reads_axis(const Job *job, const char *axis)
{
    return mention_in_node(job, axis, node_get(job->node, "steps")) ||
           mention_in_node(job, axis, node_get(job->node, "env")) ||
           mention_in_node(job, axis, node_get(job->node, "with"));
}

bool shard_axis_guess(const Job *job, const char *named, ShardAxis *axis)
{
    const Node *matrix = node_get(node_get(job->node, "strategy"), "matrix");
    int best = 0;
    for (size_t i = 0; matrix != NULL && matrix->kind == NODE_MAP && i < matrix->count; i++) {
        const char *name = matrix->keys[i]->text;
        NameSense sense = name_sense(name);
        bool plainly = named != NULL || sense == SENSE_SHARD;
        ShardAxis candidate;
        if ((named != NULL && !text_equal_nocase(name, named)) ||
            !read_axis(name, matrix->items[i], plainly, &candidate) ||
            (named == NULL && !job_reads_axis(job, name))) {
            continue;
        }
        int score = 1 + (sense != SENSE_NONE) + 2 * (plainly || candidate.fractional);
        if (score > best) {
            best = score;
            *axis = candidate;
            axis->guessed = named == NULL;
        }
    }
    return best > 0;
}

bool shard_axis_find(const Job *job, const char *named, ShardAxis *axis)
{
    const ShardAxis *guessed = job_traits(job)->shard_axis;
    if (named == NULL && guessed != NULL) {
        *axis = *guessed;
    }
    return named != NULL ? shard_axis_guess(job, named, axis) : guessed != NULL;
}

/* Naming an artifact or a cache after the shard is no part of the work. */
static bool runs_a_shard(const Job *job, const ShardAxis *axis, const Node *step)
{
    const Node *uses = node_get(step, "uses");
    const char *action = uses != NULL && uses->text != NULL ? uses->text : "";
    return strstr(action, "-artifact") == NULL && strstr(action, "cache") == NULL &&
           (mention_in_node(job, axis->name, node_get(step, "run")) ||
            mention_in_node(job, axis->name, node_get(step, "env")) ||
            mention_in_node(job, axis->name, node_get(step, "with")));
}

bool shard_step_is_work(const Job *job, const ShardAxis *axis, const Node *step)
{
    if (runs_a_shard(job, axis, step)) {
        return true;
    }
    /* A tool may read the job's env without any step naming it: then the last script is the one. */
    const Node *steps = node_get(job->node, "steps");
    const Node *last_script = NULL;
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        if (runs_a_shard(job, axis, steps->items[i])) {
            return false;
        }
        last_script = node_get(steps->items[i], "run") != NULL ? steps->items[i] : last_script;
    }
    return step == last_script;
}
