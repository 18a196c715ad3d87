/* Prices the legs of a matrix, and takes some away. */
#include "ciplan/optimize/legs.h"

#include "ciplan/edit/editor.h"

static size_t count_calls(const ExpandedJobs *jobs, const JobUse *use)
{
    size_t count = 0;
    EACH (job, *jobs) {
        count += text_equal(job->workflow->path, use->file->path) &&
                 text_equal(job->job->id, use->job->id);
        EACH (leg, job->legs) {
            count += count_calls(&leg->callee_jobs, use);
        }
    }
    return count;
}

/* NULL unless the runs of its workflow hold the job exactly once. */
static const ExpandedJob *expand_job(const Editor *editor, const JobUse *use, Selection *selection)
{
    *selection = (Selection){.workflow = project_find(editor->project, use->top->path),
                             .jobs = editor_expand(editor, use->top->path)};
    return count_calls(&selection->jobs, use) == 1
               ? expanded_find(&selection->jobs, use->file->path, use->job->id)
               : NULL;
}

/* A leg that calls a workflow lends its name to the jobs in that. */
static bool is_within(Arena *arena, const char *name, const Leg *leg)
{
    return text_equal(name, leg->shown_name) ||
           text_starts_with(name, arena_printf(arena, "%s / ", leg->shown_name));
}

static PricedLeg price_leg(const Survey *survey, const JobUse *use, const Leg *leg)
{
    Arena *arena = survey->arena;
    PricedLeg priced = {.matrix = leg_matrix(arena, leg), .name = leg->shown_name};
    EACH (row, use->rows) {
        if (is_within(arena, (*row)->name, leg)) {
            priced.spend += survey_spend(survey, (*row)->cost_usd, (*row)->unpriced_minutes);
        }
    }
    EACH (name, survey->request->options->required_checks) {
        priced.is_required |=
            is_within(arena, *name, leg) || text_matches(leg->name, *name, UNKNOWN_PART);
    }
    return priced;
}

PricedMatrix matrix_priced(const Survey *survey, const JobUse *use)
{
    Arena *arena = survey->arena;
    PricedMatrix priced = {0};
    const Node *written = node_get(node_get(use->job->node, "strategy"), "matrix");
    if (written == NULL || node_holds_text(written, "${{") || !survey_is_notable(use) ||
        node_get(use->job->node, "environment") != NULL) {
        return priced;
    }
    Editor editor = {arena, survey->request->project, &survey->scope, .option = ""};
    Selection selection;
    const ExpandedJob *job = expand_job(&editor, use, &selection);
    ShardAxis shards;
    bool is_sharded = survey_shard_axis(survey, use->job, &shards);
    for (size_t i = 0; job != NULL && i < job->legs.count; i++) {
        PricedLeg leg = price_leg(survey, use, &job->legs.items[i]);
        PUSH(arena, priced.legs, leg);
        for (size_t key = 0; key < leg.matrix->count; key++) {
            const char *name = leg.matrix->keys[key]->text;
            if (!is_sharded || !text_equal_nocase(name, shards.name)) {
                strings_add_once(arena, &priced.keys, name);
            }
        }
    }
    return priced;
}

static bool is_dropped(const LegDrop *drop, const Node *matrix)
{
    EACH (pattern, drop->patterns) {
        if (leg_fits(matrix, *pattern)) {
            return true;
        }
    }
    return false;
}

const Source *rewrite_without_legs(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const LegDrop *drop = state;
    Editor editor = {arena, draft->project, &draft->survey->scope, .option = "",
                     .event = drop->event};
    Selection selection;
    const ExpandedJob *job = expand_job(&editor, drop->use, &selection);
    if (job == NULL) {
        return NULL;
    }
    bool *picked = NEW_ARRAY(arena, bool, job->legs.count);
    size_t count = 0;
    for (size_t i = 0; i < job->legs.count; i++) {
        picked[i] = is_dropped(drop, leg_matrix(arena, &job->legs.items[i]));
        count += picked[i];
    }
    bool done = count > 0 && count < job->legs.count &&
                edit_drop_legs(&editor, &selection, &(Target){.job = job, .picked = picked});
    return done ? project_find(editor.project, draft->file->path)->source : NULL;
}

const Node *leg_pattern(Arena *arena, const Node *matrix, const Strings *keys)
{
    const Node *pattern = node_of_kind(arena, NODE_MAP, STYLE_FLOW);
    EACH (key, *keys) {
        const Node *value = node_get(matrix, *key);
        if (value != NULL) {
            pattern = node_with_inserted(arena, pattern, pattern->count,
                                         node_of_string(arena, *key), value);
        }
    }
    return pattern;
}
