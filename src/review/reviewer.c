/* What every part of a review shares: its scope, the line to blame, and the list of findings. */
#include "ciplan/base/hash.h"
#include "ciplan/config/repository.h"
#include "ciplan/review/findings.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <string.h>

bool reviewer_reports_on(const Reviewer *reviewer, const char *path)
{
    const Strings *named = &reviewer->sides.options->workflows;
    EACH (top, *named) {
        if (text_equal(*top, path) ||
            workflow_reaches(project_find(reviewer->sides.after, *top), path) ||
            workflow_reaches(lineage_workflow_before(reviewer->lineage, *top), path)) {
            return true;
        }
    }
    return named->count == 0;
}

Place reviewer_place(const Reviewer *reviewer, const char *file, KeyPath path)
{
    const Comparison *sides = &reviewer->sides;
    const Workflow *old = lineage_workflow_before(reviewer->lineage, file);
    return place_of_key(file, project_find(sides->saved, file),
                        old != NULL ? old : project_find(sides->before, file),
                        project_find(sides->after, file), path);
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

void reviewer_add(Reviewer *reviewer, Finding finding, uint64_t key)
{
    Review *review = reviewer->review;
    finding.id =
        arena_printf(reviewer->arena, "%s-%06x", finding.code, (unsigned)(key & 0xFFFFFFU));
    const char *reason = setting_lookup(&reviewer->sides.accepted, finding.id);
    if (reason != NULL && reason[strspn(reason, " \n")] != '\0') {
        finding.reason = text_trim(reviewer->arena, reason);
        PUSH(reviewer->arena, review->accepted, finding);
        return;
    }
    PUSH(reviewer->arena, review->findings, finding);
    /* The gravest first, and otherwise in the order found. */
    Finding *at = &review->findings.items[review->findings.count - 1];
    for (; at > review->findings.items && at[-1].level > finding.level; at--) {
        at[0] = at[-1];
    }
    *at = finding;
}

SettingPairs acceptances_added(Arena *arena, const SettingPairs *before, const SettingPairs *after)
{
    SettingPairs added = {0};
    EACH (pair, *after) {
        if (!text_equal(setting_lookup(before, pair->key), pair->value)) {
            PUSH(arena, added, *pair);
        }
    }
    return added;
}

void warn_of_unused_acceptances(const Reviewer *reviewer, Diagnostics *diags)
{
    const Review *review = reviewer->review;
    EACH (pair, reviewer->sides.accepted) {
        bool is_used = review->findings.count == 0;
        EACH (finding, review->accepted) {
            is_used |= text_equal_nocase(finding->id, pair->key);
        }
        if (!is_used) {
            diag_warn(diags, (Place){.file = SETTINGS_PATH}, "accept-unused",
                      "no finding has the id %s; an id changes with what is lost", pair->key);
        }
    }
}

void reviewer_find(Reviewer *reviewer, FindingLevel level, const char *code, Place place,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(reviewer->arena, format, arguments);
    va_end(arguments);
    /* A count of recorded runs, which comes first, moves with the history. */
    const char *lasting = isdigit((unsigned char)*text) ? text + strcspn(text, "\"") : text;
    reviewer_add(reviewer, (Finding){level, code, text, .place = place}, hash_text(0, lasting));
}

const char *quote_names(Arena *arena, const Strings *names)
{
    enum { MOST_QUOTED = 2 };
    return strings_quoted(arena, names, MOST_QUOTED);
}
