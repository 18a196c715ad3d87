/* The token that a fetch sends. */
#ifndef CIPLAN_FETCH_TOKEN_H
#define CIPLAN_FETCH_TOKEN_H

#include "ciplan/base/diag.h"

typedef struct {
    const char *secret; /* NULL if there is none */
    const char *source; /* where it came from, for messages */
} Token;

/* From the environment or from gh's login; the host's own comes first. Finding none is no error. */
bool token_find(Arena *arena, const char *api_url, Token *token, Diagnostics *diags);
/* `text` without the secret, for whatever a server may have echoed. */
const char *token_hide(Arena *arena, const Token *token, const char *text);

#endif
