/* What the usual actions for changed paths give: dorny/paths-filter and tj-actions/changed-files.
 */
#include "ciplan/scenario/traffic.h"

#include <string.h>

/* Their globs are GitHub's, but for braces, groups, and the meaning of ? and +. */
static Truth glob_matches(Arena *arena, const char *glob, const char *file)
{
    const char *open = strchr(glob, '{');
    const char *close = open != NULL ? strchr(open, '}') : NULL;
    if (close == NULL) {
        glob += text_starts_with(glob, "./") ? strlen("./") : 0;
        return strpbrk(glob, "?+({$") != NULL ? TRUTH_UNKNOWN
                                              : truth_of(filter_pattern_matches(glob, file));
    }
    Truth none = TRUTH_TRUE;
    for (const char *at = open + 1; at <= close && strchr(close, '{') == NULL;) {
        int length = (int)strcspn(at, ",}");
        const char *one =
            arena_printf(arena, "%.*s%.*s%s", (int)(open - glob), glob, length, at, close + 1);
        none = truth_and(none, truth_not(glob_matches(arena, one, file)));
        at += length + 1;
    }
    return strchr(close, '{') == NULL ? truth_not(none) : TRUTH_UNKNOWN;
}

/* How the globs of a list combine for one file. */
typedef enum { ANY_GLOB, EVERY_GLOB, ANY_BUT_NEGATED } Quantifier;

static Truth any_file_passes(Arena *arena, const Strings *globs, Quantifier quantifier,
                             const Strings *files)
{
    Truth no_file = TRUTH_TRUE;
    EACH (file, *files) {
        Truth every = TRUTH_TRUE;
        Truth none = TRUTH_TRUE;
        bool has_any = false;
        EACH (glob, *globs) {
            bool negated = **glob == '!';
            Truth fits = glob_matches(arena, *glob + negated, *file);
            fits = negated ? truth_not(fits) : fits;
            bool must = quantifier == EVERY_GLOB || (negated && quantifier == ANY_BUT_NEGATED);
            every = must ? truth_and(every, fits) : every;
            none = must ? none : truth_and(none, truth_not(fits));
            has_any |= !must;
        }
        no_file =
            truth_and(no_file, truth_not(has_any ? truth_and(every, truth_not(none)) : every));
    }
    return truth_not(no_file);
}

/* A kind of change, as in `added: GLOB`, is not known, and leaves the filter open. */
static void add_globs(Arena *arena, const Node *node, Strings *globs)
{
    if (node_is_scalar(node) || node->kind == NODE_MAP) {
        PUSH(arena, *globs, node->kind == NODE_MAP ? "?" : node->text);
    }
    for (size_t i = 0; node->kind == NODE_LIST && i < node->count; i++) {
        add_globs(arena, node->items[i], globs);
    }
}

static void add_lines(Arena *arena, const char *text, const char *prefix, Strings *globs)
{
    while (text != NULL && *text != '\0') {
        size_t length = strcspn(text, "\n");
        const char *line = text_trim(arena, arena_strndup(arena, text, length));
        if (*line != '\0') {
            PUSH(arena, *globs, arena_printf(arena, "%s%s", prefix, line));
        }
        text += length + (text[length] != '\0');
    }
}

static void set_output(Arena *arena, Value *outputs, const char *name, Truth truth)
{
    if (truth != TRUTH_UNKNOWN) {
        value_set(arena, outputs, name,
                  value_string(arena, truth == TRUTH_TRUE ? "true" : "false"));
    }
}

const Value *path_filter_outputs(Arena *arena, const Workflow *workflow, const Step *step,
                                 const Strings *files)
{
    Value *outputs = value_open_object(arena, arena_printf(arena, "steps.%s.outputs", step->id));
    Strings globs = {0};
    add_lines(arena, assignments_get(&step->inputs, "files"), "", &globs);
    add_lines(arena, assignments_get(&step->inputs, "files_ignore"), "!", &globs);
    if (globs.count > 0) {
        Truth any = any_file_passes(arena, &globs, ANY_BUT_NEGATED, files);
        set_output(arena, outputs, "any_changed", any);
        set_output(arena, outputs, "any_modified", any);
    }
    const char *text = assignments_get(&step->inputs, "filters");
    const Source *source = text != NULL ? source_of_text(arena, workflow->path, text) : NULL;
    const LocalActions *local = workflow->actions;
    if (text != NULL && strpbrk(text, ":\n") == NULL && strstr(text, "..") == NULL &&
        local != NULL) {
        source = local->reader.read(local->reader.state, arena, text);
    }
    const Node *filters = source != NULL ? yaml_read(arena, source, NULL) : NULL;
    bool every = text_equal(assignments_get(&step->inputs, "predicate-quantifier"), "every");
    for (size_t i = 0; filters != NULL && filters->kind == NODE_MAP && i < filters->count; i++) {
        globs = (Strings){0};
        add_globs(arena, filters->items[i], &globs);
        set_output(arena, outputs, filters->keys[i]->text,
                   any_file_passes(arena, &globs, every ? EVERY_GLOB : ANY_GLOB, files));
    }
    return outputs;
}
