#include "ciplan/workflow/listing.h"

#include "ciplan/workflow/compiled.h"

#include <string.h>

static Strings shown_labels(Arena *arena, const Job *job, const Leg *leg)
{
    const Node *written = node_get(job->node, "runs-on");
    Strings labels = {0};
    EACH (label, leg->runs_on) {
        bool as_written = strchr(*label, UNKNOWN_PART) != NULL && node_is_scalar(written);
        PUSH(arena, labels,
             as_written ? text_trim(arena, written->text) : pattern_shown(arena, *label));
    }
    return labels;
}

/* What a job has from its caller, with its own laid over it. */
static ListedJob listed_under(Arena *arena, const ListedJob *caller, const ExpandedJobs *jobs,
                              const ExpandedJob *job, Fate own)
{
    ListedJob listed = *caller;
    listed.job = job;
    listed.leg = NULL;
    listed.open = caller->open || job->matrix_unknown;
    if (job->needs.count > 0) {
        listed.needs = (Strings){0};
        EACH (need, job->needs) {
            PUSH(arena, listed.needs, jobs->items[*need].path);
        }
    }
    if (caller->fate.runs != TRUTH_FALSE && own.runs != TRUTH_TRUE) {
        listed.fate = own;
        listed.skipped_as = own.runs == TRUTH_FALSE ? job : NULL;
    }
    return listed;
}

static void list_jobs(Arena *arena, Listing *listing, const ExpandedJobs *jobs,
                      const ListedJob *caller)
{
    const Fate *fates = fates_of(arena, jobs);
    for (size_t i = 0; i < jobs->count; i++) {
        const ExpandedJob *job = &jobs->items[i];
        ListedJob listed = listed_under(arena, caller, jobs, job, fates[i]);
        if (job->legs.count == 0) {
            PUSH(arena, listing->jobs, listed);
        }
        EACH (leg, job->legs) {
            listed.leg = leg;
            if (leg->callee_jobs.count > 0) {
                list_jobs(arena, listing, &leg->callee_jobs, &listed);
            } else {
                listed.labels = shown_labels(arena, job->job, leg);
                listed.open = listed.open || job->job->uses != NULL;
                PUSH(arena, listing->jobs, listed);
            }
        }
    }
}

static const Value *payload_of(const Value *contexts)
{
    return value_get(value_get(contexts, "github"), "event");
}

static const Value *wrapped(Arena *arena, const char *key, const Value *inner)
{
    Value *object = value_object(arena);
    value_append(arena, object, key, inner);
    return object;
}

/* github.event.inputs holds the same inputs, as strings. */
static const Value *with_inputs_in_payload(Arena *arena, const Value *contexts)
{
    const Value *inputs = value_get(contexts, "inputs");
    const Value *given = value_get(payload_of(contexts), "inputs");
    Value *texts = value_object(arena);
    for (size_t i = 0; i < inputs->keys.count; i++) {
        const Value *input = inputs->items.items[i];
        value_append(arena, texts, inputs->keys.items[i],
                     input->kind == VALUE_UNKNOWN ? value_derived(arena, input)
                                                  : value_string(arena, value_text(arena, input)));
    }
    const Value *payload = wrapped(arena, "inputs", value_overlay(arena, texts, given));
    return value_overlay(arena, contexts,
                         wrapped(arena, "github", wrapped(arena, "event", payload)));
}

/* An event that is named, with no more said, brings the inputs' defaults. */
static const Value *with_default_inputs(Arena *arena, Listing *listing, const Event *event,
                                        const Value *contexts)
{
    const Value *defaults = inputs_defaults(arena, listing->workflow, event->name, contexts);
    if (defaults->keys.count == 0) {
        return contexts;
    }
    const Value *given = value_get(contexts, "inputs");
    EACH (name, defaults->keys) {
        listing->inputs_defaulted |= value_get(given, *name) == NULL;
    }
    Value *all = value_copy(arena, contexts);
    value_set(arena, all, "inputs", value_overlay(arena, defaults, given));
    return text_equal(event->name, "workflow_dispatch") ? with_inputs_in_payload(arena, all) : all;
}

bool listing_make(Arena *arena, const Workflow *workflow, const Event *event, const Value *supplied,
                  Listing *listing, Diagnostics *diags)
{
    *listing = (Listing){.workflow = workflow, .path = workflow->path};
    if (workflow->broken) {
        return false;
    }
    Event told = *event;
    const Value *action = value_get(payload_of(supplied), "action");
    told.action = action != NULL ? action->string : event->action;
    listing->firing = triggers_fire(arena, &workflow->triggers, &told);
    const Value *contexts = event_contexts(arena, &told, workflow->name, workflow->path, supplied);
    contexts = with_default_inputs(arena, listing, event, contexts);
    /* A run that never starts cannot fail. */
    Diagnostics faults = {.arena = arena};
    Expansion expansion;
    bool expanded = workflow_expand(arena, workflow, contexts, &expansion, &faults);
    if (!expanded || listing->firing.fires != TRUTH_FALSE) {
        diag_merge(diags, &faults);
    }
    if (expanded) {
        list_jobs(arena, listing, &expansion.jobs, &(ListedJob){.fate.runs = TRUTH_TRUE});
    }
    return expanded;
}
