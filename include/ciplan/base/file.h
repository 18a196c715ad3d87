/* Paths and the file system. */
#ifndef CIPLAN_BASE_FILE_H
#define CIPLAN_BASE_FILE_H

#include "ciplan/base/diag.h"
#include "ciplan/base/text.h"

/* An absolute `name`, or a `folder` of "" or ".", gives `name`. */
const char *path_join(Arena *arena, const char *folder, const char *name);
const char *path_basename(const char *path);
/* "." if the path has no folder. */
const char *path_dirname(Arena *arena, const char *path);

bool file_exists(const char *path);
bool file_is_folder(const char *path);
/* The names in a folder, sorted, without "." and ".."; false with errno set if unreadable. */
bool folder_list(Arena *arena, const char *path, Strings *names);
/* Makes missing parents too. */
bool folder_make(const char *path, Diagnostics *diags);
/* False with errno set. */
bool file_write_all(int descriptor, const char *bytes, size_t length);
/* The file is whole, old or new, whenever the program stops. Keeps its mode and follows links. */
bool file_write_atomic(const char *path, const char *bytes, size_t length, Diagnostics *diags);

#endif
