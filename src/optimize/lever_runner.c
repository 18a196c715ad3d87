/* Moves a job to a runner that the repository already uses, or to a cheaper one of GitHub's. */
#include "ciplan/base/clock.h"
#include "ciplan/edit/needs.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/workflow/reach.h"

#include <math.h>
#include <string.h>

enum { LEAST_PASSES = 5, SLIM_MEAN_SECONDS = 90, SLIM_LONGEST_SECONDS = 5 * MINUTE_SECONDS };

typedef struct {
    const char *label;
    const char *doubt; /* follows "See that JOB" */
} Destination;

static const Destination SLIM = {"ubuntu-slim", "can do with one core, few tools and no Docker"};
static const Destination ARM = {"ubuntu-24.04-arm", "has tools and results that suit arm64"};
static const Destination LINUX = {"ubuntu-latest", "needs nothing of its present runner"};
static const Destination MACOS = {"macos-latest", "can do with fewer cores, on arm64"};
static const Destination WINDOWS = {"windows-latest", "can do with fewer cores"};

typedef struct {
    const Job *job;
    const char *label;
} Move;

static const Source *move_job(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Move *move = state;
    const Job *job = draft_job(draft, move->job);
    return job == NULL ||
                   !node_equal(node_get(job->node, "runs-on"), node_get(move->job->node, "runs-on"))
               ? NULL
               : patch_set(arena, draft->file->source, KEY_PATH(arena, "jobs", job->id, "runs-on"),
                           yaml_of_string(arena, move->label), NULL);
}

static size_t count_passes_on(const JobUse *use, const char *label)
{
    size_t count = 0;
    EACH (execution, use->executions) {
        count += execution->record->conclusion == CONCLUSION_SUCCESS &&
                 text_equal_nocase(execution->runner->labels, label);
    }
    return count;
}

static Variant variant_of(Arena *arena, const JobUse *use, Destination to)
{
    const char *id = use->job->id;
    Variant variant = {.title = arena_printf(arena, "Run \"%s\" on %s", id, to.label),
                       .rewrite = move_job,
                       .state = arena_copy(arena, &(Move){use->job, to.label}, 1, sizeof(Move))};
    size_t passes = count_passes_on(use, to.label);
    if (passes > 0) {
        add_note(arena, &variant.notes, "\"%s\" has %s there to go by.", id,
                 counted(arena, passes, "pass"));
    } else {
        add_note(arena, &variant.notes, "\"%s\" has never run there, so its speed is a guess.", id);
    }
    add_note(arena, &variant.doubts, "See that \"%s\" %s.", id, to.doubt);
    return variant;
}

static bool names(const char *label, const char *part)
{
    return node_holds_text(&(Node){.kind = NODE_STRING, .text = label}, part);
}

static bool is_like(const RunnerRow *other, const char *label, const Price *price)
{
    return other->price.macos == price->macos &&
           names(other->labels, "win") == names(label, "win") &&
           names(other->labels, "arm") == names(label, "arm") &&
           names(other->labels, "gpu") == names(label, "gpu");
}

/* The larger ones and the vendors' that are in use, whose labels are therefore known to work. */
static void propose_known(const Survey *survey, const JobUse *use, const char *label,
                          const Price *price, Proposals *proposals)
{
    Proposal proposal = proposal_for(survey, use, place_of_job_key(use->job, "runs-on"));
    EACH (other, survey->baseline->runners) {
        RunnerClass kind = other->price.runner_class;
        if (other->labels != NULL && strchr(other->labels, ',') == NULL &&
            !text_equal_nocase(other->labels, label) && !isnan(other->price.usd_per_minute) &&
            is_like(other, label, price) && (kind == RUNNER_LARGER || kind == RUNNER_VENDOR)) {
            Destination to = {other->labels, "finds there the tools and the memory that it needs"};
            PUSH(survey->arena, proposal.variants, variant_of(survey->arena, use, to));
        }
    }
    if (proposal.variants.count > 0) {
        PUSH(survey->arena, *proposals, proposal);
    }
}

static const Destination *cheaper_than(const Survey *survey, const JobUse *use, const char *label,
                                       const Price *price)
{
    Arena *arena = survey->arena;
    const Job *job = use->job;
    bool is_windows = names(label, "windows");
    if (price->runner_class != RUNNER_STANDARD) {
        return names(label, "gpu")   ? NULL
               : price->macos        ? &MACOS
               : is_windows          ? &WINDOWS
               : names(label, "arm") ? &ARM
                                     : &LINUX;
    }
    /* A public repository pays nothing for any standard runner. */
    if (survey->baseline->is_public) {
        return NULL;
    }
    if (price->macos || is_windows) {
        return job_names_any(arena, job, "lint format fmt docs spelling markdown") &&
                       !job_names_any(arena, job, "mac macos osx ios swift xcodebuild win windows")
                   ? &LINUX
                   : NULL;
    }
    if (node_get(job->node, "container") != NULL || node_get(job->node, "services") != NULL ||
        node_holds_text(job->node, "docker") || job_reach(arena, use->file, job) != NULL ||
        job_names_any(arena, job, "amd64 x64 x86 intel arm arm64 aarch64 riscv64 android")) {
        return NULL;
    }
    if (use->mean_pass_seconds <= SLIM_MEAN_SECONDS &&
        use->longest_pass_seconds <= SLIM_LONGEST_SECONDS) {
        return &SLIM;
    }
    return &ARM;
}

/* A job whose legs differ in their runner is left alone: the platform is their point. */
static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Node *runs_on = node_get(use->job->node, "runs-on");
    if (runs_on == NULL || runs_on->kind != NODE_STRING || use->passes < LEAST_PASSES ||
        !survey_is_notable(use) || node_get(use->job->node, "environment") != NULL) {
        return;
    }
    Price price = price_of(arena, survey->scope.settings, runs_on->text);
    if (price.runner_class == RUNNER_OWN) {
        return;
    }
    propose_known(survey, use, runs_on->text, &price, proposals);
    const Destination *to = cheaper_than(survey, use, runs_on->text, &price);
    if (to != NULL && !text_equal_nocase(to->label, runs_on->text)) {
        Proposal proposal = proposal_for(survey, use, place_of_job_key(use->job, "runs-on"));
        proposal.kind = arena_printf(arena, "Run jobs on %s", to->label);
        propose(survey, proposals, proposal, variant_of(arena, use, *to));
    }
}

const Lever LEVER_RUNNER = {
    .name = "runner", .summary = "Move jobs to other runners", .for_job = propose_for};
