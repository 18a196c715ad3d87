/* Judges new conditions from the record and from git: who started a run, whether its pull request
 * was a draft, its labels, and what its commit changed. A condition that the run had already is not
 * judged anew, since its own jobs show better what it came to. */
#include "ciplan/explain/estimate.h"
#include "ciplan/scenario/traffic.h"

#include <string.h>

enum { TOPIC_ACTOR = 1, TOPIC_DRAFT = 2, TOPIC_LABELS = 4, TOPIC_PATHS = 8 };

static void list_conditions(Arena *arena, const Workflow *workflow, Strings *texts, Index *seen)
{
    if (workflow == NULL || index_get(seen, (uintptr_t)workflow) != NONE) {
        return;
    }
    index_put(arena, seen, (uintptr_t)workflow, 0);
    EACH (job, workflow->jobs) {
        const JobTraits *traits = job_traits(job);
        PUSH(arena, *texts,
             arena_printf(arena, "%s %s", job->id,
                          traits->condition != NULL ? traits->condition : ""));
        EACH (step, traits->steps) {
            PUSH(arena, *texts, step->condition != NULL ? step->condition : "");
            for (size_t i = 0; step_filters_paths(step) && i < step->inputs.count; i++) {
                PUSH(arena, *texts,
                     arena_printf(arena, ".outputs.%s", step->inputs.items[i].value));
            }
        }
        list_conditions(arena, job->callee, texts, seen);
    }
}

static bool has_path_filter(const Workflow *workflow)
{
    EACH (job, workflow->jobs) {
        EACH (step, job_traits(job)->steps) {
            if (step_filters_paths(step)) {
                return true;
            }
        }
    }
    return false;
}

static int new_topics(Arena *arena, const Workflow *then, const Workflow *now)
{
    static const struct {
        const char *word;
        int topic;
    } WORDS[] = {{"actor", TOPIC_ACTOR},
                 {".login", TOPIC_ACTOR},
                 {"draft", TOPIC_DRAFT},
                 {"labels", TOPIC_LABELS},
                 {".outputs.", TOPIC_PATHS}};
    Strings texts[2] = {0};
    Map old = {0};
    list_conditions(arena, then, &texts[0], &(Index){0});
    list_conditions(arena, now, &texts[1], &(Index){0});
    EACH (text, texts[0]) {
        map_put(arena, &old, *text, *text);
    }
    int topics = 0;
    EACH (text, texts[1]) {
        for (size_t i = 0; map_get(&old, *text) == NULL && i < COUNT_OF(WORDS); i++) {
            topics |= strstr(*text, WORDS[i].word) != NULL ? WORDS[i].topic : 0;
        }
    }
    return has_path_filter(now) ? topics : topics & ~TOPIC_PATHS;
}

/* Sets a dotted path, making the objects on the way. */
static void put(Arena *arena, Value *object, const char *path, const Value *value)
{
    const char *dot = strchr(path, '.');
    const char *key = dot != NULL ? arena_strndup(arena, path, (size_t)(dot - path)) : path;
    if (dot != NULL) {
        const Value *old = value_get(object, key);
        Value *inner = old != NULL ? value_copy(arena, old) : value_object(arena);
        put(arena, inner, dot + 1, value);
        value = inner;
    }
    value_set(arena, object, key, value);
}

/* A person's login is not kept, but is known to be no bot's. */
static void put_login(Arena *arena, Value *known, const char *path, const RunRecord *run)
{
    Value *login = run->bot != NULL ? value_string(arena, run->bot) : value_unknown(arena, path);
    login->is_truthy = true;
    login->never_holds = "[bot]";
    if (run->bot != NULL || run->by_bot == RECORDED_NO) {
        put(arena, known, path, login);
    }
}

/* Whoever started the first run of its branch most likely opened it. */
static const RunRecord *run_of_author(Lister *lister, const RunRecord *run)
{
    const Facts *facts = lister->scenario->facts;
    for (int i = lister->authors.count == 0 ? (int)facts->arrivals.count - 1 : NONE; i >= 0; i--) {
        index_put(lister->scenario->arena, &lister->authors,
                  run_branch_key(facts->arrivals.items[i].run), i);
    }
    int first = index_get(&lister->authors, run_branch_key(run));
    return first != NONE ? facts->arrivals.items[first].run : run;
}

static void put_pull_request(Lister *lister, Arena *arena, Value *known, int topics,
                             const RunRecord *run)
{
    if ((topics & TOPIC_ACTOR) != 0) {
        put_login(arena, known, "github.event.pull_request.user.login", run_of_author(lister, run));
    }
    if ((topics & TOPIC_DRAFT) != 0 && run->is_draft != NOT_RECORDED) {
        put(arena, known, "github.event.pull_request.draft",
            value_bool(run->is_draft == RECORDED_YES));
    }
    if ((topics & TOPIC_LABELS) != 0 && run->labels != NULL) {
        Value *labels = value_array(arena);
        EACH (name, *run->labels) {
            Value *label = value_object(arena);
            value_append(arena, label, "name", value_string(arena, *name));
            value_push(arena, labels, label);
        }
        put(arena, known, "github.event.pull_request.labels", labels);
    }
}

static void put_job_outputs(Arena *arena, Value *known, const Job *job)
{
    Scope scope = {.arena = arena, .contexts = known};
    EACH (output, job_traits(job)->outputs) {
        const Expr *expr = strstr(output->value, "steps.") != NULL
                               ? expr_parse_template(arena, output->value, NOWHERE, NULL, NULL)
                               : NULL;
        const Value *value = expr != NULL ? expr_evaluate(expr, &scope) : NULL;
        if (value != NULL && value->kind != VALUE_UNKNOWN) {
            put(arena, known, arena_printf(arena, "needs.%s.outputs.%s", job->id, output->key),
                value_string(arena, value_text(arena, value)));
        }
    }
}

/* A step that does not run gives nothing, whatever was changed. */
static void put_paths(Lister *lister, Arena *arena, Value *known, const Workflow *workflow,
                      const Arrival *arrival, const RunRecord *run)
{
    Event event = facts_event(lister->scenario->facts, run, 1, arrival->is_tag);
    const Value *contexts = event_contexts(arena, &event, workflow->name, workflow->path, NULL);
    Value *steps = value_open_object(arena, "steps");
    value_set(arena, known, "steps", steps);
    Strings files = {0};
    bool has_files = traffic_changed_files(lister, arrival, run, &files);
    EACH (job, workflow->jobs) {
        size_t before = steps->keys.count;
        EACH (step, job_traits(job)->steps) {
            if (!step_filters_paths(step) || step->id == NULL) {
                continue;
            }
            bool is_skipped =
                leg_step_runs(arena, &(LegStep){step, .contexts = contexts}, NULL) == TRUTH_FALSE;
            if (is_skipped || has_files) {
                put(arena, steps, arena_printf(arena, "%s.outputs", step->id),
                    is_skipped ? value_object(arena)
                               : path_filter_outputs(arena, workflow, step, &files));
            }
        }
        if (steps->keys.count > before) {
            put_job_outputs(arena, known, job);
        }
    }
}

static const Value *gather(Lister *lister, Arena *arena, int topics, const Workflow *now,
                           const Arrival *arrival, const RunRecord *run)
{
    Value *known = value_object(arena);
    if ((topics & TOPIC_ACTOR) != 0) {
        put_login(arena, known, "github.actor", run);
        put_login(arena, known, "github.event.sender.login", run);
        put_login(arena, known, "github.triggering_actor", arrival->first ? run : &(RunRecord){0});
    }
    if (event_is_pull_request(run->event)) {
        put_pull_request(lister, arena, known, topics, run);
    }
    if ((topics & TOPIC_PATHS) != 0) {
        put_paths(lister, arena, known, now, arrival, run);
    }
    return known;
}

const Value *evidence_of_run(Lister *lister, const Workflow *then, const Workflow *now,
                             const Arrival *arrival, const RunRecord *run)
{
    Arena *arena = lister->scenario->arena;
    uint64_t pair = hash_mix((uintptr_t)then, (uintptr_t)now);
    int topics = then == now ? 0 : index_get(&lister->topics_by_versions, pair);
    if (topics == NONE) {
        topics = new_topics(lister->scratch, then, now);
        index_put(arena, &lister->topics_by_versions, pair, topics);
    }
    if (topics == 0) {
        return NULL;
    }
    /* Most runs show what others have, so it is first gathered where it can be dropped. */
    const char *text = value_to_json(
        lister->scratch, gather(lister, lister->scratch, topics, now, arrival, run), JSON_COMPACT);
    if (map_get(&lister->evidence, text) == NULL) {
        map_put(arena, &lister->evidence, arena_strdup(arena, text),
                gather(lister, arena, topics, now, arrival, run));
    }
    return map_get(&lister->evidence, text);
}
