/* Lists what each leg of a job does: its commands and actions, the code that they get, whether
 * their failure counts, and the artifacts that go in and out. */
#include "ciplan/coverage/internal.h"

#include "ciplan/base/hash.h"
#include "ciplan/workflow/words.h"

#include <string.h>

typedef struct {
    CoverageFrame *frame;
    CoveredJob *job;
    CoveredLeg *leg;
    LegReading reading;
    StepWalk walk;
    When tolerated; /* by the job's continue-on-error */
    CodeSource code;
} Lister;

static const char *text_at(const Value *contexts, const char *key)
{
    const Value *value = value_get(value_get(contexts, "github"), key);
    return value != NULL && value->kind == VALUE_STRING ? value->string : NULL;
}

/* Without `ref`, pull_request_target and workflow_run check out the default branch. */
static CodeSource code_of_checkout(const Lister *lister, const LegStep *step)
{
    const CoveredRun *run = lister->job->run;
    const Event *event = &run->happening->event;
    const char *written = assignments_get(&step->inputs, "ref");
    const char *ref =
        walk_text(&lister->walk, step, assignments_get(&step->written->inputs, "ref"));
    const char *repository =
        walk_text(&lister->walk, step, assignments_get(&step->written->inputs, "repository"));
    if (repository != NULL && *repository != '\0' && strchr(repository, UNKNOWN_PART) == NULL &&
        !text_equal_nocase(repository, event->repository) &&
        !text_equal_nocase(repository, event->head_repository)) {
        return CODE_NONE;
    }
    const Event *first = run->upstream != NULL ? &run->upstream->happening->event : NULL;
    bool starts_elsewhere =
        text_equal(event->name, "pull_request_target") ||
        (first != NULL &&
         (event_is_pull_request(first->name) || first->tag != NULL ||
          (first->branch != NULL && !text_equal(first->branch, first->default_branch))));
    if (ref == NULL || *ref == '\0' || text_equal(written, "${{ github.sha }}") ||
        text_equal(ref, text_at(run->contexts, "ref")) ||
        text_equal(ref, text_at(run->contexts, "ref_name"))) {
        return starts_elsewhere ? CODE_OTHER : CODE_OF_EVENT;
    }
    if (strchr(ref, UNKNOWN_PART) == NULL) {
        return strstr(written, "head") != NULL && strstr(written, "${{") != NULL ? CODE_OF_EVENT
                                                                                 : CODE_OTHER;
    }
    return strstr(written, "base.sha") != NULL || strstr(written, "event.before") != NULL
               ? CODE_OTHER
               : CODE_OF_EVENT;
}

static void add_transfer(Lister *lister, const LegStep *step, When runs)
{
    Arena *arena = lister->frame->arena;
    CoveredRun *run = lister->job->run;
    const Assignments *inputs = &step->written->inputs;
    const char *name = walk_text(&lister->walk, step, assignments_get(inputs, "name"));
    Transfer transfer = {lister->job, step, name != NULL ? name : "artifact", .runs = runs};
    if (step->written->kind == STEP_UPLOAD) {
        PUSH(arena, run->uploads, transfer);
        return;
    }
    lister->code = lister->code == CODE_NONE ? CODE_OF_EVENT : lister->code;
    if (name == NULL || *name == '\0') {
        const char *given = walk_text(&lister->walk, step, assignments_get(inputs, "pattern"));
        char *pattern =
            arena_strdup(arena, given != NULL && strpbrk(given, "{[!?") == NULL ? given : "*");
        for (char *at = pattern; (at = strchr(at, '*')) != NULL;) {
            *at = UNKNOWN_PART;
        }
        transfer.name = pattern;
        transfer.is_pattern = true;
    }
    if (text_equal(step->written->action, "actions/download-artifact") &&
        assignments_get(inputs, "run-id") == NULL &&
        walk_tolerates(&lister->walk, step) == WHEN_NEVER) {
        PUSH(arena, run->downloads, transfer);
    }
}

/* "a/b" for "./a//b/" and for the same within the workspace. */
static const char *plain_folder(Arena *arena, const char *start, const char *moves)
{
    if (start == NULL && *moves == '\0') {
        return "";
    }
    Strings parts = {0};
    const char *path = arena_printf(arena, "%s/%s", start != NULL ? start : "", moves);
    for (const char *at = path; *at != '\0'; at += *at == '/') {
        const char *part = arena_strndup(arena, at, strcspn(at, "/"));
        at += strlen(part);
        if (text_equal(part, "..") && parts.count > 0) {
            parts.count--;
        } else if (*part != '\0' && !text_equal(part, ".") && *part != UNKNOWN_PART) {
            PUSH(arena, parts, part);
        }
    }
    return strings_join(arena, &parts, "/");
}

static void add_work(Lister *lister, CoveredWork work)
{
    Arena *arena = lister->frame->arena;
    Logic *logic = &lister->frame->logic;
    work.job = lister->job;
    work.leg = lister->leg;
    work.code = lister->code;
    work.share = leg_share(&lister->reading, &work);
    bool ignores_numbers = work.share.total > 0 || lister->reading.is_sharded;
    work.key = hash_text(0, work.folder);
    EACH (word, work.words) {
        work.key = hash_text(work.key, ignores_numbers ? without_numbers(arena, *word) : *word);
    }
    EACH (variable, work.env) {
        if (strchr(variable->value, UNKNOWN_PART) == NULL) {
            work.setting_key += hash_text(key_hash(variable->key),
                                          ignores_numbers ? without_numbers(arena, variable->value)
                                                          : variable->value);
        }
    }
    if (work.muted_by == NULL && lister->tolerated != WHEN_NEVER) {
        work.muted_by = "its job has `continue-on-error`";
    }
    work.counts = when_unless(logic, when_and(logic, work.runs, work.counts), lister->tolerated);
    PUSH(arena, lister->job->work, arena_copy(arena, &work, 1, sizeof work));
}

static ShellCommands commands_of(CoverageFrame *frame, const Script *script)
{
    uint64_t key = hash_text(hash_text(0, script->text), script->shell);
    for (size_t i = 0; i < script->env.count && strchr(script->text, '$') != NULL; i++) {
        key = hash_text(hash_text(key, script->env.items[i].key), script->env.items[i].value);
    }
    size_t number = (size_t)index_number(frame->arena, &frame->by_script, key);
    if (number == frame->scripts.count) {
        ShellCommands commands = script_commands(frame->arena, script);
        PUSH(frame->arena, frame->scripts, commands);
    }
    return frame->scripts.items[number];
}

static Assignments env_of_command(Arena *arena, const Assignments *env, const ShellCommand *command)
{
    Assignments all = {0};
    EACH (setting, command->settings) {
        size_t length = strcspn(*setting, "=");
        PUSH(arena, all,
             (Assignment){arena_strndup(arena, *setting, length), *setting + length + 1});
    }
    EACH (variable, *env) {
        PUSH(arena, all, *variable);
    }
    return all;
}

/* `like` holds what the step's commands share. */
static void add_script(Lister *lister, const Script *script, CoveredWork like)
{
    CoverageFrame *frame = lister->frame;
    const char *start = walk_default(&lister->walk, like.step,
                                     like.step->written->working_directory, "working-directory");
    ShellCommands commands = commands_of(frame, script);
    EACH (command, commands) {
        CoveredWork work = like;
        if (!command_is_work(&command->words, false, &work.kind)) {
            continue;
        }
        work.words = command->words;
        work.folder = plain_folder(frame->arena, start, command->folder);
        work.env = command->settings.count > 0 ? env_of_command(frame->arena, &like.env, command)
                                               : like.env;
        if (command->is_conditional) {
            work.runs = when_and(&frame->logic, work.runs,
                                 when_asked(&frame->logic, "script", "a test in its script holds",
                                            "a test in its script says so"));
        }
        if (!command->can_fail_step) {
            work.counts = WHEN_NEVER;
            work.muted_by = "its script goes on and passes";
        }
        add_work(lister, work);
    }
}

static void add_input(Arena *arena, Strings *words, const char *key, const char *value)
{
    for (const char *at = value; *at != '\0'; at += *at == '\n') {
        const char *line = text_trim(arena, arena_strndup(arena, at, strcspn(at, "\n")));
        at += strcspn(at, "\n");
        if (*line != '\0' && *line != '#') {
            PUSH(arena, *words, arena_printf(arena, "--%s=%s", key, line));
        }
    }
}

/* The inputs follow in the order of their names. */
static void sort_inputs(Strings *words)
{
    strings_sort(&(Strings){.items = words->items + 1, .count = words->count - 1});
}

/* One that is given a command, to retry it or to give it a screen, stands for that command. */
static void add_action(Lister *lister, Script script, CoveredWork work)
{
    Arena *arena = lister->frame->arena;
    const Step *written = work.step->written;
    const char *command = assignments_get(&written->inputs, "run");
    if (command == NULL && strstr(written->action, "retry") != NULL) {
        command = assignments_get(&written->inputs, "command");
    }
    if (command != NULL) {
        script.text = walk_text(&lister->walk, work.step, command);
        if (text_equal(assignments_get(&written->inputs, "continue_on_error"), "true")) {
            work.counts = WHEN_NEVER;
            work.muted_by = "its step has `continue_on_error`";
        }
        add_script(lister, &script, work);
        return;
    }
    PUSH(arena, work.words, written->action);
    if (!command_is_work(&work.words, true, &work.kind)) {
        return;
    }
    EACH (input, written->inputs) {
        add_input(arena, &work.words, input->key,
                  walk_text(&lister->walk, work.step, input->value));
    }
    sort_inputs(&work.words);
    add_work(lister, work);
}

/* When a later step fails the job on this one's outcome, or does the same again. */
static When failure_is_heeded(const Lister *lister, const LegStep *step)
{
    StepWalk walk = lister->walk;
    walk.outcomes = value_copy(walk.arena, walk.outcomes);
    walk_past(&walk, step, "failure");
    When heeded = WHEN_NEVER;
    for (const LegStep *later = step + 1; later < walk.steps.items + walk.steps.count; later++) {
        if (step_mentions(later->written, ".outcome")) {
            Script script = walk_script(&walk, later);
            if (later->work == step->work || script_fails(walk.arena, &script) == TRUTH_TRUE) {
                heeded = when_or(walk.logic, heeded,
                                 when_unless(walk.logic, walk_runs(&walk, later, false),
                                             walk_tolerates(&walk, later)));
            }
        }
        walk_past(&walk, later, "success");
    }
    return heeded;
}

static void add_step(Lister *lister, const LegStep *step, const Script *script, When runs)
{
    const StepWalk *walk = &lister->walk;
    When tolerated = walk_tolerates(walk, step);
    if (tolerated != WHEN_NEVER && step->written->id != NULL) {
        tolerated = when_unless(walk->logic, tolerated, failure_is_heeded(lister, step));
    }
    CoveredWork like = {
        .step = step,
        .folder = "",
        .env = script->env,
        .runs = runs,
        .counts = when_not(walk->logic, tolerated),
        .muted_by = tolerated != WHEN_NEVER ? "its step has `continue-on-error`" : NULL,
        .runs_after_failure = leg_step_outermost(step)->written->condition != NULL &&
                              walk_runs(walk, step, true) != WHEN_NEVER};
    if (step->written->action != NULL) {
        add_action(lister, *script, like);
    } else {
        add_script(lister, script, like);
    }
}

static void list_steps(Lister *lister)
{
    StepWalk *walk = &lister->walk;
    EACH (step, walk->steps) {
        When own = walk_runs(walk, step, false);
        When runs = when_and(walk->logic, lister->job->runs, own);
        StepKind kind = runs != WHEN_NEVER ? step->written->kind : STEP_WAIT;
        if (kind == STEP_UPLOAD || kind == STEP_DOWNLOAD) {
            add_transfer(lister, step, runs);
        } else if (kind != STEP_CACHE && kind != STEP_WAIT) {
            Script script = walk_script(walk, step);
            leg_read_step(&lister->reading, walk, step, &script);
            CodeSource code = kind == STEP_CHECKOUT ? code_of_checkout(lister, step) : CODE_NONE;
            lister->code = code > lister->code ? code : lister->code;
            if (kind == STEP_WORK) {
                add_step(lister, step, &script, runs);
            }
        }
        walk_past(walk, step,
                  own == WHEN_NEVER    ? "skipped"
                  : own == WHEN_ALWAYS ? "success"
                                       : NULL);
    }
}

/* A job whose scripts do nothing that can be seen is still there for something, such as approval.
 */
static void add_placeholders(Lister *lister)
{
    EACH (step, lister->walk.steps) {
        When runs = step->script != NULL ? when_and(lister->walk.logic, lister->job->runs,
                                                    walk_runs(&lister->walk, step, false))
                                         : WHEN_NEVER;
        Strings words =
            runs != WHEN_NEVER ? words_split(lister->frame->arena, step->script) : (Strings){0};
        if (words.count > 0) {
            add_work(lister, (CoveredWork){.step = step,
                                           .kind = WORK_STANDS_IN,
                                           .words = words,
                                           .folder = "",
                                           .runs = runs,
                                           .counts = WHEN_ALWAYS});
        }
    }
}

static void add_call(Lister *lister, const LegStep *contexts)
{
    Arena *arena = lister->frame->arena;
    const Job *job = lister->job->expanded->job;
    CoveredWork work = {.folder = "", .runs = lister->job->runs, .counts = WHEN_ALWAYS};
    PUSH(arena, work.words, arena_strndup(arena, job->uses, strcspn(job->uses, "@")));
    EACH (input, job_traits(job)->inputs) {
        add_input(arena, &work.words, input->key, walk_text(&lister->walk, contexts, input->value));
    }
    sort_inputs(&work.words);
    buffer_puts(&lister->reading.text, strings_join(arena, &work.words, "\n"));
    lister->code = CODE_OF_EVENT;
    add_work(lister, work);
}

static void list_leg(CoveredJob *job, const Leg *leg, const uint8_t *results)
{
    CoverageFrame *frame = job->run->frame;
    Arena *arena = frame->arena;
    const ExpandedJob *expanded = job->expanded;
    Value *contexts = value_copy(arena, expanded->contexts);
    value_set(arena, contexts, "matrix",
              expanded->matrix_unknown ? value_unknown(arena, "matrix")
              : leg->matrix != NULL    ? leg->matrix
                                       : value_null());
    Step keys = {.continue_on_error = leg->continue_on_error == TRUTH_UNKNOWN
                                          ? job_traits(expanded->job)->continue_on_error
                                          : NULL};
    const LegStep whole = {&keys, .contexts = contexts};
    Lister lister = {frame, job, .walk = walk_begin(arena, job, leg, results)};
    lister.reading = leg_read(job, leg, &lister.walk, &whole);
    lister.leg = lister.reading.leg;
    lister.tolerated =
        leg->continue_on_error == TRUTH_TRUE ? WHEN_ALWAYS : walk_tolerates(&lister.walk, &whole);
    size_t first = job->work.count;
    if (expanded->job->uses != NULL) {
        add_call(&lister, &whole);
    }
    list_steps(&lister);
    if (job->work.count == first && expanded->needs.count < 2 &&
        !job_traits(expanded->job)->is_roll_up) {
        add_placeholders(&lister);
    }
    lister.leg->text = buffer_text(&lister.reading.text);
    for (size_t i = first; i < job->work.count; i++) {
        job->work.items[i]->setting_key =
            hash_mix(lister.leg->key, job->work.items[i]->setting_key);
    }
    PUSH(arena, job->legs, lister.leg);
}

void job_list_work(CoveredJob *job)
{
    if (job->runs == WHEN_NEVER || job_is_call(job)) {
        return;
    }
    const uint8_t *results = likely_results(job->run->frame->arena, job->expanded,
                                            &job->run->courses[job->first_sibling]);
    EACH (leg, job->expanded->legs) {
        list_leg(job, leg, results);
    }
}
