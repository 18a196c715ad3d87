/* Makes up the occasions. What is not set here, such as the author, the labels and the title, stays
 * unknown, so a condition on it is followed both ways. */
#include "ciplan/coverage/occasions.h"

#include "ciplan/base/hash.h"
#include "ciplan/workflow/words.h"

#include <string.h>

enum { MOST_OF_A_KIND = 12, MOST_PATTERNS = 300 };

static const char TOPIC[] = "some-topic";
static const char TAG[] = "v1.0.0";

typedef struct {
    Arena *arena;
    const Workflows *workflows;
    const CoverageQuery *query;
    Strings texts; /* of the workflows and of all that they call */
    const char *repository;
    Occasions occasions;
} Lister;

static void add_texts(Lister *lister, const Workflow *workflow, Index *seen)
{
    if (workflow != NULL && index_get(seen, (uintptr_t)workflow) == NONE) {
        index_put(lister->arena, seen, (uintptr_t)workflow, 0);
        PUSH(lister->arena, lister->texts, workflow->source->text);
        EACH (job, workflow->jobs) {
            add_texts(lister, job->callee, seen);
        }
    }
}

static bool is_mentioned(const Lister *lister, const char *word)
{
    EACH (text, lister->texts) {
        if (strstr(*text, word) != NULL) {
            return true;
        }
    }
    return false;
}

/* The strings that expressions compare `path` with. */
static Strings compared_with(const Lister *lister, const char *path)
{
    Strings found = {0};
    EACH (text, lister->texts) {
        for (const char *at = *text;
             (at = strstr(at, path)) != NULL && found.count < MOST_PATTERNS;) {
            at += strlen(path);
            const char *quote = at + strspn(at, " =!,");
            size_t length = *quote == '\'' && quote > at ? strcspn(quote + 1, "'\n") : 0;
            if (length > 0) {
                strings_add_once(lister->arena, &found,
                                 arena_strndup(lister->arena, quote + 1, length));
            }
        }
    }
    return found;
}

/* A guard against running in forks names the repository. */
static const char *repository_of(const Lister *lister)
{
    Strings names = compared_with(lister, "github.repository");
    Strings owners = compared_with(lister, "github.repository_owner");
    if (lister->query->repository != NULL || names.count > 0) {
        return lister->query->repository != NULL ? lister->query->repository : names.items[0];
    }
    return arena_printf(lister->arena, "%s/repository",
                        owners.count > 0 ? owners.items[0] : "owner");
}

static bool has_trigger(const Lister *lister, const char *event)
{
    EACH (workflow, *lister->workflows) {
        if (triggers_find(&(*workflow)->triggers, event) != NULL) {
            return true;
        }
    }
    return false;
}

/* The activities that the triggers for any of `events` name. */
static Strings activities_of(const Lister *lister, const char *events)
{
    Strings activities = {0};
    EACH (workflow, *lister->workflows) {
        EACH (trigger, (*workflow)->triggers) {
            for (size_t i = 0; words_contain(events, trigger->event) && i < trigger->types.count &&
                               activities.count < MOST_PATTERNS;
                 i++) {
                strings_add_once(lister->arena, &activities, trigger->types.items[i]);
            }
        }
    }
    return activities;
}

static const Value *wrapped(Arena *arena, const char *key, const Value *inner)
{
    Value *object = value_object(arena);
    value_append(arena, object, key, inner);
    return object;
}

const Value *with_payload(Arena *arena, const Value *supplied, const char *key, const Value *value)
{
    return value_overlay(
        arena, supplied,
        wrapped(arena, "github", wrapped(arena, "event", wrapped(arena, key, value))));
}

static Occasion *add_occasion(Lister *lister, OccasionKind kind, int usual, const char *name)
{
    PUSH(lister->arena, lister->occasions.list, (Occasion){kind, name, .usual = usual});
    return &lister->occasions.list.items[lister->occasions.list.count - 1];
}

static void add_event(Lister *lister, Occasion *occasion, Happening happening)
{
    happening.event.default_branch = lister->query->default_branch;
    happening.event.repository = lister->repository;
    happening.supplied = value_overlay(lister->arena, lister->query->supplied, happening.supplied);
    PUSH(lister->arena, occasion->happenings, happening);
}

typedef struct {
    const char *action, *target, *topic;
    bool is_draft, is_from_fork, is_later;
} PullRequest;

static void add_pull_request(Lister *lister, Occasion *occasion, PullRequest request)
{
    Arena *arena = lister->arena;
    Value *payload = value_object(arena);
    value_append(arena, payload, "draft", value_bool(request.is_draft));
    value_append(arena, payload, "head",
                 wrapped(arena, "repo", wrapped(arena, "fork", value_bool(request.is_from_fork))));
    Happening happening = {
        {.action = request.action != NULL ? request.action : "synchronize",
         .base_branch = request.target != NULL ? request.target : lister->query->default_branch,
         .head_repository = request.is_from_fork ? "someone/fork" : lister->repository},
        with_payload(arena, NULL, "pull_request", payload),
        request.is_later};
    happening.event.name = "pull_request";
    add_event(lister, occasion, happening);
    happening.event.name = "pull_request_target";
    add_event(lister, occasion, happening);
    if (!request.is_from_fork && !request.is_later && occasion_merges(occasion)) {
        add_event(lister, occasion,
                  (Happening){
                      .event = {"push", .branch = request.topic != NULL ? request.topic : TOPIC}});
    }
}

/* Names that every filter of the workflows treats alike need one example. */
static uint64_t treatment_of(const Lister *lister, const char *name)
{
    uint64_t key = 0;
    EACH (workflow, *lister->workflows) {
        EACH (trigger, (*workflow)->triggers) {
            key = hash_mix(key, 2U * filter_passes(&trigger->branches, name) +
                                    filter_passes(&trigger->tags, name));
        }
    }
    return key;
}

typedef struct {
    Strings names;
    Index treatments;
} Examples;

static void add_example(const Lister *lister, Examples *examples, const char *name,
                        bool is_compared)
{
    const char *usual = lister->query->default_branch;
    /* People list both so that a file fits any repository; only one of them exists. */
    bool is_twin = words_contain("main master", name) && words_contain("main master", usual);
    if (is_twin || text_equal(name, usual) || examples->names.count == MOST_OF_A_KIND) {
        return;
    }
    size_t known = examples->treatments.count;
    int number = index_number(lister->arena, &examples->treatments, treatment_of(lister, name));
    if ((size_t)number == known || is_compared) {
        strings_add_once(lister->arena, &examples->names, name);
    }
}

typedef struct {
    Examples branches; /* long-lived ones */
    Examples topics;   /* those that a filter only leaves out */
    Examples tags;
} Refs;

static void add_refs_of(const Lister *lister, Refs *refs, const Workflow *workflow)
{
    EACH (trigger, workflow->triggers) {
        const Strings *patterns = &trigger->branches.patterns;
        for (size_t i = 0; i < patterns->count && i < MOST_PATTERNS; i++) {
            const char *pattern = patterns->items[i];
            bool leaves_out = trigger->branches.ignore || *pattern == '!';
            if (pattern[strspn(pattern, "!*/")] != '\0') {
                add_example(lister,
                            leaves_out && text_equal(trigger->event, "push") ? &refs->topics
                                                                             : &refs->branches,
                            filter_example(lister->arena, pattern, 'x'), false);
            }
        }
        for (size_t i = 0; i < trigger->tags.patterns.count && i < MOST_PATTERNS; i++) {
            add_example(lister, &refs->tags,
                        filter_example(lister->arena, trigger->tags.patterns.items[i], '1'), false);
        }
    }
}

static const char *completed(Arena *arena, const char *name)
{
    return text_ends_with(name, "/") || text_ends_with(name, "-") ? arena_printf(arena, "%sx", name)
                                                                  : name;
}

static Refs refs_of(const Lister *lister, const Project *project)
{
    static const char *const PATHS[] = {"github.ref", "ref_name", "base_ref", "base.ref",
                                        "head_branch"};
    Refs refs = {0};
    add_example(lister, &refs.tags, TAG, false);
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        Strings names = compared_with(lister, PATHS[i]);
        EACH (name, names) {
            Event event = {0};
            event_set_ref(&event, *name);
            const char *own = event.tag != NULL ? event.tag : event.branch;
            if (*own != '\0' && !text_starts_with(own, "refs/") &&
                !text_starts_with(own, "gh-readonly")) {
                const char *whole = completed(lister->arena, own);
                add_example(lister, event.tag != NULL ? &refs.tags : &refs.branches, whole, true);
                /* A bare name does not tell a branch from a tag. */
                if (own == *name && (whole != own || strpbrk(own, "0123456789") != NULL) &&
                    is_mentioned(lister, "tags")) {
                    add_example(lister, &refs.tags, whole, true);
                }
            }
        }
    }
    EACH (workflow, *lister->workflows) {
        add_refs_of(lister, &refs, *workflow);
    }
    EACH (workflow, project->workflows) {
        add_refs_of(lister, &refs, *workflow);
    }
    return refs;
}

static void add_pull_requests(Lister *lister, const Refs *refs)
{
    Arena *arena = lister->arena;
    const OccasionKind kind = OCCASION_PULL_REQUEST;
    const int usual = (int)lister->occasions.list.count;
    Strings activities = activities_of(lister, "pull_request pull_request_target");
    bool has_own =
        has_trigger(lister, "pull_request") || has_trigger(lister, "pull_request_target");
    add_pull_request(lister, add_occasion(lister, kind, NONE, "pull requests"),
                     (PullRequest){.action = "opened"});
    if (activities.count > 0 || is_mentioned(lister, "event.action")) {
        add_pull_request(
            lister,
            add_occasion(lister, OCCASION_PUSHED_TO, usual, "later pushes to a pull request"),
            (PullRequest){0});
    }
    if (has_own && (has_trigger(lister, "push") || is_mentioned(lister, "head.repo") ||
                    is_mentioned(lister, "head_repository"))) {
        add_pull_request(lister, add_occasion(lister, kind, usual, "pull requests from forks"),
                         (PullRequest){"opened", .is_from_fork = true});
    }
    if (is_mentioned(lister, ".draft") || strings_contain(&activities, "ready_for_review")) {
        Occasion *occasion =
            add_occasion(lister, kind, usual, "drafts that are then marked ready for review");
        add_pull_request(lister, occasion, (PullRequest){.is_draft = true});
        add_pull_request(lister, occasion, (PullRequest){"ready_for_review", .is_later = true});
    }
    EACH (activity, activities) {
        if (text_equal(*activity, "closed")) {
            add_pull_request(lister,
                             add_occasion(lister, OCCASION_OTHER, NONE, "closed pull requests"),
                             (PullRequest){.action = *activity});
        } else if (!words_contain("opened synchronize reopened ready_for_review converted_to_draft",
                                  *activity)) {
            Occasion *occasion =
                add_occasion(lister, kind, usual,
                             arena_printf(arena, "pull requests that are then `%s`", *activity));
            add_pull_request(lister, occasion, (PullRequest){0});
            add_pull_request(lister, occasion, (PullRequest){*activity, .is_later = true});
        }
    }
    for (size_t i = 0; has_own && i < refs->branches.names.count; i++) {
        const char *name = refs->branches.names.items[i];
        add_pull_request(
            lister,
            add_occasion(lister, kind, usual, arena_printf(arena, "pull requests to %s", name)),
            (PullRequest){"opened", .target = name});
    }
    EACH (name, refs->topics.names) {
        add_pull_request(
            lister,
            add_occasion(lister, kind, usual, arena_printf(arena, "pull requests from %s", *name)),
            (PullRequest){"opened", .topic = *name});
    }
}

static void add_single(Lister *lister, int usual, const char *name, Event event)
{
    add_event(lister,
              add_occasion(lister,
                           text_equal(event.name, "merge_group") ? OCCASION_QUEUE : OCCASION_OTHER,
                           usual, name),
              (Happening){.event = event});
}

static void add_pushes(Lister *lister, const Refs *refs)
{
    Arena *arena = lister->arena;
    const char *branch = lister->query->default_branch;
    add_single(lister, NONE, arena_printf(arena, "pushes to %s", branch),
               (Event){"push", .branch = branch});
    EACH (name, refs->branches.names) {
        add_single(lister, NONE, arena_printf(arena, "pushes to %s", *name),
                   (Event){"push", .branch = *name});
    }
    int usual = (int)lister->occasions.list.count;
    EACH (name, refs->tags.names) {
        bool is_first = name == refs->tags.names.items;
        add_single(lister, is_first ? NONE : usual,
                   is_first ? "tags" : arena_printf(arena, "tags such as %s", *name),
                   (Event){"push", .tag = *name});
    }
}

static void add_others(Lister *lister, const char *event)
{
    static const char *const NAMES[][2] = {{"schedule", "scheduled runs"},
                                           {"workflow_dispatch", "manual runs"},
                                           {"workflow_call", "calls from other repositories"}};
    Arena *arena = lister->arena;
    const char *name = arena_printf(arena, "`%s` events", event);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        name = text_equal(event, NAMES[i][0]) ? NAMES[i][1] : name;
    }
    Strings activities = activities_of(lister, event);
    if (activities.count == 0) {
        add_single(lister, NONE, name, (Event){.name = event});
    }
    for (size_t i = 0; i < activities.count && i < MOST_OF_A_KIND; i++) {
        add_single(lister, NONE, arena_printf(arena, "%s (%s)", name, activities.items[i]),
                   (Event){event, .action = activities.items[i]});
    }
}

static Strings example_files(const Lister *lister)
{
    Strings patterns = {0};
    EACH (workflow, *lister->workflows) {
        EACH (trigger, (*workflow)->triggers) {
            for (size_t i = 0; i < trigger->paths.patterns.count && patterns.count < MOST_PATTERNS;
                 i++) {
                const char *pattern = trigger->paths.patterns.items[i];
                strings_add_once(lister->arena, &patterns, pattern + (*pattern == '!'));
            }
        }
    }
    return patterns.count > 0 ? filter_example_files(lister->arena, &patterns) : patterns;
}

Occasions occasions_list(Arena *arena, const Workflows *workflows, const Project *project,
                         const CoverageQuery *query)
{
    Lister lister = {arena, workflows, .query = query};
    Index seen = {0};
    Strings events = {0};
    EACH (workflow, *workflows) {
        EACH (trigger, (*workflow)->triggers) {
            strings_add_once(arena, &events, trigger->event);
        }
        add_texts(&lister, *workflow, &seen);
    }
    lister.repository = repository_of(&lister);
    Refs refs = refs_of(&lister, project);
    add_pull_requests(&lister, &refs);
    if (strings_contain(&events, "merge_group")) {
        add_single(
            &lister, NONE, "the merge queue",
            (Event){"merge_group", "checks_requested", .base_branch = query->default_branch});
    }
    if (strings_contain(&events, "push")) {
        add_pushes(&lister, &refs);
    }
    EACH (event, events) {
        if (!words_contain("push pull_request pull_request_target merge_group", *event)) {
            add_others(&lister, *event);
        }
    }
    lister.occasions.files = example_files(&lister);
    return lister.occasions;
}
