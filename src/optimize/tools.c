/* Reads steps for the commands of common tools. */
#include "ciplan/optimize/tools.h"

#include "ciplan/base/json.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <string.h>

static bool is_in_comment(const char *text, const char *at)
{
    while (at > text && at[-1] != '\n' && at[-1] != '#') {
        at--;
    }
    return at > text && at[-1] == '#';
}

const char *text_find_words(const char *text, const char *words)
{
    for (const char *at = text; at != NULL && (at = strstr(at, words)) != NULL; at++) {
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            !isalnum((unsigned char)at[strlen(words)]) && !is_in_comment(text, at)) {
            return at;
        }
    }
    return NULL;
}

const char *step_folder(Arena *arena, const JobUse *use, const Step *step)
{
    const char *folder = step->working_directory;
    const Node *holders[] = {use->job->node, use->file->root};
    for (size_t i = 0; folder == NULL && i < COUNT_OF(holders); i++) {
        const Node *given =
            node_get(node_get(node_get(holders[i], "defaults"), "run"), "working-directory");
        folder = given != NULL ? given->text : NULL;
    }
    if (folder == NULL || text_equal(folder, ".")) {
        return "";
    }
    folder += text_starts_with(folder, "./") ? strlen("./") : 0;
    bool is_whole = *folder == '\0' || text_ends_with(folder, "/");
    return strchr(folder, '$') != NULL ? NULL
                                       : arena_printf(arena, "%s%s", folder, is_whole ? "" : "/");
}

bool is_told_the_event(const Node *node, const char *spared_keys)
{
    static const char *const SIGNS[] = {"github.event",    "github.ref",      "github.head_ref",
                                        "github.base_ref", "github_event",    "github_ref",
                                        "github_head_ref", "github_base_ref", "(github)"};
    for (size_t i = 0; node != NULL && node_is_scalar(node) && i < COUNT_OF(SIGNS); i++) {
        if (node_holds_text(node, SIGNS[i])) {
            return true;
        }
    }
    for (size_t i = 0; node != NULL && i < node->count; i++) {
        bool is_spared = node->kind == NODE_MAP && words_contain(spared_keys, node->keys[i]->text);
        if (!is_spared && is_told_the_event(node->items[i], spared_keys)) {
            return true;
        }
    }
    return false;
}

static bool has_any(Arena *arena, const char *text, const char *words)
{
    const char *lower = text != NULL ? text_lower(arena, text) : NULL;
    Strings list = words_split(arena, words);
    EACH (word, list) {
        if (text_find_words(lower, *word) != NULL) {
            return true;
        }
    }
    return false;
}

static bool step_names_any(Arena *arena, const Step *step, const char *words)
{
    return has_any(arena, step->name, words) || has_any(arena, step->script, words) ||
           has_any(arena, step->action, words);
}

bool step_seems_to_build(Arena *arena, const Step *step)
{
    /* An image stays with the daemon, where no archive of the workspace finds it. */
    return step->script != NULL &&
           (step_names_any(arena, step, "build compile assemble") ||
            text_equal(text_trim(arena, step->script), "make")) &&
           !step_names_any(arena, step, "test tests check install docker podman");
}

bool step_seems_to_check(Arena *arena, const Step *step)
{
    return step->kind == STEP_WORK &&
           step_names_any(arena, step,
                          "test tests check checks lint spec specs e2e verify typecheck pytest "
                          "tox nox mypy jest vitest eslint rspec phpunit ctest nextest clippy "
                          "bench benchmarks") &&
           !step_names_any(arena, step,
                           "install dependencies deps configure setup prepare create start "
                           "fetch download restore generate migrate github_env github_path") &&
           !has_any(arena, step->name, "build compile set out");
}

bool job_names_any(Arena *arena, const Job *job, const char *words)
{
    const JobTraits *traits = job_traits(job);
    EACH (step, traits->steps) {
        if (step_names_any(arena, step, words)) {
            return true;
        }
    }
    return has_any(arena, job->id, words) || has_any(arena, traits->name, words) ||
           has_any(arena, job->uses, words);
}

/* As a command of its own, which jest.config.js and jest-junit are not. */
static const char *find_command(const char *script, const char *command)
{
    const char *at = text_find_words(script, command);
    bool is_alone = at != NULL && at == strstr(script, command) &&
                    strchr(" \n", at[strlen(command)]) != NULL &&
                    (at == script || strchr(" \n/", at[-1]) != NULL);
    return is_alone && strstr(at + 1, command) == NULL ? at : NULL;
}

static const ShardOption *find_runner(const char *script)
{
    static const ShardOption RUNNERS[] = {{"Playwright", "playwright test", " --shard="},
                                          {"Jest", "jest", " --shard="},
                                          {"Vitest", "vitest run", " --shard="},
                                          {"Vitest", "vitest", " --shard="},
                                          {"nextest", "nextest run", " --partition count:"},
                                          {"Node.js", "node --test", " --test-shard="},
                                          {"Meson", "meson test", " --slice "}};
    bool is_free = strstr(script, "shard") == NULL && strstr(script, "--partition") == NULL &&
                   strstr(script, "--slice") == NULL && text_find_words(script, "install") == NULL;
    for (size_t i = 0; is_free && i < COUNT_OF(RUNNERS); i++) {
        if (find_command(script, RUNNERS[i].command) != NULL) {
            return &RUNNERS[i];
        }
    }
    return NULL;
}

/* A step that is just `npm test` or `yarn run e2e`, where that script is one command. */
static bool find_package_script(const Survey *survey, const JobUse *use, const Step *step,
                                ShardOption *found)
{
    Arena *arena = survey->arena;
    const char *command = text_trim(arena, step->script);
    Strings words = words_split(arena, command);
    const char *folder = step_folder(arena, use, step);
    if (folder == NULL || words.count < 2 || !words_contain("npm yarn pnpm", words.items[0]) ||
        words.count != (text_equal(words.items[1], "run") ? 3 : 2)) {
        return false;
    }
    const Source *manifest = survey_file(survey, arena_printf(arena, "%spackage.json", folder));
    const char *script = manifest == NULL
                             ? NULL
                             : json_string(json_member(cJSON_Parse(manifest->text), "scripts"),
                                           words.items[words.count - 1]);
    const ShardOption *runner =
        script != NULL && strpbrk(script, "&|;") == NULL ? find_runner(script) : NULL;
    if (runner != NULL) {
        const char *passes_on = text_equal(words.items[0], "npm") ? " --" : "";
        *found = (ShardOption){runner->runner, command,
                               arena_printf(arena, "%s%s", passes_on, runner->option)};
    }
    /* Node.js takes its options only before the files. */
    return runner != NULL && !text_starts_with(runner->command, "node");
}

bool step_shard_option(const Survey *survey, const JobUse *use, const Step *step,
                       ShardOption *found)
{
    if (step->script == NULL) {
        return false;
    }
    const ShardOption *runner = find_runner(step->script);
    /* `npm run jest` would keep the option for itself. */
    if (runner == NULL || text_starts_with(step->script, "npm run")) {
        return find_package_script(survey, use, step, found);
    }
    *found = *runner;
    return true;
}

const char *action_as_used(const Survey *survey, const char *action, const char *version)
{
    EACH (use, survey->jobs) {
        EACH (step, job_traits((*use)->job)->steps) {
            if (text_equal(step->action, action)) {
                return step->uses;
            }
        }
    }
    return arena_printf(survey->arena, "%s@%s", action, version);
}
