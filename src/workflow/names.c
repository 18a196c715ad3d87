#include "ciplan/workflow/names.h"

#include "ciplan/base/utf8.h"
#include "ciplan/workflow/fields.h"

#include <string.h>

/* In UTF-16 code units, as GitHub counts. */
enum { LONGEST_NAME = 100, KEPT_OF_A_LONG_NAME = 97 };

/* A stretch of a name as it is written: text, or one ${{ }}. */
typedef struct {
    const char *text;
    const Expr *expr;
} Piece;

struct NameTemplate {
    const char *base;         /* what the default name starts with */
    const Template *computed; /* NULL unless the name holds an expression */
    bool reads_matrix;
    VEC(Piece) pieces;
    const char *written;
};

/* The length of the longest start of `text` that has at most `units`; unknown parts take none. */
static size_t bytes_within(const char *text, size_t units)
{
    const char *at = text;
    for (size_t used = 0; *at != '\0';) {
        const char *next = at;
        uint32_t code = utf8_next(&next);
        used += code == UNKNOWN_PART ? 0U : 1U + (code > 0xFFFF);
        if (used > units) {
            break;
        }
        at = next;
    }
    return (size_t)(at - text);
}

/* What is left of a name that GitHub cuts; after an unknown part, nothing is certain. */
static const char *cut(Arena *arena, const char *name)
{
    size_t kept = bytes_within(name, KEPT_OF_A_LONG_NAME);
    const char *unknown = memchr(name, UNKNOWN_PART, kept);
    return arena_printf(arena, "%.*s...",
                        (int)(unknown != NULL ? (size_t)(unknown - name) + 1 : kept), name);
}

static const char *fit(Arena *arena, const char *name)
{
    bool too_long = strlen(name) > LONGEST_NAME && name[bytes_within(name, LONGEST_NAME)] != '\0';
    return text_trim(arena, too_long ? cut(arena, name) : name);
}

static size_t piece_length(const char *text)
{
    if (!text_starts_with(text, "${{")) {
        const char *opening = strstr(text, "${{");
        return opening != NULL ? (size_t)(opening - text) : strlen(text);
    }
    const char *at = text;
    for (bool quoted = false; *at != '\0' && (quoted || !text_starts_with(at, "}}")); at++) {
        quoted = quoted != (*at == '\'');
    }
    return (size_t)(at - text) + (*at != '\0' ? 2 : 0);
}

const NameTemplate *name_compile(Scope *scope, const char *id, const Template *name)
{
    Arena *arena = scope->arena;
    NameTemplate *template = NEW(arena, NameTemplate);
    const char *text = field_text(scope, field_evaluate(name, scope, "name"));
    if (name == NULL || name->expr == NULL) {
        template->base = text[0] != '\0' ? text : id;
        template->written = fit(arena, template->base);
        return template;
    }
    template->base = id;
    template->computed = name;
    template->reads_matrix = template_reads(name, "matrix");
    template->written = fit(arena, name->node->text);
    for (const char *at = name->node->text; *at != '\0';) {
        Piece piece = {.text = arena_strndup(arena, at, piece_length(at))};
        if (text_starts_with(at, "${{")) {
            piece.expr = expr_parse_template(arena, piece.text, NOWHERE, NULL, NULL);
        }
        PUSH(arena, template->pieces, piece);
        at += strlen(piece.text);
    }
    return template;
}

const Template *name_expression(const NameTemplate *template)
{
    return template->computed;
}

const char *name_as_written(const NameTemplate *template)
{
    return template->written;
}

const char *pattern_shown(Arena *arena, const char *text)
{
    if (strchr(text, UNKNOWN_PART) == NULL) {
        return text;
    }
    Buffer shown = {.arena = arena};
    for (const char *at = text; *at != '\0'; at++) {
        if (*at != UNKNOWN_PART) {
            buffer_putc(&shown, *at);
        } else if (at[1] != UNKNOWN_PART) {
            buffer_puts(&shown, "…");
        }
    }
    return buffer_text(&shown);
}

/* A value as text for people: an unknown shows its context path, or else an ellipsis. */
static const char *value_shown(Arena *arena, const Value *value)
{
    if (value->kind == VALUE_UNKNOWN && !value->derived && value->paths.count == 1) {
        return arena_printf(arena, "${{ %s }}", value->paths.items[0]);
    }
    return pattern_shown(arena, value_text(arena, value));
}

typedef const char *Speller(Arena *arena, const Value *value);

static void add_leaves(Buffer *name, const Value *value, Speller *spell, size_t *count)
{
    EACH (item, value->items) {
        add_leaves(name, *item, spell, count);
    }
    const char *text = value_is_collection(value) ? "" : spell(name->arena, value);
    if (text[0] != '\0') {
        buffer_puts(name, (*count)++ == 0 ? " (" : ", ");
        buffer_puts(name, text);
    }
}

static const char *with_suffix(Arena *arena, const char *base, const Value *axes, Speller *spell)
{
    if (axes == NULL) {
        return base;
    }
    Buffer name = {.arena = arena};
    size_t count = 0;
    buffer_puts(&name, base);
    add_leaves(&name, axes, spell, &count);
    buffer_puts(&name, count > 0 ? ")" : "");
    return buffer_text(&name);
}

static const char *show_pieces(const NameTemplate *template, const Scope *scope)
{
    Scope quiet = {.arena = scope->arena, .contexts = scope->contexts};
    Buffer shown = {.arena = scope->arena};
    EACH (piece, template->pieces) {
        const Value *value = piece->expr != NULL ? expr_evaluate(piece->expr, &quiet) : NULL;
        bool known = value != NULL && value->kind != VALUE_UNKNOWN;
        buffer_puts(&shown, known ? value_text(scope->arena, value) : piece->text);
    }
    return buffer_text(&shown);
}

Names name_evaluate(const NameTemplate *template, Scope *scope, const Value *axes,
                    Strings *unresolved)
{
    Arena *arena = scope->arena;
    if (template->computed == NULL && axes == NULL) {
        return (Names){.pattern = template->written, .shown = template->written};
    }
    Field field = field_evaluate(template->computed, scope, "name");
    value_unknown_paths(arena, field.value, unresolved);
    const char *computed = field_text(scope, field);
    bool is_default = computed[0] == '\0';
    Names names = {0};
    names.pattern =
        fit(arena, is_default ? with_suffix(arena, template->base, axes, value_text) : computed);
    names.shown = names.pattern;
    if (strchr(names.pattern, UNKNOWN_PART) != NULL) {
        names.shown =
            text_trim(arena, is_default ? with_suffix(arena, template->base, axes, value_shown)
                                        : show_pieces(template, scope));
        /* What is unknown may be long enough for the name to be cut. */
        names.other = cut(arena, names.pattern);
    }
    if (!is_default && axes != NULL && !template->reads_matrix) {
        names.other = fit(arena, with_suffix(arena, computed, axes, value_text));
    }
    return names;
}

const char *name_join(Arena *arena, const char *caller, const char *own)
{
    if (caller == NULL) {
        return own;
    }
    Buffer name = {.arena = arena};
    buffer_puts(&name, caller);
    buffer_puts(&name, " / ");
    buffer_puts(&name, own);
    return buffer_text(&name);
}

Names names_join(Arena *arena, Names caller, Names own)
{
    Names names = {.pattern = name_join(arena, caller.pattern, own.pattern)};
    bool known = caller.shown == caller.pattern && own.shown == own.pattern;
    names.shown = known ? names.pattern : name_join(arena, caller.shown, own.shown);
    if (caller.other != NULL || own.other != NULL) {
        names.other = name_join(arena, caller.other != NULL ? caller.other : caller.pattern,
                                own.other != NULL ? own.other : own.pattern);
    }
    return names;
}
