/* Dice's coefficient over sets of words, and greedy pairing. */
#include "ciplan/lineage/likeness.h"

#include "ciplan/base/hash.h"

#include <ctype.h>

void words_add(Arena *arena, Words *words, const char *text)
{
    while (text != NULL && *text != '\0') {
        size_t length = 0;
        while (isalnum((unsigned char)text[length]) || (signed char)text[length] < 0) {
            length++;
        }
        if (length > 0) {
            PUSH(arena, *words, hash_bytes(0, text, length));
        }
        text += length > 0 ? length : 1;
    }
}

void words_add_step(Arena *arena, Words *words, const LegStep *step)
{
    words_add(arena, words, step->written->action);
    words_add(arena, words, step->script);
    words_add(arena, words, step->written->working_directory);
    EACH (input, step->inputs) {
        words_add(arena, words, input->value);
    }
}

static int by_value(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void words_settle(Words *words)
{
    SORT(*words, by_value);
    size_t kept = 0;
    EACH (word, *words) {
        if (kept == 0 || words->items[kept - 1] != *word) {
            words->items[kept++] = *word;
        }
    }
    words->count = kept;
}

double words_likeness(const Words *a, const Words *b, const Index *uses)
{
    double shared = 0;
    double all = 0;
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        int order = i == a->count ? 1 : k == b->count ? -1 : ORDER(a->items[i], b->items[k]);
        int used = uses != NULL ? index_get(uses, order <= 0 ? a->items[i] : b->items[k]) : 1;
        double weight = (order == 0 ? 2.0 : 1.0) / (used > 1 ? used : 1);
        shared += order == 0 ? weight : 0;
        all += weight;
        i += order <= 0;
        k += order >= 0;
    }
    return all > 0 ? shared / all : 0;
}

static int best_first(const void *a, const void *b)
{
    const Candidate *x = a;
    const Candidate *y = b;
    if (x->score != y->score) {
        return ORDER(y->score, x->score);
    }
    return x->after != y->after ? ORDER(x->after, y->after) : ORDER(x->before, y->before);
}

void candidates_settle(Candidates *candidates, int *former, bool *taken)
{
    SORT(*candidates, best_first);
    EACH (candidate, *candidates) {
        if (former[candidate->after] == NONE && !taken[candidate->before]) {
            former[candidate->after] = candidate->before;
            taken[candidate->before] = true;
        }
    }
}
