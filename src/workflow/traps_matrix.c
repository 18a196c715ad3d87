#include "ciplan/workflow/compiled.h"
#include "ciplan/workflow/traps.h"

#include <ctype.h>
#include <string.h>

/* Of `include` and of `exclude`; trying one costs as much as the whole matrix. */
enum { MOST_ENTRIES_TRIED = MATRIX_MAX_LEGS };

/* 3.10, 4.0 or 007; not 100, 0.5 or 0x10. */
static bool loses_zero(const char *text)
{
    bool is_decimal = text[strspn(text, "0123456789.")] == '\0';
    return is_decimal && ((strchr(text, '.') != NULL && text_ends_with(text, "0")) ||
                          (text[0] == '0' && isdigit((unsigned char)text[1])));
}

static void warn_of_numbers(Scope *scope, const Node *node)
{
    if (node->kind == NODE_NUMBER && loses_zero(node->text)) {
        diag_warn(scope->diags, node->place, "number-loses-zero",
                  "YAML reads %s as the number %s; write '%s' to keep it as it is", node->text,
                  value_text(scope->arena, value_number(scope->arena, node->number)), node->text);
    }
    for (size_t i = 0; i < node->count && traps_may_go_on(scope->arena, scope->diags); i++) {
        warn_of_numbers(scope, node->items[i]);
    }
}

static void warn_of_inputs(Scope *scope, const Job *job)
{
    EACH (input, job->callee->templates->call_inputs) {
        const Node *given = node_get(node_get(job->node, "with"), input->name);
        if (given != NULL && input->kind == VALUE_STRING) {
            warn_of_numbers(scope, given);
        }
    }
}

static size_t entries_tried(Field list)
{
    size_t count = list.value->items.count;
    return count < MOST_ENTRIES_TRIED ? count : MOST_ENTRIES_TRIED;
}

static bool axis_may_have(const Value *axis, const Value *wanted)
{
    if (axis->kind != VALUE_ARRAY || axis->items.count > MATRIX_MAX_LEGS) {
        return true;
    }
    EACH (value, axis->items) {
        if (matrix_filter_fits(wanted, *value) != TRUTH_FALSE) {
            return true;
        }
    }
    return false;
}

static void warn_of_excludes(Scope *scope, Field matrix)
{
    Field list = field_member(matrix, "exclude");
    for (size_t at = 0; at < entries_tried(list); at++) {
        Field entry = {list.value->items.items[at], node_of_item(list.node, at), NULL};
        EACH (key, entry.value->keys) {
            Field wanted = field_member(entry, *key);
            if (!axis_may_have(field_member(matrix, *key).value, wanted.value)) {
                bool has_includes = value_get(matrix.value, "include") != NULL;
                diag_warn(scope->diags, wanted.node->place, "exclude-matches-nothing",
                          "this exclude removes nothing: the axis \"%s\" has no value %s%s", *key,
                          value_to_json(scope->arena, wanted.value, JSON_COMPACT),
                          has_includes ? ", and what include adds is never excluded" : "");
                break;
            }
        }
    }
}

static bool entry_fits(const Value *entry, const Value *axes)
{
    for (size_t i = 0; i < entry->keys.count; i++) {
        const Value *chosen = value_get(axes, entry->keys.items[i]);
        if (chosen != NULL && matrix_filter_fits(entry->items.items[i], chosen) != TRUTH_TRUE) {
            return false;
        }
    }
    return true;
}

typedef VEC(const Value *) Values;

/* What stands in place of the entry's value, if none of the legs that it fits keeps that. A default
 * that later entries replace in only some legs is how include is meant to be used. */
static const Value *replacement_of(const Values *legs, const char *key, const Value *own)
{
    const Value *final = NULL;
    EACH (leg, *legs) {
        final = value_get(*leg, key);
        if (final == own || matrix_filter_fits(own, final) != TRUTH_FALSE) {
            return NULL;
        }
    }
    return final;
}

static void warn_of_includes(Scope *scope, Field field, const Matrix *matrix)
{
    Field list = field_member(field, "include");
    Values legs = {0};
    for (size_t at = 0; at + 1 < entries_tried(list); at++) {
        Field entry = {list.value->items.items[at], node_of_item(list.node, at), NULL};
        legs.count = 0;
        for (size_t i = 0; i < matrix->product_count; i++) {
            if (entry_fits(entry.value, matrix->combinations.items[i].axes)) {
                PUSH(scope->arena, legs, matrix->combinations.items[i].values);
            }
        }
        EACH (key, entry.value->keys) {
            Field own = field_member(entry, *key);
            const Value *final = replacement_of(&legs, *key, own.value);
            if (final != NULL) {
                diag_warn(scope->diags, own.node->place, "include-overwritten",
                          "this include makes no leg of its own, and a later one replaces its %s "
                          "%s with %s; to get a leg for each, make %s an axis",
                          *key, value_to_json(scope->arena, own.value, JSON_COMPACT),
                          value_to_json(scope->arena, final, JSON_COMPACT), *key);
                break;
            }
        }
    }
}

static void warn_of_axes(Scope *scope, Field matrix)
{
    static const char *const RULES[] = {"include", "exclude"};
    EACH (key, matrix.value->keys) {
        const Value *axis = value_get(matrix.value, *key);
        bool holds_entries = axis->items.count > 0 && axis->items.items[0]->kind == VALUE_OBJECT;
        const char *meant = holds_entries && matrix_key_is_axis(*key)
                                ? text_nearest(*key, RULES, COUNT_OF(RULES))
                                : NULL;
        if (meant != NULL) {
            diag_warn(scope->diags, node_of_key(matrix.node, *key)->place, "accidental-axis",
                      "GitHub takes \"%s\" for one more axis, which multiplies the legs; did you "
                      "mean \"%s\"?",
                      *key, meant);
        }
    }
}

static void warn_of_matrix(Scope *scope, const JobTemplates *templates)
{
    Scope quiet = {.arena = scope->arena};
    Field field = field_member(field_evaluate(templates->strategy, &quiet, "strategy"), "matrix");
    if (field.value->kind != VALUE_OBJECT) {
        return;
    }
    warn_of_numbers(scope, field.node);
    warn_of_axes(scope, field);
    warn_of_excludes(scope, field);
    if (value_get(field.value, "include") != NULL) {
        Matrix matrix =
            templates->matrix != NULL ? *templates->matrix : matrix_build(&quiet, field);
        warn_of_includes(scope, field, &matrix);
    }
}

void traps_of_matrices(Arena *arena, const Workflow *workflow, Diagnostics *diags)
{
    Scope scope = {.arena = arena, .diags = diags};
    EACH (job, workflow->jobs) {
        if (!traps_may_go_on(arena, diags)) {
            return;
        }
        warn_of_matrix(&scope, job->templates);
        if (job->callee != NULL) {
            warn_of_inputs(&scope, job);
        }
    }
}
