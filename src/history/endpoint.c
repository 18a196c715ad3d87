/* Chooses the repository and the API to fetch from, and checks both. */
#include "ciplan/history/endpoint.h"

#include "ciplan/base/shell.h"

#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_." DIGITS

/* 0 for "." and "..". */
static size_t name_length(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    return length <= 2 && strspn(text, ".") == length ? 0 : length;
}

bool is_repository_name(const char *text)
{
    size_t owner = text != NULL ? name_length(text) : 0;
    size_t name = owner > 0 && text[owner] == '/' ? name_length(text + owner + 1) : 0;
    return name > 0 && text[owner + 1 + name] == '\0';
}

static const char *after_scheme(const char *url)
{
    const char *mark = strstr(url, "://");
    return mark != NULL ? mark + strlen("://") : url;
}

bool url_is_loopback(const char *url)
{
    static const char *const HOSTS[] = {"127.0.0.1", "localhost", "[::1]"};
    const char *host = after_scheme(url);
    for (size_t i = 0; i < COUNT_OF(HOSTS); i++) {
        if (text_starts_with(host, HOSTS[i])) {
            const char *rest = host + strlen(HOSTS[i]);
            rest += *rest == ':' ? 1 + strspn(rest + 1, DIGITS) : 0;
            return *rest == '/' || *rest == '\0';
        }
    }
    return false;
}

const char *api_login_host(Arena *arena, const char *api_url)
{
    const char *start = after_scheme(api_url);
    const char *host = text_lower(arena, arena_strndup(arena, start, strcspn(start, "/")));
    bool is_cloud = text_equal(host, "api.github.com") ||
                    (text_starts_with(host, "api.") && text_ends_with(host, ".ghe.com"));
    return is_cloud ? host + strlen("api.") : host;
}

static bool is_github_com(const char *host)
{
    return text_equal(host, "github.com") || text_ends_with(host, ".github.com") ||
           text_starts_with(host, "github.com-");
}

/* People give hosts other names in ~/.ssh/config. `ssh -G` reads that and connects to nothing. */
static const char *host_behind(Arena *arena, const char *alias)
{
    static const char KEY[] = "\nhostname ";
    const char *settings = !is_github_com(alias) && name_length(alias) == strlen(alias)
                               ? shell_output(arena, "ssh -G -- \"$CIPLAN_ARGUMENT\"", alias)
                               : NULL;
    const char *line = settings != NULL ? strstr(arena_printf(arena, "\n%s", settings), KEY) : NULL;
    return line != NULL ? arena_strndup(arena, line + strlen(KEY), name_length(line + strlen(KEY)))
                        : alias;
}

static bool choose_repository(Arena *arena, const EndpointClues *clues, GitRemote *chosen,
                              Diagnostics *diags)
{
    const char *names[] = {clues->operand, clues->setting, clues->stored, clues->remote.repository,
                           clues->running_in};
    for (size_t i = 0; i < COUNT_OF(names) && chosen->repository == NULL; i++) {
        chosen->repository = names[i];
    }
    if (chosen->repository == NULL) {
        return diag_error(diags, NOWHERE, "no-repository",
                          "no git remote names a repository here: say which, as in "
                          "`ciplan fetch OWNER/REPO`");
    }
    if (clues->operand != NULL) {
        git_remote_parse(arena, clues->operand, chosen);
    } else if (text_equal_nocase(chosen->repository, clues->remote.repository)) {
        chosen->host = clues->remote.host;
    }
    /* A URL may hold a password. */
    return is_repository_name(chosen->repository) ||
           diag_error(diags, NOWHERE, "bad-repository", "\"%s\" is not of the form OWNER/REPO",
                      strchr(chosen->repository, '@') != NULL ? strrchr(chosen->repository, '@') + 1
                                                              : chosen->repository);
}

static bool check_api_url(const char *url, Diagnostics *diags)
{
    if (strpbrk(url, "@?# \t\r\n\\") != NULL) {
        return diag_error(diags, NOWHERE, "bad-api-url",
                          "the API's address must have no user, password, query or blank");
    }
    if (text_starts_with(url, "https://") ||
        (text_starts_with(url, "http://") && url_is_loopback(url))) {
        return true;
    }
    return diag_error(diags, NOWHERE, "bad-api-url",
                      "the API's address must start with https://, so that nobody else can read "
                      "the token; it is \"%s\"",
                      url);
}

bool endpoint_choose(Arena *arena, const EndpointClues *clues, Endpoint *endpoint,
                     Diagnostics *diags)
{
    GitRemote chosen = {0};
    if (!choose_repository(arena, clues, &chosen, diags)) {
        return false;
    }
    chosen.host =
        clues->api_url == NULL && chosen.host != NULL ? host_behind(arena, chosen.host) : NULL;
    if (chosen.host != NULL && !is_github_com(chosen.host)) {
        bool is_cloud = text_ends_with(chosen.host, ".ghe.com");
        return diag_error(diags, NOWHERE, "no-api-url",
                          "%s is on %s: if that is GitHub Enterprise, add --api-url https://%s%s%s "
                          "or set GITHUB_API_URL; for github.com, run `ciplan fetch %s`",
                          chosen.repository, chosen.host, is_cloud ? "api." : "", chosen.host,
                          is_cloud ? "" : "/api/v3", chosen.repository);
    }
    char *url =
        text_trim(arena, clues->api_url != NULL ? clues->api_url : "https://api.github.com");
    while (text_ends_with(url, "/")) {
        url[strlen(url) - 1] = '\0';
    }
    bool is_guess = clues->operand == NULL && clues->setting == NULL && clues->stored == NULL &&
                    !text_equal_nocase(chosen.repository, clues->running_in);
    *endpoint = (Endpoint){chosen.repository, url, is_guess};
    return check_api_url(url, diags);
}
