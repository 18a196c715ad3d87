/* Tries each variant on the runs of the workflows that hold its file, and keeps those that gain.
 * What other workflows feel of it, through shared runners or groups, is left to the search. */
#include "ciplan/base/file.h"
#include "ciplan/edit/unified.h"
#include "ciplan/optimize/search.h"

/* The workflows around one file, with their own replay. */
typedef struct {
    Arena *arena;
    Judge judge;
    Rating baseline;
    double spend_share, wait_share; /* of the whole history's */
    const Project *freed;           /* with the free edits that were kept so far */
} Neighbourhood;

static const Project *with_sources(Arena *arena, const Project *project, const Sources *edited)
{
    Sources files = {0};
    EACH (old, project->files) {
        const Source *now = sources_find(edited, (*old)->path);
        PUSH(arena, files, now != NULL ? now : *old);
    }
    const Project *result = project_with_files(arena, project, files, NULL);
    for (size_t i = 0; i < project->workflows.count; i++) {
        if (result->workflows.items[i]->broken && !project->workflows.items[i]->broken) {
            return NULL;
        }
    }
    return result;
}

const Project *tweaks_apply(Arena *arena, const Survey *survey, const Project *project,
                            const Tweaks *tweaks)
{
    Sources pending = {0}; /* they are loaded together, but before a second edit of one */
    bool is_edited = false;
    EACH (each, *tweaks) {
        const Tweak *tweak = *each;
        const Workflow *surveyed = tweak->proposal->file;
        if (sources_find(&pending, surveyed->path) != NULL) {
            project = with_sources(arena, project, &pending);
            pending = (Sources){0};
        }
        if (project == NULL) {
            return NULL;
        }
        Draft draft = {arena, survey, project, project_find(project, surveyed->path)};
        const Source *edited = draft.file->source == surveyed->source
                                   ? tweak->edited
                                   : variant_rewrite(&draft, tweak->variant);
        if (edited != NULL) {
            PUSH(arena, pending, edited);
            is_edited = true;
        }
    }
    return is_edited ? with_sources(arena, project, &pending) : NULL;
}

/* Its callers, what is tied to those by workflow_run, and all that any of them calls. */
static const Project *project_around(Arena *arena, const Project *project, const Workflow *file)
{
    VEC(const Workflow *) members = {0};
    bool *is_member = NEW_ARRAY(arena, bool, project->workflows.count);
    PUSH(arena, members, file);
    Sources files = {0};
    for (size_t next = 0; next < members.count; next++) {
        const Workflow *member = members.items[next];
        for (size_t i = 0; i < project->workflows.count; i++) {
            const Workflow *other = project->workflows.items[i];
            if (!is_member[i] &&
                (workflow_reaches(other, file->path) || workflow_reaches(member, other->path) ||
                 workflow_follows(other, member) || workflow_follows(member, other))) {
                is_member[i] = true;
                PUSH(arena, members, other);
                PUSH(arena, files, other->source);
            }
        }
    }
    return project_with_files(arena, project, files, NULL);
}

static int by_address(const void *a, const void *b)
{
    return ORDER(*(const RunRecord *const *)a, *(const RunRecord *const *)b);
}

static Neighbourhood neighbourhood_open(const Judge *whole, const Workflow *file)
{
    const Survey *survey = whole->survey;
    Arena *arena = arena_create();
    Runs runs = {0};
    double spend = 0;
    double critical_seconds = 0;
    EACH (use, survey->workflows) {
        if (workflow_reaches(use->workflow, file->path)) {
            spend += use->spend;
            critical_seconds += use->critical_seconds;
            EACH (run, use->runs) {
                PUSH(arena, runs, *run);
            }
        }
    }
    Neighbourhood near = {.arena = arena, .judge = *whole, .spend_share = 1, .wait_share = 1};
    const History *all = survey->request->history;
    if (!survey->has_history) {
        near.judge.project = project_around(arena, whole->project, file);
    } else if (runs.count < all->runs.count || limits_exist(whole->limits)) {
        SORT(runs, by_address);
        History *history = arena_copy(arena, all, 1, sizeof *all);
        history->runs.items = NULL;
        history->runs.count = history->runs.capacity = 0;
        EACH (run, runs) {
            PUSH(arena, history->runs, **run);
        }
        near.judge =
            judge_for_part(arena, whole, project_around(arena, whole->project, file), history);
        near.spend_share = survey->spend > 0 ? spend / survey->spend : 1;
        near.wait_share =
            survey->critical_seconds > 0 ? critical_seconds / survey->critical_seconds : 1;
    }
    near.baseline = judge_rate_forecast(&near.judge, near.judge.baseline);
    near.freed = near.judge.project;
    return near;
}

static const Project *with_tweak(const Neighbourhood *near, const Project *project,
                                 const Tweak *tweak)
{
    return tweaks_apply(near->arena, near->judge.survey, project, &(Tweaks){&tweak, 1, 1});
}

static bool gains_over(const Neighbourhood *near, Rating from, const Project *edited, Tweak *tweak)
{
    Rating to;
    if (!judge_rate(&near->judge, edited, &to)) {
        return false;
    }
    Gain gain = gain_between(tweak->proposal->lever, from, to);
    tweak->gain =
        (Gain){.spend = gain.spend * near->spend_share, .wait = gain.wait * near->wait_share};
    return !gain.loses_results && (gain.spend >= LEAST_GAIN || tweak->gain.wait > 0);
}

/* As !cancelled() does only once runs are cancelled. */
static bool gains_after_others(const Neighbourhood *near, Tweak *tweak)
{
    Rating from;
    tweak->builds_on_plan = true;
    return tweak->proposal->lever->is_free && near->freed != near->judge.project &&
           judge_rate(&near->judge, near->freed, &from) &&
           gains_over(near, from, with_tweak(near, near->freed, tweak), tweak);
}

static const Source *source_kept(Arena *arena, const Source *source)
{
    Source *copy = arena_copy(arena, source, 1, sizeof *source);
    copy->path = arena_strdup(arena, source->path);
    copy->text = arena_strndup(arena, source->text, source->length);
    return copy;
}

/* NULL if the variant gains nothing, or is unsound. */
static const Tweak *sieve(Neighbourhood *near, const Proposal *proposal, const Variant *variant)
{
    const Survey *survey = near->judge.survey;
    const Project *project = near->judge.project;
    Draft draft = {near->arena, survey, project, project_find(project, proposal->file->path)};
    Tweak tweak = {proposal, variant, .edited = variant_rewrite(&draft, variant)};
    const Project *edited = with_tweak(near, project, &tweak);
    if (edited == NULL ||
        (survey->has_history && !gains_over(near, near->baseline, edited, &tweak) &&
         !gains_after_others(near, &tweak))) {
        return NULL;
    }
    tweak.proof = proof_of_variant(survey, proposal, variant, project, edited);
    if (tweak.proof.fault != NULL) {
        EACH (use, proposal->jobs) {
            if (variant == proposal->variants.items) {
                add_note(survey->arena, (*use)->obstacles, "%s is not offered: %s",
                         proposal->lever->name, tweak.proof.fault);
            }
        }
        return NULL;
    }
    if (proposal->lever->is_free && tweak.proof.standing == STANDING_PROVEN) {
        const Project *freed = with_tweak(near, near->freed, &tweak);
        near->freed = freed != NULL ? freed : near->freed;
    }
    tweak.edited = source_kept(survey->arena, tweak.edited);
    return arena_copy(survey->arena, &tweak, 1, sizeof tweak);
}

static int by_proposal(const void *a, const void *b)
{
    const Tweak *x = *(const Tweak *const *)a;
    const Tweak *y = *(const Tweak *const *)b;
    return x->proposal != y->proposal ? ORDER(x->proposal, y->proposal)
                                      : ORDER(x->variant, y->variant);
}

Tweaks sieve_proposals(const Judge *judge, const Proposals *proposals)
{
    static const double SHARE_OF_WORK = 0.5;
    const Survey *survey = judge->survey;
    Tweaks kept = {0};
    size_t done = 0;
    EACH (file, judge->project->workflows) {
        Neighbourhood near = {0};
        EACH (proposal, *proposals) {
            if (proposal->file != *file) {
                continue;
            }
            survey_progress(survey, SHARE_OF_WORK * (double)done++ / (double)proposals->count,
                            arena_printf(survey->arena, "trying %s", proposal->lever->name));
            near = near.arena != NULL ? near : neighbourhood_open(judge, *file);
            EACH (variant, proposal->variants) {
                const Tweak *tweak = sieve(&near, proposal, variant);
                if (tweak != NULL) {
                    PUSH(survey->arena, kept, tweak);
                }
            }
        }
        if (near.arena != NULL) {
            arena_destroy(near.arena);
        }
    }
    SORT(kept, by_proposal);
    return kept;
}
