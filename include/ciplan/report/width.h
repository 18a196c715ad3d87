/* UTF-8 text as a terminal lays it out. */
#ifndef CIPLAN_REPORT_WIDTH_H
#define CIPLAN_REPORT_WIDTH_H

#include "ciplan/base/utf8.h"

/* In columns: a wide character takes two, a combining one none. */
size_t width_of(const char *text);
/* At most `width` columns, with an ellipsis for what is left out of the middle. */
const char *width_cut(Arena *arena, const char *text, size_t width);
/* Lines broken at blanks; a longer word stays whole. A `width` of 0 gives one line. */
Strings width_wrap(Arena *arena, const char *text, size_t width);

#endif
