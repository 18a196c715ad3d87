/* The values of GitHub's expressions, plus "unknown". Values are immutable once shared. */
#ifndef CIPLAN_EXPR_VALUE_H
#define CIPLAN_EXPR_VALUE_H

#include "ciplan/base/text.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_NUMBER,
    VALUE_STRING,
    VALUE_ARRAY,
    VALUE_OBJECT,
    VALUE_UNKNOWN
} ValueKind;

typedef enum { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN } Truth;

/* Stands for an unknown stretch in a partly known string; use it with text_matches. */
#define UNKNOWN_PART '\x1a'

typedef struct Value Value;
struct Value {
    ValueKind kind;
    bool boolean;
    /* Reading this value from a context sets the scope's `read_watched`, so a caller can tell
     * whether a result would hold for another branch. */
    bool watched;
    double number;
    /* A string; or what is known of an unknown string, with UNKNOWN_PART for the rest, or NULL. */
    const char *string;
    VEC(const Value *) items; /* an array's items or an object's values */
    Strings keys;             /* an object's keys, in order */
    /* For an open object, its context path: a key that it lacks is unknown, not null. */
    const char *open_path;
    Strings paths; /* for an unknown: the context paths that it rests on */
};

const Value *value_null(void);
const Value *value_bool(bool boolean);
Value *value_number(Arena *arena, double number);
/* Does not copy the text. */
Value *value_string(Arena *arena, const char *text);
Value *value_array(Arena *arena);
Value *value_object(Arena *arena);
Value *value_open_object(Arena *arena, const char *path);
Value *value_unknown(Arena *arena, const char *path);

void value_push(Arena *arena, Value *array, const Value *item);
/* Keys ignore case; setting one again replaces its value in place. */
void value_set(Arena *arena, Value *object, const char *key, const Value *item);
/* NULL if `object` is NULL, is no object or lacks the key. */
const Value *value_get(const Value *object, const char *key);

Truth value_truth(const Value *value);
/* The expression language's ==. */
Truth value_equal(const Value *a, const Value *b);
/* As GitHub turns a value into a string. An unknown gives its partial text, or one UNKNOWN_PART. */
const char *value_text(Arena *arena, const Value *value);
/* Adds the paths of every unknown within `value` to `paths`; true if there was one. */
bool value_unknown_paths(Arena *arena, const Value *value, Strings *paths);

#endif
