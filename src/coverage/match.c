/* Finds what does each command's work after the edit, in whichever job: the same command under the
 * same circumstances; else under circumstances that keep its platform and values; else a new
 * command that does as much; else the one that its step was rewritten to. A heir serves one group,
 * so that a dropped leg cannot hide behind its sibling. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/hash.h"
#include "ciplan/coverage/internal.h"

#include <ctype.h>
#include <string.h>

enum { MOST_COMPARISONS = 300000 };

typedef struct {
    Comparer *comparer;
    Index exact; /* into the groups after */
    Index by_key;
    VEC(WorkGroups) lists;
    WorkGroups added; /* those after whose command no job ran before */
    Index keys_before;
    Index held; /* of the jobs after */
    size_t comparisons;
} Matcher;

bool leg_keeps_platform(const CoveredLeg *now, const CoveredLeg *old)
{
    /* A label that tells no system most likely names a Linux machine. */
    return old->platform == NULL ||
           text_equal(old->platform, now->platform != NULL ? now->platform : "Linux");
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character);
}

static bool holds_value(const char *text, const char *value)
{
    size_t length = strlen(value);
    for (const char *at = text; length > 0 && (at = strstr(at, value)) != NULL; at++) {
        bool is_number = isdigit((unsigned char)*value);
        if ((at == text ||
             !(is_number ? isdigit((unsigned char)at[-1]) : is_word_character(at[-1]))) &&
            !is_word_character(at[length])) {
            return true;
        }
    }
    return false;
}

/* A value that the steps were given must still reach them. One that they were not may be a label.
 */
static bool keeps_value(const CoveredLeg *now, const CoveredLeg *old, const char *value)
{
    if (holds_value(now->text, value)) {
        return true;
    }
    if (holds_value(old->text, value)) {
        return false;
    }
    bool is_listed = false;
    EACH (own, now->values) {
        is_listed |= holds_value(own->value, value);
    }
    return is_listed || !isdigit((unsigned char)*value);
}

Strings leg_lost_values(Arena *arena, const CoveredLeg *now, const CoveredLeg *old)
{
    Strings lost = {0};
    EACH (axis, old->values) {
        for (const char *at = axis->value; *at != '\0'; at += strspn(at, ", ")) {
            const char *leaf = arena_strndup(arena, at, strcspn(at, ","));
            at += strlen(leaf);
            if (!keeps_value(now, old, leaf)) {
                PUSH(arena, lost, arena_printf(arena, "%s %s", axis->name, leaf));
            }
        }
    }
    return lost;
}

static uint64_t group_key(const CoveredWork *work)
{
    return hash_mix(work->key, work->setting_key);
}

static uint64_t step_key(const CoveredWork *work)
{
    uint64_t key =
        hash_mix((uintptr_t)work->job->expanded->job, work->step != NULL ? work->step->work : 0);
    return hash_mix(key, work->leg->key);
}

/* Where a pull request runs a step, the push of its branch only repeats that. */
static Index steps_of_pull_request(Arena *arena, const Coverage *coverage)
{
    Index runs = {0};
    EACH (work, coverage->work) {
        if (text_equal((*work)->job->run->happening->event.name, "pull_request")) {
            index_put(arena, &runs, step_key(*work), (*work)->runs);
        }
    }
    return runs;
}

/* Each job's commands, alone and with their circumstances. */
static Index work_by_job(Arena *arena, const Coverage *coverage)
{
    Index held = {0};
    EACH (work, coverage->work) {
        uintptr_t job = (uintptr_t)(*work)->job->expanded->job;
        index_put(arena, &held, hash_mix(job, (*work)->key), 0);
        index_put(arena, &held, hash_mix(job, group_key(*work)), 0);
    }
    return held;
}

/* Whether its job still runs the command, but under other circumstances. It then parts from the
 * jobs that shared these, whose conditions may be narrower. */
static bool parts_ways(const Matcher *matcher, const CoveredWork *old)
{
    const CoveredJob *now = job_after(matcher->comparer, old->job);
    uintptr_t job = now != NULL ? (uintptr_t)now->expanded->job : 0;
    return index_get(&matcher->held, hash_mix(job, old->key)) != NONE &&
           index_get(&matcher->held, hash_mix(job, group_key(old))) == NONE;
}

static WorkGroups groups_of(const Matcher *matcher, const ComparedSide *side, const Index *repeated,
                            Index *numbers)
{
    const Comparer *comparer = matcher->comparer;
    Arena *arena = comparer->arena;
    WorkGroups groups = {0};
    EACH (entry, side->coverage->work) {
        CoveredWork *work = *entry;
        uint64_t key = group_key(work) + (side == &comparer->before && parts_ways(matcher, work));
        When otherwise = text_equal(work->job->run->happening->event.name, "push")
                             ? index_get(repeated, step_key(work))
                             : NONE;
        if (otherwise != NONE && index_get(numbers, key) == NONE &&
            when_unless(comparer->logic, work->runs, otherwise) == WHEN_NEVER) {
            continue;
        }
        size_t number = (size_t)index_number(arena, numbers, key);
        if (groups.items == NULL || number == groups.count) {
            PUSH(arena, groups, NEW(arena, WorkGroup));
        }
        WorkGroup *group = groups.items[number];
        PUSH(arena, group->members, work);
        group->runs = when_or(comparer->logic, group->runs, work->runs);
        group->counts = when_or(comparer->logic, group->counts, work->counts);
    }
    return groups;
}

static bool keeps_circumstances(Matcher *matcher, const CoveredWork *now, const CoveredWork *old)
{
    return matcher->comparisons++ < MOST_COMPARISONS && leg_keeps_platform(now->leg, old->leg) &&
           leg_lost_values(matcher->comparer->arena, now->leg, old->leg).count == 0;
}

static bool has_member_in(const WorkGroup *group, const CoveredJob *job)
{
    EACH (member, group->members) {
        if (job != NULL && (*member)->job->expanded->job == job->expanded->job) {
            return true;
        }
    }
    return false;
}

static bool downloads(const CoveredJob *job)
{
    for (size_t i = 0; job != NULL && i < job->run->downloads.count; i++) {
        if (job->run->downloads.items[i].job == job) {
            return true;
        }
    }
    return false;
}

static void bequeath(WorkGroup *group, WorkGroup *heir, bool is_rewritten)
{
    if (heir != NULL) {
        group->heir = heir;
        group->is_rewritten = is_rewritten;
        heir->is_claimed = true;
    }
}

/* The first round takes only heirs in the same leg of the same job, so that no sibling takes them.
 */
static WorkGroup *heir_among(Matcher *matcher, const WorkGroup *group, const WorkGroups *candidates,
                             bool is_first_round)
{
    const CoveredWork *old = group->members.items[0];
    const CoveredJob *job = job_after(matcher->comparer, old->job);
    /* What a job built for itself may now be built once, and handed over. */
    bool may_share = !is_first_round && downloads(job);
    WorkGroup *best = NULL;
    int best_score = NONE;
    EACH (candidate, *candidates) {
        const CoveredWork *now = (*candidate)->members.items[0];
        bool is_own = has_member_in(*candidate, job);
        bool is_same_leg = is_own && (now->leg->key == old->leg->key ||
                                      text_equal(now->leg->leg->name, old->leg->leg->name));
        int score = 2 * ((*candidate)->runs == group->runs) + is_own;
        if ((!(*candidate)->is_claimed || (may_share && !is_own)) && score > best_score &&
            (is_same_leg || !is_first_round) && keeps_circumstances(matcher, now, old) &&
            (now->key == old->key || work_difference(matcher->comparer->arena, old, now) == NULL)) {
            best = *candidate;
            best_score = score;
        }
    }
    return best;
}

static Words words_of(Arena *arena, const CoveredWork *work)
{
    Words words = {0};
    EACH (word, work->words) {
        words_add(arena, &words, *word);
    }
    words_settle(&words);
    return words;
}

static void pair_rewritten(Matcher *matcher)
{
    const Comparer *comparer = matcher->comparer;
    Arena *arena = comparer->arena;
    const WorkGroups *olds = &comparer->before.groups;
    Candidates candidates = {0};
    for (size_t i = 0; i < olds->count; i++) {
        const CoveredWork *old = olds->items[i]->members.items[0];
        if (olds->items[i]->heir != NULL) {
            continue;
        }
        const CoveredJob *job = job_after(comparer, old->job);
        const Step *step = step_after(comparer->lineage, old);
        Words words = words_of(arena, old);
        for (size_t k = 0; k < matcher->added.count; k++) {
            const WorkGroup *group = matcher->added.items[k];
            const CoveredWork *now = group->members.items[0];
            if (group->is_claimed || (now->kind == WORK_CHECKS) != (old->kind == WORK_CHECKS) ||
                !has_member_in(group, job) || !keeps_circumstances(matcher, now, old)) {
                continue;
            }
            Words other = words_of(arena, now);
            double score = words_likeness(&words, &other, NULL) +
                           ALIKE_ENOUGH * (now->step == NULL || now->step->written == step);
            if (score >= ALIKE_ENOUGH) {
                PUSH(arena, candidates,
                     (Candidate){(int)i, (int)k, score + (now->leg->key == old->leg->key)});
            }
        }
    }
    int *former = NEW_ARRAY(arena, int, matcher->added.count + 1);
    memset(former, NONE, matcher->added.count * sizeof *former);
    candidates_settle(&candidates, former, NEW_ARRAY(arena, bool, olds->count + 1));
    for (size_t k = 0; k < matcher->added.count; k++) {
        if (former[k] != NONE) {
            bequeath(olds->items[former[k]], matcher->added.items[k], true);
        }
    }
}

static void index_groups(Matcher *matcher)
{
    Arena *arena = matcher->comparer->arena;
    EACH (work, matcher->comparer->before.coverage->work) {
        index_put(arena, &matcher->keys_before, (*work)->key, 0);
    }
    EACH (group, matcher->comparer->after.groups) {
        uint64_t key = (*group)->members.items[0]->key;
        size_t number = (size_t)index_number(arena, &matcher->by_key, key);
        if (number == matcher->lists.count) {
            PUSH(arena, matcher->lists, (WorkGroups){0});
        }
        PUSH(arena, matcher->lists.items[number], *group);
        if (index_get(&matcher->keys_before, key) == NONE) {
            PUSH(arena, matcher->added, *group);
        }
    }
}

static void take_exact_heirs(Matcher *matcher, bool with_parted)
{
    const Comparer *comparer = matcher->comparer;
    EACH (group, comparer->before.groups) {
        const CoveredWork *old = (*group)->members.items[0];
        int number = index_get(&matcher->exact, group_key(old));
        WorkGroup *heir = number != NONE ? comparer->after.groups.items[number] : NULL;
        /* The leg's name may still have a value that its steps no longer get. */
        if ((*group)->heir == NULL && heir != NULL && (with_parted || !parts_ways(matcher, old)) &&
            leg_lost_values(comparer->arena, heir->members.items[0]->leg, old->leg).count == 0) {
            bequeath(*group, heir, false);
        }
    }
}

/* By the same command, and then by a new one that does as much. */
static void take_like_heirs(Matcher *matcher, bool is_first_round)
{
    const Comparer *comparer = matcher->comparer;
    for (int is_new = 0; is_new < 2; is_new++) {
        EACH (group, comparer->before.groups) {
            const CoveredWork *old = (*group)->members.items[0];
            int number = index_get(&matcher->by_key, old->key);
            const WorkGroups *candidates = is_new           ? &matcher->added
                                           : number != NONE ? &matcher->lists.items[number]
                                                            : NULL;
            WorkGroup *heir = (*group)->heir == NULL && candidates != NULL
                                  ? heir_among(matcher, *group, candidates, is_first_round)
                                  : NULL;
            bequeath(*group, heir,
                     heir != NULL &&
                         work_difference(comparer->arena, old, heir->members.items[0]) != NULL);
        }
    }
}

void match_work(Comparer *comparer)
{
    Matcher matcher = {comparer, .held = work_by_job(comparer->arena, comparer->after.coverage)};
    ComparedSide *before = &comparer->before;
    Index repeated = steps_of_pull_request(comparer->arena, before->coverage);
    before->groups = groups_of(&matcher, before, &repeated, &(Index){0});
    comparer->after.groups = groups_of(&matcher, &comparer->after, &(Index){0}, &matcher.exact);
    index_groups(&matcher);
    /* Work that parts ways looks in its own leg before it may take another job's copy. */
    take_exact_heirs(&matcher, false);
    take_like_heirs(&matcher, true);
    take_exact_heirs(&matcher, true);
    take_like_heirs(&matcher, false);
    pair_rewritten(&matcher);
}
