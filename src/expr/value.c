#include "ciplan/expr/value.h"

#include "ciplan/expr/casefold.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const Value *value_null(void)
{
    static const Value null = {.kind = VALUE_NULL};
    return &null;
}

const Value *value_bool(bool boolean)
{
    static const Value both[] = {{.kind = VALUE_BOOL}, {.kind = VALUE_BOOL, .boolean = true}};
    return &both[boolean];
}

static Value *new_value(Arena *arena, ValueKind kind)
{
    Value *value = NEW(arena, Value);
    value->kind = kind;
    return value;
}

Value *value_number(Arena *arena, double number)
{
    Value *value = new_value(arena, VALUE_NUMBER);
    value->number = number;
    return value;
}

Value *value_string(Arena *arena, const char *text)
{
    Value *value = new_value(arena, VALUE_STRING);
    value->string = text;
    return value;
}

Value *value_array(Arena *arena)
{
    return new_value(arena, VALUE_ARRAY);
}

Value *value_object(Arena *arena)
{
    return new_value(arena, VALUE_OBJECT);
}

Value *value_open_object(Arena *arena, const char *path)
{
    Value *value = value_object(arena);
    value->open_path = path;
    return value;
}

Value *value_unknown(Arena *arena, const char *path)
{
    Value *value = new_value(arena, VALUE_UNKNOWN);
    if (path != NULL) {
        PUSH(arena, value->paths, path);
    }
    return value;
}

Value *value_derived(Arena *arena, const Value *source)
{
    Value *value = value_unknown(arena, NULL);
    value->derived = true;
    value_unknown_paths(arena, source, &value->paths);
    return value;
}

#define UNSHARE(arena, vec)                                                                        \
    ((vec).capacity = (vec).count,                                                                 \
     (vec).items = (vec).count > 0 ? arena_copy((arena), (const void *)(vec).items, (vec).count,   \
                                                sizeof *(vec).items)                               \
                                   : NULL)

Value *value_copy(Arena *arena, const Value *value)
{
    Value *copy = arena_copy(arena, value, 1, sizeof *value);
    UNSHARE(arena, copy->items);
    UNSHARE(arena, copy->keys);
    UNSHARE(arena, copy->paths);
    return copy;
}

const Value *value_overlay(Arena *arena, const Value *base, const Value *over)
{
    if (over == NULL) {
        return base;
    }
    if (base == NULL || base->kind != VALUE_OBJECT || over->kind != VALUE_OBJECT) {
        return over;
    }
    Value *merged = value_copy(arena, base);
    for (size_t i = 0; i < over->keys.count; i++) {
        const char *key = over->keys.items[i];
        const Value *under = value_get(base, key);
        if (under != NULL) {
            value_set(arena, merged, key, value_overlay(arena, under, over->items.items[i]));
        } else {
            value_append(arena, merged, key, over->items.items[i]);
        }
    }
    return merged;
}

void value_push(Arena *arena, Value *array, const Value *item)
{
    PUSH(arena, array->items, item);
}

void value_append(Arena *arena, Value *object, const char *key, const Value *item)
{
    PUSH(arena, object->keys, key);
    value_push(arena, object, item);
}

/* The count of keys if the object lacks this one. */
static size_t key_position(const Value *object, const char *key)
{
    for (size_t i = 0; i < object->keys.count; i++) {
        const char *other = object->keys.items[i];
        /* Most keys differ in their first letter, in more than the bit that holds its case. */
        unsigned difference = (unsigned char)*other ^ (unsigned char)*key;
        bool may_match = (difference & ~0x20U) == 0 || (unsigned char)*key >= 0x80;
        if (may_match && casefold_compare(other, key) == 0) {
            return i;
        }
    }
    return object->keys.count;
}

void value_set(Arena *arena, Value *object, const char *key, const Value *item)
{
    size_t position = key_position(object, key);
    if (position < object->keys.count) {
        object->items.items[position] = item;
    } else {
        value_append(arena, object, key, item);
    }
}

const Value *value_get(const Value *object, const char *key)
{
    if (object == NULL || object->kind != VALUE_OBJECT) {
        return NULL;
    }
    size_t position = key_position(object, key);
    return position < object->keys.count ? object->items.items[position] : NULL;
}

static bool has_known_part(const char *text)
{
    while (text != NULL && *text == UNKNOWN_PART) {
        text++;
    }
    return text != NULL && *text != '\0';
}

Truth value_truth(const Value *value)
{
    switch (value->kind) {
    case VALUE_NULL:
        return TRUTH_FALSE;
    case VALUE_BOOL:
        return truth_of(value->boolean);
    case VALUE_NUMBER:
        return truth_of(value->number != 0 && !isnan(value->number));
    case VALUE_STRING:
        return truth_of(value->string[0] != '\0');
    case VALUE_UNKNOWN:
        if (value->is_truthy || has_known_part(value->string)) {
            return TRUTH_TRUE;
        }
        return value->is_falsy ? TRUTH_FALSE : TRUTH_UNKNOWN;
    default:
        return TRUTH_TRUE;
    }
}

/* Digits in `base` that fill the text, as a 32-bit integer with a sign bit. */
static double whole_number(const char *digits, size_t length, int base)
{
    if (length == 0 ||
        strspn(digits, base == 16 ? "0123456789abcdefABCDEF" : "01234567") < length) {
        return NAN;
    }
    unsigned long long number = strtoull(digits, NULL, base);
    if (number > UINT32_MAX) {
        return NAN;
    }
    return number > INT32_MAX ? (double)number - 0x1p32 : (double)number;
}

static double text_to_number(const char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) {
        length--;
    }
    if (length == 0) {
        return 0;
    }
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'o')) {
        return whole_number(text + 2, length - 2, text[1] == 'x' ? 16 : 8);
    }
    /* strtod alone would also take "inf", "nan" and hexadecimal fractions. */
    bool has_sign = text[0] == '-' || text[0] == '+';
    if (strspn(text, "0123456789+-.eE") < length &&
        !text_starts_with(has_sign ? text + 1 : text, "Infinity")) {
        return NAN;
    }
    char *end = NULL;
    double number = strtod(text, &end);
    return end == text + length ? number : NAN;
}

double value_to_number(const Value *value)
{
    switch (value->kind) {
    case VALUE_NULL:
        return 0;
    case VALUE_BOOL:
        return value->boolean;
    case VALUE_NUMBER:
        return value->number;
    case VALUE_STRING:
        return text_to_number(value->string);
    default:
        return NAN;
    }
}

bool value_cannot_hold(const Value *value, const Value *part)
{
    return value->kind == VALUE_UNKNOWN && value->never_holds != NULL &&
           part->kind == VALUE_STRING && strstr(part->string, value->never_holds) != NULL;
}

/* What is known of an unknown can only rule equality out. */
static bool may_equal(const Value *unknown, const Value *other)
{
    if (other->kind == VALUE_UNKNOWN) {
        return true;
    }
    if (value_cannot_hold(unknown, other)) {
        return false;
    }
    if (unknown->string != NULL && other->kind == VALUE_STRING) {
        return casefold_matches(unknown->string, other->string, UNKNOWN_PART);
    }
    if (unknown->string != NULL) {
        /* Against anything else a string counts as a number, which most letters rule out. */
        const char *in_numbers = "\x1a \t\r\n+-.0123456789abcdefABCDEFxoInity";
        return unknown->string[strspn(unknown->string, in_numbers)] == '\0';
    }
    if (unknown->is_boolean) {
        double number = value_to_number(other);
        return number == 0 || number == 1;
    }
    return true;
}

Truth value_equal(const Value *a, const Value *b)
{
    if (a->kind == VALUE_UNKNOWN || b->kind == VALUE_UNKNOWN) {
        bool possible = a->kind == VALUE_UNKNOWN ? may_equal(a, b) : may_equal(b, a);
        return possible ? TRUTH_UNKNOWN : TRUTH_FALSE;
    }
    if (value_is_collection(a) || value_is_collection(b)) {
        return truth_of(a == b);
    }
    if (a->kind == VALUE_STRING && b->kind == VALUE_STRING) {
        return truth_of(casefold_compare(a->string, b->string) == 0);
    }
    return truth_of(value_to_number(a) == value_to_number(b));
}

static const char *number_text(Arena *arena, double number)
{
    if (isnan(number)) {
        return "NaN";
    }
    if (isinf(number)) {
        return number > 0 ? "Infinity" : "-Infinity";
    }
    return number == 0 ? "0" : arena_printf(arena, "%.15G", number);
}

const char *value_text(Arena *arena, const Value *value)
{
    static const char wholly_unknown[] = {UNKNOWN_PART, '\0'};
    switch (value->kind) {
    case VALUE_NULL:
        return "";
    case VALUE_BOOL:
        return value->boolean ? "true" : "false";
    case VALUE_NUMBER:
        return number_text(arena, value->number);
    case VALUE_ARRAY:
        return "Array";
    case VALUE_OBJECT:
        return "Object";
    default:
        return value->string != NULL ? value->string : wholly_unknown;
    }
}

bool value_unknown_paths(Arena *arena, const Value *value, Strings *paths)
{
    EACH (path, value->paths) {
        strings_add_once(arena, paths, *path);
    }
    if (value->open_path != NULL) {
        strings_add_once(arena, paths, value->open_path);
        return true;
    }
    bool found = value->kind == VALUE_UNKNOWN;
    EACH (item, value->items) {
        found = value_unknown_paths(arena, *item, paths) || found;
    }
    return found;
}

const char *value_kind_name(const Value *value)
{
    static const char *const names[] = {"null",     "a boolean", "a number", "a string",
                                        "an array", "an object", "unknown"};
    return names[value->kind];
}
