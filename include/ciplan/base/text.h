/* Strings are NUL-terminated UTF-8 throughout. Case-blind functions here fold ASCII only. */
#ifndef CIPLAN_BASE_TEXT_H
#define CIPLAN_BASE_TEXT_H

#include "ciplan/base/arena.h"

typedef VEC(const char *) Strings;

/* A string under construction: `Buffer text = {.arena = arena};` */
typedef struct {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Buffer;

void buffer_append(Buffer *buffer, const char *bytes, size_t length);
void buffer_puts(Buffer *buffer, const char *text);
void buffer_putc(Buffer *buffer, char byte);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Never NULL; valid until the next append. */
const char *buffer_text(const Buffer *buffer);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_equal_nocase(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
char *text_trim(Arena *arena, const char *text);
char *text_lower(Arena *arena, const char *text);
/* `wildcard` in the pattern stands for any run of characters; all else is literal. */
bool text_matches(const char *pattern, const char *text, char wildcard);
/* The choice that `word` is most likely a misspelling of, or NULL. */
const char *text_nearest(const char *word, const char *const *choices, size_t count);

bool strings_contain(const Strings *list, const char *text);
void strings_add_once(Arena *arena, Strings *list, const char *text);
void strings_sort(Strings *list);
const char *strings_join(Arena *arena, const Strings *list, const char *separator);
/* `"a", "b" and 3 more`, but never "1 more"; "" for an empty list. */
const char *strings_quoted(Arena *arena, const Strings *list, size_t most);

#endif
