/* A lever proposes edits. The replay decides if they help, and the proof what they give up. */
#ifndef CIPLAN_OPTIMIZE_LEVER_H
#define CIPLAN_OPTIMIZE_LEVER_H

#include "ciplan/optimize/survey.h"

/* A file to edit, which other edits may have changed since it was surveyed. */
typedef struct {
    Arena *arena;
    const Survey *survey;
    const Project *project;
    const Workflow *file;
} Draft;

/* The file's new text; NULL if this edit no longer fits. */
typedef const Source *(*Rewrite)(const Draft *draft, const void *state);

typedef struct {
    const char *title;
    Strings notes;
    Strings doubts; /* any one keeps it out of the default plan */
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
    const char
        *kind;    /* the title of all that are offered with it; NULL: those of the same title are */
    JobUses jobs; /* that it is about */
    Runs evidence;         /* in which it gains; none: those of `jobs` */
    VEC(Event) events;     /* on which it changes anything; none: all */
    VEC(Variant) variants; /* a plan takes at most one */
} Proposal;

typedef VEC(Proposal) Proposals;

struct Lever {
    const char *name;
    const char *summary; /* the title of many of its edits together */
    /* It has one of these three, which is called for each of its kind. */
    void (*for_workflow)(const Survey *survey, const WorkflowUse *use, Proposals *proposals);
    void (*for_file)(const Survey *survey, const Workflow *file, Proposals *proposals);
    void (*for_job)(const Survey *survey, const JobUse *use, Proposals *proposals);
    bool is_free;     /* it makes no run slower; the waits move only as other runs are counted */
    bool is_for_wait; /* it adds work, so a lower bill is chance */
    bool works_from_files; /* so it is also asked where there is no history */
    bool reduces_checks;
};

/* In the order that their edits are made: what is free before what costs wait, and what changes a
 * job in place before what moves its steps. Ends with NULL. */
extern const Lever *const LEVERS[];
extern const Lever LEVER_DUPLICATE_TRIGGERS, LEVER_CANCEL_SUPERSEDED, LEVER_TIMEOUT, LEVER_ALWAYS,
    LEVER_CACHE, LEVER_ADD_GATE, LEVER_REMOVE_GATE, LEVER_SHARDS, LEVER_FIRST_SHARDS,
    LEVER_FAIL_FAST, LEVER_PAIRWISE, LEVER_DEAR_LEGS, LEVER_DEAR_JOB, LEVER_MERGE_JOBS,
    LEVER_SPLIT_JOB, LEVER_BUILD_ONCE, LEVER_RUNNER, LEVER_PATH_FILTER;

Proposals levers_propose(const Survey *survey);
/* The variant's new text for the file, as it reads back from the bytes that would be saved. */
const Source *variant_rewrite(const Draft *draft, const Variant *variant);

/* The rest is for the levers. */

/* One about a job, as yet without variants. */
Proposal proposal_for(const Survey *survey, const JobUse *use, Place place);
/* Adds the proposal, with this as its last variant. */
void propose(const Survey *survey, Proposals *proposals, Proposal proposal, Variant variant);
void add_note(Arena *arena, Strings *notes, const char *format, ...) PRINTF_LIKE(3, 4);
/* "3 runs". The plural adds an s, or es after an s or h. */
const char *counted(Arena *arena, size_t count, const char *noun);
/* A mean time, to the second. */
const char *say_seconds(Arena *arena, double seconds);
/* Of the job's key, or else of the job. */
Place place_of_job_key(const Job *job, const char *key);
/* The job in the draft; NULL if it is gone, or its steps have moved since they were surveyed. */
const Job *draft_job(const Draft *draft, const Job *surveyed);
KeyPath step_path(Arena *arena, const char *job_id, size_t index);
/* Whether each of its steps is an item of `steps` that ends before the next begins. */
bool has_plain_steps(const Job *job);

/* A Rewrite whose state is KeySettings. */
typedef struct {
    KeyPath path;
    const char *yaml; /* NULL removes the key */
} KeySetting;

typedef VEC(KeySetting) KeySettings;

const Source *rewrite_keys(const Draft *draft, const void *state);
/* A variant that sets one key. */
Variant variant_setting(Arena *arena, const char *title, KeyPath path, const char *yaml);

#endif
