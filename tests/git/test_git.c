#include "ciplan/git/git.h"

#include "support/unit.h"

static void a_remote_is_read_in_every_spelling(void **state)
{
    static const char *const urls[] = {"https://git.example/owner/name",
                                       "https://user:secret@Git.Example/owner/name.git/",
                                       "git@git.example:owner/name.git", "git.example:/owner/name",
                                       "ssh://git@git.example:22/owner/name"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        GitRemote remote;
        assert_true(git_remote_parse(*state, urls[i], &remote));
        assert_string_equal(remote.host, "git.example");
        assert_string_equal(remote.repository, "owner/name");
    }
}

static void what_names_no_repository_is_no_remote(void **state)
{
    static const char *const urls[] = {"",
                                       "../owner/name",
                                       "/srv/name.git",
                                       "file:///owner/name",
                                       "https://git.example/name",
                                       "https://git.example/a/b/c"};
    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        GitRemote remote;
        assert_false(git_remote_parse(*state, urls[i], &remote));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {UNIT(a_remote_is_read_in_every_spelling),
                                       UNIT(what_names_no_repository_is_no_remote)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
