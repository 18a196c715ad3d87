/* `ciplan eval`: the value of one expression. */
#include "ciplan/cli/contexts.h"
#include "ciplan/expr/expr.h"
#include "ciplan/report/eval.h"

/* GitHub's contexts, and any other that the user supplies. */
static const char *const *context_names(Arena *arena, const Value *contexts)
{
    Strings names = {0};
    for (const char *const *name = EXPR_CONTEXTS; *name != NULL; name++) {
        PUSH(arena, names, *name);
    }
    EACH (name, contexts->keys) {
        strings_add_once(arena, &names, *name);
    }
    PUSH(arena, names, NULL);
    return names.items;
}

/* Whether it has a ${{ outside a string, as when it is pasted from a workflow. */
static bool is_template(const char *text)
{
    for (bool in_string = false; *text != '\0'; text++) {
        in_string = in_string != (*text == '\'');
        if (!in_string && text_starts_with(text, "${{")) {
            return true;
        }
    }
    return false;
}

int cmd_eval(Cli *cli)
{
    Event event = cli_event(cli);
    const Value *contexts = event_contexts(cli->arena, &event, NULL, NULL, cli_supplied(cli));
    if (cli_failed(cli)) {
        return STATUS_BAD_INPUT;
    }
    const char *text = cli->operands.items[0];
    Place place = {.file = "expression", .line = 1, .column = 1, .text = text};
    ExprRules rules = {context_names(cli->arena, contexts), true, true};
    const Expr *expr = is_template(text)
                           ? expr_parse_template(cli->arena, text, place, &rules, &cli->diags)
                           : expr_parse(cli->arena, text, place, &rules, &cli->diags);
    Scope scope = {.arena = cli->arena, .contexts = contexts, .diags = &cli->diags};
    const Value *value = expr != NULL ? expr_evaluate(expr, &scope) : NULL;
    if (value == NULL) {
        return STATUS_BAD_INPUT;
    }
    page_value(&cli->page, value, &cli->diags);
    return STATUS_DONE;
}
