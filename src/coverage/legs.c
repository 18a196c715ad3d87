/* The circumstances of a leg: its platform, its matrix values, its tools' versions and its shard.
 */
#include "ciplan/coverage/internal.h"

#include "ciplan/base/hash.h"
#include "ciplan/workflow/mention.h"
#include "ciplan/workflow/shards.h"

#include <stdlib.h>
#include <string.h>

static bool holds_part(const char *labels, const char *part)
{
    size_t length = strlen(part);
    for (const char *at = labels; (at = strstr(at, part)) != NULL; at++) {
        bool starts = at == labels || at[-1] < 'a' || at[-1] > 'z';
        if (starts && (at[length] < 'a' || at[length] > 'z')) {
            return true;
        }
    }
    return false;
}

/* By the conventions of GitHub's labels, which other vendors keep. */
static const char *platform_of(Arena *arena, const Strings *runs_on)
{
    static const char *const SYSTEMS[][2] = {
        {"windows", "Windows"}, {"win", "Windows"},  {"macos", "macOS"}, {"mac", "macOS"},
        {"xcode", "macOS"},     {"ubuntu", "Linux"}, {"linux", "Linux"}};
    const char *labels = text_lower(arena, strings_join(arena, runs_on, ","));
    const char *system = NULL;
    for (size_t i = 0; i < COUNT_OF(SYSTEMS) && system == NULL; i++) {
        system = holds_part(labels, SYSTEMS[i][0]) ? SYSTEMS[i][1] : NULL;
    }
    const char *variety = holds_part(labels, "gpu") ? " with a GPU" : "";
    if (text_equal(system, "macOS")) {
        variety = holds_part(labels, "intel") || holds_part(labels, "large") ? " (Intel)" : variety;
    } else if (holds_part(labels, "arm") || holds_part(labels, "aarch")) {
        variety = " (arm)";
    }
    return system != NULL || *variety != '\0'
               ? arena_printf(arena, "%s%s", system != NULL ? system : "Linux", variety)
               : NULL;
}

bool job_shard_axis(const CoverageFrame *frame, const ExpandedJob *job, ShardAxis *axis)
{
    const Settings *settings = frame->query->settings;
    const char *named = settings != NULL ? setting_lookup(&settings->shards, job->job->id) : NULL;
    return job->has_matrix && shard_axis_find(job->job, named, axis) &&
           (named != NULL || axis->fractional || name_sense(axis->name) != SENSE_NONE ||
            job_mentions(job->job, NULL, "job-total") ||
            shard_totals_find(frame->arena, job->workflow, job->job, axis).count > 0);
}

static bool counts_shards(const Axis *value)
{
    NameSense sense = value->value[strspn(value->value, "0123456789/")] == '\0'
                          ? name_sense(value->name)
                          : SENSE_NONE;
    return sense == SENSE_SHARD || sense == SENSE_TOTAL;
}

/* Those of its callers come first. */
static void read_values(LegReading *reading, const CoveredJob *job, const Leg *leg,
                        const Strings *labels)
{
    Arena *arena = reading->text.arena;
    if (job->caller != NULL) {
        read_values(reading, job->caller, job->calling_leg, labels);
    }
    ShardAxis axis = {0};
    bool has_axis = job_shard_axis(job->run->frame, job->expanded, &axis);
    Axes values = axes_merge(arena, &(Axes){0}, leg->axes);
    reading->leg->is_open |= job->expanded->matrix_unknown;
    EACH (value, values) {
        bool is_axis = has_axis && text_equal_nocase(value->name, axis.name);
        if (is_axis) {
            reading->sharded_job = job->expanded->job;
            reading->axis = axis;
            reading->position = (int)strtol(value->value, NULL, 10);
        }
        if (is_axis || counts_shards(value)) {
            reading->is_sharded = true;
        } else if (!strings_contain(labels, value->value)) {
            PUSH(arena, reading->leg->values, *value);
            reading->leg->key += hash_text(0, value->value);
        }
    }
}

static void add_text(LegReading *reading, const char *text, bool tells_legs_apart)
{
    buffer_puts(&reading->text, text);
    buffer_putc(&reading->text, '\n');
    reading->leg->key += tells_legs_apart ? hash_text(1, text) : 0;
}

LegReading leg_read(const CoveredJob *job, const Leg *leg, const StepWalk *walk,
                    const LegStep *whole)
{
    Arena *arena = walk->arena;
    LegReading reading = {NEW(arena, CoveredLeg), .text = {.arena = arena}};
    *reading.leg = (CoveredLeg){leg, platform_of(arena, &leg->runs_on),
                                .key = hash_text(0, strings_join(arena, &leg->runs_on, ","))};
    for (size_t i = 0; job->is_required && i < job->run->frame->query->required_checks.count; i++) {
        reading.leg->is_required |=
            leg_reports(job->expanded, leg, job->run->frame->query->required_checks.items[i]);
    }
    read_values(&reading, job, leg, &leg->runs_on);
    EACH (setting, *job_surroundings(job->expanded->job)) {
        if (text_starts_with(setting->key, "container") ||
            text_starts_with(setting->key, "services")) {
            add_text(&reading, walk_text(walk, whole, setting->value),
                     text_equal(setting->key, "container") ||
                         text_ends_with(setting->key, ".image"));
        }
    }
    return reading;
}

void leg_read_step(LegReading *reading, const StepWalk *walk, const LegStep *step,
                   const Script *script)
{
    bool is_tool = step->written->kind == STEP_TOOL;
    add_text(reading, script->text, false);
    EACH (variable, script->env) {
        add_text(reading, variable->value, false);
    }
    EACH (input, step->written->inputs) {
        add_text(reading, walk_text(walk, step, input->value),
                 is_tool && (text_ends_with(input->key, "version") ||
                             text_equal(input->key, "toolchain")));
    }
    if (is_tool && strstr(step->written->action, "toolchain") != NULL) {
        add_text(reading, step->written->uses, true);
    }
    const char *folder =
        walk_default(walk, step, step->written->working_directory, "working-directory");
    add_text(reading, folder != NULL ? folder : "", false);
}

Share leg_share(const LegReading *reading, const CoveredWork *work)
{
    const Step *written = work->step != NULL ? leg_step_outermost(work->step)->written : NULL;
    /* The job's env reaches a step for one shard too. */
    bool reads_env = written == NULL || written->condition == NULL || written->env.count > 0;
    Share share = share_stated(&work->words, reads_env ? &work->env : NULL, reading->is_sharded);
    const Job *job = work->job->expanded->job;
    if (share.total == 0 && job == reading->sharded_job &&
        (written == NULL ||
         (written->condition == NULL && shard_step_is_work(job, &reading->axis, written->node)))) {
        share = (Share){reading->position, reading->axis.count, false};
    }
    return share;
}
