/* Pairs the steps of two versions of one job. */
#include "ciplan/lineage/steps.h"

#include <math.h>

StepPairs steps_pair_same(Arena *arena, const LegSteps *before, const LegSteps *after)
{
    StepPairs pairs = {before, after, NEW_ARRAY(arena, int, after->count),
                       NEW_ARRAY(arena, bool, before->count)};
    for (size_t now = 0; now < after->count; now++) {
        pairs.former[now] = NONE;
        for (size_t old = 0; old < before->count && pairs.former[now] == NONE; old++) {
            if (!pairs.taken[old] && before->items[old].work == after->items[now].work) {
                pairs.former[now] = (int)old;
                pairs.taken[old] = true;
            }
        }
    }
    return pairs;
}

static Words words_of(Arena *arena, const LegStep *step)
{
    Words words = {0};
    words_add_step(arena, &words, step);
    words_settle(&words);
    return words;
}

static double likeness_by_words(const LegStep *a, const LegStep *b, const Words *of_a,
                                const Words *of_b)
{
    const double most = 0.95;
    if (a->work == b->work || a->written->kind != b->written->kind) {
        return a->work == b->work;
    }
    double likeness = most * words_likeness(of_a, of_b, NULL);
    bool same_action =
        a->written->action != NULL && text_equal(a->written->action, b->written->action);
    return same_action ? fmax(likeness, ALIKE_ENOUGH) : likeness;
}

double step_likeness(Arena *arena, const LegStep *a, const LegStep *b)
{
    Words of_a = words_of(arena, a);
    Words of_b = words_of(arena, b);
    return likeness_by_words(a, b, &of_a, &of_b);
}

static bool same_label(const Step *a, const Step *b)
{
    return (a->name != NULL && text_equal_nocase(a->name, b->name)) ||
           (a->id != NULL && text_equal_nocase(a->id, b->id));
}

void steps_pair_alike(Arena *arena, StepPairs *pairs)
{
    enum { MOST_CANDIDATES = 100000 };
    Words *old_words = NEW_ARRAY(arena, Words, pairs->before->count);
    for (size_t old = 0; old < pairs->before->count; old++) {
        old_words[old] =
            pairs->taken[old] ? (Words){0} : words_of(arena, &pairs->before->items[old]);
    }
    Candidates candidates = {0};
    for (size_t now = 0; now < pairs->after->count && candidates.count < MOST_CANDIDATES; now++) {
        const LegStep *step = &pairs->after->items[now];
        Words words = pairs->former[now] == NONE ? words_of(arena, step) : (Words){0};
        for (size_t old = 0; pairs->former[now] == NONE && old < pairs->before->count; old++) {
            const LegStep *was = &pairs->before->items[old];
            double score = likeness_by_words(was, step, &old_words[old], &words) +
                           ALIKE_ENOUGH * same_label(was->written, step->written);
            if (!pairs->taken[old] && score >= ALIKE_ENOUGH) {
                PUSH(arena, candidates, (Candidate){(int)old, (int)now, score});
            }
        }
    }
    candidates_settle(&candidates, pairs->former, pairs->taken);
}
