#include "ciplan/fetch/token.h"

#include "ciplan/history/endpoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_TOKEN = 8192 };

/* The host reaches the shell as a variable, never as part of the command. */
static const char *ask_gh(Arena *arena, const char *host)
{
    if (setenv("GH_HOST", host, 1) != 0) {
        return NULL;
    }
    FILE *gh = popen("gh auth token --hostname \"$GH_HOST\" </dev/null 2>/dev/null", "r");
    if (gh == NULL) {
        return NULL;
    }
    char *line = arena_alloc(arena, LONGEST_TOKEN, 1);
    bool has_line = fgets(line, LONGEST_TOKEN, gh) != NULL;
    return pclose(gh) == 0 && has_line ? line : NULL;
}

static Token token_of(Arena *arena, const char *text, const char *source)
{
    const char *secret = text != NULL ? text_trim(arena, text) : "";
    return secret[0] != '\0' ? (Token){secret, source} : (Token){0};
}

bool token_find(Arena *arena, const char *api_url, Token *token, Diagnostics *diags)
{
    static const char *const VARIABLES[] = {"GH_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"};
    const char *host = api_login_host(arena, api_url);
    bool is_cloud = text_equal(host, "github.com") || text_ends_with(host, ".ghe.com");
    *token = (Token){0};
    for (size_t i = is_cloud ? 1 : 0; i < COUNT_OF(VARIABLES) && token->secret == NULL; i++) {
        *token = token_of(arena, getenv(VARIABLES[i]), VARIABLES[i]);
    }
    if (token->secret == NULL) {
        *token = token_of(arena, ask_gh(arena, host), "`gh auth token`");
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
