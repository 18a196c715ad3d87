/* Single GET requests to one origin, on libcurl. No request goes to any other origin, so neither
 * does the token. */
#ifndef CIPLAN_FETCH_HTTP_H
#define CIPLAN_FETCH_HTTP_H

#include "ciplan/base/text.h"

typedef struct Http Http;

typedef enum {
    HTTP_ANSWERED,
    HTTP_BROKEN_OFF,  /* worth another try */
    HTTP_UNREACHABLE, /* no such host, no connection or no trust */
    HTTP_OTHER_ORIGIN
} HttpOutcome;

typedef struct {
    HttpOutcome outcome;
    const char *failure; /* unless it was answered */
    long status;
    Buffer body;
    const char *redirect, *next_page; /* may be NULL */
    /* From headers; NAN if absent. The reset counts from the server's own clock. */
    double retry_after_seconds, requests_left, reset_seconds;
} Response;

/* `token` may be NULL. Gives NULL if libcurl cannot start, or `base_url` is no URL. */
Http *http_open(Arena *arena, const char *base_url, const char *token);
void http_close(Http *http);
Response http_get(Arena *arena, Http *http, const char *url, const char *accept);

/* Percent-encodes all but letters, digits, `-._~` and slashes. */
const char *url_escape(Arena *arena, const char *text);

#endif
