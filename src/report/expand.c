#include "ciplan/report/expand.h"

#include "ciplan/report/document.h"
#include "ciplan/report/figures.h"
#include "ciplan/report/table.h"
#include "ciplan/workflow/names.h"

enum { MOST_NEEDS_SHOWN = 3, MOST_PATHS_SHOWN = 8 };

static bool has_event(const ExpandResult *result)
{
    return result->event.name != NULL;
}

static Strings assumptions_of(Arena *arena, const ExpandResult *result)
{
    Strings sentences = {0};
    bool waits = false;
    bool defaulted = false;
    EACH (listing, result->listings) {
        if (has_event(result) && listing->firing.fires != TRUTH_FALSE) {
            defaulted = defaulted || listing->inputs_defaulted;
            EACH (listed, listing->jobs) {
                waits = waits || listed->needs.count > 0;
            }
        }
    }
    if (waits) {
        PUSH(arena, sentences, "Every job that runs is taken to pass.");
    }
    if (defaulted) {
        PUSH(arena, sentences,
             "Inputs have their defaults; give others with --context inputs.NAME=VALUE.");
    }
    return sentences;
}

static void document_truth(cJSON *parent, const char *name, Truth truth)
{
    if (truth == TRUTH_UNKNOWN) {
        document_string(parent, name, NULL);
    } else {
        document_bool(parent, name, truth == TRUTH_TRUE);
    }
}

static void document_job(Arena *arena, cJSON *job, const ListedJob *listed, bool with_fate)
{
    const Leg *leg = listed->leg;
    document_string(job, "job", listed->job->path);
    document_string(job, "name", leg->shown_name);
    cJSON_AddRawToObject(job, "matrix",
                         leg->matrix != NULL ? value_to_json(arena, leg->matrix, JSON_COMPACT)
                                             : "null");
    document_strings(job, "runs_on", &listed->labels);
    document_strings(job, "needs", &listed->needs);
    document_strings(job, "unresolved", &leg->unresolved);
    if (listed->job->job->uses != NULL) {
        document_string(job, "uses", listed->job->job->uses);
    }
    if (with_fate) {
        document_truth(job, "skipped", truth_not(listed->fate.runs));
        document_string(job, "reason", listed->fate.reason);
    }
}

static void page_json(Page *page, const ExpandResult *result, const Diagnostics *diags)
{
    Arena *arena = page->out.arena;
    cJSON *document = document_create();
    cJSON *workflows = document_array(document, "workflows");
    EACH (listing, result->listings) {
        cJSON *workflow = document_object(workflows, NULL);
        document_string(workflow, "path", listing->path);
        document_string(workflow, "name", listing->workflow->name);
        if (has_event(result)) {
            document_truth(workflow, "fires", listing->firing.fires);
            document_string(workflow, "reason", listing->firing.reason);
        }
        cJSON *jobs = document_array(workflow, "jobs");
        EACH (listed, listing->jobs) {
            if (listed->leg != NULL) {
                document_job(arena, document_object(jobs, NULL), listed, has_event(result));
            }
        }
    }
    Strings assumptions = assumptions_of(arena, result);
    document_assumptions(document, &assumptions);
    page_document(page, document, diags);
}

typedef struct {
    double jobs[TRUTH_UNKNOWN + 1]; /* by whether they run */
    bool open;                      /* there may be more */
} Tally;

/* `starts` is whether the workflow does; without an event every job counts as running. */
static void tally_add(Tally *tally, const ExpandResult *result, const Listing *listing,
                      Truth starts)
{
    EACH (listed, listing->jobs) {
        Truth runs = has_event(result) ? truth_and(starts, listed->fate.runs) : TRUTH_TRUE;
        tally->jobs[runs] += listed->leg != NULL;
        tally->open = tally->open || (listed->open && runs != TRUTH_FALSE);
    }
}

static const char *tally_text(Arena *arena, const Tally *tally)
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

static bool is_only_called(const Workflow *workflow)
{
    return workflow->triggers.count == 1 &&
           text_equal(workflow->triggers.items[0].event, "workflow_call");
}

static const char *event_text(Arena *arena, const Event *event)
{
    if (event->tag != NULL) {
        return arena_printf(arena, "%s of the tag %s", event->name, event->tag);
    }
    if (event->base_branch != NULL) {
        return arena_printf(arena, "%s into %s", event->name, event->base_branch);
    }
    return event->branch != NULL ? arena_printf(arena, "%s on %s", event->name, event->branch)
                                 : event->name;
}

static void page_headline(Page *page, const ExpandResult *result)
{
    Arena *arena = page->out.arena;
    Tally tally = {0};
    double firing[TRUTH_UNKNOWN + 1] = {0};
    double called = 0;
    double count = (double)result->listings.count;
    EACH (listing, result->listings) {
        firing[listing->firing.fires]++;
        called += is_only_called(listing->workflow);
    }
    /* Its jobs are counted under its callers. */
    called = called == count || has_event(result) ? 0 : called;
    EACH (listing, result->listings) {
        if (called == 0 || !is_only_called(listing->workflow)) {
            tally_add(&tally, result, listing, listing->firing.fires);
        }
    }
    Buffer text = {.arena = arena};
    if (has_event(result)) {
        buffer_printf(&text, "The event %s starts %g", event_text(arena, &result->event),
                      firing[TRUTH_TRUE]);
        if (firing[TRUTH_UNKNOWN] > 0) {
            buffer_printf(&text, " to %g", firing[TRUTH_TRUE] + firing[TRUTH_UNKNOWN]);
        }
        buffer_printf(&text, " of %s, with %s.", figure_counted(arena, count, "workflow"),
                      tally_text(arena, &tally));
    } else {
        buffer_printf(&text, "%s with %s", figure_counted(arena, count - called, "workflow"),
                      tally_text(arena, &tally));
        buffer_printf(&text, called > 0 ? ", and %g that only others call." : ".", called);
    }
    if (result->left_out > 0) {
        buffer_printf(&text, " Left out for errors: %s.",
                      figure_counted(arena, (double)result->left_out, "workflow"));
    }
    page_paragraph(page, TONE_STRONG, "%s", buffer_text(&text));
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

static void page_workflow(Page *page, const ExpandResult *result, const Listing *listing)
{
    Arena *arena = page->out.arena;
    const Workflow *workflow = listing->workflow;
    Tally tally = {0};
    tally_add(&tally, result, listing, TRUTH_TRUE);
    const char *name = text_equal(workflow->name, workflow->path)
                           ? ""
                           : arena_printf(arena, " (%s)", workflow->name);
    page_heading(page, "%s%s: %s", listing->path, name, tally_text(arena, &tally));
    if (!has_event(result)) {
        page_item(page, "on %s", triggers_text(arena, workflow));
    } else if (listing->firing.fires == TRUTH_UNKNOWN) {
        page_item(page, "may not start: %s", firing_text(arena, &listing->firing));
    }
    page_jobs(page, listing, has_event(result));
}

static void page_not_started(Page *page, const ExpandResult *result)
{
    bool first = true;
    EACH (listing, result->listings) {
        if (listing->firing.fires == TRUTH_FALSE) {
            if (first) {
                page_heading(page, "Not started");
            }
            first = false;
            page_item(page, "%s: %s", listing->path,
                      firing_text(page->out.arena, &listing->firing));
        }
    }
}

/* How to learn what the tables leave open. */
static void page_advice(Page *page, const ExpandResult *result)
{
    Arena *arena = page->out.arena;
    Strings paths = {0};
    Strings callees = {0};
    EACH (listing, result->listings) {
        EACH (listed, listing->jobs) {
            bool shown = listing->firing.fires != TRUTH_FALSE &&
                         (!has_event(result) || listed->fate.runs != TRUTH_FALSE);
            if (!shown || listed->leg == NULL) {
                continue;
            }
            EACH (path, listed->leg->unresolved) {
                strings_add_once(arena, &paths, *path);
            }
            if (listed->job->job->uses != NULL) {
                strings_add_once(arena, &callees, listed->job->job->uses);
            }
        }
    }
    Strings sentences = assumptions_of(arena, result);
    if (paths.count > 0) {
        PUSH(arena, sentences,
             arena_printf(arena, "Names, legs or runners rest on %s. Supply what you know with %s.",
                          first_few(arena, &paths, MOST_PATHS_SHOWN),
                          has_event(result) ? "--context PATH=VALUE"
                                            : "--context PATH=VALUE or --event NAME"));
    }
    if (callees.count > 0) {
        PUSH(arena, sentences,
             arena_printf(arena,
                          "Called but not here: %s. Run `ciplan fetch`, or name a copy under "
                          "`remotes` in .github/ciplan.yml.",
                          first_few(arena, &callees, MOST_NEEDS_SHOWN)));
    }
    if (sentences.count > 0) {
        page_gap(page);
    }
    EACH (sentence, sentences) {
        page_paragraph(page, TONE_FAINT, "%s", *sentence);
    }
}

void page_expansion(Page *page, const ExpandResult *result, const Diagnostics *diags)
{
    if (page->format == FORMAT_JSON) {
        page_json(page, result, diags);
    } else if (result->listings.count > 0) {
        page_headline(page, result);
        EACH (listing, result->listings) {
            if (listing->firing.fires != TRUTH_FALSE) {
                page_workflow(page, result, listing);
            }
        }
        page_not_started(page, result);
        page_advice(page, result);
    }
}
