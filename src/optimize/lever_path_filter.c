/* Skips jobs on pull requests that change only what those jobs seem not to read: prose, and in a
 * monorepo the folders beside their own. The patterns are those that recorded runs needed. */
#include "ciplan/edit/needs.h"
#include "ciplan/edit/tree.h"
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"
#include "ciplan/review/compare.h"

#include <string.h>

/* Git is asked once for each, so the patterns come from a sample. */
enum { MOST_RUNS_EXAMINED = 100, LEAST_RUNS = 3 };

/* GitHub and dorny/paths-filter read these alike. */
static const char *const PROSE[] = {"docs/**",  "doc/**",    "**/*.md",
                                    "**/*.rst", "**/*.adoc", "LICENSE*"};

typedef struct {
    const RunRecord *run;
    Strings files;
} ChangedRun;

typedef VEC(ChangedRun) Sample;

/* Jobs that need no other, and skip the same pull requests. */
typedef struct {
    const char *name;
    Strings ignored;
    Strings ids;
    Runs skipped;
} PathGate;

typedef struct {
    VEC(PathGate) gates;
    const char *action;
} Filtering;

/* The top folder that all the job's scripts run in; NULL if there is none. */
static const char *home_of(Arena *arena, const JobUse *use)
{
    const char *home = NULL;
    EACH (step, job_traits(use->job)->steps) {
        if (step->script == NULL) {
            continue;
        }
        const char *folder = step_folder(arena, use, step);
        folder = folder != NULL ? arena_strndup(arena, folder, strcspn(folder, "/")) : "";
        if (*folder == '\0' || (home != NULL && !text_equal(home, folder))) {
            return NULL;
        }
        home = folder;
    }
    return home;
}

/* A job, with those that are skipped with it. */
typedef struct {
    JobUses uses;
    bool reads_prose, has_homes;
    Strings homes;
} Subtree;

static Subtree subtree_of(const Survey *survey, const Workflow *file, const Job *root)
{
    Arena *arena = survey->arena;
    Subtree subtree = {.has_homes = true};
    EACH (job, file->jobs) {
        const JobUse *use = survey_job(survey, file, job->id);
        if (use == NULL || (job != root && (!job_descends_from(arena, file, job, root->id) ||
                                            job_judges_status(arena, job)))) {
            continue;
        }
        PUSH(arena, subtree.uses, use);
        subtree.reads_prose |= job_names_any(
            arena, job,
            "doc docs documentation readme changelog md markdown markdownlint mkdocs "
            "sphinx spell spelling codespell typos links prettier pre-commit license");
        const char *home = home_of(arena, use);
        subtree.has_homes &= home != NULL;
        PUSH(arena, subtree.homes, home);
    }
    return subtree;
}

/* The pattern under which the jobs can ignore a file; NULL if they may read it. */
static const char *pattern_for(Arena *arena, const Subtree *subtree, const char *file)
{
    for (size_t i = 0; !subtree->reads_prose && i < COUNT_OF(PROSE); i++) {
        if (filter_pattern_matches(PROSE[i], file)) {
            return PROSE[i];
        }
    }
    const char *folder = arena_strndup(arena, file, strcspn(file, "/"));
    bool is_read = !subtree->has_homes || text_equal(folder, file) || *folder == '.' ||
                   strpbrk(folder, "*?+[]!\\(){}'") != NULL ||
                   strings_contain(&subtree->homes, folder);
    EACH (use, subtree->uses) {
        is_read = is_read || node_holds_text((*use)->job->node, folder);
    }
    return is_read ? NULL : arena_printf(arena, "%s/**", folder);
}

static PathGate gate_for(Arena *arena, const Subtree *subtree, const Sample *sample)
{
    PathGate gate = {.name = "code"};
    EACH (changed, *sample) {
        Strings patterns = {0};
        EACH (file, changed->files) {
            strings_add_once(arena, &patterns, pattern_for(arena, subtree, *file));
        }
        if (!strings_contain(&patterns, NULL)) {
            PUSH(arena, gate.skipped, changed->run);
            EACH (pattern, patterns) {
                strings_add_once(arena, &gate.ignored, *pattern);
            }
        }
    }
    strings_sort(&gate.ignored);
    return gate;
}

/* Its failure must not skip the jobs, since a skipped check counts as passing. On other events the
 * step does not run, and an empty output lets every job through. */
static const char *gate_job_text(Arena *arena, const Filtering *filtering)
{
    Buffer text = {.arena = arena};
    buffer_puts(&text, "runs-on: ubuntu-latest\ncontinue-on-error: true\n"
                       "permissions:\n  contents: read\n  pull-requests: read\noutputs:\n");
    EACH (gate, filtering->gates) {
        buffer_printf(&text, "  %s: ${{ steps.filter.outputs.%s }}\n", gate->name, gate->name);
    }
    buffer_printf(
        &text,
        "steps:\n  - uses: %s\n    id: filter\n    if: github.event_name == 'pull_request'\n"
        "    with:\n      predicate-quantifier: every\n      filters: |\n",
        filtering->action);
    EACH (gate, filtering->gates) {
        buffer_printf(&text, "        %s:\n", gate->name);
        EACH (pattern, gate->ignored) {
            buffer_printf(&text, "          - '!%s'\n", *pattern);
        }
    }
    return buffer_text(&text);
}

static const Source *add_gate_job(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Filtering *filtering = state;
    const char *id = job_free_id(arena, draft->file, "changes");
    const Source *source = patch_insert_key(arena, draft->file->source, KEY_PATH(arena, "jobs", id),
                                            0, gate_job_text(arena, filtering));
    EACH (gate, filtering->gates) {
        const char *condition =
            arena_printf(arena, "needs.%s.outputs.%s != 'false'", id, gate->name);
        EACH (gated, gate->ids) {
            const Job *job = job_find(draft->file, *gated);
            source = job == NULL ? source
                                 : job_add_condition(arena, job_add_need(arena, source, job, id),
                                                     job, condition, NULL);
        }
    }
    return source;
}

/* A skipped matrix or call reports one name in place of its own, which then never come. */
static bool would_leave_pending(const Survey *survey, const Subtree *subtree)
{
    EACH (use, subtree->uses) {
        const Job *job = (*use)->job;
        if ((job->uses != NULL || node_get(job->node, "strategy") != NULL) &&
            survey_is_required(survey, (*use)->file, job)) {
            return true;
        }
    }
    return false;
}

static Sample sample_of(const Survey *survey, const WorkflowUse *use)
{
    Arena *arena = survey->arena;
    const ChangedFiles *git = &survey->request->options->changed_files;
    Runs all = {0};
    EACH (run, use->runs) {
        if (git->read != NULL && text_equal((*run)->event, "pull_request")) {
            PUSH(arena, all, *run);
        }
    }
    Sample sample = {0};
    size_t tries = all.count < MOST_RUNS_EXAMINED ? all.count : MOST_RUNS_EXAMINED;
    for (size_t i = 0; i < tries; i++) {
        ChangedRun changed = {.run = all.items[i * all.count / tries]};
        if (git->read(git->state, arena, changed.run, NULL, &changed.files)) {
            PUSH(arena, sample, changed);
        }
    }
    return sample;
}

static void add_gate(Arena *arena, Filtering *filtering, PathGate gate, const char *id)
{
    EACH (known, filtering->gates) {
        if (text_equal(strings_join(arena, &known->ignored, " "),
                       strings_join(arena, &gate.ignored, " "))) {
            PUSH(arena, known->ids, id);
            return;
        }
    }
    PUSH(arena, gate.ids, id);
    PUSH(arena, filtering->gates, gate);
}

/* A filter on the trigger needs no extra job, but leaves the workflow's checks unreported. */
static bool can_filter_trigger(const Survey *survey, const Workflow *file,
                               const Filtering *filtering)
{
    EACH (job, file->jobs) {
        if (survey_is_required(survey, file, job) ||
            (job->needs.count == 0 && !strings_contain(&filtering->gates.items[0].ids, job->id))) {
            return false;
        }
    }
    return survey_knows_required(survey);
}

static Variant variant_of(const Survey *survey, const Workflow *file, Filtering *filtering,
                          size_t examined)
{
    Arena *arena = survey->arena;
    Variant variant = {.rewrite = add_gate_job, .state = filtering};
    if (can_filter_trigger(survey, file, filtering)) {
        variant = variant_setting(
            arena, NULL, KEY_PATH(arena, "on", "pull_request", "paths-ignore"),
            yaml_of_node(arena, node_of_strings(arena, &filtering->gates.items[0].ignored)));
    }
    variant.title = "Skip jobs on pull requests that change none of their files";
    filtering->action = action_as_used(survey, "dorny/paths-filter", "v3");
    EACH (gate, filtering->gates) {
        gate->name = filtering->gates.count > 1 ? gate->ids.items[0] : gate->name;
        const char *ignored = strings_join(arena, &gate->ignored, ", ");
        add_note(arena, &variant.notes, "%zu of %s looked at changed only %s.", gate->skipped.count,
                 counted(arena, examined, "run"), ignored);
        add_note(arena, &variant.doubts, "See that nothing in or after %s reads %s.",
                 quote_names(arena, &gate->ids), ignored);
    }
    if (variant.rewrite == add_gate_job) {
        add_note(arena, &variant.notes, "A new job asks %s, so that a skipped check still reports.",
                 filtering->action);
    }
    return variant;
}

static void propose_for(const Survey *survey, const WorkflowUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Workflow *file = use->workflow;
    const Trigger *trigger = triggers_find(&file->triggers, "pull_request");
    if (trigger == NULL || trigger->paths.patterns.count > 0 ||
        triggers_find(&file->triggers, "workflow_call") != NULL) {
        return;
    }
    Sample sample = sample_of(survey, use);
    Filtering *filtering = NEW(arena, Filtering);
    Proposal proposal = {.file = file, .place = trigger->key->place};
    EACH (job, file->jobs) {
        /* A job with outputs may decide just this, for those after it. */
        if (sample.count == 0 || job->needs.count > 0 || node_get(job->node, "outputs") != NULL) {
            continue;
        }
        Subtree subtree = subtree_of(survey, file, job);
        PathGate gate = gate_for(arena, &subtree, &sample);
        if (gate.skipped.count >= LEAST_RUNS && !would_leave_pending(survey, &subtree)) {
            add_gate(arena, filtering, gate, job->id);
            EACH (each, subtree.uses) {
                PUSH(arena, proposal.jobs, *each);
            }
        }
    }
    if (filtering->gates.count > 0) {
        proposal.evidence = filtering->gates.items[0].skipped;
        PUSH(arena, proposal.events, survey_event(survey, "pull_request", NULL));
        propose(survey, proposals, proposal, variant_of(survey, file, filtering, sample.count));
    }
}

const Lever LEVER_PATH_FILTER = {.name = "path-filter",
                                 .summary =
                                     "Skip jobs on pull requests that change none of their files",
                                 .for_workflow = propose_for};
