/* Formulas as reduced, ordered binary decision diagrams. The newest question is asked first, so
 * that adding one to a long chain of conditions costs one step. */
#include "ciplan/expr/when.h"

#include "ciplan/base/hash.h"

enum { MOST_CHOICES = 200000, MOST_QUESTIONS = 5000, FIRST_DECISION = WHEN_ALWAYS + 1 };

typedef struct Question {
    const char *yes, *no;
} Question;

typedef struct Decision {
    int question;
    When yes, no;
} Decision;

static uint64_t key_of(int a, int b, int c)
{
    return hash_mix(hash_mix((uint64_t)a, (uint64_t)b), (uint64_t)c);
}

static When decide(Logic *logic, int question, When yes, When no)
{
    if (yes == no) {
        return yes;
    }
    int number = index_number(logic->arena, &logic->by_decision, key_of(question, yes, no));
    if ((size_t)number == logic->decisions.count) {
        PUSH(logic->arena, logic->decisions, (Decision){question, yes, no});
    }
    return number + FIRST_DECISION;
}

When when_asked(Logic *logic, const char *key, const char *yes, const char *no)
{
    Arena *arena = logic->arena;
    int question = index_number(arena, &logic->by_question, hash_text(0, key));
    if ((size_t)question == logic->questions.count) {
        PUSH(arena, logic->questions,
             (Question){arena_strdup(arena, yes), arena_strdup(arena, no)});
    }
    return decide(logic, question, WHEN_ALWAYS, WHEN_NEVER);
}

static int first_question(const Logic *logic, When when)
{
    return when > WHEN_ALWAYS ? logic->decisions.items[when - FIRST_DECISION].question : NONE;
}

/* What is left of it once `question`, which it asks first or not at all, is answered. */
static When answered(const Logic *logic, When when, int question, bool answer)
{
    if (first_question(logic, when) != question) {
        return when;
    }
    const Decision *decision = &logic->decisions.items[when - FIRST_DECISION];
    return answer ? decision->yes : decision->no;
}

static int later(int a, int b)
{
    return a > b ? a : b;
}

When when_choose(Logic *logic, When condition, When then, When otherwise)
{
    if (condition <= WHEN_ALWAYS || then == otherwise) {
        return condition == WHEN_NEVER ? otherwise : then;
    }
    if (then == WHEN_ALWAYS && otherwise == WHEN_NEVER) {
        return condition;
    }
    uint64_t key = key_of(condition, then, otherwise);
    When choice = index_get(&logic->choices, key);
    if (choice != NONE) {
        return choice;
    }
    if (logic->choices.count > MOST_CHOICES || logic->questions.count > MOST_QUESTIONS) {
        logic->gave_up = true;
        return when_asked(logic, "", "conditions that are too many to follow hold",
                          "conditions that are too many to follow do not hold");
    }
    int question = later(first_question(logic, condition),
                         later(first_question(logic, then), first_question(logic, otherwise)));
    When sides[2];
    for (int answer = 0; answer < 2; answer++) {
        sides[answer] = when_choose(logic, answered(logic, condition, question, answer),
                                    answered(logic, then, question, answer),
                                    answered(logic, otherwise, question, answer));
    }
    choice = decide(logic, question, sides[1], sides[0]);
    index_put(logic->arena, &logic->choices, key, choice);
    return choice;
}

const char *when_example(Logic *logic, When when, When within)
{
    enum { MOST_ANSWERS = 3 };
    Strings answers = {0};
    while (when > WHEN_ALWAYS && when != within && answers.count < MOST_ANSWERS) {
        int question = later(first_question(logic, when), first_question(logic, within));
        When sides[2];
        bool is_whole[2];
        for (int answer = 0; answer < 2; answer++) {
            sides[answer] = answered(logic, when, question, answer);
            is_whole[answer] = sides[answer] != WHEN_NEVER &&
                               sides[answer] == answered(logic, within, question, answer);
        }
        bool answer = sides[0] == WHEN_NEVER || (sides[1] != WHEN_NEVER && !is_whole[0]);
        if (sides[0] != sides[1] && answered(logic, within, question, !answer) != sides[!answer]) {
            const Question *asked = &logic->questions.items[question];
            const char *text = answer ? asked->yes : asked->no;
            if (*text != '\0') {
                PUSH(logic->arena, answers, text);
            }
        }
        when = sides[answer];
        within = answered(logic, within, question, answer);
    }
    return strings_join(logic->arena, &answers, " and ");
}
