/* The first line is a branch or a path; the others are patterns. */
#include "ciplan/workflow/filter.h"
#include "fuzz.h"

#include <string.h>

void fuzz(const FuzzInput *input)
{
    if (input->source == NULL) {
        return;
    }
    const char *rest = input->source->text;
    const char *name = fuzz_line(input->arena, &rest);
    assert(filter_pattern_matches("**", name));
    assert(filter_pattern_matches("*", name) == (strchr(name, '/') == NULL));

    Filter filter = {0};
    while (*rest != '\0') {
        const char *pattern = fuzz_line(input->arena, &rest);
        filter_pattern_fault(pattern);
        PUSH(input->arena, filter.patterns, pattern);
    }
    Filter twin = {filter.patterns, true, NOWHERE};
    assert(filter.patterns.count == 0 ||
           filter_passes(&filter, name) != filter_passes(&twin, name));
}
