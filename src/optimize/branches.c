/* Finds the branches whose pushes must go on running, each to its end. */
#include "ciplan/optimize/branches.h"

#include "ciplan/base/clock.h"
#include "ciplan/coverage/coverage.h"
#include "ciplan/workflow/words.h"

#include <string.h>

enum { LASTING_SECONDS = 14 * DAY_SECONDS };

/* These only ever keep more runs. */
static const char LASTING_NAMES[] = "main master trunk develop development dev next staging stage "
                                    "production prod stable beta canary nightly trying auto";
/* Followed by a slash or a dash, they make a family of branches. */
static const char LASTING_PREFIXES[] = "release releases stable maintenance support lts";

/* A record does not say whether a push was of a tag. This also fits branches such as 3.12 and 2.x.
 */
static bool looks_like_version(const char *name)
{
    name += *name == 'v';
    size_t digits = strspn(name, "0123456789");
    return digits > 0 && (name[digits] == '.' || name[digits] == '\0');
}

static bool is_among(const Strings *patterns, const char *branch)
{
    return patterns->count > 0 && filter_passes(&(Filter){.patterns = *patterns}, branch);
}

/* A name with a character that means something in a filter is escaped. */
static void add_branch(Arena *arena, Strings *lasting, const char *branch)
{
    if (branch == NULL || *branch == '\0' || is_among(lasting, branch)) {
        return;
    }
    size_t length = strcspn(branch, "/-");
    if (branch[length] != '\0' &&
        words_contain(LASTING_PREFIXES, arena_strndup(arena, branch, length))) {
        PUSH(arena, *lasting, arena_printf(arena, "%.*s**", (int)length + 1, branch));
        return;
    }
    Buffer pattern = {.arena = arena};
    for (; *branch != '\0'; branch++) {
        buffer_puts(&pattern, strchr("*?+[]!\\", *branch) != NULL ? "\\" : "");
        buffer_putc(&pattern, *branch);
    }
    PUSH(arena, *lasting, buffer_text(&pattern));
}

static bool has_lasting_name(Arena *arena, const char *branch)
{
    return words_contain(LASTING_NAMES, branch) ||
           words_contain(LASTING_PREFIXES, arena_strndup(arena, branch, strcspn(branch, "/-")));
}

/* As in github.ref == 'refs/heads/qa' or github.ref_name == 'qa'. */
static void add_compared(Arena *arena, Strings *lasting, const char *text)
{
    static const char *const leads[] = {"'refs/heads/", "ref_name == '"};
    for (size_t i = 0; i < COUNT_OF(leads); i++) {
        for (const char *at = strstr(text, leads[i]); at != NULL; at = strstr(at, leads[i])) {
            at += strlen(leads[i]);
            size_t length = strcspn(at, "'{$ \r\n");
            if (at[length] != '\'' || length == 0) {
                continue;
            }
            if (at[length - 1] == '/' || at[length - 1] == '-') {
                strings_add_once(arena, lasting, arena_printf(arena, "%.*s**", (int)length, at));
            } else {
                add_branch(arena, lasting, arena_strndup(arena, at, length));
            }
        }
    }
}

static void add_targets(Arena *arena, Strings *lasting, const Trigger *trigger)
{
    if (trigger == NULL || trigger->branches.ignore) {
        return;
    }
    EACH (pattern, trigger->branches.patterns) {
        if (strchr("*!", **pattern) == NULL) {
            strings_add_once(arena, lasting, *pattern);
        }
    }
}

bool default_branch_is_known(const Survey *survey)
{
    const char *guess = survey->default_branch;
    EACH (run, survey->request->history->runs) {
        if (text_equal(run->base_branch, guess) ||
            (text_equal(run->head_branch, guess) && has_lasting_name(survey->arena, guess))) {
            return true;
        }
    }
    return !survey->request->options->default_branch_guessed;
}

void doubt_default_branch(const Survey *survey, Strings *doubts)
{
    if (!default_branch_is_known(survey)) {
        add_note(survey->arena, doubts,
                 "The runs do not show the default branch: add it if it is none of these.");
    }
}

/* The target of a stacked pull request is itself the branch of one, and has no other aimed at it.
 */
static void add_recorded_targets(Arena *arena, const History *history, const Map *heads,
                                 Strings *lasting)
{
    Map first_by_target = {0};
    EACH (run, history->runs) {
        if (run->base_branch == NULL) {
            continue;
        }
        const RunRecord *first = map_get(&first_by_target, run->base_branch);
        if (first == NULL) {
            map_put(arena, &first_by_target, run->base_branch, run);
        }
        if (first != NULL ? !text_equal(first->head_branch, run->head_branch)
                          : map_get(heads, run->base_branch) == NULL) {
            add_branch(arena, lasting, run->base_branch);
        }
    }
}

static void add_recorded(Arena *arena, const History *history, const Workflow *workflow,
                         Strings *lasting)
{
    Map heads = {0};
    EACH (run, history->runs) {
        if (run->event != NULL && event_is_pull_request(run->event) && run->head_branch != NULL) {
            map_put(arena, &heads, run->head_branch, run);
        }
    }
    add_recorded_targets(arena, history, &heads, lasting);
    Map first_pushes = {0};
    EACH (run, history->runs) {
        const char *branch = run->head_branch;
        if (!text_equal(run->event, "push") || branch == NULL || is_among(lasting, branch)) {
            continue;
        }
        const RunRecord *first = map_get(&first_pushes, branch);
        if (first == NULL) {
            map_put(arena, &first_pushes, branch, first = run);
        }
        /* Without `merge_group`, these pushes are what reports to the merge queue. */
        if (text_starts_with(branch, "gh-readonly-queue/") &&
            triggers_find(&workflow->triggers, "merge_group") == NULL) {
            strings_add_once(arena, lasting, "gh-readonly-queue/**");
        } else if (has_lasting_name(arena, branch) ||
                   (looks_like_version(branch) && text_ends_with(branch, ".x")) ||
                   (map_get(&heads, branch) == NULL &&
                    run->created_at - first->created_at >= LASTING_SECONDS)) {
            add_branch(arena, lasting, branch);
        }
    }
}

Strings lasting_branches(const Survey *survey, const Workflow *workflow)
{
    Arena *arena = survey->arena;
    Strings lasting = {0};
    add_branch(arena, &lasting, survey->default_branch);
    if (!default_branch_is_known(survey)) {
        add_branch(arena, &lasting, "main");
        add_branch(arena, &lasting, "master");
    }
    add_targets(arena, &lasting, triggers_find(&workflow->triggers, "pull_request"));
    EACH (other, survey->request->project->workflows) {
        if (workflow_follows(*other, workflow)) {
            add_targets(arena, &lasting, triggers_find(&(*other)->triggers, "workflow_run"));
        }
        if (workflow_reaches(workflow, (*other)->path)) {
            add_compared(arena, &lasting, (*other)->source->text);
        }
    }
    add_recorded(arena, survey->request->history, workflow, &lasting);
    return lasting;
}

/* A condition can tell branches apart only by the texts in it: as a whole, a start or an end. */
void add_topic_pushes(const Survey *survey, const Strings *lasting, Proposal *proposal)
{
    static const char BREAKS[] = " \n'\"[](),&|!=";
    Arena *arena = survey->arena;
    Strings branches = {0};
    PUSH(arena, branches, TOPIC_BRANCH);
    EACH (job, proposal->file->jobs) {
        const Node *condition = node_get(job->node, "if");
        for (const char *at = node_holds_text(condition, "ref") ? condition->text : "";
             *at != '\0';) {
            size_t length = strcspn(at, BREAKS);
            const char *text = arena_strndup(arena, at, length);
            text += text_starts_with(text, "refs/heads/") ? strlen("refs/heads/") : 0;
            if (*text != '\0' && !text_starts_with(text, "refs/") &&
                !text_starts_with(text, "github.")) {
                strings_add_once(arena, &branches, text);
                strings_add_once(arena, &branches, arena_printf(arena, "%sx", text));
                strings_add_once(arena, &branches, arena_printf(arena, "x%s", text));
            }
            at += length + strspn(at + length, BREAKS);
        }
    }
    EACH (branch, branches) {
        if (branch == branches.items || !is_among(lasting, *branch)) {
            PUSH(arena, proposal->events, survey_event(survey, "push", *branch));
        }
    }
}

bool is_topic_push(const RunRecord *run, const Strings *lasting)
{
    return text_equal(run->event, "push") && run->head_branch != NULL &&
           !looks_like_version(run->head_branch) && !is_among(lasting, run->head_branch);
}
