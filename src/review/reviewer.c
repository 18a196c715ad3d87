/* What every part of a review shares: its scope, the line to blame, and the list of findings. */
#include "ciplan/review/compare.h"

#include "ciplan/workflow/words.h"

bool reviewer_reports_on(const Reviewer *reviewer, const char *path)
{
    const Strings *named = &reviewer->sides.options->workflows;
    EACH (top, *named) {
        if (text_equal(*top, path) ||
            workflow_reaches(project_find(reviewer->sides.after, *top), path)) {
            return true;
        }
    }
    return named->count == 0;
}

bool reviewer_judges(const Reviewer *reviewer, const Workflow *workflow, const Workflow **before)
{
    const Workflow *old = project_find(reviewer->sides.before, workflow->path);
    *before = old != NULL && !old->broken ? old : NULL;
    return !workflow->broken && reviewer_reports_on(reviewer, workflow->path) &&
           (*before == NULL || !node_same(old->root, workflow->root));
}

Place reviewer_place(const Reviewer *reviewer, const char *file, KeyPath path)
{
    const Comparison *sides = &reviewer->sides;
    const Workflow *old = project_find(sides->before, file);
    bool was_there = old != NULL && key_path_find(old->root, path) != NULL;
    return place_of_key(sides->saved, was_there ? sides->before : sides->after, file, path);
}

static bool passes_through(const Change *change, const char *keys)
{
    for (size_t i = change->job != NULL ? 2 : 0; i < change->path.count; i++) {
        if (words_contain(keys, change->path.items[i])) {
            return true;
        }
    }
    return false;
}

Place reviewer_blame(const Reviewer *reviewer, const char *file, const char *job, const char *keys)
{
    const Change *blamed = NULL;
    EACH (change, reviewer->changes) {
        bool is_about =
            (file == NULL || text_equal(change->file, file)) && text_equal_nocase(change->job, job);
        if (is_about &&
            (blamed == NULL || (!passes_through(blamed, keys) && passes_through(change, keys)))) {
            blamed = change;
        }
    }
    return blamed != NULL ? reviewer_place(reviewer, blamed->file, blamed->path) : NOWHERE;
}

void reviewer_find(Reviewer *reviewer, FindingLevel level, const char *code, Place place,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Finding finding = {level, code, arena_vprintf(reviewer->arena, format, arguments), place};
    va_end(arguments);
    Review *review = reviewer->review;
    PUSH(reviewer->arena, review->findings, finding);
    /* The gravest first, and otherwise in the order found. */
    Finding *at = &review->findings.items[review->findings.count - 1];
    for (; at > review->findings.items && at[-1].level > level; at--) {
        at[0] = at[-1];
    }
    *at = finding;
}

const char *quote_names(Arena *arena, const Strings *names)
{
    enum { MOST_QUOTED = 2 };
    return strings_quoted(arena, names, MOST_QUOTED);
}
