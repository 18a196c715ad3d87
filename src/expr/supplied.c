#include "ciplan/expr/supplied.h"

#include "ciplan/base/input.h"
#include "ciplan/base/utf8.h"
#include "ciplan/expr/casefold.h"
#include "ciplan/expr/expr.h"

#include <string.h>

enum { LARGEST_FILE_BYTES = 4 * 1024 * 1024, LONGEST_PATH = 50 };

/* GitHub gives these as strings, whatever they hold. */
static bool holds_string(const char *path)
{
    static const char *const patterns[] = {"vars.*",
                                           "env.*",
                                           "secrets.*",
                                           "needs.*.outputs.*",
                                           "steps.*.outputs.*",
                                           "jobs.*.outputs.*",
                                           "github.event.inputs.*",
                                           "github.*sha",
                                           "github.ref",
                                           "github.ref_name",
                                           "github.*_ref",
                                           "github.*_id",
                                           "github.run_*",
                                           "github.actor"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (casefold_matches(patterns[i], path, '*')) {
            return true;
        }
    }
    return false;
}

/* A number counts only as GitHub would print it, so that 3.10 and 007 stay strings. */
static const Value *typed_value(Arena *arena, const char *path, const char *text)
{
    const Value *value = holds_string(path) ? NULL : value_from_json(arena, text, NULL);
    if (value == NULL || (!value_is_collection(value) && value->kind != VALUE_STRING &&
                          !text_equal(value_to_json(arena, value, JSON_COMPACT), text))) {
        return value_string(arena, text);
    }
    return value;
}

/* value_overlay, in place. What the user gave for an object in full stays closed. */
static void merge_into(Arena *arena, Value *supplied, const Value *more)
{
    *supplied = *value_overlay(arena, supplied, more);
}

static const char *read_value_file(Arena *arena, const char *path, Diagnostics *diags)
{
    const Source *source = source_read(arena, path, path, LARGEST_FILE_BYTES, diags);
    if (source == NULL) {
        return NULL;
    }
    size_t length = source->length;
    while (length > 0 && (source->text[length - 1] == '\n' || source->text[length - 1] == '\r')) {
        length--;
    }
    return arena_strndup(arena, source->text, length);
}

/* `leaf` inside one open object for each key of `path` from `key` on; NULL if a key is empty. */
static const Value *nest(Arena *arena, const char *path, const char *key, const Value *leaf,
                         int depth)
{
    size_t length = strcspn(key, ".");
    if (length == 0 || depth > LONGEST_PATH) {
        return NULL;
    }
    const Value *inner =
        key[length] == '.' ? nest(arena, path, key + length + 1, leaf, depth + 1) : leaf;
    if (inner == NULL) {
        return NULL;
    }
    Value *object =
        key == path
            ? value_object(arena)
            : value_open_object(arena, arena_strndup(arena, path, (size_t)(key - path - 1)));
    value_set(arena, object, arena_strndup(arena, key, length), inner);
    return object;
}

/* Any name is allowed, since an expression may be tried with contexts of one's own. */
static void warn_of_slip(const char *context, Diagnostics *diags)
{
    size_t count = 0;
    while (EXPR_CONTEXTS[count] != NULL) {
        count++;
    }
    const char *nearest = text_nearest(context, EXPR_CONTEXTS, count);
    if (nearest != NULL && !text_equal_nocase(nearest, context)) {
        diag_warn(diags, NOWHERE, "unknown-context",
                  "--context: GitHub has no context \"%s\"; did you mean \"%s\"?", context,
                  nearest);
    }
}

bool supplied_add(Arena *arena, Value *supplied, const char *assignment, Diagnostics *diags)
{
    const char *equals = strchr(assignment, '=');
    if (equals == NULL) {
        return diag_error(diags, NOWHERE, "bad-context",
                          "--context takes PATH=VALUE, such as vars.RUNNER=ubuntu-latest; \"%s\" "
                          "has no value",
                          assignment);
    }
    const char *path =
        text_trim(arena, arena_strndup(arena, assignment, (size_t)(equals - assignment)));
    const char *text = equals[1] == '@' ? read_value_file(arena, equals + 2, diags) : equals + 1;
    if (text == NULL) {
        return false;
    }
    const Value *nested = nest(arena, path, path, typed_value(arena, path, text), 0);
    if (nested == NULL) {
        return diag_error(diags, NOWHERE, "bad-context",
                          "--context: \"%s\" is not a path such as needs.plan.outputs.matrix",
                          path);
    }
    warn_of_slip(nested->keys.items[0], diags);
    merge_into(arena, supplied, nested);
    return true;
}

/* People write an output that holds JSON as that JSON; GitHub would hand it over as a string. */
static const Value *with_strings(Arena *arena, const Value *value, const char *path, int depth)
{
    if (value->kind != VALUE_STRING && holds_string(path)) {
        return value_string(arena, value_is_collection(value)
                                       ? value_to_json(arena, value, JSON_COMPACT)
                                       : value_text(arena, value));
    }
    if (value->kind != VALUE_OBJECT || depth == 4) {
        return value;
    }
    Value *copy = value_copy(arena, value);
    for (size_t i = 0; i < copy->keys.count; i++) {
        const char *inner =
            arena_printf(arena, "%s%s%s", path, depth > 0 ? "." : "", copy->keys.items[i]);
        copy->items.items[i] = with_strings(arena, copy->items.items[i], inner, depth + 1);
    }
    return copy;
}

static Place place_in(const Source *source, size_t offset)
{
    Place place = {.file = source->path, .line = 1, .column = 1, .text = source->text};
    for (const char *at = source->text; at < source->text + offset;) {
        bool ends_line = utf8_next(&at) == '\n';
        place.line += ends_line;
        place.column = ends_line ? 1 : place.column + 1;
    }
    return place;
}

bool supplied_add_file(Arena *arena, Value *supplied, const char *path, Diagnostics *diags)
{
    const Source *source = source_read(arena, path, path, LARGEST_FILE_BYTES, diags);
    if (source == NULL) {
        return false;
    }
    JsonStop stop;
    const Value *contexts = value_from_json(arena, source->text, &stop);
    if (contexts == NULL) {
        return diag_error(diags, place_in(source, stop.offset), "bad-context",
                          "this is not JSON: %s", stop.reason);
    }
    if (contexts->kind != VALUE_OBJECT) {
        return diag_error(diags, place_in(source, 0), "bad-context",
                          "expected an object of contexts, such as {\"vars\": {...}}, not %s",
                          value_kind_name(contexts));
    }
    merge_into(arena, supplied, with_strings(arena, contexts, "", 0));
    return true;
}
