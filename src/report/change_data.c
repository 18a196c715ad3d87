/* The result of `report --compare` for programs. */
#include "ciplan/report/statement.h"

#include "ciplan/report/document.h"

#include <math.h>

/* An edit can also be what made a job fail or be cancelled more, or put it on the critical path. */
static const char *cause_name(const Reason *reason)
{
    switch (reason->kind) {
    case REASON_RUNS:
    case REASON_JOB_RUNS:
        return "runs";
    case REASON_DURATION:
        return "duration";
    case REASON_RERUNS:
        return "reruns";
    case REASON_RUNNER:
    case REASON_QUEUE:
        return "runner";
    case REASON_PATH:
    case REASON_CUT_SHORT:
    case REASON_REST:
        return reason->shift.commit != NULL ? "edit" : "other";
    default:
        return "edit";
    }
}

static DataRow data_of_reason(Arena *arena, const Reason *reason)
{
    static const char *const units[] = {
        [LEVEL_COUNT] = "count", [LEVEL_SHARE] = "share", [LEVEL_SECONDS] = "seconds"};
    const Shift *shift = &reason->shift;
    DataRow data = {.arena = arena};
    data_text(&data, "cause", cause_name(reason));
    data_text(&data, "workflow", reason->of.workflow);
    data_text(&data, "job", reason->of.job);
    data_text(&data, "name", reason->legs > 1 ? NULL : reason->of.name);
    data_text(&data, "step", reason->step);
    data_text(&data, "runner", reason->labels[LATER]);
    data_text(&data, "text", say_reason(arena, reason));
    data_text(&data, "since", isnan(shift->since) ? NULL : moment_format(arena, shift->since));
    data_text(&data, "commit", shift->commit);
    data_bool(&data, "gradual", shift->is_gradual);
    data_number(&data, "before", reason->level[EARLIER]);
    data_number(&data, "after", reason->level[LATER]);
    data_text(&data, "unit", isnan(reason->level[LATER]) ? NULL : units[reason_unit(reason)]);
    return data;
}

static void add_span(Arena *arena, cJSON *parent, const char *name, const SpanTotals *span)
{
    DataRow data = {.arena = arena};
    data_text(&data, "from", moment_format(arena, span->from));
    data_text(&data, "until", moment_format(arena, span->until));
    data_number(&data, "runs", span->runs);
    data_spend(&data, &span->spend);
    data_number(&data, "commits", span->commits);
    data_number(&data, "wait_p50_seconds", span->wait_p50_seconds);
    document_data(document_object(parent, name), data);
}

void document_change(Arena *arena, cJSON *document, const SpanChange *change)
{
    const SpanTotals *sides = change->sides;
    cJSON *object = document_object(document, "change");
    Spend rise = sides[LATER].spend;
    spend_add(&rise, &sides[EARLIER].spend, -1);
    DataRow whole = {.arena = arena};
    data_spend(&whole, &rise);
    data_text(&whole, "event", change->event);
    data_number(&whole, "wait_p50_seconds",
                change->event != NULL
                    ? sides[LATER].wait_p50_seconds - sides[EARLIER].wait_p50_seconds
                    : NAN);
    data_bool(&whole, "scaled", change->is_sampled || change->earlier_scale > 1);
    document_data(object, whole);
    add_span(arena, object, "before", &sides[EARLIER]);
    add_span(arena, object, "after", &sides[LATER]);
    cJSON *causes = document_array(object, "causes");
    EACH (reason, change->of_bill) {
        DataRow data = data_of_reason(arena, reason);
        data_spend(&data, &reason->spend);
        document_data(document_object(causes, NULL), data);
    }
    causes = document_array(object, "wait_causes");
    EACH (reason, change->of_wait) {
        DataRow data = data_of_reason(arena, reason);
        data_number(&data, "wait_seconds", reason->wait_seconds);
        document_data(document_object(causes, NULL), data);
    }
}

/* One table holds both kinds, so each column adds up to its change. */
static DataRow csv_row(Arena *arena, const Reason *reason)
{
    DataRow data = data_of_reason(arena, reason);
    data_spend(&data, &reason->spend);
    data_number(&data, "wait_seconds", reason->wait_seconds);
    return data;
}

void page_change_csv(Page *page, const SpanChange *change)
{
    Arena *arena = page->out.arena;
    Table *table = data_table(csv_row(arena, &(Reason){.shift = {.since = NAN}}));
    EACH (reason, change->of_bill) {
        table_data(table, csv_row(arena, reason));
    }
    EACH (reason, change->of_wait) {
        table_data(table, csv_row(arena, reason));
    }
    page_table(page, table);
}
