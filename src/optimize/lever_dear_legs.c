/* Keeps the dearest legs of a matrix off pull requests, where something else still runs them. */
#include "ciplan/edit/editor.h"
#include "ciplan/optimize/legs.h"

/* A dear leg costs this many times the mean of the others. */
enum { LEAST_SPEND_RATIO = 2 };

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

/* The event, other than a pull request, on which the default branch runs the job; or NULL. */
static const char *backstop_of(const Survey *survey, const JobUse *use)
{
    static const char *const events[][2] = {{"merge_group", "in the merge queue"},
                                            {"push", "after the merge"},
                                            {"schedule", "on the schedule"}};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        if (triggers_find(&use->top->triggers, events[i][0]) == NULL) {
            continue;
        }
        Checks checks = survey_checks(survey, survey->request->project, events[i][0]);
        EACH (check, checks) {
            if (!check->skipped && text_equal(check->workflow, use->top->path) &&
                text_equal(check->job, use->rows.items[0]->job)) {
                return events[i][1];
            }
        }
    }
    return NULL;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    if (triggers_find(&use->top->triggers, "pull_request") == NULL) {
        return;
    }
    PricedMatrix matrix = matrix_priced(survey, use);
    DearValue dear = dearest_value(&matrix);
    const char *backstop = survey_is_notable(survey, dear.spend) ? backstop_of(survey, use) : NULL;
    if (backstop == NULL) {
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
    propose(survey, proposals, use->file, node_get_key(use->job->node, "strategy")->place, variant);
}

static void propose_all(const Survey *survey, Proposals *proposals)
{
    EACH (use, survey->jobs) {
        propose_for(survey, *use, proposals);
    }
}

const Lever LEVER_DEAR_LEGS = {.name = "dear-legs", .propose = propose_all, .reduces_checks = true};
