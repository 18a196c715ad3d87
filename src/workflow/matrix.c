#include "ciplan/workflow/matrix.h"

#include "ciplan/base/map.h"

/* One entry of `include` or `exclude`. */
typedef struct {
    const Value *entry;
    int *axes;     /* for each of its keys, the axis or NONE */
    int last_axis; /* the latest that it names */
    size_t weight; /* what comparing it costs */
} Rule;

typedef VEC(Rule) Rules;

typedef struct {
    Scope *scope;
    Field field;
    Value *axes; /* name to list */
    Rules includes, excludes;
    size_t comparisons;
    bool faulty, unknown;
    Matrix matrix;
} Builder;

bool matrix_key_is_axis(const char *key)
{
    return !text_equal_nocase(key, "include") && !text_equal_nocase(key, "exclude");
}

static bool is_same_unknown(const Value *a, const Value *b)
{
    return a->kind == VALUE_UNKNOWN && b->kind == VALUE_UNKNOWN && !a->derived && !b->derived &&
           a->paths.count == 1 && b->paths.count == 1 &&
           text_equal_nocase(a->paths.items[0], b->paths.items[0]);
}

Truth matrix_filter_fits(const Value *filter, const Value *value)
{
    value = value != NULL ? value : value_null();
    if (!value_is_collection(filter)) {
        return is_same_unknown(filter, value) ? TRUTH_TRUE : value_equal(value, filter);
    }
    Truth fits = TRUTH_TRUE;
    for (size_t i = 0; i < filter->items.count && fits != TRUTH_FALSE; i++) {
        const Value *part = NULL;
        if (value->kind == VALUE_UNKNOWN) {
            part = value;
        } else if (filter->kind == VALUE_OBJECT) {
            part = value_get(value, filter->keys.items[i]);
        } else if (value->kind == VALUE_ARRAY && i < value->items.count) {
            part = value->items.items[i];
        }
        fits = truth_and(fits, matrix_filter_fits(filter->items.items[i], part));
    }
    return fits;
}

PRINTF_LIKE(3, 4)
static void fault(Builder *builder, const Node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diag_error(builder->scope->diags, node->place, "bad-matrix", "%s",
               arena_vprintf(builder->scope->arena, format, arguments));
    va_end(arguments);
    builder->faulty = true;
}

static void too_large(Builder *builder, const char *what, int limit)
{
    if (builder->matrix.state != MATRIX_TOO_LARGE) {
        diag_error(builder->scope->diags, builder->field.node->place, "limit",
                   "this matrix is over the limit of %d %s", limit, what);
    }
    builder->matrix.state = MATRIX_TOO_LARGE;
}

static bool may_go_on(Builder *builder)
{
    if (builder->comparisons > MATRIX_MAX_COMPARISONS) {
        too_large(builder, "comparisons with its include and exclude entries",
                  MATRIX_MAX_COMPARISONS);
    }
    return builder->matrix.state != MATRIX_TOO_LARGE && !builder->unknown;
}

/* Whether the field is known and of this kind. */
static bool expect(Builder *builder, Field field, ValueKind kind)
{
    if (field.value->kind == VALUE_UNKNOWN || field.value->open_path != NULL) {
        builder->unknown = true;
        return false;
    }
    if (field.value->kind != kind) {
        field_refuse(builder->scope, field, kind == VALUE_ARRAY ? "a list" : "a mapping");
        builder->faulty = true;
        return false;
    }
    if (field.value->keys.count > MATRIX_MAX_KEYS) {
        too_large(builder, "keys", MATRIX_MAX_KEYS);
        return false;
    }
    return true;
}

static void read_axes(Builder *builder)
{
    Arena *arena = builder->scope->arena;
    EACH (key, builder->field.value->keys) {
        if (!matrix_key_is_axis(*key)) {
            continue;
        }
        Field axis = field_member(builder->field, *key);
        value_append(arena, builder->axes, *key, axis.value);
        axis.name = arena_printf(arena, "the matrix axis \"%s\"", *key);
        if (expect(builder, axis, VALUE_ARRAY) && axis.value->items.count == 0) {
            fault(builder, axis.node, "%s has no values", axis.name);
        }
    }
}

static size_t weight_of(const Value *value)
{
    size_t weight = 1;
    EACH (item, value->items) {
        weight += weight_of(*item);
    }
    return weight + value->keys.count * value->keys.count / 16;
}

static Rule read_rule(Builder *builder, Field entry, bool excludes)
{
    Arena *arena = builder->scope->arena;
    const Strings *keys = &entry.value->keys;
    const Strings *axes = &builder->axes->keys;
    Rule rule = {entry.value, NEW_ARRAY(arena, int, keys->count), NONE, weight_of(entry.value)};
    if (keys->count == 0) {
        fault(builder, entry.node, "%s is empty", entry.name);
    }
    for (size_t i = 0; i < keys->count; i++) {
        int axis = (int)axes->count - 1;
        while (axis != NONE && !text_equal_nocase(axes->items[axis], keys->items[i])) {
            axis--;
        }
        rule.axes[i] = axis;
        rule.last_axis = axis > rule.last_axis ? axis : rule.last_axis;
        if (axis == NONE && excludes) {
            fault(builder, node_of_key(entry.node, keys->items[i]),
                  "exclude names \"%s\", which is no axis of this matrix%s", keys->items[i],
                  suggestion(arena, keys->items[i], axes->items, axes->count));
        }
    }
    return rule;
}

static Rules read_rules(Builder *builder, bool excludes)
{
    Rules rules = {0};
    Field list = field_member(builder->field, excludes ? "exclude" : "include");
    if (list.value->kind == VALUE_NULL || !expect(builder, list, VALUE_ARRAY)) {
        return rules;
    }
    for (size_t i = 0; i < list.value->items.count; i++) {
        Field entry = {list.value->items.items[i], node_of_item(list.node, i),
                       excludes ? "an entry of exclude" : "an entry of include"};
        if (expect(builder, entry, VALUE_OBJECT)) {
            PUSH(builder->scope->arena, rules, read_rule(builder, entry, excludes));
        }
    }
    return rules;
}

/* `chosen` has a value for each axis up to the rule's last. */
static Truth rule_fits(Builder *builder, const Rule *rule, const Value *const *chosen)
{
    builder->comparisons += rule->weight;
    Truth fits = TRUTH_TRUE;
    for (size_t i = 0; i < rule->entry->items.count && fits != TRUTH_FALSE; i++) {
        if (rule->axes[i] != NONE) {
            fits = truth_and(
                fits, matrix_filter_fits(rule->entry->items.items[i], chosen[rule->axes[i]]));
        }
    }
    return fits;
}

static void add_combination(Builder *builder, const Value *axes)
{
    if (builder->matrix.combinations.count == MATRIX_MAX_LEGS) {
        too_large(builder, "jobs that GitHub allows", MATRIX_MAX_LEGS);
    } else {
        PUSH(builder->scope->arena, builder->matrix.combinations, (Combination){axes, axes});
    }
}

/* Each exclude is tried as soon as its last axis is chosen, which skips whole branches. `kept` is
 * whether the choices so far survive. */
static void choose(Builder *builder, const Value **chosen, size_t axis, Truth kept)
{
    Arena *arena = builder->scope->arena;
    if (axis == builder->axes->items.count) {
        Value *axes = value_object(arena);
        for (size_t i = 0; i < axis; i++) {
            value_append(arena, axes, builder->axes->keys.items[i], chosen[i]);
        }
        builder->unknown = kept == TRUTH_UNKNOWN;
        add_combination(builder, axes);
        return;
    }
    const Value *list = builder->axes->items.items[axis];
    for (size_t i = 0; i < list->items.count && may_go_on(builder); i++) {
        chosen[axis] = list->items.items[i];
        builder->comparisons += builder->excludes.count;
        Truth still_kept = kept;
        EACH (rule, builder->excludes) {
            if (rule->last_axis == (int)axis && still_kept != TRUTH_FALSE) {
                still_kept = truth_and(still_kept, truth_not(rule_fits(builder, rule, chosen)));
            }
        }
        if (still_kept != TRUTH_FALSE) {
            choose(builder, chosen, axis + 1, still_kept);
        }
    }
}

/* Adds the rule's keys that are no axes; as unknowns, if it is not certain that the rule fits. */
static void extend(Builder *builder, Combination *combination, const Rule *rule, Truth fits)
{
    Arena *arena = builder->scope->arena;
    if (combination->values == combination->axes) {
        combination->values = value_copy(arena, combination->axes);
    }
    Value *values = (Value *)combination->values;
    Value *doubt = NULL;
    if (fits == TRUTH_UNKNOWN) {
        doubt = value_derived(arena, combination->axes);
        value_unknown_paths(arena, rule->entry, &doubt->paths);
    }
    for (size_t i = 0; i < rule->entry->keys.count; i++) {
        if (rule->axes[i] == NONE) {
            builder->comparisons += values->keys.count / 4;
            value_set(arena, values, rule->entry->keys.items[i],
                      doubt != NULL ? doubt : rule->entry->items.items[i]);
        }
    }
}

static const Value *axes_first(Arena *arena, const Rule *rule)
{
    Value *values = value_object(arena);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < rule->entry->keys.count; i++) {
            if ((rule->axes[i] == NONE) == (pass == 1)) {
                value_append(arena, values, rule->entry->keys.items[i],
                             rule->entry->items.items[i]);
            }
        }
    }
    return values;
}

/* An include extends the product's combinations, never one that another include made. */
static void apply_includes(Builder *builder)
{
    size_t product = builder->matrix.product_count = builder->matrix.combinations.count;
    for (size_t at = 0; at < builder->includes.count && may_go_on(builder); at++) {
        const Rule *rule = &builder->includes.items[at];
        Truth fits_none = TRUTH_TRUE;
        for (size_t i = 0; i < product; i++) {
            Combination *combination = &builder->matrix.combinations.items[i];
            Truth fits = rule_fits(builder, rule, combination->axes->items.items);
            fits_none = truth_and(fits_none, truth_not(fits));
            if (fits != TRUTH_FALSE) {
                extend(builder, combination, rule, fits);
            }
        }
        builder->unknown = fits_none == TRUTH_UNKNOWN;
        if (fits_none == TRUTH_TRUE) {
            add_combination(builder, axes_first(builder->scope->arena, rule));
        }
    }
}

Matrix matrix_build(Scope *scope, Field matrix)
{
    Builder builder = {.scope = scope, .field = matrix, .axes = value_object(scope->arena)};
    if (expect(&builder, matrix, VALUE_OBJECT)) {
        read_axes(&builder);
        builder.includes = read_rules(&builder, false);
        builder.excludes = read_rules(&builder, true);
    }
    size_t axis_count = builder.axes->items.count;
    if (!builder.faulty && may_go_on(&builder) && axis_count + builder.includes.count == 0) {
        fault(&builder, matrix.node, "this matrix has neither an axis nor an include");
    }
    if (builder.faulty) {
        return (Matrix){.state = MATRIX_LISTED};
    }
    if (axis_count > 0 && may_go_on(&builder)) {
        choose(&builder, NEW_ARRAY(scope->arena, const Value *, axis_count), 0, TRUTH_TRUE);
    }
    apply_includes(&builder);
    if (builder.matrix.state == MATRIX_TOO_LARGE || builder.unknown) {
        bool refused = builder.matrix.state == MATRIX_TOO_LARGE;
        builder.matrix = (Matrix){.state = refused ? MATRIX_TOO_LARGE : MATRIX_UNKNOWN};
    }
    builder.matrix.comparisons = builder.comparisons;
    return builder.matrix;
}
