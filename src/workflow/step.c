/* Reads steps and local composite actions. GitHub's checks of them are not repeated: a step that
 * makes no sense is one that does nothing. */
#include "ciplan/workflow/step.h"

#include <string.h>

static const char *text_at(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    return node != NULL && node_is_scalar(node) && node->kind != NODE_NULL ? node->text : NULL;
}

Assignments assignments_read(Arena *arena, const Node *map)
{
    Assignments assignments = {0};
    for (size_t i = 0; map != NULL && map->kind == NODE_MAP && i < map->count; i++) {
        if (node_is_scalar(map->items[i])) {
            PUSH(arena, assignments, (Assignment){map->keys[i]->text, map->items[i]->text});
        }
    }
    return assignments;
}

const char *assignments_get(const Assignments *assignments, const char *key)
{
    EACH (assignment, *assignments) {
        if (key_equal(assignment->key, key)) {
            return assignment->value;
        }
    }
    return NULL;
}

/* By the conventions of actions' names, which forks and vendors' copies keep. */
StepKind step_kind_of_action(const char *action)
{
    static const struct {
        const char *part;
        StepKind kind;
    } KINDS[] = {{"/checkout", STEP_CHECKOUT},
                 {"/upload-artifact", STEP_UPLOAD},
                 {"download-artifact", STEP_DOWNLOAD},
                 {"cache", STEP_CACHE},
                 {"setup", STEP_TOOL},
                 {"toolchain", STEP_TOOL}};
    for (size_t i = 0; action != NULL && i < COUNT_OF(KINDS); i++) {
        if (strstr(action, KINDS[i].part) != NULL) {
            return KINDS[i].kind;
        }
    }
    return STEP_WORK;
}

static Step read_step(Arena *arena, const Node *node)
{
    Step step = {.node = node,
                 .id = text_at(node, "id"),
                 .name = text_at(node, "name"),
                 .uses = text_at(node, "uses"),
                 .script = text_at(node, "run"),
                 .shell = text_at(node, "shell"),
                 .working_directory = text_at(node, "working-directory"),
                 .inputs = assignments_read(arena, node_get(node, "with")),
                 .env = assignments_read(arena, node_get(node, "env")),
                 .condition = text_at(node, "if"),
                 .continue_on_error = text_at(node, "continue-on-error"),
                 .timeout_minutes = text_at(node, "timeout-minutes"),
                 .in_background = text_equal_nocase(text_at(node, "background"), "true")};
    if (step.uses != NULL) {
        const char *uses = text_trim(arena, step.uses);
        step.action = text_lower(arena, arena_strndup(arena, uses, strcspn(uses, "@")));
    }
    step.kind =
        step.uses == NULL && step.script == NULL ? STEP_WAIT : step_kind_of_action(step.action);
    const Node *awaited = node_get(node, "wait");
    for (size_t i = 0; awaited != NULL && i < (node_is_scalar(awaited) ? 1 : awaited->count); i++) {
        PUSH(arena, step.awaits, (node_is_scalar(awaited) ? awaited : awaited->items[i])->text);
    }
    if (node_get(node, "wait-all") != NULL) {
        PUSH(arena, step.awaits, "*");
    }
    return step;
}

Steps steps_read(Arena *arena, const Node *list)
{
    Steps steps = {0};
    for (size_t i = 0; list != NULL && list->kind == NODE_LIST && i < list->count; i++) {
        const Node *group = node_get(list->items[i], "parallel");
        if (group == NULL) {
            Step step = read_step(arena, list->items[i]);
            PUSH(arena, steps, step);
        }
        for (size_t k = 0; group != NULL && k < group->count; k++) {
            Step step = read_step(arena, group->items[k]);
            step.parallel_group = (int)i + 1;
            PUSH(arena, steps, step);
        }
    }
    return steps;
}

static const LocalAction *read_action(const LocalActions *actions, const char *folder)
{
    static const char *const FILES[] = {"action.yml", "action.yaml"};
    Arena *arena = actions->arena;
    LocalAction *action = NEW(arena, LocalAction);
    const char *slash = *folder == '\0' || text_ends_with(folder, "/") ? "" : "/";
    for (size_t i = 0; i < COUNT_OF(FILES) && action->source == NULL; i++) {
        action->source = actions->reader.read(
            actions->reader.state, arena, arena_printf(arena, "%s%s%s", folder, slash, FILES[i]));
    }
    const Node *root = action->source != NULL ? yaml_read(arena, action->source, NULL) : NULL;
    action->steps = steps_read(arena, node_get(node_get(root, "runs"), "steps"));
    const Node *inputs = node_get(root, "inputs");
    for (size_t i = 0; inputs != NULL && inputs->kind == NODE_MAP && i < inputs->count; i++) {
        const char *value = text_at(inputs->items[i], "default");
        PUSH(arena, action->defaults,
             (Assignment){inputs->keys[i]->text, value != NULL ? value : ""});
    }
    return action;
}

const LocalAction *local_action_of(LocalActions *actions, const Step *step)
{
    const char *uses = step->uses;
    if (actions == NULL || actions->reader.read == NULL || uses == NULL ||
        !(text_starts_with(uses, "./") || text_starts_with(uses, "$/")) ||
        strstr(uses, "..") != NULL) {
        return NULL;
    }
    const char *folder = uses + strlen("./");
    const LocalAction *action = map_get(&actions->by_folder, folder);
    if (action == NULL) {
        action = read_action(actions, folder);
        map_put(actions->arena, &actions->by_folder, arena_strdup(actions->arena, folder), action);
    }
    return action->steps.count > 0 ? action : NULL;
}
