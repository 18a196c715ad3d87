/* Parses the everyday part of the POSIX shell's and Bash's grammar. */
#include "ciplan/coverage/shell_tree.h"

#include "ciplan/workflow/words.h"

#include <string.h>

enum { MOST_DEPTH = 60 };

typedef struct {
    ShellNode *node;
    const char *mark;
} Document;

typedef struct {
    Arena *arena;
    const char *at;
    VEC(Document) pending; /* here-documents that start on the next line */
    int depth;
    bool failed;
} Parser;

static const char *skip_nested(const char *at, bool in_quotes, int depth);

static const char *skip_until(const char *at, char closing, int depth)
{
    while (*at != '\0' && *at != closing) {
        at = closing == ')' && *at == '(' && depth < MOST_DEPTH
                 ? skip_until(at + 1, ')', depth + 1)
                 : skip_nested(at, closing == '"' || closing == '`', depth + 1);
    }
    return at + (*at != '\0');
}

static const char *skip_nested(const char *at, bool in_quotes, int depth)
{
    if (depth > MOST_DEPTH) {
        return at + 1;
    }
    if (*at == '\\') {
        return at + 1 + (at[1] != '\0');
    }
    if (*at == '\'' && !in_quotes) {
        const char *end = at + 1 + strcspn(at + 1, "'");
        return end + (*end != '\0');
    }
    if (*at == '`' || (*at == '"' && !in_quotes)) {
        return skip_until(at + 1, *at, depth);
    }
    if (*at == '$' && (at[1] == '(' || at[1] == '{')) {
        return skip_until(at + 2, at[1] == '(' ? ')' : '}', depth);
    }
    return at + 1;
}

const char *shell_skip(const char *at, bool in_quotes)
{
    return skip_nested(at, in_quotes, 0);
}

static void skip_blanks(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r");
    while (text_starts_with(parser->at, "\\\n")) {
        parser->at += 2 + strspn(parser->at + 2, " \t\r");
    }
    parser->at += *parser->at == '#' ? strcspn(parser->at, "\n") : 0;
}

static void read_document(Parser *parser, const Document *document)
{
    const char *start = parser->at;
    const char *end = start;
    for (bool is_mark = false; *parser->at != '\0' && !is_mark;) {
        size_t length = strcspn(parser->at, "\n");
        is_mark =
            text_equal(text_trim(parser->arena, arena_strndup(parser->arena, parser->at, length)),
                       document->mark);
        end = is_mark ? parser->at : parser->at + length;
        parser->at += length + (parser->at[length] != '\0');
    }
    document->node->document = arena_strndup(parser->arena, start, (size_t)(end - start));
}

static void skip_lines(Parser *parser)
{
    for (skip_blanks(parser); *parser->at == '\n'; skip_blanks(parser)) {
        parser->at++;
        EACH (document, parser->pending) {
            read_document(parser, document);
        }
        parser->pending.count = 0;
    }
}

static bool take(Parser *parser, const char *sign)
{
    skip_blanks(parser);
    bool is_there = text_starts_with(parser->at, sign);
    parser->at += is_there ? strlen(sign) : 0;
    return is_there;
}

/* "" if none starts here. */
static const char *peek_word(Parser *parser)
{
    skip_blanks(parser);
    const char *end = parser->at;
    while (*end != '\0' && strchr(" \t\r\n;&|<>()", *end) == NULL) {
        end = text_starts_with(end, "=(") ? skip_until(end + 2, ')', 0) : shell_skip(end, false);
    }
    return arena_strndup(parser->arena, parser->at, (size_t)(end - parser->at));
}

static const char *take_word(Parser *parser)
{
    const char *word = peek_word(parser);
    parser->at += strlen(word);
    parser->failed |= *word == '\0';
    return word;
}

static bool take_keyword(Parser *parser, const char *keyword)
{
    return text_equal(peek_word(parser), keyword) && take(parser, keyword);
}

static void expect(Parser *parser, const char *sign)
{
    skip_lines(parser);
    parser->failed |= !take(parser, sign);
}

static ShellNode *node_of(Parser *parser, ShellKind kind, const ShellNode *first)
{
    ShellNode *node = NEW(parser->arena, ShellNode);
    node->kind = kind;
    if (first != NULL) {
        PUSH(parser->arena, node->parts, first);
    }
    return node;
}

static void add_part(Parser *parser, ShellNode *node, const ShellNode *part)
{
    PUSH(parser->arena, node->parts, part);
}

static void add_word(Parser *parser, ShellNode *node, const char *word)
{
    PUSH(parser->arena, node->words, word);
}

static bool take_redirection(Parser *parser, ShellNode *node)
{
    skip_blanks(parser);
    const char *sign = parser->at + strspn(parser->at, "0123456789");
    sign += text_starts_with(sign, "&>");
    size_t length = strspn(sign, "<>");
    if (length == 0) {
        return false;
    }
    node->is_redirected |= *sign == '>' && *parser->at != '2';
    parser->at = sign + length + (sign[length] != '\0' && strchr("&|-", sign[length]) != NULL);
    if (*parser->at == '(') {
        parser->at = skip_until(parser->at + 1, ')', 0);
    } else if (take(parser, "<(") || take(parser, ">(")) {
        parser->at = skip_until(parser->at, ')', 0);
    } else if (text_starts_with(sign, "<<<")) {
        node->input = take_word(parser);
    } else if (text_starts_with(sign, "<<")) {
        const char *mark = take_word(parser);
        mark += strspn(mark, "'\"\\");
        PUSH(parser->arena, parser->pending,
             (Document){node, arena_strndup(parser->arena, mark, strcspn(mark, "'\""))});
    } else {
        take_word(parser);
    }
    return true;
}

static ShellNode *parse_list(Parser *parser);
static ShellNode *parse_command(Parser *parser);

/* if: list "then" list ("elif" if | "else" list "fi" | "fi") */
static ShellNode *parse_if(Parser *parser)
{
    ShellNode *node = node_of(parser, SHELL_IF, parse_list(parser));
    expect(parser, "then");
    add_part(parser, node, parse_list(parser));
    if (take_keyword(parser, "elif")) {
        parser->failed |= ++parser->depth > MOST_DEPTH;
        add_part(parser, node, parser->failed ? node : parse_if(parser));
        parser->depth--;
        return node;
    }
    if (take_keyword(parser, "else")) {
        add_part(parser, node, parse_list(parser));
    }
    expect(parser, "fi");
    return node;
}

/* body: "do" list "done" */
static ShellNode *with_body(Parser *parser, ShellNode *loop)
{
    expect(parser, "do");
    add_part(parser, loop, parse_list(parser));
    expect(parser, "done");
    return loop;
}

/* for: (name ["in" word*] | "((" ... "))") [";"] body */
static ShellNode *parse_for(Parser *parser)
{
    ShellNode *node = node_of(parser, SHELL_FOR, NULL);
    if (take(parser, "(")) {
        parser->at = skip_until(parser->at, ')', 0);
        add_word(parser, node, "_");
    } else {
        add_word(parser, node, take_word(parser));
    }
    if (!take_keyword(parser, "in")) {
        add_word(parser, node, "$@");
    }
    while (*peek_word(parser) != '\0' && !text_equal(peek_word(parser), "do")) {
        add_word(parser, node, take_word(parser));
    }
    take(parser, ";");
    return with_body(parser, node);
}

/* case: word "in" (["("] word ("|" word)* ")" list [";;"])* "esac" */
static ShellNode *parse_case(Parser *parser)
{
    ShellNode *node = node_of(parser, SHELL_CASE, NULL);
    add_word(parser, node, take_word(parser));
    expect(parser, "in");
    for (skip_lines(parser); !parser->failed && !take_keyword(parser, "esac"); skip_lines(parser)) {
        ShellNode *arm = node_of(parser, SHELL_LIST, NULL);
        take(parser, "(");
        do {
            add_word(parser, arm, take_word(parser));
        } while (take(parser, "|"));
        expect(parser, ")");
        add_part(parser, arm, parse_list(parser));
        take(parser, ";;");
        add_part(parser, node, arm);
    }
    return node;
}

/* Within [[ ]], the signs of lists and redirections are words. */
static ShellNode *parse_double_bracket(Parser *parser)
{
    ShellNode *node = node_of(parser, SHELL_COMMAND, NULL);
    add_word(parser, node, "[[");
    for (skip_lines(parser); !take(parser, "]]") && !parser->failed; skip_lines(parser)) {
        const char *start = parser->at;
        bool is_pattern = text_equal(node->words.items[node->words.count - 1], "=~");
        if (is_pattern) {
            while (*parser->at != '\0' && strchr(" \n", *parser->at) == NULL) {
                parser->at = shell_skip(parser->at, false);
            }
        } else if (!take(parser, "&&") && !take(parser, "||") && !take(parser, "(") &&
                   !take(parser, ")") && !take(parser, "<") && !take(parser, ">")) {
            take_word(parser);
        }
        add_word(parser, node, arena_strndup(parser->arena, start, (size_t)(parser->at - start)));
    }
    return node;
}

static ShellNode *parse_function(Parser *parser, const char *name)
{
    skip_lines(parser);
    ShellNode *node = node_of(parser, SHELL_FUNCTION, parse_command(parser));
    add_word(parser, node, name);
    return node;
}

/* simple: (word | redirection)+ | name "()" command */
static ShellNode *parse_simple(Parser *parser)
{
    ShellNode *node = node_of(parser, SHELL_COMMAND, NULL);
    const char *start = parser->at;
    while (!parser->failed) {
        if (take_redirection(parser, node)) {
            continue;
        }
        if (*peek_word(parser) == '\0') {
            break;
        }
        add_word(parser, node, take_word(parser));
    }
    parser->failed |= parser->at == start;
    return node->words.count == 1 && take(parser, "()")
               ? parse_function(parser, node->words.items[0])
               : node;
}

static ShellNode *parse_compound(Parser *parser)
{
    ShellNode *node = NULL;
    const char *word = peek_word(parser);
    if (text_starts_with(parser->at, "((")) {
        parser->at = skip_until(parser->at + 1, ')', 0);
        node = node_of(parser, SHELL_COMMAND, NULL);
        add_word(parser, node, "let");
    } else if (take(parser, "(")) {
        node = node_of(parser, SHELL_SUBSHELL, parse_list(parser));
        expect(parser, ")");
    } else if (!words_contain("{ [[ if for case while until function", word)) {
        node = parse_simple(parser);
    } else if (take_keyword(parser, "{")) {
        node = parse_list(parser);
        expect(parser, "}");
    } else if (take_keyword(parser, "[[")) {
        node = parse_double_bracket(parser);
    } else if (take_keyword(parser, "if")) {
        node = parse_if(parser);
    } else if (take_keyword(parser, "for")) {
        node = parse_for(parser);
    } else if (take_keyword(parser, "case")) {
        node = parse_case(parser);
    } else if (take_keyword(parser, "function")) {
        const char *name = take_word(parser);
        take(parser, "()");
        node = parse_function(parser, name);
    } else {
        ShellNode *test = text_equal(take_word(parser), "until")
                              ? node_of(parser, SHELL_NOT, parse_list(parser))
                              : parse_list(parser);
        node = with_body(parser, node_of(parser, SHELL_WHILE, test));
    }
    return node;
}

static ShellNode *parse_command(Parser *parser)
{
    parser->failed |= ++parser->depth > MOST_DEPTH;
    ShellNode *node = parser->failed ? node_of(parser, SHELL_LIST, NULL) : parse_compound(parser);
    while (!parser->failed && take_redirection(parser, node)) {
    }
    parser->depth--;
    return node;
}

/* pipeline: ["!"] command ("|" command)* */
static ShellNode *parse_pipeline(Parser *parser)
{
    bool is_negated = take_keyword(parser, "!");
    ShellNode *first = parse_command(parser);
    ShellNode *node = first;
    skip_blanks(parser);
    while (!parser->failed && !text_starts_with(parser->at, "||") &&
           (take(parser, "|&") || take(parser, "|"))) {
        node = node == first ? node_of(parser, SHELL_PIPE, first) : node;
        skip_lines(parser);
        add_part(parser, node, parse_command(parser));
        skip_blanks(parser);
    }
    return is_negated ? node_of(parser, SHELL_NOT, node) : node;
}

/* chain: pipeline (("&&" | "||") pipeline)* */
static ShellNode *parse_chain(Parser *parser)
{
    enum { MOST_LINKS = 200 };
    ShellNode *node = parse_pipeline(parser);
    for (int links = 0; !parser->failed && (take(parser, "&&") || take(parser, "||")); links++) {
        node = node_of(parser, parser->at[-1] == '&' ? SHELL_AND : SHELL_OR, node);
        skip_lines(parser);
        add_part(parser, node, parse_pipeline(parser));
        parser->failed |= links > MOST_LINKS;
    }
    return node;
}

static bool ends_list(Parser *parser)
{
    skip_lines(parser);
    return parser->failed || *parser->at == '\0' || *parser->at == ')' ||
           text_starts_with(parser->at, ";;") ||
           words_contain("then elif else fi do done esac }", peek_word(parser));
}

/* list: (chain [";" | "&"])* */
static ShellNode *parse_list(Parser *parser)
{
    ShellNode *list = node_of(parser, SHELL_LIST, NULL);
    while (!ends_list(parser)) {
        ShellNode *chain = parse_chain(parser);
        add_part(parser, list,
                 take(parser, "&") ? node_of(parser, SHELL_BACKGROUND, chain) : chain);
        if (!text_starts_with(parser->at, ";;")) {
            take(parser, ";");
        }
    }
    return list;
}

const ShellNode *shell_parse(Arena *arena, const char *text)
{
    Parser parser = {.arena = arena, .at = text};
    const ShellNode *list = parse_list(&parser);
    return parser.failed || *parser.at != '\0' ? NULL : list;
}
