#include "ciplan/git/run.h"

#include "ciplan/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

/* `input` may be NULL. Gives the child's id, or -1. */
static pid_t spawn(char *const *command, FILE *input, const int output[2])
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0) {
        return -1;
    }
    if (input != NULL) {
        posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
    } else {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    posix_spawn_file_actions_addclose(&actions, output[0]);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child = -1;
    int failure = posix_spawnp(&child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure == 0 ? child : -1;
}

static bool read_all(int descriptor, Buffer *buffer)
{
    char block[16384];
    for (;;) {
        ssize_t got = read(descriptor, block, sizeof block);
        if (got > 0) {
            buffer_append(buffer, block, (size_t)got);
        } else if (got == 0 || errno != EINTR) {
            return got == 0;
        }
    }
}

static bool ended_well(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static Blob capture(Arena *arena, char *const *command, FILE *input)
{
    int output[2];
    if (pipe(output) != 0) {
        return (Blob){0};
    }
    pid_t child = spawn(command, input, output);
    close(output[1]);
    Buffer printed = {.arena = arena};
    bool whole = child > 0 && read_all(output[0], &printed);
    close(output[0]);
    if (child <= 0 || !ended_well(child) || !whole) {
        return (Blob){0};
    }
    return (Blob){buffer_text(&printed), printed.length};
}

Blob git_run(Arena *arena, const char *folder, const char *const *arguments, Blob input)
{
    VEC(char *) command = {0};
    const char *const *lists[] = {GIT_ARGUMENTS("git", "--no-optional-locks", "-C", folder),
                                  arguments};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *const *word = lists[i]; *word != NULL; word++) {
            PUSH(arena, command, arena_strdup(arena, *word));
        }
    }
    PUSH(arena, command, NULL);
    if (input.length == 0) {
        return capture(arena, command.items, NULL);
    }
    /* A file, where a pipe could fill while git waits for its output to be read. */
    FILE *file = tmpfile();
    if (file == NULL) {
        return (Blob){0};
    }
    Blob printed = {0};
    if (fwrite(input.data, 1, input.length, file) == input.length && fflush(file) == 0 &&
        lseek(fileno(file), 0, SEEK_SET) == 0) {
        printed = capture(arena, command.items, file);
    }
    fclose(file);
    return printed;
}

const char *git_line(Arena *arena, const char *folder, const char *const *arguments)
{
    Blob printed = git_run(arena, folder, arguments, (Blob){0});
    if (printed.length == 0) {
        return NULL;
    }
    return arena_strndup(arena, printed.data, strcspn(printed.data, "\n"));
}
