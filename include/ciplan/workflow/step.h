/* A step as it is written: typed, with its expressions still in its text. */
#ifndef CIPLAN_WORKFLOW_STEP_H
#define CIPLAN_WORKFLOW_STEP_H

#include "ciplan/base/map.h"
#include "ciplan/yaml/yaml.h"

typedef enum {
    STEP_WORK,     /* a script, or an action that is none of the others */
    STEP_CHECKOUT, /* these only make the work possible */
    STEP_TOOL,
    STEP_CACHE,
    STEP_UPLOAD,
    STEP_DOWNLOAD,
    STEP_WAIT /* wait, wait-all or cancel */
} StepKind;

typedef struct {
    const char *key, *value;
} Assignment;

typedef VEC(Assignment) Assignments;

/* What is not written is NULL or empty. */
typedef struct {
    const Node *node; /* for its place, and for edits */
    StepKind kind;
    const char *id, *name;
    const char *uses;
    const char *action; /* `uses` in lower case, without its version */
    const char *script, *shell, *working_directory;
    Assignments inputs, env;
    const char *condition, *continue_on_error, *timeout_minutes;

    bool in_background;
    int parallel_group; /* from 1; the steps of one group start together */
    Strings awaits;     /* the ids of the steps that it waits for; "*" for all */
} Step;

typedef VEC(Step) Steps;

static inline bool step_mentions(const Step *step, const char *text)
{
    return node_holds_text(step->node, text);
}

/* Where `step` stands, if it is written otherwise than `former`; else NOWHERE. */
static inline Place step_place_if_edited(const Step *step, const Step *former)
{
    return node_equal(step->node, former->node) ? NOWHERE : step->node->place;
}

/* `action` is in lower case, or NULL. */
StepKind step_kind_of_action(const char *action);
/* The members of a `parallel` are listed in its place. `list` may be NULL. */
Steps steps_read(Arena *arena, const Node *list);
/* The scalar values of a mapping such as `env`, which may be NULL. */
Assignments assignments_read(Arena *arena, const Node *map);
/* Keys ignore case. NULL if absent. */
const char *assignments_get(const Assignments *assignments, const char *key);

/* Gives a file by its path from the repository's root; NULL if there is none. */
typedef struct {
    const Source *(*read)(const void *state, Arena *arena, const char *path);
    const void *state;
} FileReader;

/* A composite action of the repository itself. */
typedef struct {
    const Source *source;
    Steps steps;
    Assignments defaults; /* of its inputs */
} LocalAction;

/* Reads each action when it is first asked for, so it serves one thread. */
typedef struct {
    Arena *arena;
    FileReader reader;
    Map by_folder;
} LocalActions;

/* NULL unless the step uses a composite action within reach. `actions` may be NULL. */
const LocalAction *local_action_of(LocalActions *actions, const Step *step);

#endif
