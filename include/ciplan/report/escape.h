/* Names from workflows, history and reports stay text wherever they are written. A Page and a Table
 * call these themselves; call them only for markup that is put together by hand. Each gives one
 * line, without control or bidi characters, that no CI runner reads as a command. */
#ifndef CIPLAN_REPORT_ESCAPE_H
#define CIPLAN_REPORT_ESCAPE_H

#include "ciplan/base/text.h"

/* Hidden characters are spelled out (\n, \x1b, \u202e). Escaping twice changes nothing more. */
const char *escape_terminal(Arena *arena, const char *text);
/* Also mentions nobody and links nowhere. Fit for a table's cell. */
const char *escape_markdown(Arena *arena, const char *text);
/* For an element's text or a quoted attribute. */
const char *escape_html(Arena *arena, const char *text);
/* A whole cell, quoted where needed, that starts no formula. */
const char *escape_csv(Arena *arena, const char *text);
/* The message of a `::` command of GitHub Actions, and the value of one of its properties. */
const char *escape_command_message(Arena *arena, const char *text);
const char *escape_command_property(Arena *arena, const char *text);
/* For text that is JSON already: the same value, in as many lines. */
const char *escape_json(Arena *arena, const char *json);

#endif
