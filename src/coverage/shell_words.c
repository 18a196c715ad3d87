/* A shell's variables, the expansion of its words, and its tests. */
#include "ciplan/coverage/shell_tree.h"

#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = 100000 };

static const char UNKNOWN[] = {UNKNOWN_PART, '\0'};

static bool is_unknown(const char *text)
{
    return strchr(text, UNKNOWN_PART) != NULL;
}

static size_t variable_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

static Strings values_of(const Shell *shell, const char *name)
{
    for (size_t i = shell->variables.count; i-- > 0;) {
        if (text_equal(shell->variables.items[i].name, name)) {
            return shell->variables.items[i].values;
        }
    }
    const char *value = UNKNOWN;
    EACH (variable, *shell->env) {
        value = text_equal(variable->key, name) ? variable->value : value;
    }
    if (text_equal(name, "?") && shell->status != STATUS_OPEN) {
        value = shell->status == STATUS_FAILS ? "1" : "0";
    }
    Strings values = {0};
    PUSH(shell->arena, values, value);
    return values;
}

typedef struct {
    Shell *shell;
    Strings *words;
    Buffer word;
    bool splits, is_begun;
} Expander;

static void end_word(Expander *expander)
{
    Arena *arena = expander->shell->arena;
    if (expander->is_begun) {
        PUSH(arena, *expander->words,
             expander->word.length < LONGEST_WORD ? buffer_text(&expander->word) : UNKNOWN);
    }
    expander->word = (Buffer){.arena = arena};
    expander->is_begun = false;
}

static void add_value(Expander *expander, const char *value, bool is_quoted)
{
    for (; *value != '\0' && expander->word.length < LONGEST_WORD; value++) {
        if (expander->splits && !is_quoted && isspace((unsigned char)*value)) {
            end_word(expander);
        } else {
            buffer_putc(&expander->word, *value);
            expander->is_begun = true;
        }
    }
}

/* `inner` is what stands in ${...}: a name, and perhaps an index or a default. */
static void add_variable(Expander *expander, const char *inner, bool is_quoted)
{
    size_t length = *inner == '?' ? 1 : variable_length(inner);
    const char *rest = inner + length;
    Strings values =
        values_of(expander->shell, arena_strndup(expander->shell->arena, inner, length));
    bool is_all = text_equal(rest, "[@]") || text_equal(rest, "[*]");
    size_t index = *rest == '[' ? strtoul(rest + 1, NULL, 10) : 0;
    const char *value = index < values.count ? values.items[index] : "";
    for (size_t i = 0; is_all && i < values.count; i++) {
        if (i > 0 && expander->splits) {
            end_word(expander);
        }
        add_value(expander, i > 0 && !expander->splits ? " " : "", true);
        add_value(expander, values.items[i], is_quoted);
    }
    if (text_starts_with(rest, ":-")) {
        add_value(expander, *value != '\0' ? value : rest + 2, is_quoted);
    } else if (!is_all) {
        bool is_plain = *rest == '\0' || (*rest == '[' && isdigit((unsigned char)rest[1]));
        add_value(expander, is_plain ? value : UNKNOWN, is_quoted);
    }
}

/* `at` is a $ or a backquote. Gives what follows the whole of it. */
static const char *add_substitution(Expander *expander, const char *at, bool is_quoted)
{
    Shell *shell = expander->shell;
    const char *end = shell_skip(at, is_quoted);
    const char *inner = at + (*at == '`' ? 1 : 2);
    if (end > inner) {
        inner = arena_strndup(shell->arena, inner, (size_t)(end - 1 - inner));
        if (*at == '$' && at[1] == '{') {
            add_variable(expander, inner, is_quoted);
        } else {
            add_value(expander, *inner == '(' ? UNKNOWN : shell->substitute(shell, inner),
                      is_quoted);
        }
        return end;
    }
    size_t length = at[1] != '\0' && strchr("?@*#!$", at[1]) != NULL ? 1 : variable_length(at + 1);
    if (length == 0) {
        add_value(expander, "$", true);
    } else {
        add_variable(expander, arena_strndup(shell->arena, at + 1, length), is_quoted);
    }
    return at + 1 + length;
}

void shell_expand(Shell *shell, const char *word, bool splits, Strings *words)
{
    Expander expander = {shell, words, {.arena = shell->arena}, splits, !splits};
    char quote = '\0';
    while (*word != '\0') {
        if ((*word == '"' || *word == '\'') && (quote == '\0' || quote == *word)) {
            quote = (char)(quote == '\0' ? *word : '\0');
            expander.is_begun = true;
            word++;
        } else if (quote != '\'' && (*word == '$' || *word == '`')) {
            word = add_substitution(&expander, word, quote != '\0');
        } else {
            bool escapes = quote != '\'' && *word == '\\' && word[1] != '\0';
            word += escapes;
            if (!escapes || *word != '\n') {
                add_value(&expander, (char[]){*word, '\0'}, true);
            }
            word++;
        }
    }
    end_word(&expander);
}

const char *shell_expand_whole(Shell *shell, const char *word)
{
    Strings words = {0};
    shell_expand(shell, word, false, &words);
    return words.count > 0 ? words.items[0] : "";
}

bool shell_assign(Shell *shell, const char *word)
{
    Arena *arena = shell->arena;
    size_t length = variable_length(word);
    bool adds = word[length] == '+';
    if (length == 0 || word[length + adds] != '=') {
        return false;
    }
    const char *value = word + length + adds + 1;
    ShellVariable variable = {.name = arena_strndup(arena, word, length)};
    Strings old = adds ? values_of(shell, variable.name) : (Strings){0};
    if (*value == '(') {
        const ShellNode *items = shell_parse(arena, value);
        items = items != NULL ? items->parts.items[0] : NULL;
        EACH (kept, old) {
            PUSH(arena, variable.values, *kept);
        }
        for (size_t i = 0; items != NULL && items->kind == SHELL_SUBSHELL &&
                           i < items->parts.items[0]->parts.count;
             i++) {
            EACH (item, items->parts.items[0]->parts.items[i]->words) {
                shell_expand(shell, *item, true, &variable.values);
            }
        }
    } else {
        PUSH(arena, variable.values,
             arena_printf(arena, "%.*s%s", LONGEST_WORD, old.count > 0 ? old.items[0] : "",
                          shell_expand_whole(shell, value)));
    }
    PUSH(arena, shell->variables, variable);
    return true;
}

Truth shell_matches(const char *pattern, const char *text)
{
    if (text_equal(pattern, "*")) {
        return TRUTH_TRUE;
    }
    return is_unknown(pattern) || is_unknown(text) ? TRUTH_UNKNOWN
                                                   : truth_of(fnmatch(pattern, text, 0) == 0);
}

/* Only words with | between them, each perhaps anchored or all in one group. */
static Truth search(Arena *arena, const char *pattern, const char *text, bool is_whole)
{
    bool is_grouped = text_starts_with(pattern, "^(") && text_ends_with(pattern, ")$");
    size_t margin = is_grouped ? 2 : *pattern == '(' && text_ends_with(pattern, ")");
    pattern = arena_strndup(arena, pattern + margin, strlen(pattern) - 2 * margin);
    if (is_unknown(text) || is_unknown(pattern) || strpbrk(pattern, "()[]*+?{}.\\") != NULL) {
        return TRUTH_UNKNOWN;
    }
    for (const char *at = pattern; *at != '\0'; at += strcspn(at, "|"), at += *at == '|') {
        bool starts = is_whole || is_grouped || *at == '^';
        const char *word =
            arena_strndup(arena, at + (*at == '^'), strcspn(at + (*at == '^'), "|$"));
        bool ends = is_whole || is_grouped || at[(*at == '^') + strlen(word)] == '$';
        const char *glob = arena_printf(arena, "%s%s%s", starts ? "" : "*", word, ends ? "" : "*");
        if (text_matches(glob, text, '*')) {
            return TRUTH_TRUE;
        }
    }
    return TRUTH_FALSE;
}

Truth shell_grep(Arena *arena, const Strings *words, const char *input)
{
    Buffer flags = {.arena = arena};
    size_t i = 1;
    for (; i + 1 < words->count && words->items[i][0] == '-'; i++) {
        buffer_puts(&flags, words->items[i] + 1);
    }
    const char *given = buffer_text(&flags);
    if (i + 1 != words->count || given[strspn(given, "qEvxw")] != '\0' ||
        (strchr(words->items[i], '|') != NULL && strchr(given, 'E') == NULL)) {
        return TRUTH_UNKNOWN;
    }
    Truth none = TRUTH_TRUE;
    for (const char *at = input; *at != '\0'; at += strcspn(at, "\n"), at += *at == '\n') {
        Truth found = search(arena, words->items[i], arena_strndup(arena, at, strcspn(at, "\n")),
                             strchr(given, 'x') != NULL);
        none = truth_and(none, strchr(given, 'v') != NULL ? found : truth_not(found));
    }
    return truth_not(none);
}

static Truth compare(const char *left, const char *sign, const char *right, bool globs)
{
    if (words_contain("= == !=", sign)) {
        Truth equal = globs                                   ? shell_matches(right, left)
                      : is_unknown(left) || is_unknown(right) ? TRUTH_UNKNOWN
                                                              : truth_of(text_equal(left, right));
        return *sign == '!' ? truth_not(equal) : equal;
    }
    if (text_equal(sign, "=~")) {
        Arena *scratch = arena_create();
        Truth found = search(scratch, right, left, false);
        arena_destroy(scratch);
        return found;
    }
    if (!words_contain("-eq -ne -lt -le -gt -ge", sign) || is_unknown(left) || is_unknown(right)) {
        return TRUTH_UNKNOWN;
    }
    static const char *const HOLDING[] = {"-ne -lt -le", "-eq -le -ge", "-ne -gt -ge"};
    int order = ORDER(strtol(left, NULL, 10), strtol(right, NULL, 10));
    return truth_of(words_contain(HOLDING[order + 1], sign));
}

/* The last of `signs` outside parentheses; 0 if there is none. */
static size_t find_sign(const char *const *words, size_t count, const char *signs)
{
    size_t found = 0;
    int depth = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        depth += text_equal(words[i], "(") - text_equal(words[i], ")");
        found = depth == 0 && words_contain(signs, words[i]) ? i : found;
    }
    return found;
}

static Truth test(const char *const *words, size_t count, bool globs)
{
    size_t either = find_sign(words, count, "|| -o");
    size_t split = either > 0 ? either : find_sign(words, count, "&& -a");
    if (split > 0) {
        Truth left = test(words, split, globs);
        Truth right = test(words + split + 1, count - split - 1, globs);
        return either > 0 ? truth_not(truth_and(truth_not(left), truth_not(right)))
                          : truth_and(left, right);
    }
    if (count > 1 && text_equal(words[0], "!")) {
        return truth_not(test(words + 1, count - 1, globs));
    }
    if (count > 2 && text_equal(words[0], "(")) {
        return test(words + 1, count - 2, globs);
    }
    if (count == 3) {
        return compare(words[0], words[1], words[2], globs);
    }
    if (count != 1 && !(count == 2 && words_contain("-n -z", words[0]))) {
        return count == 0 ? TRUTH_FALSE : TRUTH_UNKNOWN;
    }
    const char *text = words[count - 1];
    Truth is_set = text[strspn(text, UNKNOWN)] != '\0' ? TRUTH_TRUE
                   : *text == '\0'                     ? TRUTH_FALSE
                                                       : TRUTH_UNKNOWN;
    return count == 2 && text_equal(words[0], "-z") ? truth_not(is_set) : is_set;
}

Truth shell_test(const Strings *words)
{
    enum { MOST_WORDS = 1000 };
    size_t brackets = text_equal(words->items[0], "[") && words->count > 1 ? 2 : 1;
    return words->count > MOST_WORDS
               ? TRUTH_UNKNOWN
               : test(words->items + 1, words->count - brackets, text_equal(words->items[0], "[["));
}
