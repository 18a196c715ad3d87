/* Keeps the plans that were made, by all that they rest on. */
#include "ciplan/plan/planner.h"

#include "ciplan/base/hash.h"

#include <inttypes.h>
#include <string.h>

static const char HEAD_SHA[] = "<commit>";
static const char MERGE_SHA[] = "merge-of-<commit>";
static const char RUN_ID[] = "<run-id>";

static const Planned *find(const Planner *planner, uint64_t key)
{
    for (; planner != NULL; planner = planner->earlier) {
        int at = index_get(&planner->by_key, key);
        if (at != NONE) {
            return planner->made.items[at];
        }
    }
    return NULL;
}

static void remember(Planner *planner, uint64_t key, const Planned *planned)
{
    index_put(planner->arena, &planner->by_key, key, (int)planner->made.count);
    PUSH(planner->arena, planner->made, planned);
}

/* All of the event but its watched values, of which only their presence counts. */
static uint64_t kind_key(const Workflow *workflow, const Event *event)
{
    uint64_t key = hash_text(hash_text((uintptr_t)workflow, event->name), event->base_branch);
    unsigned known = (event->branch != NULL ? 1U : 0U) | (event->tag != NULL ? 2U : 0U) |
                     (event->head_repository != NULL ? 4U : 0U) |
                     (event->pull_request != 0 ? 8U : 0U);
    return hash_mix(hash_mix(key, known), (uint64_t)event->run_attempt);
}

static uint64_t branch_key(uint64_t kind, const Event *event)
{
    uint64_t key = hash_text(hash_text(kind, event->branch), event->tag);
    return hash_mix(hash_text(key, event->head_repository), (uint64_t)event->pull_request);
}

static const Value *contexts_of(Arena *arena, const Planner *planner, const Workflow *workflow,
                                Event event, const Value *known)
{
    event.head_sha = HEAD_SHA;
    event.sha = text_equal(event.name, "pull_request") ? MERGE_SHA : HEAD_SHA;
    event.run_id = event.run_number = RUN_ID;
    return event_contexts(arena, &event, workflow->name, workflow->path,
                          value_overlay(arena, known, planner->supplied));
}

static Planned compile(Arena *arena, const Workflow *workflow, const Value *contexts,
                       bool *read_watched)
{
    Expansion expansion = {0};
    Planned planned = {0};
    (void)workflow_expand(arena, workflow, contexts, &expansion, NULL);
    planned.plan = plan_compile(arena, &expansion, &planned.claims);
    *read_watched = expansion.read_watched;
    return planned;
}

/* Most branches give a plan that is known already, so it is first made where it can be dropped. */
static Planned plan_jobs(Planner *planner, Arena *scratch, const Workflow *workflow,
                         const Event *event, const Value *known, const Value *contexts,
                         bool *read_watched)
{
    Planned planned = compile(scratch, workflow, contexts, read_watched);
    uint64_t plan_key = hash_mix((uintptr_t)workflow, planned.plan->hash);
    const Planned *same = find(planner, plan_key);
    if (same == NULL) {
        Arena *arena = planner->arena;
        Planned kept = compile(arena, workflow,
                               contexts_of(arena, planner, workflow, *event, known), read_watched);
        same = arena_copy(arena, &kept, 1, sizeof kept);
        remember(planner, plan_key, same);
    }
    planned.plan = same->plan;
    return planned;
}

const Planned *planner_get(Planner *planner, Arena *scratch, const Workflow *workflow,
                           const Event *event, const Value *known)
{
    uint64_t kind = hash_mix(kind_key(workflow, event), (uintptr_t)known);
    uint64_t key = branch_key(kind, event);
    const Planned *made = find(planner, key);
    if (made != NULL) {
        return made;
    }
    const Value *contexts = contexts_of(scratch, planner, workflow, *event, known);
    const Planned *for_any_branch = find(planner, kind);
    bool read_watched = false;
    Planned jobs = for_any_branch != NULL ? *for_any_branch
                                          : plan_jobs(planner, scratch, workflow, event, known,
                                                      contexts, &read_watched);

    Arena *arena = planner->arena;
    Planned *planned = NEW(arena, Planned);
    planned->plan = jobs.plan;
    planned->claims.count = jobs.claims.count;
    planned->claims.items =
        arena_copy(arena, jobs.claims.items, jobs.claims.count, sizeof(Concurrency));
    planned->claims.items[0] = workflow_concurrency(scratch, workflow, contexts);
    EACH (claim, planned->claims) {
        claim->group = arena_strdup(arena, claim->group);
    }
    remember(planner, key, planned);
    if (for_any_branch == NULL && !read_watched) {
        remember(planner, kind, planned);
    }
    return planned;
}

const Plan *planner_compile(const Planner *planner, Arena *arena, const Workflow *workflow,
                            const Event *event, const Value *known)
{
    return compile(arena, workflow, contexts_of(arena, planner, workflow, *event, known),
                   &(bool){false})
        .plan;
}

bool planner_has_stand_in(const char *text)
{
    return strstr(text, HEAD_SHA) != NULL || strstr(text, RUN_ID) != NULL;
}

const char *planner_fill_in(Arena *arena, const char *text, const char *sha, int64_t run_id)
{
    if (!planner_has_stand_in(text)) {
        return text;
    }
    Buffer filled = {.arena = arena};
    while (*text != '\0') {
        if (text_starts_with(text, HEAD_SHA)) {
            buffer_puts(&filled,
                        sha != NULL ? sha : arena_printf(arena, "commit-of-%" PRId64, run_id));
            text += strlen(HEAD_SHA);
        } else if (text_starts_with(text, RUN_ID)) {
            buffer_printf(&filled, "%" PRId64, run_id);
            text += strlen(RUN_ID);
        } else {
            buffer_putc(&filled, *text++);
        }
    }
    return buffer_text(&filled);
}
