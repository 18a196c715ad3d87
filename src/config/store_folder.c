/* Finds the store of a checkout or of a linked worktree. */
#include "ciplan/config/store_folder.h"

#include "ciplan/base/file.h"
#include "ciplan/git/run.h"

const char *store_folder(Arena *arena, const char *root)
{
    const char *own = path_join(arena, root, STORE_FOLDER);
    const char *git = path_join(arena, root, ".git");
    if (file_exists(own) || !file_exists(git) || file_is_folder(git)) {
        return own;
    }
    /* A submodule's and a bare repository's have other names, and no checkout around them. */
    const char *common = git_line(arena, root, GIT_ARGUMENTS("rev-parse", "--git-common-dir"));
    return common != NULL && text_equal(path_basename(common), ".git")
               ? path_join(arena, path_dirname(arena, path_join(arena, root, common)), STORE_FOLDER)
               : own;
}
