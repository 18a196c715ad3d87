/* Looks for a job's environment, secrets and write permissions, through its calls. */
#include "ciplan/workflow/reach.h"

#include "ciplan/expr/expr.h"

#include <string.h>

const char DEFAULT_TOKEN[] = "a token that no `permissions` limit";

const char *secret_read_by(Arena *arena, const Node *node)
{
    const char *secret = NULL;
    for (size_t i = 0; node != NULL && i < node->count && secret == NULL; i++) {
        secret = secret_read_by(arena, node->items[i]);
    }
    if (node == NULL || node->kind != NODE_STRING || !node_holds_text(node, "secrets")) {
        return secret;
    }
    const Expr *expr = expr_parse_template(arena, node->text, NOWHERE, NULL, NULL);
    if (expr == NULL || !expr_reads_context(expr, "secrets")) {
        return NULL;
    }
    ExprProperties properties = {0};
    expr_list_properties(arena, expr, &properties);
    bool names_one = false;
    EACH (property, properties) {
        if (text_equal_nocase(property->context, "secrets")) {
            names_one = true;
            if (!text_equal_nocase(property->key, "GITHUB_TOKEN")) {
                return arena_printf(arena, "the secret %s", property->key);
            }
        }
    }
    return names_one ? NULL : "secrets";
}

static const char *write_permission(Arena *arena, const Node *permissions)
{
    if (node_is_scalar(permissions)) {
        return text_equal(permissions->text, "write-all") ? "the permission write-all" : NULL;
    }
    for (size_t i = 0; permissions->kind == NODE_MAP && i < permissions->count; i++) {
        if (text_equal(permissions->items[i]->text, "write")) {
            return arena_printf(arena, "the permission %s: write", permissions->keys[i]->text);
        }
    }
    return NULL;
}

static bool names_token(const Node *node)
{
    return node_holds_text(node, "secrets.GITHUB_TOKEN") || node_holds_text(node, "github.token");
}

typedef struct {
    Arena *arena;
    Index seen; /* called workflows, which many jobs may share */
} Search;

static const char *reach_of(Search *search, const Workflow *file, const Job *job,
                            const Node *inherited)
{
    Arena *arena = search->arena;
    const Node *environment = node_get(job->node, "environment");
    if (environment != NULL) {
        const Node *name =
            node_is_scalar(environment) ? environment : node_get(environment, "name");
        return name != NULL && name->text != NULL
                   ? arena_printf(arena, "the environment %s", name->text)
                   : "an environment";
    }
    const Node *env = job->uses == NULL ? node_get(file->root, "env") : NULL;
    const char *reach = secret_read_by(arena, job->node);
    reach = reach != NULL ? reach : secret_read_by(arena, env);
    const Node *permissions = node_get(job->node, "permissions");
    permissions = permissions != NULL ? permissions : node_get(file->root, "permissions");
    permissions = permissions != NULL ? permissions : inherited;
    if (reach != NULL) {
        return reach;
    }
    if (job->callee != NULL) {
        uint64_t key = (uintptr_t)job->callee ^ (uint64_t)(uintptr_t)permissions << 16U;
        size_t known = search->seen.count;
        bool is_new = (size_t)index_number(arena, &search->seen, key) == known;
        for (size_t i = 0; is_new && i < job->callee->jobs.count && reach == NULL; i++) {
            reach = reach_of(search, job->callee, &job->callee->jobs.items[i], permissions);
        }
        return reach;
    }
    if (node_get(job->node, "secrets") != NULL) {
        return "the secrets that it passes on";
    }
    if (permissions != NULL) {
        return write_permission(arena, permissions);
    }
    /* A checkout keeps the token for git. */
    bool uses_token = job->uses != NULL || names_token(job->node) || names_token(env) ||
                      node_holds_text(job->node, "git push");
    return uses_token || triggers_find(&file->triggers, "pull_request_target") != NULL
               ? DEFAULT_TOKEN
               : NULL;
}

const char *job_reach(Arena *arena, const Workflow *file, const Job *job)
{
    return reach_of(&(Search){.arena = arena}, file, job, NULL);
}

const char *workflow_reach(Arena *arena, const Workflow *workflow)
{
    const char *reach = NULL;
    for (size_t i = 0; i < workflow->jobs.count && reach == NULL; i++) {
        reach = job_reach(arena, workflow, &workflow->jobs.items[i]);
    }
    return reach;
}
