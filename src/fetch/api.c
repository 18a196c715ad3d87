/* Makes one request until it has an answer that the steps of a fetch can use. */
#include "ciplan/fetch/api.h"

#include "ciplan/base/clock.h"
#include "ciplan/base/input.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_REDIRECTS = 5, MOST_RETRIES = 4, MOST_RATE_LIMIT_WAITS = 6, QUIET_WAIT_SECONDS = 2 };

static const double FIRST_RETRY_SECONDS = 0.5;

/* One request, over its redirects and retries. */
typedef struct {
    Arena *arena;
    Api *api;
    const char *url;
    bool wants_json;
    int redirects, retries, waits;
    Reply reply;
} Request;

double api_clock(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_left(const Api *api)
{
    return api->started_at + api->time_limit_seconds - api_clock();
}

double api_spent_share(const Api *api)
{
    double requests = api->most_requests > 0 ? (double)api->requests / api->most_requests : 0;
    return fmin(fmax(requests, (api_clock() - api->started_at) / api->time_limit_seconds), 1);
}

bool api_is_within(const Api *api, double share)
{
    return api->stop == STOP_NONE && api_spent_share(api) < share;
}

static void sleep_until(double moment)
{
    for (double left = 0; (left = moment - api_clock()) > 0;) {
        (void)nanosleep(&(struct timespec){(time_t)left, (long)(fmod(left, 1) * 1e9)}, NULL);
    }
}

/* Waits out a rate limit if there is time, and says whether another request may be made. */
static bool take_turn(Arena *arena, Api *api)
{
    double wait = api->blocked_until - api_clock();
    if (api->stop != STOP_NONE) {
        return false;
    }
    if (api->most_requests > 0 && (double)api->requests >= api->most_requests) {
        api->stop = STOP_SHARE_SPENT;
    } else if (seconds_left(api) <= fmax(wait, 0) || wait > api->longest_wait_seconds) {
        api->stop = wait > 0 ? STOP_RATE_LIMIT : STOP_TIME_LIMIT;
    } else if (wait > QUIET_WAIT_SECONDS) {
        progress_say(api->progress,
                     arena_printf(arena,
                                  "Waiting %s for GitHub's rate limit. Ctrl-C loses nothing.",
                                  duration_format(arena, ceil(wait))));
    }
    if (api->stop == STOP_NONE) {
        sleep_until(api->blocked_until);
    }
    return api->stop == STOP_NONE;
}

static void note_allowance(Api *api, const Response *response, bool is_limited)
{
    api->requests++;
    api->has_answered |= response->outcome == HTTP_ANSWERED;
    if (api->request_share > 0 && api->most_requests == 0 && !is_limited &&
        !isnan(response->requests_left)) {
        api->most_requests = fmax(floor((response->requests_left + 1) * api->request_share), 1);
    }
    if (response->requests_left == 0 && response->reset_seconds >= 0) {
        /* The reset is given in whole seconds. */
        api->blocked_until = api_clock() + response->reset_seconds + 1;
    }
}

static const cJSON *parse(Arena *arena, const Buffer *body)
{
    return json_of_source(
        arena, source_decode(arena, buffer_text(body), body->length, "", SIZE_MAX, NULL));
}

static bool is_rate_limit(Arena *arena, const Response *response, const char *message)
{
    const char *lower = text_lower(arena, message != NULL ? message : "");
    return response->status == 429 ||
           (response->status == 403 &&
            (response->requests_left == 0 || !isnan(response->retry_after_seconds) ||
             strstr(lower, "rate limit") != NULL || strstr(lower, "abuse") != NULL));
}

/* These four return whether to ask again. */

static bool end_as(Request *request, ReplyKind kind)
{
    request->reply.kind = kind;
    return false;
}

static bool give_up(Request *request, const char *code, const char *text)
{
    request->api->stop = STOP_ERROR;
    return diag_error(request->api->diags, NOWHERE, code, "%s", text);
}

static bool wait_for_rate_limit(Request *request, const Response *response)
{
    Api *api = request->api;
    if (request->waits == MOST_RATE_LIMIT_WAITS) {
        return give_up(request, "rate-limit",
                       arena_printf(request->arena, "GitHub's rate limit does not lift: %s",
                                    request->reply.problem));
    }
    if (!isnan(response->retry_after_seconds)) {
        api->blocked_until = api_clock() + response->retry_after_seconds;
    } else if (response->requests_left != 0 || isnan(response->reset_seconds)) {
        api->blocked_until = api_clock() + ldexp(MINUTE_SECONDS, request->waits);
    } else {
        api->blocked_until = fmax(api->blocked_until, api_clock() + ldexp(1, request->waits));
    }
    request->waits++;
    return true;
}

static bool retry(Request *request, const Response *response)
{
    double wait = isnan(response->retry_after_seconds)
                      ? ldexp(FIRST_RETRY_SECONDS, request->retries)
                      : fmin(response->retry_after_seconds, MINUTE_SECONDS);
    if (request->retries++ == MOST_RETRIES || wait >= seconds_left(request->api)) {
        return end_as(request, REPLY_FAILED);
    }
    sleep_until(api_clock() + wait);
    return true;
}

static const char *describe(const Request *request, const Response *response, const char *message)
{
    Arena *arena = request->arena;
    const char *text = arena_printf(arena, "HTTP %ld", response->status);
    if (response->outcome != HTTP_ANSWERED) {
        text = response->failure;
    } else if (message != NULL) {
        text = arena_printf(arena, "%s (%s)", message, text);
    } else if (response->status == 200) {
        text = "the answer is not JSON";
    }
    return token_hide(arena, &request->api->token, text);
}

static bool ask(Request *request)
{
    Arena *arena = request->arena;
    Api *api = request->api;
    Response response = http_get(arena, api->http, request->url,
                                 request->wants_json ? "application/vnd.github+json"
                                                     : "application/vnd.github.raw");
    bool is_answered = response.outcome == HTTP_ANSWERED;
    long status = is_answered ? response.status : 0;
    const cJSON *json = is_answered ? parse(arena, &response.body) : NULL;
    const char *message = json_string(json, "message");
    const char *problem = describe(request, &response, message);
    request->reply =
        (Reply){REPLY_STOPPED, status, problem, response.body, json, response.next_page};
    bool is_limited = is_answered && is_rate_limit(arena, &response, message);
    note_allowance(api, &response, is_limited);

    if (response.outcome == HTTP_OTHER_ORIGIN) {
        return give_up(request, "other-origin", problem);
    }
    if (response.outcome == HTTP_UNREACHABLE && !api->has_answered) {
        return end_as(request, REPLY_FAILED);
    }
    if (is_limited) {
        return wait_for_rate_limit(request, &response);
    }
    if (status == 401 && api->token.secret != NULL) {
        return give_up(request, "bad-token",
                       arena_printf(arena, "GitHub does not accept the token from %s: %s",
                                    api->token.source, problem));
    }
    if (status / 100 == 3 && response.redirect != NULL) {
        request->url = response.redirect;
        request->reply.problem = "too many redirects";
        return request->redirects++ < MOST_REDIRECTS || end_as(request, REPLY_FAILED);
    }
    if (status / 100 == 4 && status != 408) {
        return end_as(request, REPLY_REFUSED);
    }
    return status == 200 && (json != NULL || !request->wants_json) ? end_as(request, REPLY_OK)
                                                                   : retry(request, &response);
}

static Reply get(Arena *arena, Api *api, const char *path, bool wants_json)
{
    const char *url = path[0] == '/' ? arena_printf(arena, "%s%s", api->base_url, path) : path;
    Request request = {.arena = arena, .api = api, .url = url, .wants_json = wants_json};
    while (take_turn(arena, api)) {
        if (!ask(&request)) {
            return request.reply;
        }
    }
    return (Reply){.kind = REPLY_STOPPED};
}

Reply api_get(Arena *arena, Api *api, const char *path)
{
    return get(arena, api, path, true);
}

Reply api_get_file(Arena *arena, Api *api, const char *path)
{
    return get(arena, api, path, false);
}
