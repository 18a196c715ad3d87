/* Gives cJSON its memory, and reads members without a check at every step. */
#include "ciplan/base/json.h"

static Arena *current_arena;

static void *allocate(size_t size)
{
    return arena_take(current_arena, size);
}

static void keep(void *memory)
{
    (void)memory;
}

Arena *json_use_arena(Arena *arena)
{
    Arena *previous = current_arena;
    current_arena = arena;
    cJSON_InitHooks(arena != NULL ? &(cJSON_Hooks){allocate, keep} : NULL);
    return previous;
}

const cJSON *json_member(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

const char *json_string(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_member(object, name));
}

double json_number(const cJSON *object, const char *name, double otherwise)
{
    const cJSON *member = json_member(object, name);
    return cJSON_IsNumber(member) ? member->valuedouble : otherwise;
}

void json_add_strings(cJSON *object, const char *name, const Strings *strings)
{
    cJSON *list = cJSON_AddArrayToObject(object, name);
    EACH (text, *strings) {
        cJSON_AddItemToArray(list, cJSON_CreateString(*text));
    }
}

const cJSON *json_of_source(Arena *arena, const Source *source)
{
    Arena *outer = json_use_arena(arena);
    const cJSON *json =
        source != NULL ? cJSON_ParseWithLengthOpts(source->text, source->length + 1, NULL, true)
                       : NULL;
    json_use_arena(outer);
    return json;
}
