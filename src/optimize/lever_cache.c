/* Turns on the cache of a set-up action, where the job then downloads its dependencies. */
#include "ciplan/optimize/lever.h"
#include "ciplan/optimize/tools.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *action;
    int since, until; /* the major versions that have the input, and leave it off; 0: no end */
    const char *value;
    const char *command;  /* that downloads */
    const char *key_file; /* without which the action fails */
    bool is_brought;      /* the action asks the tool, which the runner lacks */
    const char *doubt;    /* follows "See that JOB"; NULL if no script can make the cache do harm */
} Cacheable;

static const char FILLS[] = "always downloads something: with no folder to save, the action fails";
static const char KEEPS[] = "is not misled by what earlier runs have installed or built";

static const Cacheable CACHEABLES[] = {
    {"actions/setup-node", 2, 0, "pnpm", "pnpm", "pnpm-lock.yaml", true, FILLS},
    {"actions/setup-node", 2, 0, "yarn", "yarn", "yarn.lock", false, FILLS},
    {"actions/setup-node", 2, 0, "npm", "npm ci", "package-lock.json", false, NULL},
    {"actions/setup-node", 2, 0, "npm", "npm install", "package-lock.json", false, NULL},
    {"actions/setup-python", 3, 0, "poetry", "poetry install", "poetry.lock", true, KEEPS},
    {"actions/setup-python", 3, 0, "pip", "pip install", "requirements.txt", false, FILLS},
    {"actions/setup-python", 5, 0, "pip", "pip install", "pyproject.toml", false, FILLS},
    {"actions/setup-java", 2, 0, "maven", "mvn", "pom.xml", false, KEEPS},
    {"actions/setup-java", 2, 0, "maven", "mvnw", "pom.xml", false, KEEPS},
    {"actions/setup-java", 2, 0, "gradle", "gradlew", "gradle/wrapper/gradle-wrapper.properties",
     false, KEEPS},
    {"actions/setup-java", 3, 0, "sbt", "sbt", "build.sbt", false, KEEPS},
    {"actions/setup-dotnet", 3, 0, "true", "dotnet restore", "packages.lock.json", false, FILLS},
    {"actions/setup-go", 3, 3, "true", "go", "go.sum", false, KEEPS}};

typedef struct {
    const Job *job;
    size_t index;
    const char *value, *key_path; /* the second is NULL at the repository's root */
} Caching;

static const Source *add_inputs(const Draft *draft, const void *state)
{
    Arena *arena = draft->arena;
    const Caching *caching = state;
    if (draft_job(draft, caching->job) == NULL) {
        return NULL;
    }
    KeyPath with =
        key_path_child(arena, step_path(arena, caching->job->id, caching->index), "with");
    const Source *source = patch_set(arena, draft->file->source,
                                     key_path_child(arena, with, "cache"), caching->value, NULL);
    return caching->key_path == NULL
               ? source
               : patch_set(arena, source, key_path_child(arena, with, "cache-dependency-path"),
                           yaml_of_string(arena, caching->key_path), NULL);
}

/* 0 for a commit or a branch. */
static int major_version(const Step *step)
{
    const char *at = strstr(step->uses, "@v");
    return at != NULL ? (int)strtol(at + strlen("@v"), NULL, 10) : 0;
}

static bool is_off(const Cacheable *cacheable, const Step *step)
{
    int version = major_version(step);
    return text_equal(step->action, cacheable->action) &&
           (version == 0 ? cacheable->until == 0
                         : version >= cacheable->since &&
                               (cacheable->until == 0 || version <= cacheable->until));
}

/* The files must be in the workspace when the action runs, and the tool on the path. */
static bool is_ready(const Cacheable *cacheable, const Steps *steps, const Step *setup)
{
    bool has_files = false;
    bool has_tool = !cacheable->is_brought;
    for (const Step *step = steps->items; step < setup; step++) {
        has_files |= step->kind == STEP_CHECKOUT && step->condition == NULL &&
                     assignments_get(&step->inputs, "path") == NULL &&
                     assignments_get(&step->inputs, "repository") == NULL &&
                     assignments_get(&step->inputs, "sparse-checkout") == NULL;
        has_tool |= text_find_words(step->action, cacheable->value) != NULL ||
                    text_find_words(step->script, cacheable->value) != NULL;
    }
    return has_files && has_tool;
}

/* With nothing downloaded there is no folder to save, and the action fails. */
static const Step *find_download(const Cacheable *cacheable, const Steps *steps, const Step *setup)
{
    for (const Step *step = setup + 1; step < steps->items + steps->count; step++) {
        if (step->condition == NULL && text_find_words(step->script, cacheable->command) != NULL &&
            text_find_words(step->script, "uv") == NULL) {
            return step;
        }
    }
    return NULL;
}

/* Any word of a cache, for it or against it, is a choice that was made. So is a package manager in
 * package.json: setup-node then caches by itself, or needs Corepack first. */
static bool is_decided(const Survey *survey, const JobUse *use, const Step *setup)
{
    const Source *manifest =
        text_ends_with(setup->action, "node") ? survey_file(survey, "package.json") : NULL;
    const char *manager = manifest != NULL ? strstr(manifest->text, "\"packageManager\"") : NULL;
    const char *text = text_lower(survey->arena, yaml_of_node(survey->arena, use->job->node));
    return strstr(text, "cache") != NULL || strstr(text, "setup-gradle") != NULL ||
           strstr(text, "gradle-build-action") != NULL ||
           (manager != NULL && text_find_words(manager, "pnpm") == NULL);
}

static bool propose_cache(const Survey *survey, const JobUse *use, const Step *setup,
                          const Cacheable *cacheable, Proposals *proposals)
{
    Arena *arena = survey->arena;
    const Steps *steps = &job_traits(use->job)->steps;
    const Step *download = is_off(cacheable, setup) && is_ready(cacheable, steps, setup)
                               ? find_download(cacheable, steps, setup)
                               : NULL;
    const char *folder = download != NULL ? step_folder(arena, use, download) : NULL;
    if (folder == NULL || is_decided(survey, use, setup)) {
        return false;
    }
    const char *path = arena_printf(arena, "%s%s", folder, cacheable->key_file);
    if (!survey_has_file(survey, path)) {
        return false;
    }
    Caching *caching = NEW(arena, Caching);
    *caching = (Caching){use->job, (size_t)(setup - steps->items), cacheable->value,
                         *folder != '\0' ? path : NULL};
    Variant variant = {.title = arena_printf(arena, "Turn on the cache of %s", setup->action),
                       .rewrite = add_inputs,
                       .state = caching};
    const double *seconds = survey_step_seconds(survey, use);
    add_note(arena, &variant.notes, "\"%s\" downloads anew in every run%s.",
             step_title(arena, download),
             seconds == NULL
                 ? ""
                 : arena_printf(arena, ", and takes %s; how much of that a cache saves is a guess",
                                say_seconds(arena, seconds[download - steps->items])));
    if (cacheable->doubt != NULL) {
        add_note(arena, &variant.doubts, "See that \"%s\" %s.", use->job->id, cacheable->doubt);
    }
    if (major_version(setup) == 0) {
        add_note(arena, &variant.doubts, "See that the pinned version of %s has the input `cache`.",
                 setup->action);
    }
    propose(survey, proposals, proposal_for(survey, use, setup->node->place), variant);
    return true;
}

/* A machine of one's own keeps its downloads anyway. */
static bool is_hosted(const JobUse *use)
{
    EACH (execution, use->executions) {
        if (execution->runner->labels != NULL &&
            execution->runner->price.runner_class == RUNNER_OWN) {
            return false;
        }
    }
    return !node_holds_text(node_get(use->job->node, "runs-on"), "self-hosted");
}

static void propose_for(const Survey *survey, const JobUse *use, Proposals *proposals)
{
    if (!has_plain_steps(use->job) || !is_hosted(use)) {
        return;
    }
    EACH (step, job_traits(use->job)->steps) {
        for (size_t i = 0; step->kind == STEP_TOOL && i < COUNT_OF(CACHEABLES); i++) {
            if (propose_cache(survey, use, step, &CACHEABLES[i], proposals)) {
                break;
            }
        }
    }
}

const Lever LEVER_CACHE = {.name = "cache",
                           .summary = "Turn on the caches of set-up actions",
                           .for_job = propose_for,
                           .works_from_files = true};
