/* Lists the window's runs, newest first, so that a listing that is cut off still covers whole days
 * up to today. The store records which periods are complete.
 *
 * A listing by date comes from an index that can be weeks behind. So the first page is asked for
 * without dates, and the index is believed only if it has that page's oldest run. */
#include "ciplan/base/clock.h"
#include "ciplan/fetch/fetch.h"
#include "ciplan/history/readers.h"
#include "ciplan/report/figures.h"

#include <math.h>
#include <time.h>

enum {
    MOST_RUNS_A_QUERY = 1000,
    USUAL_RETENTION_DAYS = 90,
    /* A re-run keeps its run's date, so only listing again finds it. */
    RUNS_LISTED_AGAIN = 1000,
    /* Runs are in the order of their ids, which their dates follow only roughly. */
    DISORDER_SECONDS = 60
};

/* Of the time and the requests; the rest is left for jobs. */
static const double LISTING_SHARE = 0.7;

typedef struct {
    Fetch *fetch;
    History stored;
    Index stored_by_id, seen;
    size_t finished_count;
    int64_t witness; /* the run that the index has yet to show; 0 once it has */
    double witness_at;
    bool index_is_stale;
} Lister;

/* One query, over its pages. */
typedef struct {
    Period period;
    bool is_by_date;
    const char *next_page; /* NULL after the last */
    size_t count;
    double total, oldest;
    bool is_disordered;
} Query;

static void forget_unfinished(Store *store, Period period)
{
    size_t count = 0;
    EACH (run, store->unfinished) {
        if (!period_holds(period, run->created_at) || run->is_seen) {
            store->unfinished.items[count++] = *run;
        }
    }
    store->unfinished.count = count;
}

static double surely_kept_since(void)
{
    return (double)time(NULL) - (double)USUAL_RETENTION_DAYS * DAY_SECONDS;
}

/* Where GitHub may have expired the runs, a long stretch without any proves nothing. */
static void mark_listed(Fetch *fetch, const Query *query, double from)
{
    from = fmax(from, query->period.from);
    forget_unfinished(&fetch->store, (Period){from, query->period.until});
    if (from <= query->period.until) {
        periods_remove(fetch->arena, &fetch->store.to_list_again,
                       (Period){from, query->period.until});
    }
    from = fmax(from, fmin(query->oldest - (double)QUIET_DAYS * DAY_SECONDS, surely_kept_since()));
    if (from <= query->period.until) {
        periods_add(fetch->arena, &fetch->store.listed, (Period){from, query->period.until});
    }
}

static void note_state(Fetch *fetch, const RunRecord *run, bool is_unfinished)
{
    Store *store = &fetch->store;
    size_t count = 0;
    EACH (other, store->unfinished) {
        if (other->id != run->id) {
            store->unfinished.items[count++] = *other;
        }
    }
    store->unfinished.count = count;
    if (is_unfinished) {
        PUSH(fetch->arena, store->unfinished, (UnfinishedRun){run->id, run->created_at, true});
    }
}

static bool adds_to(const RunRecord *stored, const RunRecord *run)
{
    RunRecord filled = *stored;
    run_fill_gaps(&filled, run);
    return run_detailed_fingerprint(&filled) != run_detailed_fingerprint(stored);
}

/* A run that has jobs in the store is never saved with a new attempt but without that one's jobs.
 */
static bool take_run(Lister *lister, const RunRecord *run, Buffer *lines)
{
    Fetch *fetch = lister->fetch;
    if (index_get(&lister->seen, (uint64_t)run->id) != NONE) {
        return true;
    }
    index_put(fetch->arena, &lister->seen, (uint64_t)run->id, 0);
    lister->finished_count++;
    int number = index_get(&lister->stored_by_id, (uint64_t)run->id);
    const RunRecord *stored = number != NONE ? &lister->stored.runs.items[number] : NULL;
    bool is_rerun = stored != NULL && run->attempts > stored->attempts;
    ReplyKind outcome = REPLY_OK;
    if (is_rerun && stored->has_jobs) {
        outcome = fetch_jobs_of(fetch, run);
    } else if (stored == NULL || is_rerun || adds_to(stored, run)) {
        store_format_run(lines, &lister->stored, run);
    }
    fetch->new_runs += stored == NULL;
    fetch->rerun_runs += is_rerun && outcome == REPLY_OK;
    note_state(fetch, run, outcome == REPLY_FAILED || outcome == REPLY_STOPPED);
    return outcome != REPLY_STOPPED;
}

static void note_order(Lister *lister, Query *query, const Builder *page)
{
    EACH (entry, page->runs) {
        double created_at = entry->facts.record.created_at;
        query->is_disordered |= created_at > query->oldest + DISORDER_SECONDS;
        if (query->is_by_date && entry->facts.record.id == lister->witness) {
            lister->witness = 0;
        } else if (!query->is_by_date && !(created_at > query->oldest) && !lister->index_is_stale) {
            lister->witness = entry->facts.record.id;
            lister->witness_at = created_at;
        }
        query->oldest = fmin(query->oldest, created_at);
        query->count++;
    }
}

static bool take_page(Arena *work, Lister *lister, Query *query, const Reply *reply, Buffer *lines)
{
    Fetch *fetch = lister->fetch;
    Builder builder = builder_open(work, fetch->diags);
    JsonReader reader = {.builder = &builder, .shown = "GitHub's list of runs", .loose_run = NONE};
    bool is_fine = read_json_object(&reader, reply->json) == READ_DONE;
    fetch_stop_unless(fetch, is_fine);
    query->total = json_number(reply->json, "total_count", NAN);
    note_order(lister, query, &builder);
    EACH (entry, builder.runs) {
        if (entry->facts.unfinished && !isnan(entry->facts.record.created_at) &&
            period_holds(fetch->window, entry->facts.record.created_at)) {
            note_state(fetch, &entry->facts.record, true);
        }
    }
    History page = builder_finish(&builder, fetch->window);
    builder_close(&builder);
    EACH (run, page.runs) {
        is_fine = is_fine && take_run(lister, run, lines);
    }
    return is_fine;
}

static bool is_cut_off(const Query *query)
{
    return query->is_by_date && (query->count >= MOST_RUNS_A_QUERY ||
                                 (query->count > 0 && (double)query->count < query->total));
}

/* The moment up to which a query that has more pages leaves runs unseen. */
static double unseen_until(const Query *query)
{
    return query->is_disordered ? query->period.until
                                : fmin(query->oldest + DISORDER_SECONDS, query->period.until);
}

static void show_progress(Arena *work, const Lister *lister, const Query *query)
{
    const Fetch *fetch = lister->fetch;
    double reached = fmin(query->oldest, query->period.until);
    progress_show(&fetch->progress,
                  (fetch->window.until - reached) / (fetch->window.until - fetch->window.from + 1),
                  arena_printf(work, "listing runs: %s, back to %.10s",
                               figure_count(work, (double)lister->finished_count),
                               moment_format(work, reached)));
}

static bool has_passed_witness(const Lister *lister, const Query *query, double listed_from)
{
    return query->is_by_date && lister->witness != 0 &&
           period_holds((Period){listed_from, query->period.until}, lister->witness_at);
}

/* False if the listing must end. */
static bool list_page(Arena *work, Lister *lister, Query *query)
{
    Fetch *fetch = lister->fetch;
    if (fetch->listed_pages > 0 && !api_is_within(&fetch->api, LISTING_SHARE)) {
        return false;
    }
    show_progress(work, lister, query);
    Reply reply = api_get(work, &fetch->api, query->next_page);
    const cJSON *runs = json_member(reply.json, "workflow_runs");
    if (reply.kind != REPLY_OK || !cJSON_IsArray(runs)) {
        return fetch_fail(fetch, arena_printf(work, "list the runs of %s", fetch->repository),
                          &reply);
    }
    Buffer lines = {.arena = work};
    bool is_taken = take_page(work, lister, query, &reply, &lines);
    bool has_more =
        runs->child != NULL && (query->is_by_date ? query->count < MOST_RUNS_A_QUERY
                                                  : unseen_until(query) >= query->period.from);
    query->next_page = has_more ? arena_strdup(fetch->arena, reply.next_page) : NULL;
    bool is_whole = query->next_page == NULL && !is_cut_off(query);
    double listed_from = is_whole ? query->period.from : unseen_until(query) + 1;
    fetch->listed_pages += is_taken;
    if (is_taken && has_passed_witness(lister, query, listed_from)) {
        lister->index_is_stale = true;
    } else if (is_taken) {
        mark_listed(fetch, query, listed_from);
    }
    return fetch_save(fetch, &lines) && is_taken && !(query->is_by_date && lister->index_is_stale);
}

static bool list_pages(Lister *lister, Query *query, size_t most)
{
    Arena *work = arena_create();
    bool goes_on = true;
    for (size_t page = 0; goes_on && query->next_page != NULL && page < most; page++) {
        goes_on = list_page(work, lister, query);
        arena_reset(work);
    }
    arena_destroy(work);
    return goes_on;
}

static Query query_of(const Fetch *fetch, Period period, bool is_by_date)
{
    Arena *arena = fetch->arena;
    const char *path =
        arena_printf(arena, "/repos/%s/actions/runs?per_page=100", fetch->repository);
    if (is_by_date) {
        path = arena_printf(arena, "%s&created=%s..%s", path,
                            url_escape(arena, moment_format(arena, period.from)),
                            url_escape(arena, moment_format(arena, period.until)));
    }
    return (Query){.period = period, .is_by_date = is_by_date, .next_page = path, .oldest = NAN};
}

/* Where a query meets the cap, the period is split at the last run that it gave, which wastes no
 * request. Only if that gains nothing is it halved. */
static bool list_period(Lister *lister, Period period)
{
    Fetch *fetch = lister->fetch;
    for (Period part = period; part.until >= period.from;) {
        Query query = query_of(fetch, part, true);
        if (!list_pages(lister, &query, SIZE_MAX)) {
            return false;
        }
        if (!is_cut_off(&query)) {
            part = (Period){period.from, part.from - 1};
        } else if (unseen_until(&query) < part.until) {
            part = (Period){period.from, unseen_until(&query)};
        } else if (part.from < part.until) {
            double from = query.is_disordered ? part.from : fmax(part.from, query.oldest - 1);
            part.from = ceil((from + part.until) / 2);
        } else {
            diag_warn(fetch->diags, NOWHERE, "missing-runs",
                      "GitHub lists only %zu of the runs created at %s", query.count,
                      moment_format(fetch->arena, part.from));
            mark_listed(fetch, &query, part.from);
            part = (Period){period.from, part.from - 1};
        }
    }
    return true;
}

static Periods periods_to_list(const Lister *lister)
{
    Fetch *fetch = lister->fetch;
    Period window = fetch->window;
    Periods periods = periods_missing(fetch->arena, window, &fetch->store.listed);
    size_t count = lister->stored.runs.count;
    /* While older days are missing, they are worth more than a few re-runs. */
    bool lacks_older = periods.count > 0 && periods.items[0].until < window.until &&
                       periods.items[0].until > surely_kept_since();
    if (fetch->takes_all || (!lacks_older && count <= RUNS_LISTED_AGAIN)) {
        periods_add(fetch->arena, &periods, window);
    } else if (!lacks_older) {
        double from = lister->stored.runs.items[count - RUNS_LISTED_AGAIN].created_at;
        periods_add(fetch->arena, &periods, (Period){fmax(floor(from), window.from), window.until});
    }
    for (size_t i = 0; !lacks_older && i < fetch->store.to_list_again.count; i++) {
        Period again = fetch->store.to_list_again.items[i];
        if (again.until >= window.from && again.from <= window.until) {
            periods_add(fetch->arena, &periods,
                        (Period){fmax(again.from, window.from), fmin(again.until, window.until)});
        }
    }
    /* Those of one hour share a query. */
    EACH (run, fetch->store.unfinished) {
        if (period_holds(window, run->created_at)) {
            double until = fmin(run->created_at + HOUR_SECONDS, window.until);
            periods_add(fetch->arena, &periods, (Period){run->created_at, until});
        }
    }
    return periods;
}

/* `newest` has had its first page. */
static bool list_older(Lister *lister, Query *newest, Periods periods)
{
    Fetch *fetch = lister->fetch;
    periods_remove(fetch->arena, &periods, (Period){unseen_until(newest) + 1, INFINITY});
    if (periods.count == 0 || newest->next_page == NULL) {
        return true;
    }
    newest->period.from = periods.items[0].from;
    if (period_holds(fetch->window, lister->witness_at)) {
        periods_add(fetch->arena, &periods,
                    (Period){floor(lister->witness_at), ceil(lister->witness_at)});
    }
    bool goes_on = true;
    for (size_t i = periods.count; goes_on && i > 0; i--) {
        goes_on = list_period(lister, periods.items[i - 1]);
    }
    if (!lister->index_is_stale) {
        return goes_on;
    }
    progress_say(
        &fetch->progress,
        "GitHub's list of runs by date is behind, so they are listed from the newest back.");
    return list_pages(lister, newest, SIZE_MAX);
}

void fetch_list_runs(Fetch *fetch)
{
    Arena *arena = arena_create();
    Lister lister = {.fetch = fetch};
    bool goes_on = fetch_read_store(arena, fetch, &lister.stored);
    for (size_t i = 0; i < lister.stored.runs.count; i++) {
        const RunRecord *run = &lister.stored.runs.items[i];
        if (run->has_id) {
            index_put(arena, &lister.stored_by_id, (uint64_t)run->id, (int)i);
        }
    }
    Periods periods = periods_to_list(&lister);
    Query newest = query_of(fetch, fetch->window, false);
    fetch->listing_was_cut =
        !goes_on || !list_pages(&lister, &newest, 1) || !list_older(&lister, &newest, periods);
    arena_destroy(arena);
}
