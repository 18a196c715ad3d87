/* Follows a script the way its shell would. To learn what becomes of one command, the script is
 * followed twice, with that command passing and failing; where a test cannot be decided, the way
 * that leads to the command is taken, and else neither. */
#include "ciplan/coverage/shell_tree.h"

#include "ciplan/workflow/words.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_MOVES = 3000, MOST_DEPTH = 400, MOST_FOLLOWED = 100 };

static const char UNKNOWN[] = {UNKNOWN_PART, '\0'};
/* They do nothing that a job is there for. */
static const char SILENT[] =
    ": true cd pushd popd set shopt trap export local declare readonly unset "
    "shift echo printf exit return break continue wait read let false";

typedef enum { GOES_ON, CONTINUES, BREAKS, RETURNS, EXITS } Jump;

typedef struct {
    bool exits_on_error, fails_pipes, hides_failure;
    const char *folder;
} Options;

typedef struct {
    Shell shell; /* first, so that a substitution finds its reading */
    Options options;
    const ShellNode *target; /* the command that is followed, or NULL */
    bool target_fails, target_is_in_function;
    ShellCommands reached; /* each time that the target ran */
    Map functions;
    Jump jump;
    int tested;       /* within a test, a failure ends nothing */
    int in_doubt;     /* how many undecided tests led here */
    bool may_be_over; /* a way that was not taken ends the script without a failure */
    bool is_unsure;   /* a program ran, or a test was not decided */
    bool background_failed, has_substituted;
    const char *input; /* of the present command */
    Buffer *output;
    int moves, depth;
} Reading;

static void run(Reading *reading, const ShellNode *node);

static bool holds_node(const ShellNode *node, const ShellNode *wanted)
{
    bool holds = node == wanted;
    for (size_t i = 0; i < node->parts.count && !holds; i++) {
        holds = holds_node(node->parts.items[i], wanted);
    }
    return holds;
}

static bool leads_to_target(const Reading *reading, const ShellNode *node)
{
    return reading->target != NULL &&
           (reading->target_is_in_function || holds_node(node, reading->target));
}

/* Whether it holds an `exit` that passes, or one that does not. */
static bool may_exit(const ShellNode *node, bool passing)
{
    const Strings *words = &node->words;
    bool exits = node->kind == SHELL_COMMAND && words->count > 0 &&
                 text_equal(words->items[0], "exit") &&
                 passing == (words->count == 1 || text_equal(words->items[1], "0"));
    for (size_t i = 0; i < node->parts.count && !exits; i++) {
        exits = may_exit(node->parts.items[i], passing);
    }
    return exits;
}

static void forget_assignments(Reading *reading, const ShellNode *node)
{
    Arena *arena = reading->shell.arena;
    const char *word =
        node->kind == SHELL_COMMAND && node->words.count == 1 ? node->words.items[0] : "";
    if (strchr(word, '=') != NULL) {
        shell_assign(&reading->shell,
                     arena_printf(arena, "%.*s=%s", (int)strcspn(word, "+="), word, UNKNOWN));
    }
    EACH (part, node->parts) {
        forget_assignments(reading, *part);
    }
}

/* One of the ways after a test that cannot be decided. */
static bool run_in_doubt(Reading *reading, const ShellNode *way)
{
    reading->is_unsure = true;
    reading->shell.status = STATUS_PRESUMED;
    if (!leads_to_target(reading, way)) {
        reading->may_be_over |= may_exit(way, true);
        if (!reading->target_fails || reading->reached.count == 0) {
            forget_assignments(reading, way);
        }
        return false;
    }
    reading->in_doubt++;
    run(reading, way);
    reading->in_doubt--;
    return true;
}

static ShellStatus run_as_test(Reading *reading, const ShellNode *node)
{
    reading->tested++;
    run(reading, node);
    reading->tested--;
    return reading->shell.status;
}

static void end_on_error(Reading *reading)
{
    if (reading->options.exits_on_error && reading->tested == 0 && reading->jump == GOES_ON &&
        reading->shell.status == STATUS_FAILS) {
        reading->jump = EXITS;
    }
}

static void run_apart(Reading *reading, const ShellNode *node, Buffer *output)
{
    Options options = reading->options;
    size_t variables = reading->shell.variables.count;
    Buffer *outer = reading->output;
    reading->output = output;
    run(reading, node);
    reading->output = outer;
    reading->shell.variables.count = variables;
    reading->options = options;
    reading->jump = GOES_ON;
}

static const char *substitute(Shell *shell, const char *text)
{
    Reading *reading = (Reading *)shell;
    const ShellNode *tree = shell_parse(shell->arena, text);
    Buffer output = {.arena = shell->arena};
    if (tree == NULL) {
        return UNKNOWN;
    }
    run_apart(reading, tree, &output);
    reading->has_substituted = true;
    return text_trim(shell->arena, buffer_text(&output));
}

static void print(Reading *reading, const ShellNode *node, const char *text)
{
    if (reading->output != NULL && !node->is_redirected) {
        buffer_printf(reading->output, "%s\n", text);
    }
}

static ShellStatus status_of(Truth passes)
{
    return passes == TRUTH_UNKNOWN ? STATUS_OPEN
           : passes == TRUTH_TRUE  ? STATUS_PASSES
                                   : STATUS_FAILS;
}

static void set_options(Options *options, const Strings *words)
{
    bool is_on = true;
    EACH (word, *words) {
        bool is_flag = (**word == '-' || **word == '+') && (*word)[1] != '-';
        is_on = is_flag ? **word == '-' : is_on;
        if ((is_flag && strchr(*word, 'e') != NULL) || text_equal(*word, "errexit")) {
            options->exits_on_error = is_on;
        } else if (text_equal(*word, "pipefail")) {
            options->fails_pipes = is_on;
        }
    }
}

static ShellStatus leave(Reading *reading, const Strings *words, Jump jump, ShellStatus last)
{
    reading->jump = jump;
    if (words->count == 1) {
        return last;
    }
    const char *code = words->items[1];
    return strchr(code, UNKNOWN_PART) != NULL ? STATUS_OPEN
                                              : status_of(truth_of(strtol(code, NULL, 10) == 0));
}

static ShellStatus run_silent(Reading *reading, const ShellNode *node, const Strings *words,
                              ShellStatus last)
{
    Arena *arena = reading->shell.arena;
    const char *name = words->items[0];
    const Strings rest = {.items = words->items + 1, .count = words->count - 1};
    if (words_contain("exit return", name)) {
        return leave(reading, words, *name == 'e' ? EXITS : RETURNS, last);
    }
    if (words_contain("break continue", name)) {
        reading->jump = *name == 'b' ? BREAKS : CONTINUES;
    } else if (text_equal(name, "set")) {
        set_options(&reading->options, &rest);
    } else if (text_equal(name, "trap")) {
        reading->options.hides_failure |= rest.count > 0 && text_ends_with(rest.items[0], "exit 0");
    } else if (words_contain("cd pushd", name) && rest.count > 0) {
        reading->options.folder =
            arena_printf(arena, "%.1000s/%s", reading->options.folder, rest.items[0]);
    } else if (text_equal(name, "popd")) {
        reading->options.folder = "";
    } else if (words_contain("echo printf", name)) {
        print(reading, node, *name == 'e' ? strings_join(arena, &rest, " ") : UNKNOWN);
    } else if (words_contain("read let", name)) {
        reading->is_unsure = true;
        return STATUS_OPEN;
    } else if (text_equal(name, "wait")) {
        return status_of(truth_of(rest.count == 0 || !reading->background_failed));
    }
    return status_of(truth_of(!text_equal(name, "false")));
}

static ShellStatus run_program(Reading *reading, const ShellNode *node, Strings words,
                               Strings settings)
{
    Arena *arena = reading->shell.arena;
    const char *input =
        node->input != NULL ? shell_expand_whole(&reading->shell, node->input) : reading->input;
    Truth passes = TRUTH_UNKNOWN;
    bool is_test = words_contain("test [ [[", words.items[0]);
    if (is_test) {
        passes = shell_test(&words);
    } else if (text_equal(words.items[0], "grep") && input != NULL) {
        passes = shell_grep(arena, &words, input);
    }
    if (!is_test) {
        print(reading, node, UNKNOWN);
    }
    if (passes != TRUTH_UNKNOWN) {
        return status_of(passes);
    }
    reading->is_unsure = true;
    if (node != reading->target || is_test) {
        return is_test ? STATUS_OPEN : STATUS_PRESUMED;
    }
    if (node->document != NULL) {
        PUSH(arena, words, node->document);
    }
    PUSH(arena, reading->reached,
         (ShellCommand){words, settings, reading->options.folder,
                        .is_conditional = reading->in_doubt > 0 || reading->may_be_over});
    return reading->target_fails ? STATUS_FAILS : STATUS_PRESUMED;
}

static void run_command(Reading *reading, const ShellNode *node)
{
    Shell *shell = &reading->shell;
    ShellStatus last = shell->status;
    Strings words = {0};
    Strings settings = {0};
    reading->has_substituted = false;
    EACH (word, node->words) {
        bool may_assign =
            words.count == 0 || words_contain("export local declare readonly", words.items[0]);
        if (may_assign && shell_assign(shell, *word)) {
            PUSH(shell->arena, settings, *word);
        } else if (words.count > 0 || !words_contain("sudo time exec env", *word)) {
            shell_expand(shell, *word, !text_equal(node->words.items[0], "[["), &words);
        }
    }
    const ShellNode *function =
        words.count > 0 ? map_get(&reading->functions, words.items[0]) : NULL;
    if (words.count == 0) {
        shell->status = reading->has_substituted ? shell->status : STATUS_PASSES;
    } else if (function != NULL) {
        for (size_t i = 1; i < words.count; i++) {
            PUSH(shell->arena, shell->variables,
                 (ShellVariable){arena_printf(shell->arena, "%zu", i), {words.items + i, 1, 1}});
        }
        PUSH(shell->arena, shell->variables,
             (ShellVariable){"@", {words.items + 1, words.count - 1, words.count - 1}});
        run(reading, function);
        reading->jump = reading->jump == RETURNS ? GOES_ON : reading->jump;
    } else {
        shell->status = words_contain(SILENT, words.items[0])
                            ? run_silent(reading, node, &words, last)
                            : run_program(reading, node, words, settings);
    }
    end_on_error(reading);
}

static void run_pipe(Reading *reading, const ShellNode *node)
{
    Arena *arena = reading->shell.arena;
    const char *input = reading->input;
    ShellVariable statuses = {.name = "PIPESTATUS"};
    bool one_failed = false;
    for (size_t i = 0; i < node->parts.count; i++) {
        Buffer output = {.arena = arena};
        run_apart(reading, node->parts.items[i],
                  i + 1 < node->parts.count ? &output : reading->output);
        reading->input = buffer_text(&output);
        one_failed |= reading->shell.status == STATUS_FAILS;
        PUSH(arena, statuses.values, reading->shell.status == STATUS_FAILS ? "1" : "0");
    }
    reading->input = input;
    PUSH(arena, reading->shell.variables, statuses);
    if (one_failed && reading->options.fails_pipes) {
        reading->shell.status = STATUS_FAILS;
    }
    end_on_error(reading);
}

static void run_chain(Reading *reading, const ShellNode *node)
{
    ShellStatus first = run_as_test(reading, node->parts.items[0]);
    const ShellNode *second = node->parts.items[1];
    if (reading->jump != GOES_ON) {
        return;
    }
    if (first == STATUS_OPEN ||
        (first == STATUS_PRESUMED && node->kind == SHELL_OR && leads_to_target(reading, second))) {
        bool is_run = run_in_doubt(reading, second);
        reading->shell.status = is_run ? reading->shell.status : first;
    } else if ((first == STATUS_FAILS) == (node->kind == SHELL_OR)) {
        run(reading, second);
    }
}

static void run_if(Reading *reading, const ShellNode *node)
{
    ShellStatus test = run_as_test(reading, node->parts.items[0]);
    size_t way = test == STATUS_FAILS ? 2 : 1;
    if (reading->jump != GOES_ON) {
        return;
    }
    if (test == STATUS_OPEN || test == STATUS_PRESUMED) {
        if (!run_in_doubt(reading, node->parts.items[1]) && node->parts.count > 2) {
            run_in_doubt(reading, node->parts.items[2]);
        }
    } else if (way < node->parts.count) {
        run(reading, node->parts.items[way]);
    } else {
        reading->shell.status = STATUS_PASSES;
    }
}

/* False if the loop is over. */
static bool goes_round(Reading *reading)
{
    Jump jump = reading->jump;
    reading->jump = jump == BREAKS || jump == CONTINUES ? GOES_ON : jump;
    return jump == GOES_ON || jump == CONTINUES;
}

static void run_for(Reading *reading, const ShellNode *node)
{
    Shell *shell = &reading->shell;
    Strings values = {0};
    for (size_t i = 1; i < node->words.count; i++) {
        shell_expand(shell, node->words.items[i], true, &values);
    }
    shell->status = STATUS_PASSES;
    for (size_t i = 0; i < values.count && (i == 0 || goes_round(reading)); i++) {
        PUSH(shell->arena, shell->variables,
             (ShellVariable){node->words.items[0], {values.items + i, 1, 1}});
        run(reading, node->parts.items[0]);
    }
    goes_round(reading);
}

/* A loop of retries ends only once its command has passed, or by an `exit` in its body. */
static void run_while(Reading *reading, const ShellNode *node)
{
    bool fails_in_test = reading->target_fails && holds_node(node->parts.items[0], reading->target);
    if (run_as_test(reading, node->parts.items[0]) != STATUS_FAILS && reading->jump == GOES_ON) {
        run_in_doubt(reading, node->parts.items[1]);
        goes_round(reading);
    }
    if (fails_in_test) {
        reading->shell.status = STATUS_FAILS;
        reading->jump = EXITS;
    }
}

static void run_case(Reading *reading, const ShellNode *node)
{
    Shell *shell = &reading->shell;
    const char *value = shell_expand_whole(shell, node->words.items[0]);
    bool is_open = false;
    shell->status = STATUS_PASSES;
    EACH (arm, node->parts) {
        Truth misses = TRUTH_TRUE;
        EACH (pattern, (*arm)->words) {
            misses = truth_and(
                misses, truth_not(shell_matches(shell_expand_whole(shell, *pattern), value)));
        }
        is_open |= misses == TRUTH_UNKNOWN;
        if (misses == TRUTH_FALSE && !is_open) {
            run(reading, *arm);
            return;
        }
        if (misses != TRUTH_TRUE && run_in_doubt(reading, *arm)) {
            return;
        }
    }
}

static void run_node(Reading *reading, const ShellNode *node)
{
    static const ShellStatus OPPOSITE[] = {STATUS_FAILS, STATUS_PASSES, STATUS_OPEN, STATUS_OPEN};
    static void (*const RUNNERS[])(Reading *, const ShellNode *) = {
        [SHELL_COMMAND] = run_command, [SHELL_PIPE] = run_pipe, [SHELL_AND] = run_chain,
        [SHELL_OR] = run_chain,        [SHELL_IF] = run_if,     [SHELL_WHILE] = run_while,
        [SHELL_FOR] = run_for,         [SHELL_CASE] = run_case};
    Shell *shell = &reading->shell;
    switch (node->kind) {
    case SHELL_LIST:
        for (size_t i = 0; i < node->parts.count && reading->jump == GOES_ON; i++) {
            run(reading, node->parts.items[i]);
        }
        break;
    case SHELL_NOT:
        shell->status = OPPOSITE[run_as_test(reading, node->parts.items[0])];
        break;
    case SHELL_SUBSHELL:
        run_apart(reading, node->parts.items[0], reading->output);
        end_on_error(reading);
        break;
    case SHELL_BACKGROUND:
        run_apart(reading, node->parts.items[0], reading->output);
        reading->background_failed |= shell->status == STATUS_FAILS;
        shell->status = STATUS_PASSES;
        break;
    case SHELL_FUNCTION:
        map_put(shell->arena, &reading->functions, node->words.items[0], node->parts.items[0]);
        reading->target_is_in_function |= holds_node(node, reading->target);
        shell->status = STATUS_PASSES;
        break;
    default:
        RUNNERS[node->kind](reading, node);
    }
}

static void run(Reading *reading, const ShellNode *node)
{
    if (++reading->depth > MOST_DEPTH || ++reading->moves > MOST_MOVES) {
        reading->moves = MOST_MOVES + 1;
        reading->shell.status = STATUS_OPEN;
        reading->jump = EXITS;
    } else {
        run_node(reading, node);
    }
    reading->depth--;
}

/* Without `shell`, GitHub runs bash -e; with `shell: bash`, it adds pipefail. */
static Reading follow(Arena *arena, const Script *script, const ShellNode *tree,
                      const ShellNode *target, bool target_fails)
{
    Reading reading = {.shell = {arena, &script->env, .substitute = substitute},
                       .options = {.folder = ""},
                       .target = target,
                       .target_fails = target_fails};
    if (script->shell != NULL && strstr(script->shell, "{0}") != NULL) {
        Strings words = words_split(arena, script->shell);
        set_options(&reading.options, &words);
    } else {
        reading.options.exits_on_error = true;
        reading.options.fails_pipes = script->shell != NULL && !text_equal(script->shell, "sh");
    }
    run(&reading, tree);
    reading.shell.status = reading.options.hides_failure ? STATUS_PASSES : reading.shell.status;
    return reading;
}

/* A line of PowerShell or cmd that starts a program reads as it does in Bash. */
static const ShellNode *tree_of(Arena *arena, const Script *script)
{
    const char *shell = script->shell != NULL ? script->shell : "sh";
    bool is_shell = strstr(shell, "sh") != NULL || text_starts_with(shell, "cmd") ||
                    text_starts_with(shell, "msys") || strchr(shell, UNKNOWN_PART) != NULL;
    return is_shell ? shell_parse(arena, script->text) : NULL;
}

Truth script_fails(Arena *arena, const Script *script)
{
    const ShellNode *tree = tree_of(arena, script);
    if (tree == NULL) {
        return TRUTH_UNKNOWN;
    }
    Reading reading = follow(arena, script, tree, NULL, false);
    if (reading.shell.status == STATUS_FAILS) {
        return reading.may_be_over ? TRUTH_UNKNOWN : TRUTH_TRUE;
    }
    return reading.is_unsure || reading.shell.status != STATUS_PASSES ? TRUTH_UNKNOWN : TRUTH_FALSE;
}

typedef VEC(const ShellNode *) ShellNodes;

static void list_programs(Arena *arena, const ShellNode *node, ShellNodes *nodes)
{
    if (node->kind == SHELL_COMMAND && node->words.count > 0 &&
        !words_contain(SILENT, node->words.items[0]) &&
        !words_contain("test [ [[", node->words.items[0])) {
        PUSH(arena, *nodes, node);
    }
    EACH (part, node->parts) {
        list_programs(arena, *part, nodes);
    }
}

static ShellCommand whole_script(Arena *arena, const Script *script)
{
    return (ShellCommand){words_split(arena, script->text), .folder = "", .can_fail_step = true};
}

/* `test -z "$(gofmt -l .)"`: what it starts is there to be tested. */
static bool tests_an_output(const ShellNode *tree, const Script *script)
{
    return (strstr(script->text, "$(") != NULL || strchr(script->text, '`') != NULL) &&
           (may_exit(tree, false) || strstr(script->text, "test ") != NULL ||
            text_starts_with(script->text, "["));
}

ShellCommands script_commands(Arena *arena, const Script *script)
{
    ShellCommands commands = {0};
    ShellNodes programs = {0};
    const ShellNode *tree = tree_of(arena, script);
    if (tree != NULL) {
        list_programs(arena, tree, &programs);
    }
    bool is_whole = tree == NULL || programs.count > MOST_FOLLOWED;
    for (size_t i = 0; i < programs.count && !is_whole; i++) {
        Reading passing = follow(arena, script, tree, programs.items[i], false);
        Reading failing = follow(arena, script, tree, programs.items[i], true);
        is_whole = passing.moves > MOST_MOVES;
        EACH (command, passing.reached) {
            command->can_fail_step = failing.shell.status == STATUS_FAILS ||
                                     (failing.shell.status == STATUS_OPEN && failing.jump == EXITS);
            PUSH(arena, commands, *command);
        }
    }
    commands.count = is_whole ? 0 : commands.count;
    if (is_whole || (commands.count == 0 && tests_an_output(tree, script))) {
        ShellCommand whole = whole_script(arena, script);
        if (whole.words.count > 0) {
            PUSH(arena, commands, whole);
        }
    }
    return commands;
}
