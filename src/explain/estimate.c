#include "ciplan/explain/estimate.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/file.h"
#include "ciplan/workflow/traits.h"

#include <math.h>
#include <string.h>

/* The logarithm of a leg's mean time is the job's, plus an effect for each of its axis values.
 */
typedef struct {
    const Axis *axis;
    double effect, sum, weight;
} Level;

typedef struct {
    int recorded_leg;
    double residual, weight;
    Indexes levels;
} Sibling;

struct AxisEffects {
    VEC(Level) levels;
    VEC(Sibling) siblings;
    Index by_value;
    double mean, scatter, residual_spread;
};

static uint64_t level_key(const Axis *axis)
{
    return hash_text(hash_text(0, axis->name), axis->value);
}

static void add_sibling(Arena *arena, AxisEffects *effects, const RecordedLeg *recorded_leg,
                        int index)
{
    Sibling sibling = {.recorded_leg = index,
                       .residual = log(fmax(recorded_leg->estimate.seconds, 1)),
                       .weight = sqrt((double)recorded_leg->passes.count)};
    EACH (axis, recorded_leg->planned->axes) {
        int level = index_number(arena, &effects->by_value, level_key(axis));
        if ((size_t)level == effects->levels.count) {
            PUSH(arena, effects->levels, (Level){.axis = axis});
        }
        PUSH(arena, sibling.levels, level);
    }
    PUSH(arena, effects->siblings, sibling);
}

/* Moves what each value's legs have in common from their residuals to its effect. Unlike a solved
 * regression this needs no care where axes go together, as they do under `include`. */
static void absorb(AxisEffects *effects, double step)
{
    Level *levels = effects->levels.items;
    EACH (level, effects->levels) {
        level->sum = level->weight = 0;
    }
    EACH (sibling, effects->siblings) {
        EACH (at, sibling->levels) {
            levels[*at].sum += sibling->weight * sibling->residual;
            levels[*at].weight += sibling->weight;
        }
    }
    EACH (level, effects->levels) {
        level->sum *= step / level->weight;
        level->effect += level->sum;
    }
    EACH (sibling, effects->siblings) {
        EACH (at, sibling->levels) {
            sibling->residual -= levels[*at].sum;
        }
    }
}

static double root_mean_square(const AxisEffects *effects)
{
    double sum = 0;
    EACH (sibling, effects->siblings) {
        sum += sibling->residual * sibling->residual;
    }
    return sqrt(sum / (double)effects->siblings.count);
}

const AxisEffects *effects_fit(Arena *arena, const Facts *facts, const Indexes *legs)
{
    enum { ROUNDS = 60 };
    AxisEffects *effects = NEW(arena, AxisEffects);
    size_t most_axes = 1;
    EACH (index, *legs) {
        const RecordedLeg *recorded_leg = &facts->legs.items[*index];
        if (recorded_leg->passes.count > 0) {
            add_sibling(arena, effects, recorded_leg, *index);
            most_axes = recorded_leg->planned->axes.count > most_axes
                            ? recorded_leg->planned->axes.count
                            : most_axes;
        }
    }
    if (effects->siblings.count == 0) {
        return NULL;
    }
    EACH (sibling, effects->siblings) {
        effects->mean += sibling->residual / (double)effects->siblings.count;
    }
    EACH (sibling, effects->siblings) {
        sibling->residual -= effects->mean;
    }
    effects->scatter = root_mean_square(effects);
    for (int round = 0; round < ROUNDS; round++) {
        absorb(effects, 1 / (double)most_axes);
    }
    effects->residual_spread = root_mean_square(effects);
    return effects;
}

/* A value never seen is taken as one more of its axis: it has their mean effect and their variance.
 * A few values can be alike by chance, so a usual variance counts as two more of them. */
static double unseen_effect(const AxisEffects *effects, const char *name, double *variance)
{
    const double usual_variance = 0.15 * 0.15;
    const double lone_variance = 0.3 * 0.3;
    double count = 0;
    double sum = 0;
    double squares = 0;
    EACH (level, effects->levels) {
        if (strcmp(level->axis->name, name) == 0) {
            count++;
            sum += level->effect;
            squares += level->effect * level->effect;
        }
    }
    if (count < 2) {
        *variance += lone_variance;
        return sum;
    }
    double scatter = fmax(squares - sum * sum / count, 0);
    *variance += (scatter + 2 * usual_variance) / (count + 1) * (1 + 1 / count);
    return sum / count + scatter / count / 2;
}

static Estimate from_siblings(const Facts *facts, const AxisEffects *effects, const Axes *axes)
{
    const double least_spread = 0.03;
    const double one_run_spread = 0.2;
    double predicted = effects->mean;
    double variance =
        least_spread * least_spread + 4 * effects->residual_spread * effects->residual_spread;
    double shared_variance = 0;
    uint64_t shared_key = 0;
    EACH (axis, *axes) {
        int level = index_get(&effects->by_value, level_key(axis));
        shared_key += level == NONE ? level_key(axis) : 0;
        predicted += level != NONE ? effects->levels.items[level].effect
                                   : unseen_effect(effects, axis->name, &shared_variance);
    }
    const RecordedLeg *nearest = NULL;
    size_t most = 0;
    EACH (sibling, effects->siblings) {
        const RecordedLeg *recorded_leg = &facts->legs.items[sibling->recorded_leg];
        size_t shared = axes_shared(axes, &recorded_leg->planned->axes);
        if (nearest == NULL || shared > most ||
            (shared == most && recorded_leg->key < nearest->key)) {
            nearest = recorded_leg;
            most = shared;
        }
    }
    variance += axes->count == 0 ? effects->scatter * effects->scatter : 0;
    variance +=
        nearest != NULL ? one_run_spread * one_run_spread / (double)nearest->passes.count : 0;
    return (Estimate){.origin = ORIGIN_SIBLINGS,
                      .leg_id = nearest != NULL ? (int)(nearest - facts->legs.items) : NONE,
                      .seconds = (float)exp(predicted),
                      .spread = (float)sqrt(variance),
                      .shared_spread = (float)sqrt(shared_variance),
                      .shared_key = shared_key};
}

bool step_filters_paths(const Step *step)
{
    return step->action != NULL && (text_ends_with(step->action, "/paths-filter") ||
                                    text_ends_with(step->action, "/changed-files"));
}

bool job_is_brief(const Job *job)
{
    bool gets_code = false;
    bool filters = false;
    bool does_more = false;
    EACH (step, job_traits(job)->steps) {
        gets_code |= step->kind == STEP_CHECKOUT || step->kind == STEP_DOWNLOAD;
        filters |= step_filters_paths(step);
        does_more |= step->kind != STEP_CHECKOUT && !step_filters_paths(step);
    }
    return (job_traits(job)->is_roll_up && !gets_code) || (filters && !does_more);
}

Estimate estimate_leg(const Facts *facts, const AxisEffects *effects, const char *workflow,
                      const Job *job, const char *name, const Axes *axes)
{
    enum { ROUNDING_SPREAD_SECONDS = 15 }; /* of a time worked back from billed minutes */
    EACH (row, facts->history->typical) {
        bool same_file = row->path == NULL || workflow == NULL ||
                         text_equal(path_basename(row->path), path_basename(workflow));
        if (same_file && row->seconds >= 0 && text_matches(name, row->name, UNKNOWN_PART)) {
            return (Estimate){.origin = ORIGIN_TYPICAL,
                              .leg_id = NONE,
                              .seconds = (float)row->seconds,
                              .spread = row->from_minutes
                                            ? (float)(ROUNDING_SPREAD_SECONDS /
                                                      fmax(row->seconds, MINUTE_SECONDS))
                                            : 0,
                              .failure_share = (float)fmax(row->failure_share, 0)};
        }
    }
    if (effects != NULL) {
        return from_siblings(facts, effects, axes);
    }
    return (Estimate){.origin = ORIGIN_DEFAULT,
                      .leg_id = NONE,
                      .seconds =
                          job != NULL && job_is_brief(job) ? BRIEF_SECONDS : DEFAULT_JOB_SECONDS};
}
