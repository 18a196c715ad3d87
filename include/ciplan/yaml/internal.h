/* The parts of the YAML reader. */
#ifndef CIPLAN_YAML_INTERNAL_H
#define CIPLAN_YAML_INTERNAL_H

#include "ciplan/yaml/yaml.h"

/* libyaml scans YAML 1.1: it refuses some blanks and characters that 1.2 takes, and breaks lines at
 * others. It is therefore given a copy with stand-ins, one character for one, so that its lines and
 * columns hold for the original. Gives `source->text` itself if nothing needs one. */
const char *stand_ins_put(Arena *arena, const Source *source);
/* A scalar's content with the original characters back in place. */
const char *stand_ins_take(Arena *arena, const char *text, size_t length, bool double_quoted);

/* Sets the kind and value of a plain scalar from its text. */
void scalar_resolve(Node *node);

/* Reports a fault of libyaml's, in the user's terms where the line shows a usual cause. `context`
 * is where the unfinished construct began, if `context_text` is not NULL. */
void syntax_error_report(Diagnostics *diags, Place place, const char *problem, Place context,
                         const char *context_text);
/* Reports the first marker of an unresolved merge, if there is one. */
bool conflict_marker_report(const Source *source, Diagnostics *diags);

#endif
