#include "ciplan/report/expand.h"

#include "ciplan/base/file.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/table.h"
#include "ciplan/workflow/names.h"

enum { MOST_NEEDS_SHOWN = 3, MOST_PATHS_SHOWN = 8, MOST_PATHS_KEPT = 1000 };

static bool has_event(const ExpandResult *result)
{
    return result->event.name != NULL;
}

/* Without an event, every workflow and job counts as running. */
static void tally_add(ExpandTally *tally, const Listing *listing, Truth starts, bool with_fate)
{
    tally->workflows[with_fate ? starts : TRUTH_TRUE]++;
    EACH (listed, listing->jobs) {
        Truth runs = with_fate ? truth_and(starts, listed->fate.runs) : TRUTH_TRUE;
        tally->jobs[runs] += listed->leg != NULL;
        tally->open = tally->open || (listed->open && runs != TRUTH_FALSE);
    }
}

static const char *tally_text(Arena *arena, const ExpandTally *tally)
{
    double certain = tally->jobs[TRUTH_TRUE];
    double most = certain + tally->jobs[TRUTH_UNKNOWN];
    const char *jobs = figure_counted(arena, most, "job");
    if (most == certain) {
        return tally->open ? arena_printf(arena, "at least %s", jobs) : jobs;
    }
    return arena_printf(arena, "%s to %s%s", figure_count(arena, certain), jobs,
                        tally->open ? " or more" : "");
}

static const char *first_few(Arena *arena, const Strings *list, size_t most)
{
    if (list->count <= most + 1) {
        return strings_join(arena, list, ", ");
    }
    const Strings first = {.items = list->items, .count = most};
    return arena_printf(arena, "%s and %zu more", strings_join(arena, &first, ", "),
                        list->count - most);
}

static const char *triggers_text(Arena *arena, const Workflow *workflow)
{
    Strings events = {0};
    EACH (trigger, workflow->triggers) {
        EACH (cron, trigger->crons) {
            PUSH(arena, events,
                 arena_printf(arena, "schedule (%s, %s)", (*cron)->text,
                              (*cron)->zone != NULL ? (*cron)->zone : "UTC"));
        }
        if (trigger->crons.count == 0) {
            PUSH(arena, events, trigger->event);
        }
    }
    return strings_join(arena, &events, ", ");
}

static const char *note_on(Arena *arena, const ListedJob *listed, bool with_fate)
{
    if (with_fate && listed->fate.runs == TRUTH_FALSE) {
        return arena_printf(arena, "skipped: %s", listed->fate.reason);
    }
    Strings notes = {0};
    if (listed->leg == NULL) {
        PUSH(arena, notes, "no job: its matrix is empty");
    } else if (listed->job->job->uses != NULL) {
        PUSH(arena, notes, "its called workflow is not here");
    } else if (listed->open) {
        PUSH(arena, notes, "legs not known");
    }
    if (with_fate && listed->fate.runs == TRUTH_UNKNOWN) {
        PUSH(arena, notes, arena_printf(arena, "may be skipped: %s", listed->fate.reason));
    }
    return strings_join(arena, &notes, "; ");
}

typedef struct {
    const char *name, *labels, *needs, *note;
    bool skipped;
} Row;

typedef VEC(Row) Rows;

/* GitHub shows a skipped job once, whatever its matrix or its callee. */
static Rows rows_of(Arena *arena, const Listing *listing, bool with_fate)
{
    Rows rows = {0};
    const ExpandedJob *last_skipped = NULL;
    EACH (listed, listing->jobs) {
        const ExpandedJob *skipped = with_fate ? listed->skipped_as : NULL;
        if (skipped != NULL && skipped == last_skipped) {
            continue;
        }
        last_skipped = skipped;
        const ExpandedJob *job = skipped != NULL ? skipped : listed->job;
        Row row = {.name = skipped != NULL || listed->leg == NULL
                               ? pattern_shown(arena, job->skipped_name)
                               : listed->leg->shown_name,
                   .labels = skipped != NULL ? "" : strings_join(arena, &listed->labels, ", "),
                   .needs = first_few(arena, &listed->needs, MOST_NEEDS_SHOWN),
                   .note = note_on(arena, listed, with_fate),
                   .skipped = skipped != NULL};
        PUSH(arena, rows, row);
    }
    return rows;
}

static void page_jobs(Page *page, const Listing *listing, bool with_fate)
{
    Arena *arena = page->out.arena;
    Rows rows = rows_of(arena, listing, with_fate);
    bool has_needs = false;
    EACH (row, rows) {
        has_needs = has_needs || row->needs[0] != '\0';
    }
    Table *table = table_create(arena);
    table_indent(table);
    table_column(table, "job", COLUMN_LEFT);
    table_column(table, "runs on", COLUMN_LEFT);
    table_column(table, has_needs ? "needs" : "", COLUMN_LEFT | COLUMN_OPTIONAL);
    table_column(table, "", COLUMN_LEFT);
    EACH (row, rows) {
        table_row(table);
        table_cell(table, "%s", row->name);
        table_cell(table, "%s", row->labels);
        table_cell(table, "%s", row->needs);
        table_row_tone(table, row->skipped ? TONE_FAINT : TONE_PLAIN);
        table_cell(table, "%s", row->note);
        table_tone(table, row->skipped ? TONE_FAINT : TONE_WARN);
    }
    page_table(page, table);
}

static const char *firing_text(Arena *arena, const Firing *firing)
{
    return arena_printf(arena, "%s (line %d)", firing->reason, firing->place.line);
}

static void page_workflow(Page *page, const Listing *listing, bool with_fate)
{
    Arena *arena = page->out.arena;
    const Workflow *workflow = listing->workflow;
    ExpandTally tally = {0};
    tally_add(&tally, listing, TRUTH_TRUE, with_fate);
    const char *name = text_equal(workflow->name, workflow->path)
                           ? ""
                           : arena_printf(arena, " (%s)", text_trim(arena, workflow->name));
    page_heading(page, "%s%s: %s", listing->path, name, tally_text(arena, &tally));
    if (!with_fate) {
        page_item(page, "on %s", triggers_text(arena, workflow));
    } else if (listing->firing.fires == TRUTH_UNKNOWN) {
        page_item(page, "may not start: %s", firing_text(arena, &listing->firing));
    }
    page_jobs(page, listing, with_fate);
}

static bool is_only_called(const Workflow *workflow)
{
    return workflow->triggers.count == 1 &&
           text_equal(workflow->triggers.items[0].event, "workflow_call");
}

static void keep_once(Arena *arena, Strings *list, const char *text)
{
    if (text != NULL && list->count < MOST_PATHS_KEPT && !strings_contain(list, text)) {
        PUSH(arena, *list, arena_strdup(arena, text));
    }
}

static void note_what_is_open(ExpandResult *result, const Listing *listing)
{
    Arena *arena = result->page->out.arena;
    result->has_default_inputs |= listing->inputs_defaulted;
    EACH (listed, listing->jobs) {
        result->has_needs |= has_event(result) && listed->needs.count > 0;
        if (listed->leg != NULL && (!has_event(result) || listed->fate.runs != TRUTH_FALSE)) {
            EACH (path, listed->leg->unresolved) {
                keep_once(arena, &result->unresolved, *path);
            }
            keep_once(arena, &result->missing_callees, listed->job->job->uses);
        }
    }
}

void expansion_add(ExpandResult *result, Arena *scratch, const Listing *listing)
{
    Arena *arena = result->page->out.arena;
    const Workflow *workflow = listing->workflow;
    bool is_part = is_only_called(workflow) && !text_equal(result->event.name, "workflow_call");
    tally_add(is_part ? &result->only_called : &result->own, listing, listing->firing.fires,
              has_event(result));
    if (listing->firing.fires != TRUTH_FALSE) {
        note_what_is_open(result, listing);
    }
    if (result->page->format == FORMAT_JSON) {
        result->workflows = result->workflows != NULL ? result->workflows : cJSON_CreateArray();
        document_listing(result->workflows, scratch, listing, &result->event);
    } else if (listing->firing.fires != TRUTH_FALSE) {
        Page own = *result->page;
        own.out = (Buffer){.arena = scratch};
        page_workflow(&own, listing, has_event(result));
        PUSH(arena, result->tables, arena_strdup(arena, buffer_text(&own.out)));
    } else if (triggers_find(&workflow->triggers, result->event.name) != NULL) {
        PUSH(arena, result->filtered_out,
             arena_printf(arena, "%s: %s", listing->path, firing_text(scratch, &listing->firing)));
    } else if (!is_part) {
        PUSH(arena, result->without_trigger, arena_strdup(arena, path_basename(listing->path)));
    }
}

static const char *event_text(Arena *arena, const Event *event)
{
    if (event->tag != NULL) {
        return arena_printf(arena, "%s of the tag %s", event->name, event->tag);
    }
    if (event->base_branch != NULL) {
        return arena_printf(arena, "%s into %s", event->name, event->base_branch);
    }
    return event->branch != NULL
               ? arena_printf(arena, "%s on the branch %s", event->name, event->branch)
               : event->name;
}

static double workflow_count(const ExpandTally *tally)
{
    const double *by_start = tally->workflows;
    return by_start[TRUTH_FALSE] + by_start[TRUTH_TRUE] + by_start[TRUTH_UNKNOWN];
}

/* The jobs of a workflow that is only called are counted under its callers, if any is listed. */
static void page_headline(Page *page, const ExpandResult *result)
{
    Arena *arena = page->out.arena;
    const ExpandTally *tally =
        workflow_count(&result->own) > 0 ? &result->own : &result->only_called;
    const char *workflows = figure_counted(arena, workflow_count(tally), "workflow");
    Buffer text = {.arena = arena};
    if (has_event(result)) {
        double certain = tally->workflows[TRUTH_TRUE];
        buffer_printf(&text, "The event %s starts %g", event_text(arena, &result->event), certain);
        if (tally->workflows[TRUTH_UNKNOWN] > 0) {
            buffer_printf(&text, " to %g", certain + tally->workflows[TRUTH_UNKNOWN]);
        }
        buffer_printf(&text, " of %s, with %s.", workflows, tally_text(arena, tally));
    } else {
        double called = tally == &result->own ? workflow_count(&result->only_called) : 0;
        buffer_printf(&text, "%s with %s", workflows, tally_text(arena, tally));
        buffer_printf(&text, called > 0 ? ", and %g that only others call." : ".", called);
    }
    if (result->left_out > 0) {
        buffer_printf(&text, " Left out for errors: %s.",
                      figure_counted(arena, (double)result->left_out, "workflow"));
    }
    page_paragraph(page, TONE_STRONG, "%s", buffer_text(&text));
}

static void page_not_started(Page *page, const ExpandResult *result)
{
    if (result->filtered_out.count + result->without_trigger.count > 0) {
        page_heading(page, "Not started");
    }
    EACH (line, result->filtered_out) {
        page_item(page, "%s", *line);
    }
    if (result->without_trigger.count > 0) {
        page_item(page, "no %s trigger: %s", result->event.name,
                  strings_join(page->out.arena, &result->without_trigger, ", "));
    }
}

static Strings assumptions_of(Arena *arena, const ExpandResult *result)
{
    Strings sentences = {0};
    if (result->has_needs) {
        PUSH(arena, sentences, "Every job that runs is taken to pass.");
    }
    if (result->has_default_inputs) {
        PUSH(arena, sentences,
             "Inputs have their defaults; give others with --context inputs.NAME=VALUE.");
    }
    return sentences;
}

/* How to learn what the tables leave open. */
static void page_advice(Page *page, const ExpandResult *result)
{
    Arena *arena = page->out.arena;
    Strings sentences = assumptions_of(arena, result);
    if (result->own.workflows[TRUTH_UNKNOWN] > 0) {
        PUSH(arena, sentences,
             "Say more of the event with --ref, --changed or --context github.event.action=TYPE.");
    }
    if (result->unresolved.count > 0) {
        PUSH(arena, sentences,
             arena_printf(arena, "Names, legs or runners rest on %s. Supply what you know with %s.",
                          first_few(arena, &result->unresolved, MOST_PATHS_SHOWN),
                          has_event(result) ? "--context PATH=VALUE"
                                            : "--context PATH=VALUE or --event NAME"));
    }
    if (result->missing_callees.count > 0) {
        PUSH(arena, sentences,
             arena_printf(arena,
                          "Called but not here: %s. Run `ciplan fetch`, or name a copy under "
                          "`remotes` in .github/ciplan.yml.",
                          first_few(arena, &result->missing_callees, MOST_NEEDS_SHOWN)));
    }
    if (sentences.count > 0) {
        page_gap(page);
    }
    EACH (sentence, sentences) {
        page_paragraph(page, TONE_FAINT, "%s", *sentence);
    }
}

void page_expansion(const ExpandResult *result, const Diagnostics *diags)
{
    Page *page = result->page;
    if (page->format == FORMAT_JSON) {
        cJSON *document = document_create();
        cJSON_AddItemToObject(document, "workflows",
                              result->workflows != NULL ? result->workflows : cJSON_CreateArray());
        Strings assumptions = assumptions_of(page->out.arena, result);
        document_assumptions(document, &assumptions);
        page_document(page, document, diags);
    } else if (workflow_count(&result->own) + workflow_count(&result->only_called) > 0) {
        page_headline(page, result);
        EACH (table, result->tables) {
            page_gap(page);
            buffer_puts(&page->out, *table);
        }
        page_not_started(page, result);
        page_advice(page, result);
    }
}
