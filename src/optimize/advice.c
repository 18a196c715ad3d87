#include "ciplan/optimize/advice.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

void advise_saving(const Survey *survey, AdviceList *list, Advice advice, Bill saved)
{
    double spend = survey_spend(survey, saved.usd, saved.unpriced_minutes);
    if (!survey_is_notable(survey, spend)) {
        return;
    }
    advice.saved = saved;
    PUSH(survey->arena, *list, advice);
    Advice *at = &list->items[list->count - 1];
    for (; at > list->items &&
           survey_spend(survey, at[-1].saved.usd, at[-1].saved.unpriced_minutes) < spend;
         at--) {
        at[0] = at[-1];
    }
    *at = advice;
}

AdviceList advice_collect(const Survey *survey)
{
    AdviceList list = {0};
    advise_merging(survey, &list);
    advise_runners(survey, &list);
    advise_path_filters(survey, &list);
    advise_crons(survey, &list);
    advise_capacity(survey, &list);
    return list;
}

const char *shell_word(Arena *arena, const char *text)
{
    Buffer word = {.arena = arena};
    bool is_plain = true;
    for (const char *at = text; *at != '\0'; at++) {
        is_plain &= isalnum((unsigned char)*at) || strchr("_-.,:=/", *at) != NULL;
        buffer_puts(&word, *at == '\'' ? "'\\'" : "");
        buffer_putc(&word, *at);
    }
    return is_plain ? text : arena_printf(arena, "'%s'", buffer_text(&word));
}

const Runner *only_runner(const JobUse *use)
{
    if (use->job->uses != NULL || use->passes == 0) {
        return NULL;
    }
    const Runner *runner = use->executions.items[0].runner;
    EACH (execution, use->executions) {
        if (execution->runner != runner) {
            return NULL;
        }
    }
    return runner->labels != NULL && !isnan(runner->price.usd_per_minute) ? runner : NULL;
}
