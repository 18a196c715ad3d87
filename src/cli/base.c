/* Chooses and reads the "before" of a comparison. */
#include "ciplan/cli/base.h"

#include "ciplan/base/file.h"
#include "ciplan/edit/unified.h"

/* The workflow that a file stands in for: the named one, the only one, or that of its name. */
static const char *path_stood_for(const Session *session, const Snapshot *after, const char *file)
{
    if (session->named.count > 0) {
        return session->named.count == 1 ? session->named.items[0] : NULL;
    }
    EACH (source, after->files) {
        if (after->files.count == 1 ||
            text_equal(path_basename((*source)->path), path_basename(file))) {
            return (*source)->path;
        }
    }
    return NULL;
}

static bool read_file(Session *session, const Snapshot *after, const char *file, Base *base)
{
    Cli *cli = session->cli;
    const char *path = path_stood_for(session, after, file);
    if (path == NULL) {
        cli_usage_error(cli, "--base %s is one file, so name the one WORKFLOW that it stands for",
                        file);
        return false;
    }
    Source *stand_in = source_read(cli->arena, file, file, WORKFLOW_MAX_BYTES, &cli->diags);
    if (stand_in == NULL) {
        return false;
    }
    /* Its errors are shown under its own name. */
    if (yaml_read(cli->arena, stand_in, &cli->diags) == NULL) {
        return false;
    }
    stand_in->path = path;
    EACH (source, after->files) {
        PUSH(cli->arena, base->snapshot.files,
             text_equal((*source)->path, path) ? stand_in : *source);
    }
    if (sources_find(&after->files, path) == NULL) {
        PUSH(cli->arena, base->snapshot.files, stand_in);
    }
    base->snapshot.settings = after->settings;
    return true;
}

/* A copy of the repository, of its .github or of its workflows. False if it holds none. */
static bool read_folder(Session *session, const Snapshot *after, const char *folder, Base *base)
{
    Cli *cli = session->cli;
    Arena *arena = cli->arena;
    if (file_is_folder(path_join(arena, folder, WORKFLOWS_FOLDER))) {
        base->snapshot = snapshot_of_folder(arena, folder, &session->named, &cli->diags);
    } else {
        const char *inner = path_join(arena, folder, path_basename(WORKFLOWS_FOLDER));
        base->snapshot.files =
            snapshot_of_loose_files(arena, file_is_folder(inner) ? inner : folder, &cli->diags);
        if (base->snapshot.files.count == 0) {
            return false;
        }
    }
    if (base->snapshot.settings == NULL) {
        base->snapshot.settings = after->settings;
    }
    return true;
}

bool base_choose(Session *session, const Snapshot *after, Base *base)
{
    Cli *cli = session->cli;
    const char *given = cli_text(cli, OPTION_BASE);
    *base = (Base){.label = given};
    if (cli_has(cli, OPTION_STAGED) && !base_index_is_merged(session)) {
        return false;
    }
    if (given == NULL && session->has_edits) {
        *base = (Base){*after, cli_has(cli, OPTION_STAGED) ? "the index" : "the files as they are",
                       .is_after = true};
        return true;
    }
    if (given != NULL && file_is_folder(given)) {
        if (read_folder(session, after, given, base)) {
            return true;
        }
    } else if (given != NULL && file_exists(given)) {
        return read_file(session, after, given, base);
    }
    BaseCommit found = {0};
    if (given != NULL ? !base_commit_named(session, given, &found)
                      : !base_commit_by_default(session, &found)) {
        return false;
    }
    *base = (Base){.label = found.label, .commit = found.commit};
    if (found.commit == NULL) {
        base->snapshot.settings = after->settings;
        return true;
    }
    return snapshot_of_git(cli->arena, session->root, found.commit, &session->named,
                           &base->snapshot, &cli->diags);
}
