/* An entry that an edit removes takes its comments with it. Where nobody asked for that removal,
 * nothing that a person wrote may be lost. */
#ifndef CIPLAN_EDIT_COMMENTS_H
#define CIPLAN_EDIT_COMMENTS_H

#include "ciplan/edit/patch.h"

/* `after`, with each comment that only `before` has put above the nearest key that held it, if
 * a comment can stand there. */
const Source *comments_restore(Arena *arena, const Source *before, const Source *after);
/* The same, but above the line on which the value at `path` begins. */
const Source *comments_restore_at(Arena *arena, const Source *before, const Source *after,
                                  KeyPath path);

#endif
