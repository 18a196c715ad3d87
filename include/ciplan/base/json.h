/* cJSON on arenas. Its hooks are process-wide, so only the main thread may use it. */
#ifndef CIPLAN_BASE_JSON_H
#define CIPLAN_BASE_JSON_H

#include "ciplan/base/input.h"
#include "ciplan/base/text.h"

#include <cjson/cJSON.h>

/* From now on cJSON allocates from `arena` and frees nothing. Returns the arena in use before,
 * which a caller with a short-lived arena must put back; NULL stands for malloc. */
Arena *json_use_arena(Arena *arena);

/* NULL unless all of the text is one JSON value. `source` may be NULL. */
const cJSON *json_of_source(Arena *arena, const Source *source);

/* A member by its exact name; NULL, or `otherwise`, if it is missing or of another type. */
const cJSON *json_member(const cJSON *object, const char *name);
const char *json_string(const cJSON *object, const char *name);
double json_number(const cJSON *object, const char *name, double otherwise);
void json_add_strings(cJSON *object, const char *name, const Strings *strings);

#endif
