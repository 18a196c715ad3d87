/* An entry that an edit removes takes its comments with it. Nobody asked for these edits by name,
 * so they must lose nothing that a person wrote. */
#ifndef CIPLAN_OPTIMIZE_COMMENTS_H
#define CIPLAN_OPTIMIZE_COMMENTS_H

#include "ciplan/yaml/yaml.h"

/* `after`, with each comment that only `before` has put above the nearest key that held it. NULL if
 * either does not parse, or a comment cannot stand there. */
const Source *comments_restore(Arena *arena, const Source *before, const Source *after);

#endif
