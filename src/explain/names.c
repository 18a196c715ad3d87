/* Matches recorded names to the legs of a plan: exactly, in another case, or by pattern. */
#include "ciplan/explain/names.h"

#include "ciplan/base/utf8.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *text;
    int leg, job; /* one of them is NONE */
} Pattern;

struct LegNames {
    Arena *arena;
    Map exact; /* name to NameFit */
    Map loose; /* the same by utf8_loose, for names that were typed or saved otherwise */
    VEC(const NameFit *) seen;
    Index seen_at; /* by the address of a recorded name, since the history holds each once */
    VEC(Pattern) patterns;
    const Plan *plan;
    LegNames *with_any_values; /* made when first needed */
};

static void add_to_fit(Arena *arena, NameFit *fit, const Pattern *pattern)
{
    Indexes *list = pattern->leg != NONE ? &fit->legs : &fit->jobs;
    int index = pattern->leg != NONE ? pattern->leg : pattern->job;
    if (list->count == 0 || list->items[list->count - 1] != index) {
        PUSH(arena, *list, index);
    }
}

static void add_name(LegNames *names, Pattern pattern)
{
    if (pattern.text == NULL) {
        return;
    }
    if (strchr(pattern.text, UNKNOWN_PART) != NULL) {
        PUSH(names->arena, names->patterns, pattern);
        return;
    }
    NameFit *fit = map_get(&names->exact, pattern.text);
    if (fit == NULL) {
        fit = NEW(names->arena, NameFit);
        fit->exact = true;
        map_put(names->arena, &names->exact, pattern.text, fit);
        map_put(names->arena, &names->loose, utf8_loose(names->arena, pattern.text), fit);
    }
    add_to_fit(names->arena, fit, &pattern);
}

LegNames *names_create(Arena *arena, const Plan *plan)
{
    LegNames *names = NEW(arena, LegNames);
    names->arena = arena;
    names->plan = plan;
    for (int i = 1; i < (int)plan->legs.count; i++) {
        const PlanLeg *leg = &plan->legs.items[i];
        if (!leg->is_call) {
            add_name(names, (Pattern){leg->name, i, NONE});
            add_name(names, (Pattern){leg->other_name, i, NONE});
        }
    }
    for (int i = 1; i < (int)plan->jobs.count; i++) {
        const PlanJob *job = &plan->jobs.items[i];
        add_name(names, (Pattern){job->skipped_name, NONE, i});
        for (int leg = job->first_leg; leg < job->first_leg + job->leg_count; leg++) {
            if (plan->legs.items[leg].is_call) {
                add_name(names, (Pattern){plan->legs.items[leg].name, NONE, i});
            }
        }
    }
    return names;
}

/* GitHub cuts a long part of a name and ends it with dots: what stood there is unknown. */
static const char *with_cuts_unknown(Arena *arena, const char *name)
{
    enum { KEPT_BYTES = 97 };
    Buffer text = {.arena = arena};
    for (const char *at = name; *at != '\0';) {
        bool is_cut =
            at - name >= KEPT_BYTES && (strcmp(at, "...") == 0 || text_starts_with(at, "... / "));
        buffer_putc(&text, (char)(is_cut ? UNKNOWN_PART : *at));
        at += is_cut ? strlen("...") : 1;
    }
    return buffer_text(&text);
}

/* Two patterns can stand for the same text exactly when their heads agree and their tails do. */
static bool patterns_meet(const char *a, const char *b)
{
    const char *x = a;
    const char *y = b;
    for (; *x != UNKNOWN_PART && *y != UNKNOWN_PART; x++, y++) {
        if (*x != *y) {
            return false;
        }
    }
    x = a + strlen(a) - 1;
    y = b + strlen(b) - 1;
    for (; *x != UNKNOWN_PART && *y != UNKNOWN_PART; x--, y--) {
        if (*x != *y) {
            return false;
        }
    }
    return true;
}

/* How many of the pattern's known characters the name shows, in order. */
static size_t known_characters(const char *pattern, const char *name)
{
    size_t total = 0;
    while (*pattern != '\0') {
        size_t length = strcspn(pattern, (const char[]){UNKNOWN_PART, '\0'});
        for (const char *at = name; length > 0 && *at != '\0'; at++) {
            size_t same = 0;
            while (same < length && at[same] == pattern[same]) {
                same++;
            }
            if (same == length || (same > 0 && at[same] == UNKNOWN_PART)) {
                total += same;
                name = at + same;
                break;
            }
        }
        pattern += length + (pattern[length] != '\0');
    }
    return total;
}

static const NameFit *fit_patterns(LegNames *names, const char *recorded)
{
    const char *name = with_cuts_unknown(names->arena, recorded);
    bool is_cut = strchr(name, UNKNOWN_PART) != NULL;
    NameFit *fit = NEW(names->arena, NameFit);
    size_t best_for_legs = 0;
    size_t best_for_jobs = 0;
    EACH (pattern, names->patterns) {
        if (is_cut ? !patterns_meet(pattern->text, name)
                   : !text_matches(pattern->text, name, UNKNOWN_PART)) {
            continue;
        }
        size_t score = known_characters(pattern->text, name);
        size_t *best = pattern->leg != NONE ? &best_for_legs : &best_for_jobs;
        if (score > *best) {
            *best = score;
            (pattern->leg != NONE ? &fit->legs : &fit->jobs)->count = 0;
        }
        if (score == *best) {
            add_to_fit(names->arena, fit, pattern);
        }
    }
    fit->jobs.count = best_for_jobs < best_for_legs ? 0 : fit->jobs.count;
    return fit;
}

const NameFit *names_fit(LegNames *names, const char *recorded)
{
    size_t at = (size_t)index_number(names->arena, &names->seen_at, (uintptr_t)recorded);
    if (at == names->seen.count) {
        const char *name = text_trim(names->arena, recorded);
        const NameFit *fit = map_get(&names->exact, name);
        if (fit == NULL || fit->legs.count == 0) {
            /* A job with an unknown name may be recorded under the name that another has skipped.
             */
            NameFit *both = arena_copy(names->arena, fit_patterns(names, name), 1, sizeof *fit);
            both->jobs = fit != NULL ? fit->jobs : both->jobs;
            both->exact = fit != NULL;
            const NameFit *other_case = map_get(&names->loose, utf8_loose(names->arena, name));
            fit =
                both->legs.count + both->jobs.count == 0 && other_case != NULL ? other_case : both;
        }
        PUSH(names->arena, names->seen, fit);
    }
    return names->seen.items[at];
}

/* NULL unless the name holds a value, and something else too. */
static const char *without_values(Arena *arena, const char *name, const Axes *axes)
{
    Buffer pattern = {.arena = arena};
    bool has_value = false;
    bool has_word = false;
    for (const char *at = name; at != NULL && *at != '\0';) {
        size_t length = 0;
        EACH (axis, *axes) {
            size_t own = strlen(axis->value);
            bool stands_alone = text_starts_with(at, axis->value) &&
                                !isalnum((unsigned char)at[own]) &&
                                (at == name || !isalnum((unsigned char)at[-1]));
            length = stands_alone && own > length ? own : length;
        }
        has_value |= length > 0;
        has_word |= length == 0 && isalpha((unsigned char)*at);
        buffer_putc(&pattern, (char)(length > 0 ? UNKNOWN_PART : *at));
        at += length > 0 ? length : 1;
    }
    return has_value && has_word ? buffer_text(&pattern) : NULL;
}

const NameFit *names_fit_other_values(LegNames *names, const char *recorded)
{
    const Plan *plan = names->plan;
    if (names->with_any_values == NULL) {
        LegNames *loose = names->with_any_values = NEW(names->arena, LegNames);
        loose->arena = names->arena;
        for (int i = 1; i < (int)plan->jobs.count; i++) {
            const PlanJob *job = &plan->jobs.items[i];
            const PlanLeg *caller = &plan->legs.items[job->caller];
            const ShardAxis *shards = job_traits(job->job)->shard_axis;
            add_name(
                loose,
                (Pattern){without_values(names->arena, job->skipped_name, &caller->axes), NONE, i});
            for (int leg = job->first_leg; leg < job->first_leg + job->leg_count; leg++) {
                const PlanLeg *planned = &plan->legs.items[leg];
                Axes axes = {0};
                EACH (axis, planned->axes) {
                    if (shards == NULL || !key_equal(axis->name, shards->name)) {
                        PUSH(names->arena, axes, *axis);
                    }
                }
                if (!planned->is_call && !job->elastic) {
                    add_name(loose, (Pattern){without_values(names->arena, planned->name, &axes),
                                              leg, NONE});
                }
            }
        }
    }
    return names_fit(names->with_any_values, recorded);
}
