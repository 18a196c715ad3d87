/* Lets the first failure in a matrix cancel the other legs. */
#include "ciplan/optimize/lever.h"
#include "ciplan/review/compare.h"

typedef struct {
    Runs failed_runs;
    size_t hidden; /* failures that came after the first of their run */
    Strings names;
} Cascades;

static bool is_same_attempt(const Execution *a, const Execution *b)
{
    return a->run == b->run && a->record->attempt == b->record->attempt;
}

static Cascades find_cascades(Arena *arena, const JobUse *use)
{
    Cascades cascades = {0};
    const Execution *first = NULL;
    EACH (execution, use->executions) {
        if (execution->record->conclusion != CONCLUSION_FAILURE) {
            continue;
        }
        if (first == NULL || !is_same_attempt(first, execution)) {
            first = execution;
            PUSH(arena, cascades.failed_runs, execution->run);
            continue;
        }
        bool is_earlier = execution->record->completed_at < first->record->completed_at;
        cascades.hidden++;
        strings_add_once(arena, &cascades.names, (is_earlier ? first : execution)->record->name);
        first = is_earlier ? execution : first;
    }
    return cascades;
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    Arena *arena = survey->arena;
    KeyPath path = KEY_PATH(arena, "jobs", use->job->id, "strategy", "fail-fast");
    const Node *present = key_path_find(use->file->root, path);
    if (present == NULL || present->kind != NODE_BOOL || present->boolean || use->failures == 0 ||
        use->rows.count < 2 || !survey_is_notable(use) ||
        node_get(use->job->node, "environment") != NULL) {
        return;
    }
    Variant variant = variant_setting(
        arena, arena_printf(arena, "Turn on fail-fast for \"%s\"", use->job->id), path, "true");
    Cascades cascades = find_cascades(arena, use);
    const char *runs = counted(arena, cascades.failed_runs.count, "run");
    if (cascades.hidden == 0) {
        add_note(arena, &variant.notes, "It failed in %s, never in more than one leg.", runs);
    } else {
        add_note(arena, &variant.notes, "It failed in %s, where %s of %s would have gone unseen.",
                 runs, counted(arena, cascades.hidden, "later failure"),
                 quote_names(arena, &cascades.names));
    }
    Proposal proposal = proposal_for(survey, use, present->place);
    proposal.evidence = cascades.failed_runs;
    propose(survey, proposals, proposal, variant);
}

const Lever LEVER_FAIL_FAST = {.name = "fail-fast",
                               .summary = "Turn on fail-fast",
                               .for_job = propose_for,
                               .reduces_checks = true};
