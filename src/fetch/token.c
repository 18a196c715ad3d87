/* Finds the token for the API's host, and keeps it out of messages. */
#include "ciplan/fetch/token.h"

#include "ciplan/base/shell.h"
#include "ciplan/history/endpoint.h"

#include <stdlib.h>
#include <string.h>

#define GH "`gh auth token`"

static Token token_from(Arena *arena, const char *source, const char *host)
{
    const char *text =
        text_equal(source, GH)
            ? shell_output(arena, "gh auth token --hostname \"$CIPLAN_ARGUMENT\"", host)
            : getenv(source);
    const char *secret = text != NULL ? text_trim(arena, text) : "";
    return secret[0] != '\0' ? (Token){secret, source} : (Token){0};
}

bool token_find(Arena *arena, const char *api_url, Token *token, Diagnostics *diags)
{
    static const char *const FOR_CLOUD[] = {"GH_TOKEN", "GITHUB_TOKEN", GH, NULL};
    /* gh keeps the last two for github.com, but a pipeline on the server may set nothing else. */
    static const char *const FOR_SERVER[] = {
        "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", GH, "GH_TOKEN", "GITHUB_TOKEN", NULL};
    const char *host = api_login_host(arena, api_url);
    bool is_cloud = text_equal(host, "github.com") || text_ends_with(host, ".ghe.com");
    *token = (Token){0};
    for (const char *const *source = is_cloud ? FOR_CLOUD : FOR_SERVER;
         *source != NULL && token->secret == NULL; source++) {
        *token = token_from(arena, *source, host);
    }
    for (const char *at = token->secret; at != NULL && *at != '\0'; at++) {
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~') {
            return diag_error(diags, NOWHERE, "bad-token",
                              "the token from %s holds a blank or another character that no token "
                              "has",
                              token->source);
        }
    }
    return true;
}

const char *token_hide(Arena *arena, const Token *token, const char *text)
{
    Buffer hidden = {.arena = arena};
    for (const char *found = NULL;
         token->secret != NULL && (found = strstr(text, token->secret)) != NULL;
         text = found + strlen(token->secret)) {
        buffer_printf(&hidden, "%.*s***", (int)(found - text), text);
    }
    buffer_puts(&hidden, text);
    return buffer_text(&hidden);
}
