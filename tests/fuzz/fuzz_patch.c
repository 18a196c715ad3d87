/* The first line is a path of keys, with blanks between them, the second a value, and the rest the
 * YAML to edit. An edit may be refused, but what it gives must parse and hold the value. */
#include "ciplan/edit/patch.h"
#include "ciplan/edit/unified.h"
#include "fuzz.h"

#include <string.h>

static KeyPath path_of(Arena *arena, const char *line)
{
    KeyPath path = {0};
    do {
        size_t length = strcspn(line, " ");
        PUSH(arena, path, arena_strndup(arena, line, length));
        line += length + (line[length] == ' ');
    } while (*line != '\0');
    return path;
}

/* NULL if the edit was refused. */
static const Node *read_back(const FuzzInput *input, const Source *before, const Source *after)
{
    if (after == NULL) {
        assert(input->diags->error_count > 0);
        return NULL;
    }
    const char *diff = unified_diff(input->arena, before, after);
    assert((*diff == '\0') == text_equal(before->text, after->text));
    const Node *root = yaml_read(input->arena, after, NULL);
    assert(root != NULL);
    return root;
}

void fuzz(const FuzzInput *input)
{
    if (input->source == NULL) {
        return;
    }
    Arena *arena = input->arena;
    const char *rest = input->source->text;
    KeyPath path = path_of(arena, fuzz_line(arena, &rest));
    const char *value = fuzz_line(arena, &rest);
    const Source *before = source_of_text(arena, input->source->path, rest);

    read_back(input, before, patch_set(arena, before, path, value, input->diags));
    read_back(input, before, patch_unset(arena, before, path, input->diags));
    read_back(input, before, patch_insert(arena, before, path, 0, value, input->diags));
    read_back(input, before, patch_insert(arena, before, path, PATCH_LAST, value, input->diags));

    const char *quoted = yaml_of_string(arena, value);
    const Node *root =
        read_back(input, before, patch_set(arena, before, path, quoted, input->diags));
    /* The YAML reader keeps U+001A and the end of the last private plane for itself. */
    bool is_reserved = strchr(value, 0x1A) != NULL || strstr(value, "\xF4\x8F") != NULL;
    assert(root == NULL || is_reserved || text_equal(key_path_find(root, path)->text, value));
}
