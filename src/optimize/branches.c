#include "ciplan/optimize/branches.h"

#include "ciplan/workflow/words.h"

#include <string.h>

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

static bool default_branch_is_unseen(const Survey *survey)
{
    const char *guess = survey->default_branch;
    EACH (run, survey->request->history->runs) {
        if (text_equal(run->base_branch, guess) ||
            (text_equal(run->head_branch, guess) && has_lasting_name(survey->arena, guess))) {
            return false;
        }
    }
    return survey->request->options->default_branch_guessed;
}

void note_unseen_default_branch(const Survey *survey, Strings *notes)
{
    if (default_branch_is_unseen(survey)) {
        add_note(survey->arena, notes,
                 "The runs do not show the default branch: add it if it is none of these.");
    }
}

Strings lasting_branches(const Survey *survey, const Workflow *workflow)
{
    Arena *arena = survey->arena;
    const History *history = survey->request->history;
    Strings lasting = {0};
    add_branch(arena, &lasting, survey->default_branch);
    if (default_branch_is_unseen(survey)) {
        add_branch(arena, &lasting, "main");
        add_branch(arena, &lasting, "master");
    }
    add_targets(arena, &lasting, triggers_find(&workflow->triggers, "pull_request"));
    add_compared(arena, &lasting, workflow->source->text);
    Map heads = {0};
    EACH (run, history->runs) {
        if (run->event != NULL && event_is_pull_request(run->event) && run->head_branch != NULL) {
            map_put(arena, &heads, run->head_branch, run);
        }
    }
    EACH (run, history->runs) {
        const char *branch = run->head_branch;
        bool is_push = text_equal(run->event, "push") && branch != NULL;
        /* The target of a stacked pull request is itself the branch of one. */
        if (run->base_branch != NULL && map_get(&heads, run->base_branch) == NULL) {
            add_branch(arena, &lasting, run->base_branch);
        }
        /* Without `merge_group`, these pushes are what reports to the merge queue. */
        if (is_push && text_starts_with(branch, "gh-readonly-queue/") &&
            triggers_find(&workflow->triggers, "merge_group") == NULL) {
            strings_add_once(arena, &lasting, "gh-readonly-queue/**");
        }
        if (is_push && (has_lasting_name(arena, branch) ||
                        (looks_like_version(branch) && text_ends_with(branch, ".x")))) {
            add_branch(arena, &lasting, branch);
        }
    }
    return lasting;
}

bool is_topic_push(const RunRecord *run, const Strings *lasting)
{
    return text_equal(run->event, "push") && run->head_branch != NULL &&
           !looks_like_version(run->head_branch) && !is_among(lasting, run->head_branch);
}
