#include "ciplan/optimize/purpose.h"

#include "ciplan/edit/editor.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <string.h>

static const char *const DEPLOYING_ACTIONS[] = {
    "deploy",           "pypi-publish",      "npm-publish",     "gh-release",
    "gh-pages",         "release-action",    "create-release",  "release-please",
    "semantic-release", "changesets/action", "wrangler-action", "vercel",
    "netlify",          "pulumi/",           "git-auto-commit", NULL};

static const char *const DEPLOYING_COMMANDS[] = {"npm publish",     "yarn publish",
                                                 "cargo publish",   "poetry publish",
                                                 "uv publish",      "twine upload",
                                                 "gem push",        "nuget push",
                                                 "docker push",     "git push",
                                                 "gh release c",    "gh release up",
                                                 "terraform apply", "terraform destroy",
                                                 "tofu apply",      "kubectl apply",
                                                 "helm upgrade",    "helm install",
                                                 "pulumi up",       "ansible-playbook",
                                                 "s3 sync",         NULL};

/* Ways in which a job leaves something for a later one. */
static const char *const HANDOVERS[] = {"upload", "cache/save", "build-push", "docker push", "s3 ",
                                        "gsutil", "publish",    "git push",   NULL};

static const char *text_of(Arena *arena, const Node *node)
{
    return node == NULL
               ? ""
               : text_lower(arena, node_is_scalar(node) ? node->text : yaml_of_node(arena, node));
}

static bool has_any(const char *text, const char *const *parts)
{
    while (*parts != NULL && strstr(text, *parts) == NULL) {
        parts++;
    }
    return *parts != NULL;
}

/* Words are runs of letters; a capital after a small letter starts one too. */
static bool has_word(Arena *arena, const char *text, const char *words)
{
    while (*text != '\0') {
        size_t length = 0;
        while (isalpha((unsigned char)text[length]) &&
               !(length > 0 && isupper((unsigned char)text[length]) &&
                 islower((unsigned char)text[length - 1]))) {
            length++;
        }
        if (length > 0 &&
            words_contain(words, text_lower(arena, arena_strndup(arena, text, length)))) {
            return true;
        }
        text += length > 0 ? length : 1;
    }
    return false;
}

bool job_is_named(Arena *arena, const Job *job, const char *words)
{
    return has_word(arena, job->id, words) ||
           has_word(arena, text_of(arena, node_get(job->node, "name")), words);
}

static bool may_run(Arena *arena, const Node *step, const Value *contexts)
{
    const Node *condition = node_get(step, "if");
    if (contexts == NULL || condition == NULL || !node_is_scalar(condition)) {
        return true;
    }
    const Expr *expr = expr_parse_condition(arena, condition->text, NOWHERE, NULL, NULL);
    const Value *value =
        expr != NULL ? expr_evaluate(expr, &(Scope){.arena = arena, .contexts = contexts}) : NULL;
    return value == NULL || value_truth(value) != TRUTH_FALSE;
}

static bool step_deploys(Arena *arena, const Node *step)
{
    const char *script = text_of(arena, node_get(step, "run"));
    const Node *pushes = node_get(node_get(step, "with"), "push");
    bool is_rehearsal = strstr(script, "dry-run") != NULL || strstr(script, "dry_run") != NULL;
    return has_any(text_of(arena, node_get(step, "uses")), DEPLOYING_ACTIONS) ||
           (pushes != NULL && pushes->kind == NODE_BOOL && pushes->boolean) ||
           has_word(arena, text_of(arena, node_get(step, "name")), "deploy") ||
           (!is_rehearsal &&
            (has_any(script, DEPLOYING_COMMANDS) || has_word(arena, script, "deploy")));
}

bool job_deploys(Arena *arena, const Job *job, const Value *contexts)
{
    bool is_about_checks =
        job_is_named(arena, job, "test tests results coverage report check build lint dry");
    if (node_get(job->node, "environment") != NULL ||
        job_is_named(arena, job, "deploy deployment rollout") ||
        (!is_about_checks && job_is_named(arena, job, "publish release promote apply migrate")) ||
        (job->uses != NULL && job->callee == NULL &&
         has_word(arena, job->uses, "deploy deployment publish release"))) {
        return true;
    }
    const Node *steps = node_get(job->node, "steps");
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        if (step_deploys(arena, steps->items[i]) && may_run(arena, steps->items[i], contexts)) {
            return true;
        }
    }
    return false;
}

bool job_may_deploy(Arena *arena, const Job *job)
{
    for (size_t i = 0; job->callee != NULL && i < job->callee->jobs.count; i++) {
        if (job_may_deploy(arena, &job->callee->jobs.items[i])) {
            return true;
        }
    }
    return job_deploys(arena, job, NULL) || job_is_named(arena, job, "push");
}

bool job_cleans_up(Arena *arena, const Job *job)
{
    static const char words[] =
        "clean cleanup teardown tear destroy stop terminate shutdown delete "
        "remove unlock deprovision notify notification slack alert";
    const Node *steps = node_get(job->node, "steps");
    for (size_t i = 0; steps != NULL && i < steps->count; i++) {
        if (has_word(arena, text_of(arena, node_get(steps->items[i], "name")), words) ||
            has_word(arena, text_of(arena, node_get(steps->items[i], "run")),
                     "teardown destroy terminate cleanup")) {
            return true;
        }
    }
    return job_is_named(arena, job, words);
}

bool job_rolls_up(Arena *arena, const Job *job)
{
    static const char *const readings[] = {"needs.*",    "tojson(needs",        ".result",
                                           "alls-green", "workflow-conclusion", NULL};
    bool only_ends = job_is_named(arena, job,
                                  "passed pass success status summary required conclusion "
                                  "done complete green ok gate");
    const char *work = arena_printf(arena, "%s %s %s", text_of(arena, node_get(job->node, "steps")),
                                    text_of(arena, node_get(job->node, "with")),
                                    text_of(arena, node_get(job->node, "env")));
    return job->needs.count > 0 && (only_ends || has_any(work, readings) ||
                                    node_holds_text(node_get(job->node, "if"), "needs.*"));
}

bool job_only_checks(Arena *arena, const Job *job)
{
    return job->uses == NULL && node_get(job->node, "outputs") == NULL &&
           !has_any(text_of(arena, node_get(job->node, "steps")), HANDOVERS) &&
           !job_is_named(
               arena, job,
               "build compile setup set prepare package image cache install generate deps "
               "dependencies start provision init warm authorize approve approval "
               "permission permissions") &&
           !job_deploys(arena, job, NULL);
}
