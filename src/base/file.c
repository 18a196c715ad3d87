#include "ciplan/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    if (name[0] == '/' || folder[0] == '\0' || text_equal(folder, ".")) {
        return name;
    }
    return arena_printf(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

const char *path_dirname(Arena *arena, const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    while (length > 0 && path[length - 1] != '/') {
        length--;
    }
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    return length > 0 ? arena_strndup(arena, path, length) : ".";
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool folder_list(Arena *arena, const char *path, Strings *names)
{
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return false;
    }
    *names = (Strings){0};
    for (struct dirent *entry = readdir(folder); entry != NULL; entry = readdir(folder)) {
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, "..")) {
            PUSH(arena, *names, arena_strdup(arena, entry->d_name));
        }
    }
    (void)closedir(folder);
    strings_sort(names);
    return true;
}

static bool refuse(Diagnostics *diags, const char *action, const char *path, int cause)
{
    return diag_error(diags, NOWHERE, "cannot-write", "cannot %s %s: %s", action, path,
                      strerror(cause));
}

bool folder_make(const char *path, Diagnostics *diags)
{
    Arena *scratch = arena_create();
    int cause = 0;
    size_t length = strlen(path);
    for (size_t end = 1; end <= length && cause == 0; end++) {
        if (path[end] == '/' || path[end] == '\0') {
            const char *part = arena_strndup(scratch, path, end);
            int failure = mkdir(part, 0777) == 0 ? 0 : errno;
            cause = file_is_folder(part) ? 0 : failure;
        }
    }
    arena_destroy(scratch);
    return cause == 0 || refuse(diags, "make the folder", path, cause);
}

bool file_write_all(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR) {
            return false;
        }
        if (written > 0) {
            bytes += written;
            length -= (size_t)written;
        }
    }
    return true;
}

/* These return 0 or an errno. A device or a pipe cannot be replaced, only written to. */
static int write_in_place(const char *path, const char *bytes, size_t length)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }
    int cause = file_write_all(descriptor, bytes, length) ? 0 : errno;
    (void)close(descriptor);
    return cause;
}

static int write_and_rename(Arena *arena, const char *path, const struct stat *old,
                            const char *bytes, size_t length)
{
    const char *draft = arena_printf(arena, "%s/.%.100s.%ld.tmp", path_dirname(arena, path),
                                     path_basename(path), (long)getpid());
    (void)unlink(draft);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return errno;
    }
    bool written = (old == NULL || fchmod(descriptor, old->st_mode & 07777U) == 0) &&
                   file_write_all(descriptor, bytes, length) && fsync(descriptor) == 0;
    int cause = written ? 0 : errno;
    if (close(descriptor) != 0 && cause == 0) {
        cause = errno;
    }
    if (cause == 0 && rename(draft, path) != 0) {
        cause = errno;
    }
    if (cause != 0) {
        (void)unlink(draft);
    }
    return cause;
}

/* So that Ctrl-C leaves no draft behind. Gives the mask to restore. */
static sigset_t hold_signals(void)
{
    sigset_t held;
    sigset_t before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

bool file_write_atomic(const char *path, const char *bytes, size_t length, Diagnostics *diags)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    int cause = 0;
    if (exists && !S_ISREG(old.st_mode)) {
        cause = write_in_place(path, bytes, length);
    } else {
        Arena *scratch = arena_create();
        char *target = realpath(path, NULL);
        sigset_t mask = hold_signals();
        cause = write_and_rename(scratch, target != NULL ? target : path, exists ? &old : NULL,
                                 bytes, length);
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
        free(target);
        arena_destroy(scratch);
    }
    return cause == 0 || refuse(diags, "write", path, cause);
}
