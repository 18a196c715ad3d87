/* The workflow files that fetch saved in the store. */
#include "ciplan/history/history.h"
#include "ciplan/workflow/project.h"

const Source *saved_file_read(Arena *arena, const SavedFile *file, Diagnostics *diags)
{
    return source_read(arena, file->saved_at, file->path, WORKFLOW_MAX_BYTES, diags);
}
