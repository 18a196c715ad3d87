/* Only strings go in and out: nothing here opens a connection. */
#include "ciplan/base/file.h"
#include "ciplan/history/endpoint.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* "REPOSITORY URL", or the error. */
static const char *chosen(Arena *arena, EndpointClues clues)
{
    Diagnostics diags = {.arena = arena};
    Endpoint endpoint = {0};
    if (!endpoint_choose(arena, &clues, &endpoint, &diags)) {
        return arena_printf(arena, "%s: %s", diags.list.items->code, diags.list.items->text);
    }
    return arena_printf(arena, "%s %s", endpoint.repository, endpoint.api_url);
}

static void the_first_clue_names_the_repository(void **state)
{
    EndpointClues clues = {
        "a/operand", "a/setting", "a/stored", {"github.com", "a/remote"}, "a/ci"};
    const char **order[] = {&clues.operand, &clues.setting, &clues.stored, &clues.remote.repository,
                            &clues.running_in};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        assert_string_equal(chosen(*state, clues),
                            arena_printf(*state, "%s https://api.github.com", *order[i]));
        *order[i] = NULL;
    }
    assert_true(text_starts_with(chosen(*state, clues), "no-repository"));
    clues.operand = "https://github.com/acme/app.git";
    assert_string_equal(chosen(*state, clues), "acme/app https://api.github.com");
}

static void a_remote_never_decides_where_the_token_goes(void **state)
{
    EndpointClues clues = {.remote = {"git.example", "a/b"}};
    assert_non_null(strstr(chosen(*state, clues), "add --api-url https://git.example/api/v3"));
    clues.api_url = "https://git.example/api/v3/";
    assert_string_equal(chosen(*state, clues), "a/b https://git.example/api/v3");
    clues = (EndpointClues){.remote = {"github.com-work", "a/b"}};
    assert_string_equal(chosen(*state, clues), "a/b https://api.github.com");
}

static void an_alias_is_the_host_that_ssh_takes_it_for(void **state)
{
    static const char SSH[] = "#!/bin/sh\necho user git\ncase $3 in\n"
                              "work) echo hostname ssh.github.com;;\n"
                              "ghe) echo hostname git.example;;\n"
                              "*) echo hostname $3;;\nesac\n";
    char folder[] = "/tmp/ciplan-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *ssh = path_join(*state, folder, "ssh");
    assert_true(file_write_atomic(ssh, SSH, strlen(SSH), NULL) && chmod(ssh, 0700) == 0);
    assert_int_equal(setenv("PATH", folder, 1), 0);
    const char *work = chosen(*state, (EndpointClues){.remote = {"work", "a/b"}});
    const char *ghe = chosen(*state, (EndpointClues){.remote = {"ghe", "a/b"}});
    const char *unknown = chosen(*state, (EndpointClues){.remote = {"box", "a/b"}});
    assert_true(unlink(ssh) == 0 && rmdir(folder) == 0);
    assert_string_equal(work, "a/b https://api.github.com");
    assert_non_null(strstr(ghe, "add --api-url https://git.example/api/v3"));
    assert_non_null(strstr(unknown, "a/b is on box"));
}

static void plain_http_is_for_this_machine_alone(void **state)
{
    const char *refused[] = {"http://git.example",
                             "http://localhost.example",
                             "file:///tmp",
                             "http://localhost:1@git.example",
                             "https://me:secret@git.example",
                             ""};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *result = chosen(*state, (EndpointClues){"a/b", .api_url = refused[i]});
        assert_true(text_starts_with(result, "bad-api-url"));
        assert_null(strstr(result, "secret"));
    }
    assert_string_equal(chosen(*state, (EndpointClues){"a/b", .api_url = "http://[::1]:80/x"}),
                        "a/b http://[::1]:80/x");
}

static void names_are_safe_in_paths_and_urls(void **state)
{
    (void)state;
    const char *refused[] = {"", "a", "a/", "/b", "a/b/c", "../b", "a/..", "a/b?c", "a b/c"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(is_repository_name(refused[i]));
    }
    assert_true(is_repository_name("My-org_1/.github"));
}

static void gh_is_asked_for_the_host_of_the_login(void **state)
{
    assert_string_equal(api_login_host(*state, "https://api.github.com"), "github.com");
    assert_string_equal(api_login_host(*state, "https://api.acme.ghe.com"), "acme.ghe.com");
    assert_string_equal(api_login_host(*state, "https://API.example/api/v3"), "api.example");
}

int main(void)
{
    (void)setenv("PATH", "/nonexistent", 1); /* away from the user's own ssh and its settings */
    const struct CMUnitTest tests[] = {
        UNIT(the_first_clue_names_the_repository),
        UNIT(a_remote_never_decides_where_the_token_goes),
        UNIT(an_alias_is_the_host_that_ssh_takes_it_for),
        UNIT(plain_http_is_for_this_machine_alone),
        UNIT(names_are_safe_in_paths_and_urls),
        UNIT(gh_is_asked_for_the_host_of_the_login),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
