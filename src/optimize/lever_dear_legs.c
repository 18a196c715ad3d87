/* Keeps the dearest legs of a matrix, or a whole job on a dear runner, off pull requests, where
 * something else still runs them. */
#include "ciplan/base/file.h"
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/legs.h"

/* A dear leg costs this many times the mean of the others, and a dear runner that times Linux. */
enum { LEAST_SPEND_RATIO = 2 };
/* A job is not taken from pull requests that would be left with only shorter ones. */
enum { LEAST_WORK_SECONDS = 180 };

typedef struct {
    const char *key;
    const Node *value;
    double spend;
} DearValue;

static bool has_value(const PricedLeg *leg, const DearValue *dear)
{
    return node_equal(node_get(leg->matrix, dear->key), dear->value);
}

/* What the legs with this value cost; 0 unless they are dear and none of them is required. */
static double dear_spend(const PricedMatrix *matrix, const DearValue *dear)
{
    double spends[2] = {0};
    double counts[2] = {0};
    EACH (leg, matrix->legs) {
        bool has = has_value(leg, dear);
        if (has && leg->is_required) {
            return 0;
        }
        spends[has] += leg->spend;
        counts[has]++;
    }
    bool is_dear =
        spends[0] > 0 && spends[1] / counts[1] >= LEAST_SPEND_RATIO * spends[0] / counts[0];
    return is_dear ? spends[1] : 0;
}

static DearValue dearest_value(const PricedMatrix *matrix)
{
    DearValue best = {0};
    EACH (key, matrix->keys) {
        EACH (leg, matrix->legs) {
            DearValue dear = {.key = *key, .value = node_get(leg->matrix, *key)};
            dear.spend = dear.value != NULL ? dear_spend(matrix, &dear) : 0;
            best = dear.spend > best.spend ? dear : best;
        }
    }
    return best;
}

static bool ran_on(const JobUse *use, const char *event)
{
    EACH (execution, use->executions) {
        if (text_equal(execution->run->event, event)) {
            return true;
        }
    }
    return false;
}

static bool has_runs_on(const Survey *survey, const char *path, const char *event)
{
    EACH (use, survey->workflows) {
        for (size_t i = 0; text_equal(use->workflow->path, path) && i < use->runs.count; i++) {
            if (text_equal(use->runs.items[i]->event, event)) {
                return true;
            }
        }
    }
    return false;
}

/* Whether the check is the job's own or, for a caller, that of a job in the workflow it calls. */
static bool does_work_of(const Check *check, const JobUse *use)
{
    if (use->job->callee != NULL) {
        return text_equal(check->place.file, use->job->callee->path);
    }
    return text_equal(check->place.file, use->file->path) &&
           check->place.line == use->job->key->place.line;
}

/* Where else the default branch runs the job's work, as a phrase; or NULL. What a condition leaves
 * open, the record decides. */
static const char *backstop_of(const Survey *survey, const JobUse *use)
{
    static const char *const events[][2] = {{"merge_group", "in the merge queue"},
                                            {"push", "after the merge"},
                                            {"schedule", "on the schedule"}};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const char *event = events[i][0];
        Checks checks = survey_checks(survey->arena, survey, survey->request->project, event);
        EACH (check, checks) {
            if (!check->skipped && does_work_of(check, use) &&
                (ran_on(use, event) || !has_runs_on(survey, check->workflow, event))) {
                return arena_printf(survey->arena, "%s (%s)", events[i][1],
                                    path_basename(check->workflow));
            }
        }
    }
    return NULL;
}

static Proposal off_pull_requests(const Survey *survey, const JobUse *use, Place place)
{
    Proposal proposal = proposal_for(survey, use, place);
    PUSH(survey->arena, proposal.events, survey_event(survey, "pull_request", NULL));
    EACH (execution, use->executions) {
        if (text_equal(execution->run->event, "pull_request")) {
            PUSH(survey->arena, proposal.evidence, execution->run);
        }
    }
    return proposal;
}

static void propose_legs(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    if (!ran_on(use, "pull_request")) {
        return;
    }
    PricedMatrix matrix = matrix_priced(survey, use);
    DearValue dear = dearest_value(&matrix);
    const char *backstop = dear.spend > 0 ? backstop_of(survey, use) : NULL;
    if (dear.value == NULL || backstop == NULL) {
        return;
    }
    LegDrop *drop = NEW(arena, LegDrop);
    *drop = (LegDrop){.use = use, .event = "pull_request"};
    PUSH(arena, drop->patterns,
         node_with_inserted(arena, node_of_kind(arena, NODE_MAP, STYLE_FLOW), 0,
                            node_of_string(arena, dear.key), dear.value));
    size_t count = 0;
    EACH (leg, matrix.legs) {
        count += has_value(leg, &dear);
    }
    const char *value =
        node_is_scalar(dear.value) ? dear.value->text : yaml_of_node(arena, dear.value);
    Variant variant = {.title = arena_printf(arena, "Keep the %s leg%s of \"%s\" off pull requests",
                                             value, count == 1 ? "" : "s", use->job->id),
                       .rewrite = rewrite_without_legs,
                       .state = drop};
    add_note(arena, &variant.notes, "%zu of its %s, which would then fail only %s.", count,
             counted(arena, matrix.legs.count, "leg"), backstop);
    propose(survey, proposals,
            off_pull_requests(survey, use, place_of_job_key(use->job, "strategy")), variant);
}

static const Source *skip_job(const Draft *draft, const void *id)
{
    const Workflow *file = draft->file;
    Editor editor = {draft->arena, draft->project,     &draft->survey->scope,
                     .option = "", .file = file->path, .event = "pull_request"};
    Selection selection;
    /* A name may also fit another job's display name. */
    bool done = editor_select(&editor, id, &selection) && selection.targets.count == 1 &&
                edit_drop(&editor, id);
    return done ? project_find(editor.project, file->path)->source : NULL;
}

static bool is_on_dear_runners(const Survey *survey, const JobUse *use)
{
    EACH (execution, use->executions) {
        if (!(execution->runner->price.usd_per_minute >=
              LEAST_SPEND_RATIO * survey->linux_usd_per_minute)) {
            return false;
        }
    }
    return true;
}

/* A roll-up may take a skipped job for a failed one, unless that is skipped at times already. */
static bool can_be_skipped(const Survey *survey, const JobUse *use)
{
    Arena *arena = survey->arena;
    bool has_other_work = false;
    EACH (job, use->file->jobs) {
        if (strings_contain(&job->needs, use->job->id) &&
            (!job_judges_status(arena, job) || node_get(use->job->node, "if") == NULL)) {
            return false;
        }
        const JobUse *other = survey_job(survey, use->file, job->id);
        has_other_work |=
            other != NULL && other != use && other->mean_pass_seconds >= LEAST_WORK_SECONDS;
    }
    return has_other_work && node_get(use->job->node, "environment") == NULL &&
           !survey_is_required(survey, use->file, use->job);
}

static void propose_job(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    bool fits = use->file == use->top && survey_is_notable(use) && ran_on(use, "pull_request") &&
                is_on_dear_runners(survey, use) && can_be_skipped(survey, use);
    const char *backstop = fits ? backstop_of(survey, use) : NULL;
    if (backstop == NULL) {
        return;
    }
    Variant variant = {.title = arena_printf(arena, "Keep \"%s\" off pull requests", use->job->id),
                       .rewrite = skip_job,
                       .state = use->job->id};
    add_note(arena, &variant.notes, "It ran %s on %s, and would then fail only %s.",
             counted(arena, use->executions.count, "time"), use->executions.items[0].runner->labels,
             backstop);
    if (node_holds_text(node_get(use->job->node, "if"), ".outputs.") ||
        node_holds_text(node_get(use->job->node, "if"), "label")) {
        add_note(arena, &variant.doubts,
                 "Its `if` already picks the pull requests that it runs on: see that those can do "
                 "without.");
    }
    propose(survey, proposals, off_pull_requests(survey, use, use->job->key->place), variant);
}

const Lever LEVER_DEAR_LEGS = {.name = "dear-legs",
                               .summary = "Keep dear legs off pull requests",
                               .for_job = propose_legs,
                               .reduces_checks = true};
const Lever LEVER_DEAR_JOB = {.name = "dear-job",
                              .summary = "Keep dear jobs off pull requests",
                              .for_job = propose_job,
                              .reduces_checks = true};
