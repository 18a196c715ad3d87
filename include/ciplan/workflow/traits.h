/* What follows from a job's text, whatever the event. It is worked out once, when first asked for,
 * so only the main thread may ask. */
#ifndef CIPLAN_WORKFLOW_TRAITS_H
#define CIPLAN_WORKFLOW_TRAITS_H

#include "ciplan/workflow/workflow.h"

typedef struct {
    const char *name;
    const Node *values; /* the axis's list */
    int count;
    int first;       /* 0 or 1 */
    bool fractional; /* its values read i/N */
    bool guessed;
} ShardAxis;

typedef struct {
    Steps steps;
    Assignments env;    /* the file's, then the job's */
    Assignments inputs; /* of a call */
    Assignments outputs;
    const char *name, *condition, *continue_on_error; /* as written, or NULL */
    bool has_environment;
    /* It sums up other jobs: it looks at how its needs ended. */
    bool is_roll_up;
    const ShardAxis *shard_axis; /* as guessed; NULL if it has none */
    /* The axis with a value such as "misc", which takes whatever the others leave; or NULL. */
    const char *catch_all_axis;
    /* Of its runner as written, and of its matrix if that divides its work. */
    uint64_t layout_key;
} JobTraits;

bool value_is_catch_all(const char *value);

const JobTraits *job_traits(const Job *job);

/* Whether the text stands anywhere in the job, or under one of its keys. */
bool job_mentions(const Job *job, const char *key, const char *text);

/* Equal for jobs that do the same, given the same matrix values and inputs. */
uint64_t job_work_key(const Job *job);
/* The part of that which is not in its steps: env, defaults, container, services, and the call. */
const Assignments *job_surroundings(const Job *job);
/* Equal for workflows whose files, callees and local actions have the same text. */
uint64_t workflow_text_key(const Workflow *workflow);

static inline bool workflows_same(const Workflow *a, const Workflow *b)
{
    return a == b || workflow_text_key(a) == workflow_text_key(b);
}

/* Makes room for the traits of a job that was just read. */
struct TraitCache *trait_cache_create(Arena *arena, const Workflow *file);

#endif
