#include "ciplan/workflow/compiled.h"

enum { MOST_INPUTS = 1000, MOST_FAULTS_OF_A_CALL = 20 };

static bool read_kind(Scope *scope, const Node *key, const Node *type, bool is_call,
                      Parameter *input)
{
    static const char *const types[] = {"boolean", "number", "string", "choice", "environment"};
    size_t count = is_call ? 3 : COUNT_OF(types);
    input->kind = VALUE_STRING;
    if (type == NULL) {
        return !is_call ||
               diag_error(scope->diags, key->place, "bad-input",
                          "the input \"%s\" needs a type: boolean, number or string", input->name);
    }
    for (size_t i = 0; i < count; i++) {
        if (text_equal(type->text, types[i])) {
            input->kind = i == 0 ? VALUE_BOOL : i == 1 ? VALUE_NUMBER : VALUE_STRING;
            return true;
        }
    }
    if (is_call) {
        return diag_error(scope->diags, type->place, "bad-input",
                          "the type of an input must be boolean, number or string, not %s",
                          node_describe(scope->arena, type));
    }
    diag_warn(scope->diags, type->place, "unknown-input-type",
              "ciplan does not know this type of input, and takes it as a string");
    return true;
}

Parameters inputs_read(Scope *scope, const Node *on, const char *event)
{
    static const char *const contexts[] = {"github", "inputs", "vars", NULL};
    const ExprRules rules = {.contexts = contexts};
    const Node *declared = node_get(node_get(on, event), "inputs");
    Parameters inputs = {0};
    if (declared == NULL || declared->kind == NODE_NULL) {
        return inputs;
    }
    if (declared->kind != NODE_MAP || declared->count > MOST_INPUTS) {
        diag_error(scope->diags, declared->place, "bad-input",
                   "inputs must be a mapping of at most %d names", MOST_INPUTS);
        return inputs;
    }
    bool is_call = text_equal(event, "workflow_call");
    for (size_t i = 0; i < declared->count; i++) {
        const Node *required = node_get(declared->items[i], "required");
        const Node *fallback = node_get(declared->items[i], "default");
        Parameter input = {.name = declared->keys[i]->text};
        input.required = required != NULL && required->boolean;
        read_kind(scope, declared->keys[i], node_get(declared->items[i], "type"), is_call, &input);
        /* Only a call evaluates its defaults, so only there is a bad expression an error. */
        Scope compiler = {.arena = scope->arena, .diags = is_call ? scope->diags : NULL};
        input.fallback = template_compile(&compiler, fallback, &rules);
        PUSH(scope->arena, inputs, input);
    }
    return inputs;
}

static const Parameter *input_find(const Parameters *inputs, const char *name)
{
    EACH (input, *inputs) {
        if (text_equal_nocase(input->name, name)) {
            return input;
        }
    }
    return NULL;
}

static const Value *typed_unknown(Arena *arena, const Value *unknown, ValueKind kind)
{
    Value *typed = value_copy(arena, unknown);
    typed->is_boolean = kind == VALUE_BOOL;
    if (kind == VALUE_STRING) {
        /* As a string, false and 0 are truthy. */
        typed->is_truthy = unknown->is_truthy || unknown->is_boolean;
        typed->is_falsy = false;
    }
    return typed;
}

/* The value as an input of this kind. A fault is reported, and the likely meaning taken. */
static const Value *convert(Scope *scope, Field field, ValueKind kind)
{
    Arena *arena = scope->arena;
    const Value *value = field.value;
    if (value->kind == kind) {
        return value;
    }
    if (value->kind == VALUE_UNKNOWN) {
        return typed_unknown(arena, value, kind);
    }
    Value *typed = value_unknown(arena, NULL);
    typed->derived = true;
    if (kind == VALUE_STRING && !value_is_collection(value)) {
        typed = value_string(arena, value_text(arena, value));
    } else if (field_is_unset(field)) {
        *typed = (Value){.kind = kind};
    } else {
        if (scope->diags != NULL) {
            field.name = arena_printf(arena, "the input \"%s\"", field.name);
            field_refuse(scope, field,
                         kind == VALUE_BOOL     ? "true or false"
                         : kind == VALUE_NUMBER ? "a number"
                                                : "text");
        }
        const Value *meant =
            value->kind == VALUE_STRING ? value_from_json(arena, value->string, NULL) : NULL;
        typed = meant != NULL && meant->kind == kind ? value_copy(arena, meant) : typed;
    }
    typed->watched = value->watched;
    return typed;
}

void inputs_check_call(Scope *scope, const Job *job)
{
    const Parameters *inputs = &job->callee->templates->call_inputs;
    Field with = field_evaluate(job->templates->with, scope, "with");
    int faults = 0;
    EACH (input, *inputs) {
        if (value_get(with.value, input->name) != NULL) {
            convert(scope, field_member(with, input->name), input->kind);
        } else if (input->required && with.value->kind != VALUE_UNKNOWN &&
                   faults++ < MOST_FAULTS_OF_A_CALL) {
            diag_error(scope->diags, node_get(job->node, "uses")->place, "bad-input",
                       "%s requires the input \"%s\"", job->callee->path, input->name);
        }
    }
    for (size_t i = 0; i < with.value->keys.count && i <= MOST_INPUTS; i++) {
        const char *key = with.value->keys.items[i];
        if (input_find(inputs, key) == NULL && faults++ < MOST_FAULTS_OF_A_CALL) {
            Strings names = {0};
            EACH (input, *inputs) {
                PUSH(scope->arena, names, input->name);
            }
            diag_error(scope->diags, node_of_key(with.node, key)->place, "bad-input",
                       "%s has no input \"%s\"%s", job->callee->path, key,
                       suggestion(scope->arena, key, names.items, names.count));
        }
    }
}

const Value *evaluate_passing_watch(const Template *template, const Scope *scope)
{
    Scope own = *scope;
    own.read_watched = false;
    const Value *value = template_evaluate(template, &own);
    if (!own.read_watched || value->watched) {
        return value;
    }
    Value *watched = value_copy(scope->arena, value);
    watched->watched = true;
    return watched;
}

static const Value *default_of(const Scope *scope, const Parameter *input)
{
    Scope quiet = {.arena = scope->arena, .contexts = scope->contexts};
    Field fallback = {.value = evaluate_passing_watch(input->fallback, &quiet)};
    return convert(&quiet, fallback, input->kind);
}

/* The template of one input, where `with` spells its keys out. */
static const Template *written_input(const Template *with, const char *name)
{
    for (size_t i = 0; with != NULL && with->node->kind == NODE_MAP && i < with->node->count; i++) {
        if (text_equal_nocase(with->node->keys[i]->text, name)) {
            return with->items[i];
        }
    }
    return NULL;
}

static bool has_computed_keys(const Template *with)
{
    bool computed = with != NULL && with->expr != NULL;
    for (size_t i = 0; with != NULL && with->node->kind == NODE_MAP && i < with->node->count; i++) {
        computed = computed || text_matches("*${{*", with->node->keys[i]->text, '*');
    }
    return computed;
}

const Value *inputs_of_call(Scope *scope, const Job *job)
{
    const Template *with = job->templates->with;
    Field computed = field_evaluate(has_computed_keys(with) ? with : NULL, scope, "with");
    Value *inputs = value_object(scope->arena);
    EACH (input, job->callee->templates->call_inputs) {
        const Template *written = written_input(with, input->name);
        Field given = field_member(computed, input->name);
        if (written != NULL) {
            given = (Field){evaluate_passing_watch(written, scope), written->node, input->name};
        }
        bool is_given = written != NULL || given.value->kind != VALUE_NULL;
        value_append(scope->arena, inputs, input->name,
                     is_given ? convert(scope, given, input->kind) : default_of(scope, input));
    }
    return inputs;
}

static const Value *unknown_input(Arena *arena, const Parameter *input)
{
    Value *unknown = value_unknown(arena, arena_printf(arena, "inputs.%s", input->name));
    unknown->is_boolean = input->kind == VALUE_BOOL;
    return unknown;
}

static void add_declared(Arena *arena, Value *values, const Parameters *inputs, bool may_be_given)
{
    Scope quiet = {.arena = arena};
    EACH (input, *inputs) {
        Field given = {.value = value_get(values, input->name)};
        if (given.value != NULL) {
            value_set(arena, values, input->name, convert(&quiet, given, input->kind));
        } else if (may_be_given) {
            value_append(arena, values, input->name, unknown_input(arena, input));
        }
    }
}

const Value *inputs_of_run(Arena *arena, const Workflow *workflow, const Value *contexts)
{
    const Value *supplied = value_get(contexts, "inputs");
    const Value *event = value_get(value_get(contexts, "github"), "event_name");
    const char *name = event != NULL && event->kind == VALUE_STRING ? event->string : NULL;
    Value *values = supplied != NULL && supplied->kind == VALUE_OBJECT ? value_copy(arena, supplied)
                                                                       : value_object(arena);
    values->open_path = NULL;
    /* A called workflow sees its caller's event. */
    bool may_be_called = name == NULL || text_equal(name, "workflow_call") ||
                         triggers_find(&workflow->triggers, name) == NULL;
    add_declared(arena, values, &workflow->templates->dispatch_inputs,
                 name == NULL || text_equal(name, "workflow_dispatch"));
    add_declared(arena, values, &workflow->templates->call_inputs, may_be_called);
    return values;
}

const Value *inputs_defaults(Arena *arena, const Workflow *workflow, const char *event,
                             const Value *contexts)
{
    Value *values = value_object(arena);
    const Scope scope = {.arena = arena, .contexts = contexts};
    bool is_call = text_equal(event, "workflow_call");
    if (!is_call && !text_equal(event, "workflow_dispatch")) {
        return values;
    }
    const WorkflowTemplates *templates = workflow->templates;
    const Parameters *inputs = is_call ? &templates->call_inputs : &templates->dispatch_inputs;
    EACH (input, *inputs) {
        bool lacking = input->required && input->fallback == NULL;
        value_append(arena, values, input->name,
                     lacking ? unknown_input(arena, input) : default_of(&scope, input));
    }
    return values;
}
