/* Puts back the comments that an edit took with it. */
#include "ciplan/edit/comments.h"

#include "ciplan/edit/splice.h"
#include "ciplan/edit/tree.h"

#include <string.h>

typedef struct {
    const char *text;
    size_t at;
} Comment;

typedef struct {
    Arena *arena;
    const char *text;
    size_t at; /* all before it has been looked at */
    VEC(Comment) comments;
} Scanner;

/* Between scalars there is only punctuation, so any # there starts a comment. */
static void scan_gap(Scanner *scanner, size_t end)
{
    while (scanner->at < end) {
        const char *here = scanner->text + scanner->at;
        size_t length = *here == '#' ? strcspn(here, "\r\n") : 1;
        if (*here == '#') {
            PUSH(scanner->arena, scanner->comments,
                 (Comment){text_trim(scanner->arena, arena_strndup(scanner->arena, here, length)),
                           scanner->at});
        }
        scanner->at += length;
    }
}

static void scan_node(Scanner *scanner, const Node *node)
{
    if (node->is_alias || node_is_scalar(node) || node->count == 0) {
        scan_gap(scanner, node->start);
        scanner->at = node->end > scanner->at ? node->end : scanner->at;
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == NODE_MAP) {
            scan_node(scanner, node->keys[i]);
        }
        scan_node(scanner, node->items[i]);
    }
}

static Scanner scan(Arena *arena, const Source *source, const Node *root)
{
    Scanner scanner = {.arena = arena, .text = source->text};
    scan_node(&scanner, root);
    scan_gap(&scanner, source->length);
    return scanner;
}

/* The deepest key of `now` whose entry in `old` reached the comment's line. */
static const Node *holder_of(const char *old_text, const Node *old, const Node *now, size_t at)
{
    for (size_t i = 0; old->kind == NODE_MAP && !old->is_alias && i < old->count; i++) {
        const Node *value = old->items[i];
        const Node *key = node_get_key(now, old->keys[i]->text);
        if (key != NULL && old->keys[i]->start < at &&
            at <= value->end + strcspn(old_text + value->end, "\r\n")) {
            const Node *inner = holder_of(old_text, value, node_get(now, key->text), at);
            return inner != NULL ? inner : key;
        }
    }
    return NULL;
}

static const Source *put_above(Arena *arena, const Source *source, const Node *root,
                               const Node *key, const char *comment)
{
    size_t line = key->start;
    while (line > 0 && strchr("\r\n", source->text[line - 1]) == NULL) {
        line--;
    }
    int indent = (int)strspn(source->text + line, " ");
    return patch_span(
        arena, source, line, line,
        arena_printf(arena, "%*s%s%s", indent, "", comment, yaml_layout_of(source, root).line_end));
}

static bool has_comment(const Scanner *scanner, const char *text)
{
    EACH (comment, scanner->comments) {
        if (text_equal(comment->text, text)) {
            return true;
        }
    }
    return false;
}

const Source *comments_restore_at(Arena *arena, const Source *before, const Source *after,
                                  KeyPath path)
{
    if (after == NULL || strchr(before->text, '#') == NULL) {
        return after;
    }
    const Node *old = yaml_read(arena, before, NULL);
    const Node *now = yaml_read(arena, after, NULL);
    if (old == NULL || now == NULL) {
        return after;
    }
    Scanner had = scan(arena, before, old);
    Scanner has = scan(arena, after, now);
    EACH (comment, had.comments) {
        if (has_comment(&has, comment->text)) {
            continue;
        }
        const Node *below = path.count > 0 ? key_path_find(now, path)
                                           : holder_of(before->text, old, now, comment->at);
        const Source *restored =
            put_above(arena, after, now, below != NULL ? below : now->keys[0], comment->text);
        const Node *read_back = yaml_read(arena, restored, NULL);
        if (node_equal(read_back, now)) {
            after = restored;
            now = read_back;
        }
    }
    return after;
}

const Source *comments_restore(Arena *arena, const Source *before, const Source *after)
{
    return comments_restore_at(arena, before, after, (KeyPath){0});
}
