/* Shards that no longer cover the tests. Only faults that the edit brings are reported. */
#include "ciplan/review/compare.h"

#include "ciplan/base/map.h"
#include "ciplan/edit/editor.h"
#include "ciplan/workflow/mention.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Reviewer *reviewer;
    const Workflow *workflow;
    const Job *job;
    ShardAxis axis;
} Sharded;

/* The legs that share all their values but the shard's. */
typedef struct {
    const char *others;
    bool *has; /* by position, from 0 */
} Suite;

static const char *wrong_total(const Sharded *sharded)
{
    Arena *arena = sharded->reviewer->arena;
    Diagnostics found = {.arena = arena};
    if (!shard_totals_warn(arena, sharded->workflow, sharded->job, &sharded->axis, &found)) {
        return NULL;
    }
    const Diagnostic *first = &found.list.items[0];
    const char *here = strstr(first->text, "this says");
    if (here == NULL) {
        return first->text;
    }
    return arena_printf(arena, "%.*sits total%s", (int)(here - first->text), first->text,
                        here + strlen("this"));
}

static const char *other_values(Arena *arena, const Leg *leg, const char *axis)
{
    Strings values = {0};
    for (size_t i = 0; leg->axes != NULL && i < leg->axes->keys.count; i++) {
        if (!text_equal_nocase(leg->axes->keys.items[i], axis)) {
            PUSH(arena, values, value_to_json(arena, leg->axes->items.items[i], JSON_COMPACT));
        }
    }
    return strings_join(arena, &values, ", ");
}

static const char *hole_in_legs(const Sharded *sharded, const ExpandedJob *job)
{
    Arena *arena = sharded->reviewer->arena;
    const ShardAxis *axis = &sharded->axis;
    VEC(Suite) suites = {0};
    Map by_others = {0};
    EACH (leg, job->legs) {
        const Value *shard = value_get(leg->matrix, axis->name);
        if (shard == NULL) {
            continue;
        }
        const char *others = other_values(arena, leg, axis->name);
        bool *has = map_get(&by_others, others);
        if (has == NULL) {
            has = NEW_ARRAY(arena, bool, (size_t)axis->count);
            map_put(arena, &by_others, others, has);
            PUSH(arena, suites, (Suite){others, has});
        }
        long position = strtol(value_text(arena, shard), NULL, 10) - axis->first;
        if (position >= 0 && position < axis->count) {
            has[position] = true;
        }
    }
    EACH (suite, suites) {
        for (int position = 0; position < axis->count; position++) {
            if (!suite->has[position]) {
                return arena_printf(arena, "\"%s\" has no shard %d%s%s, so some tests never run",
                                    sharded->job->id, position + axis->first,
                                    suite->others[0] != '\0' ? " for " : "", suite->others);
            }
        }
    }
    return NULL;
}

/* A shard that the axis skips, or that `exclude` takes out on some event. */
static const char *hole(const Sharded *sharded)
{
    Arena *arena = sharded->reviewer->arena;
    const Workflow *workflow = sharded->workflow;
    const char *text = NULL;
    EACH (trigger, workflow->triggers) {
        Event event = {.name = text_equal(trigger->event, "workflow_call") ? NULL : trigger->event};
        const Value *contexts = event_contexts(arena, &event, workflow->name, workflow->path,
                                               sharded->reviewer->query.supplied);
        Expansion expansion = {0};
        workflow_expand(arena, workflow, contexts, &expansion, NULL);
        const ExpandedJob *job = expanded_find(&expansion.jobs, workflow->path, sharded->job->id);
        text = text == NULL && job != NULL ? hole_in_legs(sharded, job) : text;
    }
    return text;
}

static bool find_axis(Sharded *sharded, const char *known)
{
    const Settings *settings = sharded->reviewer->sides.options->settings;
    if (sharded->job == NULL) {
        return false;
    }
    const char *named = setting_lookup(&settings->shards, sharded->job->id);
    return shard_axis_find(sharded->job, named, &sharded->axis) ||
           (known != NULL && shard_axis_find(sharded->job, known, &sharded->axis));
}

/* Numbers such as [1, 2, 3] may as well be versions: only a name or a total tells. */
static bool is_surely_sharded(const Sharded *sharded)
{
    const ShardAxis *axis = &sharded->axis;
    return axis->fractional || name_sense(axis->name) == SENSE_SHARD ||
           setting_lookup(&sharded->reviewer->sides.options->settings->shards, sharded->job->id) !=
               NULL ||
           shard_totals_find(sharded->reviewer->arena, sharded->workflow, sharded->job, axis)
                   .count > 0 ||
           strstr(yaml_of_node(sharded->reviewer->arena, sharded->job->node), "job-total") != NULL;
}

static void compare_shards(Reviewer *reviewer, Sharded now, Sharded old)
{
    static const struct {
        const char *code;
        const char *(*find)(const Sharded *sharded);
    } faults[] = {{"shard-total-mismatch", wrong_total}, {"shard-missing", hole}};
    bool was_sharded = find_axis(&old, NULL);
    if (!find_axis(&now, was_sharded ? old.axis.name : NULL) || !is_surely_sharded(&now)) {
        return;
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *text = faults[i].find(&now);
        if (text != NULL && !(was_sharded && text_equal(text, faults[i].find(&old)))) {
            Place place = reviewer_blame(reviewer, now.workflow->path, now.job->id, "matrix steps");
            reviewer_find(reviewer, FINDING_UNTESTED, faults[i].code,
                          place.file != NULL ? place : reviewer->review->first_edit, "%s.", text);
            return;
        }
    }
}

void find_shard_gaps(Reviewer *reviewer)
{
    EACH (workflow, reviewer->sides.after->workflows) {
        const Workflow *before = NULL;
        if (!reviewer_judges(reviewer, *workflow, &before)) {
            continue;
        }
        EACH (job, (*workflow)->jobs) {
            compare_shards(reviewer, (Sharded){reviewer, *workflow, .job = job},
                           (Sharded){reviewer, before,
                                     .job = before != NULL ? job_find(before, job->id) : NULL});
        }
    }
}
