/* What common tools are called and what they can do. It decides which edits are worth proposing,
 * and never that one is safe. */
#ifndef CIPLAN_OPTIMIZE_TOOLS_H
#define CIPLAN_OPTIMIZE_TOOLS_H

#include "ciplan/coverage/coverage.h"
#include "ciplan/optimize/survey.h"

/* Where `text` (may be NULL) first has these words, whole and outside a comment; or NULL. */
const char *text_find_words(const char *text, const char *words);
/* From the repository's root: "" or with a slash at its end. NULL if an expression gives it. */
const char *step_folder(Arena *arena, const JobUse *use, const Step *step);

/* Whether `node` (may be NULL) names the event or the branch, other than under `spared_keys`. */
bool is_told_the_event(const Node *node, const char *spared_keys);

bool step_seems_to_check(Arena *arena, const Step *step);
bool step_seems_to_build(Arena *arena, const Step *step);

/* Whether the job's id, name or steps hold one of `words`, which have blanks between them. */
bool job_names_any(Arena *arena, const Job *job, const char *words);

/* How to make a step's test runner take a part of the tests. */
typedef struct {
    const char *runner;
    const char *command; /* the words of the script that the option goes after */
    const char *option;  /* "INDEX/TOTAL" follows it */
} ShardOption;

bool step_shard_option(const Survey *survey, const JobUse *use, const Step *step,
                       ShardOption *found);

/* `uses` for an action: as the repository has it elsewhere, else at `version`. */
const char *action_as_used(const Survey *survey, const char *action, const char *version);

#endif
