/* Turns what coverage shows an edit to give up into findings, each at the line that brought it. */
#include "ciplan/review/findings.h"

#include "ciplan/workflow/words.h"

static Place place_of(const Reviewer *reviewer, const Blame *blame)
{
    const Comparison *sides = &reviewer->sides;
    if (blame->place.file != NULL && sides->after == sides->saved) {
        return blame->place;
    }
    Place own = reviewer_blame(reviewer, blame->file, blame->job, blame->keys);
    Place outside = reviewer_blame(reviewer, blame->workflow, NULL, blame->keys);
    bool is_of_trigger = words_contain(blame->keys, "on") && outside.file != NULL;
    if (own.file != NULL && !is_of_trigger) {
        return own;
    }
    EACH (change, reviewer->changes) {
        if (!is_of_trigger && text_equal(change->file, blame->workflow)) {
            return reviewer_place(reviewer, change->file, change->path);
        }
    }
    return outside.file != NULL ? outside : reviewer->review->first_edit;
}

/* An untouched workflow, such as one that waits for a named one, loses only by the edit of another.
 */
static bool is_reported(const Reviewer *reviewer, const Blame *blame)
{
    const Workflow *before = lineage_workflow_before(reviewer->lineage, blame->workflow);
    const Workflow *after = project_find(reviewer->sides.after, blame->workflow);
    return reviewer_reports_on(reviewer, blame->workflow) ||
           reviewer_reports_on(reviewer, blame->file) ||
           (before != NULL && after != NULL && workflows_same(before, after) &&
            reviewer->review->first_edit.file != NULL);
}

void find_given_up(Reviewer *reviewer)
{
    static const FindingLevel LEVELS[] = {[LOSS_BLOCKS] = FINDING_BLOCKS,
                                          [LOSS_UNSAFE] = FINDING_UNTESTED,
                                          [LOSS_RISK] = FINDING_RISK};
    const ReplayOptions *options = reviewer->sides.options;
    CoverageQuery *query = NEW(reviewer->arena, CoverageQuery);
    *query = (CoverageQuery){reviewer->review->default_branch, options->repository,
                             options->supplied, options->required_checks, options->settings};
    const CoverageChange *change = reviewer->review->coverage = coverage_compare_along(
        reviewer->arena, reviewer->sides.before, reviewer->sides.after, reviewer->lineage, query);
    EACH (loss, change->losses) {
        if (is_reported(reviewer, &loss->blame)) {
            reviewer_add(reviewer,
                         (Finding){LEVELS[loss->level], loss->code, loss->text,
                                   .place = place_of(reviewer, &loss->blame)},
                         loss->key);
        }
    }
    find_lost_checks(reviewer);
    find_untested_pushes(reviewer);
}
