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
    bool filtered; /* an array made by `.*`: a property of it is the property of each item */
    /* What is known of an unknown. One that is `derived` was computed from its paths, so its
     * properties have no longer path of their own. */
    bool derived, is_boolean, is_truthy, is_falsy;
    double number;
    /* A string; or what is known of an unknown string, with UNKNOWN_PART for the rest, or NULL. */
    const char *string;
    const char *never_holds;  /* what an unknown string is known not to hold, or NULL */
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
/* An unknown that rests on whatever is unknown within `source`. */
Value *value_derived(Arena *arena, const Value *source);
/* A copy that may be changed; it shares the items themselves. */
Value *value_copy(Arena *arena, const Value *value);
/* `over` laid on `base`: objects merge key by key and stay open or closed as in `base`. Either may
 * be NULL. */
const Value *value_overlay(Arena *arena, const Value *base, const Value *over);

void value_push(Arena *arena, Value *array, const Value *item);
/* Keys ignore case; setting one again replaces its value in place. */
void value_set(Arena *arena, Value *object, const char *key, const Value *item);
/* value_set for a key that the object is known to lack. */
void value_append(Arena *arena, Value *object, const char *key, const Value *item);
/* NULL if `object` is NULL, is no object or lacks the key. */
const Value *value_get(const Value *object, const char *key);

Truth value_truth(const Value *value);
/* Whether it is an unknown string that is known not to hold `part`. */
bool value_cannot_hold(const Value *value, const Value *part);
/* The expression language's ==. */
Truth value_equal(const Value *a, const Value *b);
/* As GitHub turns a value into a string. An unknown gives its partial text, or one UNKNOWN_PART. */
const char *value_text(Arena *arena, const Value *value);
/* Adds the paths of every unknown and open object within `value`; true if there was one. */
bool value_unknown_paths(Arena *arena, const Value *value, Strings *paths);
/* As GitHub turns a known value into a number: NaN if it is none. */
double value_to_number(const Value *value);
/* "null", "a string", "an array"... */
const char *value_kind_name(const Value *value);

static inline Truth truth_of(bool known)
{
    return known ? TRUTH_TRUE : TRUTH_FALSE;
}

static inline Truth truth_not(Truth truth)
{
    return truth == TRUTH_UNKNOWN ? truth : truth_of(truth == TRUTH_FALSE);
}

static inline Truth truth_and(Truth a, Truth b)
{
    return a == TRUTH_FALSE || b == TRUTH_TRUE ? a : b;
}

static inline bool value_is_collection(const Value *value)
{
    return value->kind == VALUE_ARRAY || value->kind == VALUE_OBJECT;
}

typedef struct {
    size_t offset;      /* of the fault, or of what follows the value and its trailing blanks */
    const char *reason; /* NULL if a value was read */
} JsonStop;

/* The first value of `text`, read as leniently as fromJSON does: bare keys, single quotes, trailing
 * commas and comments pass. NULL after a fault. Any thread may call it. */
const Value *value_read_json(Arena *arena, const char *text, JsonStop *stop);
/* The same, but nothing may follow the value. `stop` may be NULL. */
const Value *value_from_json(Arena *arena, const char *text, JsonStop *stop);

typedef enum {
    JSON_COMPACT,  /* valid JSON on one line; unknowns, NaN and infinities are null */
    JSON_AS_GITHUB /* as toJSON writes it, with UNKNOWN_PART for what is not known */
} JsonStyle;

const char *value_to_json(Arena *arena, const Value *value, JsonStyle style);

#endif
