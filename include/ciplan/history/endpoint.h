/* Which repository history is fetched from, and at which address. Nothing here uses the network. */
#ifndef CIPLAN_HISTORY_ENDPOINT_H
#define CIPLAN_HISTORY_ENDPOINT_H

#include "ciplan/base/diag.h"
#include "ciplan/git/git.h"

/* Each may be NULL. The first that names the repository counts. */
typedef struct {
    const char *operand; /* OWNER/REPO, or the repository's URL */
    const char *setting;
    const char *stored;
    GitRemote remote;
    const char *running_in; /* $GITHUB_REPOSITORY */
    const char *api_url;
} EndpointClues;

typedef struct {
    const char *repository;
    const char *api_url; /* without a last slash */
    bool is_guess;       /* only a git remote named the repository, and may have named a fork */
} Endpoint;

/* An address is never made from a git remote: that would send the token wherever a clone points. */
bool endpoint_choose(Arena *arena, const EndpointClues *clues, Endpoint *endpoint,
                     Diagnostics *diags);

/* OWNER/REPO, safe as part of a URL and of a path. */
bool is_repository_name(const char *text);
bool url_is_loopback(const char *url);
/* The host as gh knows it: github.com for api.github.com. */
const char *api_login_host(Arena *arena, const char *api_url);

#endif
