#include "ciplan/fetch/http.h"

#include "ciplan/history/endpoint.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* GitHub itself gives up on a request after ten seconds. */
enum { CONNECT_SECONDS = 15, STALL_SECONDS = 20, LARGEST_BODY_BYTES = 64 * 1024 * 1024 };

struct Http {
    CURL *curl;
    const char *origin, *authorization;
};

/* NULL if `url` is none. */
static const char *origin_of(Arena *arena, const char *url)
{
    CURLU *parsed = curl_url();
    bool is_fine = curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    const CURLUPart wanted[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    char *parts[COUNT_OF(wanted)] = {0};
    for (size_t i = 0; is_fine && i < COUNT_OF(wanted); i++) {
        is_fine = curl_url_get(parsed, wanted[i], &parts[i], CURLU_DEFAULT_PORT) == CURLUE_OK;
    }
    const char *origin =
        is_fine ? text_lower(arena, arena_printf(arena, "%s://%s:%s", parts[0], parts[1], parts[2]))
                : NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        curl_free(parts[i]);
    }
    curl_url_cleanup(parsed);
    return origin;
}

const char *url_escape(Arena *arena, const char *text)
{
    Buffer escaped = {.arena = arena};
    for (const char *at = text; *at != '\0'; at++) {
        char *spelling = curl_easy_escape(NULL, at, 1);
        buffer_puts(&escaped, *at == '/' || spelling == NULL ? "/" : spelling);
        curl_free(spelling);
    }
    return buffer_text(&escaped);
}

static size_t collect(char *bytes, size_t size, size_t count, void *state)
{
    Buffer *buffer = state;
    if (buffer->length + size * count > LARGEST_BODY_BYTES) {
        return 0;
    }
    buffer_append(buffer, bytes, size * count);
    return size * count;
}

Http *http_open(Arena *arena, const char *base_url, const char *token)
{
    Http *http = NEW(arena, Http);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        return NULL;
    }
    http->curl = curl_easy_init();
    http->origin = origin_of(arena, base_url);
    if (http->curl == NULL || http->origin == NULL) {
        http_close(http);
        return NULL;
    }
    if (token != NULL) {
        http->authorization = arena_printf(arena, "Authorization: Bearer %s", token);
    }
    curl_easy_setopt(http->curl, CURLOPT_USERAGENT, "ciplan");
    curl_easy_setopt(http->curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(http->curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(http->curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(http->curl, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(http->curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(http->curl, CURLOPT_HEADERFUNCTION, collect);
    curl_easy_setopt(http->curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    const char *certificates = getenv("SSL_CERT_FILE");
    if (certificates != NULL && certificates[0] != '\0') {
        curl_easy_setopt(http->curl, CURLOPT_CAINFO, certificates);
    }
    if (url_is_loopback(base_url)) {
        /* On plain HTTP a proxy would see the token. */
        curl_easy_setopt(http->curl, CURLOPT_PROXY, "");
    }
    return http;
}

void http_close(Http *http)
{
    curl_easy_cleanup(http->curl);
    curl_global_cleanup();
}

/* `name` is in lower case. NULL if it is absent. */
static const char *header(const Buffer *headers, const char *name)
{
    Arena *arena = headers->arena;
    const char *start = arena_printf(arena, "\n%s:", name);
    const char *lower = text_lower(arena, buffer_text(headers));
    const char *found = strstr(lower, start);
    if (found == NULL) {
        return NULL;
    }
    const char *value = buffer_text(headers) + (found - lower) + strlen(start);
    return text_trim(arena, arena_strndup(arena, value, strcspn(value, "\r\n")));
}

static double number_in(const char *value)
{
    char *end = NULL;
    double number = value != NULL ? strtod(value, &end) : NAN;
    return value != NULL && end > value && *end == '\0' && number >= 0 && number < 1e12 ? number
                                                                                        : NAN;
}

static double date_in(const char *value)
{
    time_t moment = value != NULL ? curl_getdate(value, NULL) : -1;
    return moment >= 0 ? (double)moment : NAN;
}

/* From `<URL>; rel="prev", <URL>; rel="next"`. */
static const char *next_link(Arena *arena, const char *links)
{
    for (const char *open = links; open != NULL && (open = strchr(open, '<')) != NULL; open++) {
        size_t length = strcspn(open + 1, ">");
        const char *after = open + 1 + length;
        const char *parameters = arena_strndup(arena, after, strcspn(after, "<"));
        if (strstr(parameters, "\"next\"") != NULL || strstr(parameters, "=next") != NULL) {
            return arena_strndup(arena, open + 1, length);
        }
    }
    return NULL;
}

static void read_headers(Response *response, const Buffer *headers)
{
    double now = date_in(header(headers, "date"));
    now = isnan(now) ? (double)time(NULL) : now;
    const char *retry_after = header(headers, "retry-after");
    response->retry_after_seconds =
        isnan(number_in(retry_after)) ? date_in(retry_after) - now : number_in(retry_after);
    response->requests_left = number_in(header(headers, "x-ratelimit-remaining"));
    response->reset_seconds = number_in(header(headers, "x-ratelimit-reset")) - now;
    response->next_page = next_link(headers->arena, header(headers, "link"));
}

static HttpOutcome outcome_of(CURLcode code)
{
    switch (code) {
    case CURLE_OK:
        return HTTP_ANSWERED;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return HTTP_UNREACHABLE;
    default:
        return HTTP_BROKEN_OFF;
    }
}

Response http_get(Arena *arena, Http *http, const char *url, const char *accept)
{
    Response response = {.body.arena = arena};
    Buffer headers = {.arena = arena};
    const char *origin = origin_of(arena, url);
    if (!text_equal(origin, http->origin)) {
        read_headers(&response, &headers);
        response.outcome = HTTP_OTHER_ORIGIN;
        response.failure =
            arena_printf(arena, "%s points on to %s, and ciplan sends the token nowhere else",
                         http->origin, origin != NULL ? origin : "an address that is no URL");
        return response;
    }
    struct curl_slist *sent = curl_slist_append(NULL, arena_printf(arena, "Accept: %s", accept));
    sent = curl_slist_append(sent, "X-GitHub-Api-Version: 2022-11-28");
    sent = http->authorization != NULL ? curl_slist_append(sent, http->authorization) : sent;
    char *detail = arena_alloc(arena, CURL_ERROR_SIZE, 1);
    curl_easy_setopt(http->curl, CURLOPT_URL, url);
    curl_easy_setopt(http->curl, CURLOPT_HTTPHEADER, sent);
    curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, &response.body);
    curl_easy_setopt(http->curl, CURLOPT_HEADERDATA, &headers);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode code = curl_easy_perform(http->curl);
    curl_easy_setopt(http->curl, CURLOPT_ERRORBUFFER, NULL);
    curl_slist_free_all(sent);

    char *redirect = NULL;
    curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &response.status);
    curl_easy_getinfo(http->curl, CURLINFO_REDIRECT_URL, &redirect);
    response.redirect = arena_strdup(arena, redirect);
    response.outcome = outcome_of(code);
    response.failure = detail[0] != '\0' ? detail : curl_easy_strerror(code);
    read_headers(&response, &headers);
    return response;
}
