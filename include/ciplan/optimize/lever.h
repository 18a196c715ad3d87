/* A lever proposes edits that are safe by what the files say; the replay decides if they help. */
#ifndef CIPLAN_OPTIMIZE_LEVER_H
#define CIPLAN_OPTIMIZE_LEVER_H

#include "ciplan/optimize/survey.h"

/* The new text of `file`, which other edits may have changed since it was surveyed; NULL if this
 * edit no longer fits. */
typedef const Source *(*Rewrite)(const Survey *survey, const Project *project, const Workflow *file,
                                 const void *state);

typedef struct {
    const char *title;
    Strings notes;
    Rewrite rewrite;
    const void *state;
} Variant;

/* A timeout is at least this many times the longest pass. */
enum { TIMEOUT_HEADROOM = 2 };

typedef struct Lever Lever;

typedef struct {
    const Lever *lever;
    const Workflow *file;
    Place place;
    VEC(Variant) variants; /* at most one is suggested */
} Proposal;

typedef VEC(Proposal) Proposals;

struct Lever {
    const char *name;
    /* It has one of these three, which is called for each of its kind. */
    void (*for_workflow)(const Survey *survey, const WorkflowUse *use, Proposals *proposals);
    void (*for_file)(const Survey *survey, const Workflow *file, Proposals *proposals);
    void (*for_job)(const Survey *survey, const JobUse *use, Proposals *proposals);
    bool is_free; /* it makes no run slower; the waits move only as other runs are counted */
    bool reduces_checks;
    bool is_unproven;    /* it enters the plan only when picked */
    bool renames_checks; /* the same work is reported under other names */
};

/* In the order that their edits are made: what is free before what costs wait. Ends with NULL. */
extern const Lever *const LEVERS[];
extern const Lever LEVER_DUPLICATE_TRIGGERS, LEVER_CANCEL_SUPERSEDED, LEVER_TIMEOUT, LEVER_ALWAYS,
    LEVER_ADD_GATE, LEVER_REMOVE_GATE, LEVER_SHARDS, LEVER_FAIL_FAST, LEVER_PAIRWISE,
    LEVER_DEAR_LEGS, LEVER_DEAR_JOB;

Proposals levers_propose(const Survey *survey);
/* Adds a proposal with this one variant. */
void propose(const Survey *survey, Proposals *proposals, const Workflow *file, Place place,
             Variant variant);
void add_note(Arena *arena, Strings *notes, const char *format, ...) PRINTF_LIKE(3, 4);
/* "3 runs". The plural adds an s, or es after an s or h. */
const char *counted(Arena *arena, size_t count, const char *noun);
/* `project` with the edit, as it reads back from the bytes that would be saved; NULL if it fails.
 */
const Project *proposal_apply(const Survey *survey, const Project *project,
                              const Proposal *proposal, const Variant *variant);

/* A Rewrite whose state is KeySettings. */
typedef struct {
    KeyPath path;
    const char *yaml; /* NULL removes the key */
} KeySetting;

typedef VEC(KeySetting) KeySettings;

const Source *rewrite_keys(const Survey *survey, const Project *project, const Workflow *file,
                           const void *state);

#endif
