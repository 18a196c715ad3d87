/* Errors and warnings about the user's input, collected with their place and printed later. */
#ifndef CIPLAN_BASE_DIAG_H
#define CIPLAN_BASE_DIAG_H

#include "ciplan/base/arena.h"

typedef struct {
    const char *file; /* as shown to the user; NULL if no file is at fault */
    int line, column; /* from 1, columns in characters; 0 if not known */
    const char *text; /* the file's whole text, to quote the line from; may be NULL */
} Place;

#define NOWHERE ((Place){0})

/* The place of `to`, given that of `from`, which comes before it in one text. */
Place place_moved(Place place, const char *from, const char *to);

typedef enum { SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct {
    Severity severity;
    const char *code; /* stable, in kebab-case */
    const char *text;
    Place place;
} Diagnostic;

/* `Diagnostics diags = {.arena = arena};` */
typedef struct {
    Arena *arena;
    VEC(Diagnostic) list;
    size_t error_count; /* repeats count too, so a rise always shows that a step failed */
} Diagnostics;

/* A repeat of a listed diagnostic is not listed again. `diags` may be NULL, to discard. `code` and
 * the text of `place` are not copied. Returns false, for `return diag_error(...)`. */
bool diag_error(Diagnostics *diags, Place place, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);
void diag_warn(Diagnostics *diags, Place place, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);
void diag_merge(Diagnostics *into, const Diagnostics *from);

#endif
