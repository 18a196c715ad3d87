/* Gives each run of a pull request its number, its base, and the draft state and labels that it had
 * then. A run's own record names only open pull requests, and none from a fork. GitHub gives
 * today's state, so the repository's events since the run are undone. */
#include "ciplan/base/clock.h"
#include "ciplan/fetch/fetch.h"

#include <math.h>

/* Between a pull request's opening or closing and the creation of the run that it causes. */
enum { SLACK_SECONDS = 120 };

typedef struct {
    double at;
    const char *kind, *label;
} RequestEvent;

typedef struct Request {
    int64_t number;
    const char *head_repository, *head_sha, *base_branch, *base_sha;
    Period open;
    bool is_draft;
    Strings labels;
    VEC(RequestEvent) events; /* newest first */
    struct Request *next;     /* of the same branch name */
} Request;

typedef struct {
    Arena *arena;
    Fetch *fetch;
    double share;
    double needed_since;
    Map by_branch;
    VEC(Request *) requests;
    Index by_number;
} Requests;

static double moment_of(const cJSON *object, const char *name)
{
    const char *text = json_string(object, name);
    double moment = NAN;
    return text != NULL && moment_parse(text, &moment) ? moment : NAN;
}

static uint64_t number_of(const cJSON *object)
{
    return (uint64_t)fmin(fmax(json_number(object, "number", 0), 0), INT32_MAX);
}

static const char *copy_of(const Requests *all, const cJSON *object, const char *name)
{
    return arena_strdup(all->arena, json_string(object, name));
}

/* These two take one item of a list, and give the moment that the list is ordered by. */

static double take_request(Requests *all, const cJSON *item)
{
    const cJSON *head = json_member(item, "head");
    const char *branch = copy_of(all, head, "ref");
    if (branch != NULL && index_get(&all->by_number, number_of(item)) == NONE) {
        Request *request = NEW(all->arena, Request);
        *request =
            (Request){.number = (int64_t)number_of(item),
                      .head_repository = copy_of(all, json_member(head, "repo"), "full_name"),
                      .head_sha = copy_of(all, head, "sha"),
                      .base_branch = copy_of(all, json_member(item, "base"), "ref"),
                      .base_sha = copy_of(all, json_member(item, "base"), "sha"),
                      .open = {moment_of(item, "created_at") - SLACK_SECONDS,
                               moment_of(item, "closed_at") + SLACK_SECONDS},
                      .is_draft = cJSON_IsTrue(json_member(item, "draft")),
                      .next = map_get(&all->by_branch, branch)};
        const cJSON *label = NULL;
        cJSON_ArrayForEach (label, json_member(item, "labels")) {
            if (json_string(label, "name") != NULL) {
                PUSH(all->arena, request->labels, copy_of(all, label, "name"));
            }
        }
        map_put(all->arena, &all->by_branch, branch, request);
        index_put(all->arena, &all->by_number, number_of(item), (int)all->requests.count);
        PUSH(all->arena, all->requests, request);
    }
    return moment_of(item, "updated_at");
}

static double take_event(Requests *all, const cJSON *item)
{
    int number = index_get(&all->by_number, number_of(json_member(item, "issue")));
    RequestEvent event = {moment_of(item, "created_at"), copy_of(all, item, "event"),
                          copy_of(all, json_member(item, "label"), "name")};
    if (number != NONE) {
        PUSH(all->arena, all->requests.items[number]->events, event);
    }
    return event.at;
}

/* Gives the moment after which it saw every item: -INFINITY if it reached as far as is needed, and
 * NAN if the list is refused. */
static double list_newest(Requests *all, const char *list,
                          double (*take)(Requests *, const cJSON *))
{
    Fetch *fetch = all->fetch;
    const char *path =
        arena_printf(all->arena, "/repos/%s/%sper_page=100", fetch->repository, list);
    double reached = INFINITY;
    Arena *work = arena_create();
    while (path != NULL && api_is_within(&fetch->api, all->share)) {
        progress_show(&fetch->progress, api_spent_share(&fetch->api), "pull requests");
        Reply reply = api_get(work, &fetch->api, path);
        if (reply.kind != REPLY_OK || !cJSON_IsArray(reply.json)) {
            reached = reply.kind == REPLY_REFUSED ? NAN : reached;
            break;
        }
        for (const cJSON *item = reply.json->child; item != NULL; item = item->next) {
            reached = fmin(reached, take(all, item));
        }
        bool has_more = reply.json->child != NULL && reached >= all->needed_since;
        path = has_more ? arena_strdup(all->arena, reply.next_page) : NULL;
        arena_reset(work);
    }
    arena_destroy(work);
    return path == NULL ? -INFINITY : reached;
}

/* NULL unless just one fits. A fork that was deleted has no name any more. */
static const Request *request_of(const Requests *all, const RunRecord *run)
{
    const Request *found = NULL;
    size_t count = 0;
    for (const Request *request = map_get(&all->by_branch, run->head_branch); request != NULL;
         request = request->next) {
        if (period_holds(request->open, run->created_at) &&
            (text_equal_nocase(request->head_repository, run->head_repository) ||
             text_equal(request->head_sha, run->head_sha))) {
            if (request->number == run->pull_request) {
                return request;
            }
            found = request;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static Strings labels_before(Arena *arena, Strings labels, const RequestEvent *event)
{
    Strings before = {0};
    EACH (label, labels) {
        if (!text_equal(*label, event->label)) {
            PUSH(arena, before, *label);
        }
    }
    if (text_equal(event->kind, "unlabeled")) {
        PUSH(arena, before, event->label);
    }
    return before;
}

/* `knows_events` if none since the run is missing. */
static RunRecord with_request(Arena *arena, RunRecord run, const Request *request,
                              bool knows_events)
{
    bool is_draft = request->is_draft;
    bool has_same_base = true;
    Strings labels = request->labels;
    EACH (event, request->events) {
        if (!(event->at > run.created_at)) {
            continue;
        }
        is_draft = text_equal(event->kind, "ready_for_review") ||
                   (is_draft && !text_equal(event->kind, "convert_to_draft"));
        has_same_base &= !text_equal(event->kind, "base_ref_changed") &&
                         !text_equal(event->kind, "automatic_base_change_succeeded");
        labels = event->label != NULL ? labels_before(arena, labels, event) : labels;
    }
    run.pull_request = request->number;
    if (has_same_base && knows_events) {
        run.base_branch = request->base_branch;
        run.base_sha =
            text_equal(request->head_sha, run.head_sha) ? request->base_sha : run.base_sha;
    }
    if (knows_events) {
        run.is_draft = is_draft ? RECORDED_YES : RECORDED_NO;
        run.labels = arena_copy(arena, &labels, 1, sizeof labels);
    }
    return run;
}

static bool lacks_request(const RunRecord *run)
{
    return run->has_id && run->is_draft == NOT_RECORDED && run->head_branch != NULL &&
           run->event != NULL && text_starts_with(run->event, "pull_request");
}

static void save_runs(const Requests *all, const History *history, double events_since)
{
    Buffer lines = {.arena = all->arena};
    EACH (run, history->runs) {
        const Request *request = lacks_request(run) ? request_of(all, run) : NULL;
        RunRecord filled = request != NULL ? with_request(all->arena, *run, request,
                                                          run->created_at > events_since)
                                           : *run;
        if (request != NULL && run_detailed_fingerprint(&filled) != run_detailed_fingerprint(run)) {
            /* The run's earlier line has its jobs. */
            filled.has_jobs = false;
            filled.job_count = 0;
            store_format_run(&lines, history, &filled);
        }
    }
    if (lines.length > 0) {
        fetch_save(all->fetch, &lines);
    }
}

bool fetch_pull_requests(Fetch *fetch, double share)
{
    Requests all = {.arena = arena_create(), .fetch = fetch, .share = share, .needed_since = NAN};
    History history = {0};
    if (fetch->api.stop == STOP_NONE) {
        fetch_read_store(all.arena, fetch, &history);
    }
    EACH (run, history.runs) {
        all.needed_since =
            fmin(all.needed_since, lacks_request(run) ? run->created_at - SLACK_SECONDS : NAN);
    }
    bool is_cut = false;
    if (!isnan(all.needed_since)) {
        all.share = (share + api_spent_share(&fetch->api)) / 2;
        is_cut = list_newest(&all, "pulls?state=all&sort=updated&direction=desc&", take_request) >
                 -INFINITY;
        all.share = share;
    }
    if (all.requests.count > 0) {
        double events_since = list_newest(&all, "issues/events?", take_event);
        is_cut |= events_since > -INFINITY;
        save_runs(&all, &history, events_since);
    }
    arena_destroy(all.arena);
    return !is_cut;
}
