#include "ciplan/review/changed_files.h"

#include "ciplan/base/map.h"
#include "ciplan/git/git.h"
#include "ciplan/workflow/event.h"

#include <math.h>

typedef struct {
    Arena *arena;
    const char *root, *default_branch;
    const History *history;
    bool has_looked;
    Map commits;   /* the recorded ones that git has */
    Map revisions; /* by branch; "" where git has none */
    Map answers;   /* Strings, by question; empty where git cannot say */
} Lookup;

static bool git_has(Lookup *lookup, const char *commit)
{
    if (!lookup->has_looked) {
        lookup->has_looked = true;
        Strings recorded = {0};
        EACH (run, lookup->history->runs) {
            PUSH(lookup->arena, recorded, run->head_sha);
        }
        Strings known = git_known_commits(lookup->arena, lookup->root, &recorded);
        EACH (id, known) {
            map_put(lookup->arena, &lookup->commits, *id, *id);
        }
    }
    return commit != NULL && map_get(&lookup->commits, commit) != NULL;
}

/* The target branch as it stood when the run began: today's may hold the run's own commits. */
static const char *target_of(Lookup *lookup, const RunRecord *run)
{
    const char *branch = run->base_branch != NULL ? run->base_branch : lookup->default_branch;
    const char *revision = map_get(&lookup->revisions, branch);
    if (revision == NULL) {
        revision = git_branch_revision(lookup->arena, lookup->root, branch);
        revision = revision != NULL ? revision : "";
        map_put(lookup->arena, &lookup->revisions, branch, revision);
    }
    return isnan(run->created_at)
               ? NULL
               : git_commit_at(lookup->arena, lookup->root, revision, run->created_at);
}

/* A branch's first push counts from where it left the default branch. The default branch's own
 * first recorded push may have brought any number of commits, so it stays unknown. */
static const char *base_of(Lookup *lookup, const RunRecord *run, const char *previous_sha)
{
    if (!event_is_pull_request(run->event) && previous_sha != NULL) {
        return git_has(lookup, previous_sha) ? previous_sha : NULL;
    }
    return target_of(lookup, run);
}

static bool read_changed(void *state, Arena *arena, const RunRecord *run, const char *previous_sha,
                         Strings *files)
{
    Lookup *lookup = state;
    if (run->event == NULL || !git_has(lookup, run->head_sha)) {
        return false;
    }
    const char *question = arena_printf(lookup->arena, "%s %s %s", run->event, run->head_sha,
                                        previous_sha != NULL ? previous_sha : "");
    Strings *answer = map_get(&lookup->answers, question);
    if (answer == NULL) {
        answer = NEW(lookup->arena, Strings);
        git_changed_files(lookup->arena, lookup->root, base_of(lookup, run, previous_sha),
                          run->head_sha, answer);
        map_put(lookup->arena, &lookup->answers, question, answer);
    }
    *files = (Strings){0};
    EACH (file, *answer) {
        PUSH(arena, *files, *file);
    }
    return answer->count > 0;
}

ChangedFiles changed_files_from_git(Arena *arena, const char *root, const History *history,
                                    const char *default_branch)
{
    Lookup *lookup = NEW(arena, Lookup);
    *lookup = (Lookup){arena, root, default_branch, .history = history};
    return (ChangedFiles){read_changed, lookup};
}
