#include "ciplan/workflow/event.h"

#include "ciplan/workflow/trigger.h"
#include "ciplan/workflow/words.h"

#include <inttypes.h>
#include <string.h>

#define GAP "\x1a" /* UNKNOWN_PART, as a string */
#define QUEUE_PREFIX "gh-readonly-queue/"
#define PULL_REQUESTS "pull_request pull_request_target"
#define REVIEWS "pull_request_review pull_request_review_comment pull_request_comment"

/* The keys of github.event that conditions test, and the events whose payload may have them. */
static const struct {
    const char *key, *events;
} PAYLOAD_KEYS[] = {
    {"pull_request", PULL_REQUESTS " " REVIEWS},
    {"number", PULL_REQUESTS},
    {"label", PULL_REQUESTS " label issues discussion"},
    {"before", PULL_REQUESTS " push"},
    {"after", PULL_REQUESTS " push"},
    {"ref", "push create delete workflow_dispatch"},
    {"head_commit", "push"},
    {"commits", "push"},
    {"created", "push"},
    {"deleted", "push"},
    {"forced", "push"},
    {"merge_group", "merge_group"},
    {"workflow_run", "workflow_run deployment deployment_status"},
    {"inputs", "workflow_dispatch"},
    {"schedule", "schedule"},
    {"client_payload", "repository_dispatch"},
    {"release", "release"},
    {"issue", "issues issue_comment"},
    {"review", "pull_request_review"},
    {"comment", "issue_comment discussion_comment " REVIEWS},
};

typedef struct {
    Arena *arena;
    const Event *event;
    const char *name; /* NULL if the event could be any */
} Builder;

bool event_is_pull_request(const char *name)
{
    return text_equal(name, "pull_request") || text_equal(name, "pull_request_target");
}

static bool is_queue_branch(const char *branch)
{
    return branch != NULL && text_starts_with(branch, QUEUE_PREFIX);
}

const char *event_target_branch(Arena *arena, const Event *event)
{
    if (event->base_branch != NULL || !is_queue_branch(event->branch)) {
        return event->base_branch;
    }
    const char *target = event->branch + strlen(QUEUE_PREFIX);
    const char *end = strrchr(target, '/');
    return end != NULL ? arena_strndup(arena, target, (size_t)(end - target)) : NULL;
}

void event_set_ref(Event *event, const char *ref)
{
    if (text_starts_with(ref, "refs/tags/")) {
        event->tag = ref + strlen("refs/tags/");
    } else {
        event->branch = ref + (text_starts_with(ref, "refs/heads/") ? strlen("refs/heads/") : 0);
    }
}

static bool is_one_of(const Builder *builder, const char *names)
{
    return builder->name != NULL && words_contain(names, builder->name);
}

static const char *or_gap(const char *text)
{
    return text != NULL ? text : GAP;
}

static const char *joined(const Builder *builder, const char *first, const char *between,
                          const char *last)
{
    first = or_gap(first);
    last = or_gap(last);
    char *text = arena_alloc(builder->arena, strlen(first) + strlen(between) + strlen(last) + 1, 1);
    stpcpy(stpcpy(stpcpy(text, first), between), last);
    return text;
}

static Value *add_object(const Builder *builder, Value *parent, const char *key)
{
    Value *object = value_open_object(builder->arena, joined(builder, parent->open_path, ".", key));
    value_append(builder->arena, parent, key, object);
    return object;
}

/* `text` is NULL or has gaps where it is not known; even then it is known not to be empty. */
static Value *add_text(const Builder *builder, Value *parent, const char *key, const char *text)
{
    Value *value = NULL;
    if (text != NULL && strchr(text, UNKNOWN_PART) == NULL) {
        value = value_string(builder->arena, text);
    } else {
        value = value_unknown(builder->arena, joined(builder, parent->open_path, ".", key));
        value->string = text;
        value->is_truthy = true;
    }
    value_append(builder->arena, parent, key, value);
    return value;
}

static void add_watched(const Builder *builder, Value *parent, const char *key, const char *text)
{
    add_text(builder, parent, key, text)->watched = true;
}

static const char *owner_of(const Builder *builder, const char *repository)
{
    return repository != NULL ? arena_strndup(builder->arena, repository, strcspn(repository, "/"))
                              : NULL;
}

static const char *number_text(const Builder *builder, int64_t number)
{
    return number > 0 ? arena_printf(builder->arena, "%" PRId64, number) : NULL;
}

typedef struct {
    const char *prefix, *name, *type;
} Ref;

static Ref branch_ref(const char *name)
{
    return (Ref){"refs/heads/", name, "branch"};
}

static Ref ref_of(const Builder *builder)
{
    const Event *event = builder->event;
    const Ref unknown = {"refs/", NULL, NULL};
    if (is_one_of(builder, "pull_request " REVIEWS)) {
        /* Closed by a merge, it runs on its target. */
        return text_equal(event->action, "closed")
                   ? unknown
                   : (Ref){"refs/pull/",
                           joined(builder, number_text(builder, event->pull_request), "/", "merge"),
                           "branch"};
    }
    if (is_one_of(builder, "merge_group")) {
        return branch_ref(is_queue_branch(event->branch)
                              ? event->branch
                              : arena_printf(builder->arena, QUEUE_PREFIX "%s/pr-" GAP,
                                             or_gap(event->base_branch)));
    }
    if (is_one_of(builder, "release")) {
        return (Ref){"refs/tags/", event->tag != NULL ? event->tag : event->branch, "tag"};
    }
    if (is_one_of(builder,
                  "push create workflow_dispatch deployment deployment_status registry_package")) {
        if (event->tag != NULL) {
            return (Ref){"refs/tags/", event->tag, "tag"};
        }
        return event->branch != NULL ? branch_ref(event->branch) : unknown;
    }
    if (builder->name == NULL) {
        return unknown;
    }
    /* The other events run on the default branch, which is the one that a schedule's runs show. */
    bool shows_default = event->default_branch == NULL && is_one_of(builder, "schedule");
    return branch_ref(shows_default ? event->branch : event->default_branch);
}

static void add_number(const Builder *builder, Value *parent)
{
    int64_t number = builder->event->pull_request;
    Value *value = number > 0 ? value_number(builder->arena, (double)number)
                              : add_text(builder, parent, "number", NULL);
    value->watched = true;
    value_set(builder->arena, parent, "number", value);
}

static void add_pull_request(const Builder *builder, Value *payload)
{
    const Event *event = builder->event;
    Value *pull_request = add_object(builder, payload, "pull_request");
    add_number(builder, pull_request);
    Value *base = add_object(builder, pull_request, "base");
    add_text(builder, base, "ref", event->base_branch);
    add_text(builder, add_object(builder, base, "repo"), "full_name", event->repository);
    Value *head = add_object(builder, pull_request, "head");
    const char *owner = owner_of(builder, event->head_repository);
    add_watched(builder, head, "ref", event->branch);
    add_watched(builder, head, "label", joined(builder, owner, ":", event->branch));
    add_text(builder, head, "sha", event->head_sha);
    Value *repository = add_object(builder, head, "repo");
    add_watched(builder, repository, "full_name", event->head_repository);
    add_watched(builder, add_object(builder, repository, "owner"), "login", owner);
    /* Another repository is a fork; whether this one is itself a fork is not known. */
    Value *fork = add_text(builder, repository, "fork", NULL);
    fork->is_truthy = false;
    if (event->repository != NULL && event->head_repository != NULL &&
        !text_equal_nocase(event->repository, event->head_repository)) {
        *fork = *value_bool(true);
    }
    fork->watched = true;
}

static void add_repository(const Builder *builder, Value *payload)
{
    const char *full_name = builder->event->repository;
    const char *slash = full_name != NULL ? strchr(full_name, '/') : NULL;
    Value *repository = add_object(builder, payload, "repository");
    add_text(builder, repository, "full_name", full_name);
    add_text(builder, repository, "name", slash != NULL ? slash + 1 : NULL);
    add_text(builder, repository, "default_branch", builder->event->default_branch);
    add_text(builder, add_object(builder, repository, "owner"), "login",
             owner_of(builder, full_name));
}

static void add_payload(const Builder *builder, Value *github, const char *ref)
{
    const Event *event = builder->event;
    Value *payload = add_object(builder, github, "event");
    add_repository(builder, payload);
    for (size_t i = 0; builder->name != NULL && i < COUNT_OF(PAYLOAD_KEYS); i++) {
        if (!is_one_of(builder, PAYLOAD_KEYS[i].events)) {
            value_append(builder->arena, payload, PAYLOAD_KEYS[i].key, value_null());
        }
    }
    if (is_one_of(builder, "push schedule workflow_dispatch create delete")) {
        value_append(builder->arena, payload, "action", value_null());
    } else if (event->action != NULL) {
        add_text(builder, payload, "action", event->action);
    }
    if (is_one_of(builder, PULL_REQUESTS " " REVIEWS)) {
        add_pull_request(builder, payload);
    }
    if (is_one_of(builder, PULL_REQUESTS)) {
        add_number(builder, payload);
    } else if (is_one_of(builder, "push")) {
        add_watched(builder, payload, "ref", ref);
        add_text(builder, payload, "after", event->head_sha);
        add_text(builder, add_object(builder, payload, "head_commit"), "id", event->head_sha);
    } else if (is_one_of(builder, "merge_group")) {
        Value *group = add_object(builder, payload, "merge_group");
        add_watched(builder, group, "head_ref", ref);
        add_watched(builder, group, "base_ref",
                    joined(builder, "refs/heads", "/", event_target_branch(builder->arena, event)));
        add_text(builder, group, "head_sha", event->head_sha);
    } else if (is_one_of(builder, "schedule")) {
        add_text(builder, payload, "schedule", NULL);
    }
}

static Value *github_context(const Builder *builder, const char *workflow_name, const char *path)
{
    const Event *event = builder->event;
    Value *github = value_open_object(builder->arena, "github");
    Ref ref = ref_of(builder);
    const char *full_ref = joined(builder, ref.prefix, "", ref.name);
    add_text(builder, github, "event_name",
             text_equal(event->name, "workflow_call") ? NULL : event->name);
    add_watched(builder, github, "ref", full_ref);
    add_watched(builder, github, "ref_name", ref.name);
    add_watched(builder, github, "ref_type", ref.type);
    if (event_is_pull_request(builder->name)) {
        add_watched(builder, github, "head_ref", event->branch);
        add_text(builder, github, "base_ref", event->base_branch);
    } else if (builder->name != NULL) {
        add_text(builder, github, "head_ref", "");
        add_text(builder, github, "base_ref", "");
    }
    bool is_head =
        event->sha == NULL && builder->name != NULL && !event_is_pull_request(builder->name);
    add_text(builder, github, "sha", is_head ? event->head_sha : event->sha);
    add_text(builder, github, "run_id", event->run_id);
    add_text(builder, github, "run_number", event->run_number);
    add_text(builder, github, "run_attempt", number_text(builder, event->run_attempt));
    add_text(builder, github, "workflow", workflow_name);
    add_watched(builder, github, "workflow_ref",
                joined(builder, joined(builder, event->repository, "/", path), "@", full_ref));
    add_text(builder, github, "repository", event->repository);
    add_text(builder, github, "repository_owner", owner_of(builder, event->repository));
    add_watched(builder, github, "actor", event->actor);
    add_watched(builder, github, "triggering_actor", event->run_attempt <= 1 ? event->actor : NULL);
    add_payload(builder, github, full_ref);
    return github;
}

const Value *event_contexts(Arena *arena, const Event *event, const char *workflow_name,
                            const char *path, const Value *supplied)
{
    /* A called workflow sees its caller's event, whichever that is. */
    const char *nearest = NULL;
    bool is_described = event->name != NULL && !text_equal(event->name, "workflow_call") &&
                        trigger_event_exists(event->name, &nearest);
    Builder builder = {arena, event, is_described ? event->name : NULL};
    bool has_inputs = !is_described || text_equal(event->name, "workflow_dispatch");
    Value *contexts = value_object(arena);
    value_append(arena, contexts, "github", github_context(&builder, workflow_name, path));
    value_append(arena, contexts, "vars", value_open_object(arena, "vars"));
    value_append(arena, contexts, "inputs",
                 has_inputs ? value_open_object(arena, "inputs") : value_object(arena));
    return value_overlay(arena, contexts, supplied);
}
