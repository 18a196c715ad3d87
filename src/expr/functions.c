/* The built-in functions. Those on strings use what is known of a partly known one. */
#include "ciplan/base/utf8.h"
#include "ciplan/expr/casefold.h"
#include "ciplan/expr/tree.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A value takes several times the room of its JSON. */
enum { MOST_ARGUMENTS = 255, BYTES_PER_JSON_BYTE = 4, QUOTED_CHARACTERS = 40 };

const Signature SIGNATURES[FUNCTION_COUNT] = {
    [FUNCTION_SUCCESS] = {"success", 0, MOST_ARGUMENTS},
    [FUNCTION_FAILURE] = {"failure", 0, MOST_ARGUMENTS},
    [FUNCTION_CANCELLED] = {"cancelled", 0, 0},
    [FUNCTION_ALWAYS] = {"always", 0, 0},
    [FUNCTION_CASE] = {"case", 3, MOST_ARGUMENTS},
    [FUNCTION_CONTAINS] = {"contains", 2, 2},
    [FUNCTION_STARTS_WITH] = {"startsWith", 2, 2},
    [FUNCTION_ENDS_WITH] = {"endsWith", 2, 2},
    [FUNCTION_FORMAT] = {"format", 1, MOST_ARGUMENTS},
    [FUNCTION_JOIN] = {"join", 1, 2},
    [FUNCTION_TO_JSON] = {"toJSON", 1, 1},
    [FUNCTION_FROM_JSON] = {"fromJSON", 1, 1},
    [FUNCTION_HASH_FILES] = {"hashFiles", 1, MOST_ARGUMENTS},
};

static const Value *unknown_call(Arena *arena, const Expr *call)
{
    Value *unknown =
        value_unknown(arena, arena_printf(arena, "%s()", SIGNATURES[call->function].name));
    unknown->derived = true;
    unknown->is_boolean = call->function != FUNCTION_HASH_FILES;
    return unknown;
}

static const Value *call_status(const Evaluation *evaluation, const Expr *call)
{
    const JobStatus *status = evaluation->status;
    if (call->function == FUNCTION_ALWAYS) {
        return value_bool(true);
    }
    if (status == NULL) {
        return unknown_call(evaluation->arena, call);
    }
    const bool answers[] = {status->success, status->failure, status->cancelled};
    return value_bool(answers[call->function]);
}

/* The rest of a case(), from an unknown condition on: any value up to a true one may be chosen. */
static const Value *call_doubtful_case(Evaluation *evaluation, const Expr *call, size_t from,
                                       const Value *condition)
{
    Value *result = value_derived(evaluation->arena, condition);
    result->is_truthy = result->is_falsy = true;
    size_t last = call->operands.count - 1;
    for (size_t i = from; i <= last; i += 2) {
        if (i > from) {
            condition = i < last ? evaluate_in_doubt(evaluation, call->operands.items[i])
                                 : value_bool(true);
        }
        if (value_truth(condition) == TRUTH_FALSE) {
            continue;
        }
        const Value *choice = evaluate_in_doubt(evaluation, call->operands.items[i + (i < last)]);
        value_unknown_paths(evaluation->arena, condition, &result->paths);
        value_unknown_paths(evaluation->arena, choice, &result->paths);
        result->is_truthy &= value_truth(choice) == TRUTH_TRUE;
        result->is_falsy &= value_truth(choice) == TRUTH_FALSE;
        if (value_truth(condition) == TRUTH_TRUE) {
            break;
        }
    }
    return result;
}

static const Value *call_case(Evaluation *evaluation, const Expr *call)
{
    size_t last = call->operands.count - 1;
    for (size_t i = 0; i < last; i += 2) {
        const Value *condition = evaluate(evaluation, call->operands.items[i]);
        if (condition == NULL) {
            return NULL;
        }
        if (condition->kind != VALUE_BOOL && condition->kind != VALUE_UNKNOWN) {
            return evaluation_fail(evaluation, call->operands.items[i],
                                   arena_printf(evaluation->arena,
                                                "a condition of case() must be a boolean, not %s",
                                                value_kind_name(condition)));
        }
        if (value_truth(condition) == TRUTH_UNKNOWN) {
            return call_doubtful_case(evaluation, call, i, condition);
        }
        if (value_truth(condition) == TRUTH_TRUE) {
            return evaluate(evaluation, call->operands.items[i + 1]);
        }
    }
    return evaluate(evaluation, call->operands.items[last]);
}

static Truth array_contains(const Value *array, const Value *wanted)
{
    Truth found = TRUTH_FALSE;
    EACH (item, array->items) {
        Truth equal = value_equal(*item, wanted);
        if (equal == TRUTH_TRUE) {
            return equal;
        }
        found = equal == TRUTH_UNKNOWN ? equal : found;
    }
    return found;
}

/* Walks both strings from their start, or from their end, as far as `text` is known. */
static Truth has_at_edge(const char *text, const char *part, bool at_end, bool is_partial)
{
    size_t text_length = strlen(text);
    size_t part_length = strlen(part);
    for (size_t i = 0; i < part_length; i++) {
        if (i == text_length) {
            return TRUTH_FALSE;
        }
        char from_text = text[at_end ? text_length - 1 - i : i];
        if (is_partial && from_text == UNKNOWN_PART) {
            return TRUTH_UNKNOWN;
        }
        if (from_text != part[at_end ? part_length - 1 - i : i]) {
            return TRUTH_FALSE;
        }
    }
    return TRUTH_TRUE;
}

static Truth search(Arena *arena, Function function, const Value *within, const Value *wanted)
{
    if (function == FUNCTION_CONTAINS && within->kind == VALUE_ARRAY) {
        return array_contains(within, wanted);
    }
    bool is_partial = within->kind == VALUE_UNKNOWN;
    if (value_is_collection(within) || value_cannot_hold(within, wanted)) {
        return TRUTH_FALSE;
    }
    if (wanted->kind == VALUE_UNKNOWN || (is_partial && within->string == NULL)) {
        return TRUTH_UNKNOWN;
    }
    if (value_is_collection(wanted)) {
        return TRUTH_FALSE;
    }
    const char *text = casefold_text(arena, value_text(arena, within));
    const char *part = casefold_text(arena, value_text(arena, wanted));
    if (function != FUNCTION_CONTAINS) {
        return has_at_edge(text, part, function == FUNCTION_ENDS_WITH, is_partial);
    }
    if (strstr(text, part) != NULL) {
        return TRUTH_TRUE;
    }
    return is_partial ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

/* "`text`", cut short. */
static const char *quoted(Arena *arena, const char *text)
{
    const char *end = text;
    for (int i = 0; i < QUOTED_CHARACTERS && *end != '\0' && *end != '\n'; i++) {
        utf8_next(&end);
    }
    return arena_printf(arena, "`%.*s%s`", (int)(end - text), text, *end != '\0' ? "..." : "");
}

static const Value *fail_format(Evaluation *evaluation, const Expr *call, const char *pattern,
                                const char *reason)
{
    Arena *arena = evaluation->arena;
    return evaluation_fail(evaluation, call,
                           arena_printf(arena, "the format %s %s", quoted(arena, pattern), reason));
}

/* As on GitHub, an argument that the format does not use is not evaluated. */
static const Value *call_format(Evaluation *evaluation, const Expr *call, const Value *format)
{
    Arena *arena = evaluation->arena;
    const Value **arguments = NEW_ARRAY(arena, const Value *, call->operands.count);
    const char *pattern = value_text(arena, format);
    Composition result = {.text.arena = arena};
    if (!evaluation_spend(evaluation, call, strlen(pattern))) {
        return NULL;
    }
    for (const char *at = pattern; *at != '\0';) {
        bool is_brace = *at == '{' || *at == '}';
        if (!is_brace || at[1] == at[0]) {
            size_t length = is_brace ? 1 : strcspn(at, "{}");
            buffer_append(&result.text, at, length);
            at += length + is_brace;
            continue;
        }
        size_t digits = strspn(at + 1, "0123456789");
        if (*at == '}' || digits == 0 || at[digits + 1] != '}') {
            return fail_format(evaluation, call, pattern,
                               "has a stray brace; write {{ or }} for one");
        }
        unsigned long index = strtoul(at + 1, NULL, 10);
        if (index >= call->operands.count - 1) {
            return fail_format(evaluation, call, pattern, "needs more arguments than it is given");
        }
        if (arguments[index] == NULL) {
            arguments[index] = evaluate(evaluation, call->operands.items[index + 1]);
        }
        if (arguments[index] == NULL || !compose(evaluation, call, &result, arguments[index])) {
            return NULL;
        }
        at += digits + 2;
    }
    return composed(&result);
}

static const Value *call_join(Evaluation *evaluation, const Expr *call, const Value *array)
{
    Arena *arena = evaluation->arena;
    if (array->kind != VALUE_ARRAY) {
        return value_string(arena, array->kind == VALUE_OBJECT ? "" : value_text(arena, array));
    }
    const Value *separator = value_string(arena, ",");
    if (call->operands.count > 1 && array->items.count > 1) {
        const Value *given = evaluate(evaluation, call->operands.items[1]);
        if (given == NULL) {
            return NULL;
        }
        separator = value_is_collection(given) ? separator : given;
    }
    Composition result = {.text.arena = arena};
    for (size_t i = 0; i < array->items.count; i++) {
        if ((i > 0 && !compose(evaluation, call, &result, separator)) ||
            !compose(evaluation, call, &result, array->items.items[i])) {
            return NULL;
        }
    }
    return composed(&result);
}

static const Value *call_to_json(Evaluation *evaluation, const Expr *call, const Value *value)
{
    evaluation_read_whole(evaluation, value);
    const char *json = value_to_json(evaluation->arena, value, JSON_AS_GITHUB);
    if (!evaluation_spend(evaluation, call, strlen(json))) {
        return NULL;
    }
    Value *unknown = value_derived(evaluation->arena, value);
    unknown->string = json;
    return strchr(json, UNKNOWN_PART) != NULL ? unknown : value_string(evaluation->arena, json);
}

static const Value *call_from_json(Evaluation *evaluation, const Expr *call, const Value *text)
{
    Arena *arena = evaluation->arena;
    const char *json = value_text(arena, text);
    if (json[0] == '\0') {
        return evaluation_fail(evaluation, call, "fromJSON() is given an empty string");
    }
    if (!evaluation_spend(evaluation, call, strlen(json) * BYTES_PER_JSON_BYTE)) {
        return NULL;
    }
    JsonStop stop;
    const Value *value = value_read_json(arena, json, &stop);
    if (value != NULL) {
        return value;
    }
    bool has_rest = stop.offset > 0 && json[stop.offset] != '\0';
    return evaluation_fail(evaluation, call,
                           arena_printf(arena, "fromJSON() cannot read %s: %s%s%s",
                                        quoted(arena, json), stop.reason, has_rest ? " at " : "",
                                        has_rest ? quoted(arena, json + stop.offset) : ""));
}

/* The functions that always evaluate their first argument. */
static const Value *call_on(Evaluation *evaluation, const Expr *call, const Value *first)
{
    Function function = call->function;
    if (function == FUNCTION_TO_JSON) {
        return call_to_json(evaluation, call, first);
    }
    if (function <= FUNCTION_ENDS_WITH) {
        const Value *second = evaluate(evaluation, call->operands.items[1]);
        return second == NULL
                   ? NULL
                   : truth_value(evaluation->arena,
                                 search(evaluation->arena, function, first, second), first, second);
    }
    if (first->kind == VALUE_UNKNOWN) {
        Value *unknown = value_derived(evaluation->arena, first);
        for (size_t i = 1; i < call->operands.count; i++) {
            const Value *argument = evaluate_in_doubt(evaluation, call->operands.items[i]);
            value_unknown_paths(evaluation->arena, argument, &unknown->paths);
        }
        return unknown;
    }
    if (function == FUNCTION_FORMAT) {
        return call_format(evaluation, call, first);
    }
    return function == FUNCTION_JOIN ? call_join(evaluation, call, first)
                                     : call_from_json(evaluation, call, first);
}

const Value *evaluate_call(Evaluation *evaluation, const Expr *call)
{
    if (call->function <= FUNCTION_ALWAYS) {
        return call_status(evaluation, call);
    }
    if (call->function == FUNCTION_HASH_FILES) {
        return unknown_call(evaluation->arena, call);
    }
    if (call->function == FUNCTION_CASE) {
        return call_case(evaluation, call);
    }
    const Value *first = evaluate(evaluation, call->operands.items[0]);
    return first != NULL ? call_on(evaluation, call, first) : NULL;
}
