/* GitHub's REST API, a request at a time: redirects, retries, both kinds of rate limit, and the
 * time and the requests that one fetch may spend. */
#ifndef CIPLAN_FETCH_API_H
#define CIPLAN_FETCH_API_H

#include "ciplan/base/json.h"
#include "ciplan/fetch/http.h"
#include "ciplan/fetch/progress.h"
#include "ciplan/fetch/token.h"

typedef enum {
    STOP_NONE,
    STOP_TIME_LIMIT,
    STOP_SHARE_SPENT,
    STOP_RATE_LIMIT, /* GitHub asks for a longer wait than there is time for */
    STOP_ERROR       /* which has been reported */
} Stop;

typedef struct {
    Http *http;
    const char *base_url;
    Token token;
    const Progress *progress;
    Diagnostics *diags;
    double time_limit_seconds;
    double request_share; /* what it may spend of the requests that the rate limit leaves; 0: any */
    double longest_wait_seconds; /* for a rate limit to lift */

    /* Times are those of api_clock. */
    double started_at, blocked_until;
    size_t requests;
    double most_requests; /* 0 until the first answer tells it */
    bool has_answered;
    Stop stop; /* once set, no more requests are made */
} Api;

typedef enum {
    REPLY_OK,
    REPLY_REFUSED, /* missing, or not this token's to read */
    REPLY_FAILED,  /* even after retries */
    REPLY_STOPPED  /* see Api.stop */
} ReplyKind;

typedef struct {
    ReplyKind kind;
    long status;
    const char *problem; /* for a message, if it was refused or failed */
    Buffer body;
    const cJSON *json;
    const char *next_page; /* a URL, or NULL */
} Reply;

/* Seconds that never run backwards. */
double api_clock(void);
/* `path` starts with a slash, or is the `next_page` of a reply. */
Reply api_get(Arena *arena, Api *api, const char *path);
/* The same for a file's content, as `body` alone. */
Reply api_get_file(Arena *arena, Api *api, const char *path);
/* How much of the time or of the requests is gone, whichever is more: 0 to 1. */
double api_spent_share(const Api *api);
/* Whether it has not stopped, and less than that share is gone. */
bool api_is_within(const Api *api, double share);

#endif
