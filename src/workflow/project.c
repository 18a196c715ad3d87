/* Loads files once each and joins calls to their callees. A project made from another shares every
 * Workflow that neither changed nor calls one that did. */
#include "ciplan/workflow/project.h"

#include "ciplan/base/file.h"
#include "ciplan/workflow/compiled.h"

#include <errno.h>
#include <string.h>

typedef struct {
    const Workflow *workflow; /* NULL if it is out of reach, and while `loading` */
    bool loading;
} Entry;

typedef struct {
    Arena *arena;
    Diagnostics *diags;
    Project *project;
    const Project *earlier; /* or NULL */
    const char *root;       /* where to look for callees that are not among the files, or NULL */
    Map sources, entries;   /* both by path */
} Loader;

static const char FOLDER[] = ".github/workflows";

const Source *project_read_file(Arena *arena, const char *root, const char *path,
                                Diagnostics *diags)
{
    return source_read(arena, path_join(arena, root, path), path, WORKFLOW_MAX_BYTES, diags);
}

Sources project_read_files(Arena *arena, const char *root, Diagnostics *diags)
{
    Sources files = {0};
    Strings names = {0};
    const char *folder = path_join(arena, root, FOLDER);
    if (!folder_list(arena, folder, &names) && errno != ENOENT && errno != ENOTDIR) {
        diag_error(diags, (Place){.file = folder}, "unreadable", "cannot list this folder: %s",
                   strerror(errno));
    }
    EACH (name, names) {
        /* Editors and macOS leave hidden companions of a file beside it. */
        bool is_companion = text_starts_with(*name, "._") || text_starts_with(*name, ".#");
        if ((text_ends_with(*name, ".yml") || text_ends_with(*name, ".yaml")) && !is_companion &&
            !file_is_folder(path_join(arena, folder, *name))) {
            const Source *file =
                project_read_file(arena, root, path_join(arena, FOLDER, *name), diags);
            if (file != NULL) {
                PUSH(arena, files, file);
            }
        }
    }
    return files;
}

/* Somebody else's file may be newer or older than the call, so its faults are only warnings. */
static void merge_as_warnings(Diagnostics *into, const Diagnostics *from, const char *note)
{
    EACH (diagnostic, from->list) {
        if (diagnostic->severity == SEVERITY_ERROR) {
            diag_warn(into, diagnostic->place, diagnostic->code, "%s (%s)", diagnostic->text, note);
        }
    }
}

static const Workflow *link_calls(Loader *loader, const Workflow *workflow, bool linked_before,
                                  const CallTarget *home);

static Workflow *read_file(const Loader *loader, const Source *source, Diagnostics *diags)
{
    Workflow *workflow = workflow_read(loader->arena, source, diags);
    workflow->actions = loader->project->remote.actions;
    return workflow;
}

static const Entry *load_remote(Loader *loader, CallTarget target)
{
    Arena *arena = loader->arena;
    Project *project = loader->project;
    const char *key = arena_printf(arena, "%s/%s@%s", target.repository, target.path, target.ref);
    Entry *entry = map_get(&project->remote_workflows, key);
    if (entry == NULL && loader->earlier != NULL) {
        entry = map_get(&loader->earlier->remote_workflows, key);
    }
    if (entry != NULL) {
        map_put(arena, &project->remote_workflows, key, entry);
        return entry;
    }
    entry = NEW(arena, Entry);
    map_put(arena, &project->remote_workflows, key, entry);
    Diagnostics own = {.arena = arena};
    const Source *source =
        project->remote.read == NULL
            ? NULL
            : project->remote.read(project->remote.state, arena, target.repository, target.path,
                                   target.ref, &own);
    if (source != NULL) {
        Diagnostics *diags = loader->diags;
        loader->diags = &own;
        entry->loading = true;
        Workflow *read = read_file(loader, source, &own);
        read->path = arena_printf(arena, "%s/%s", target.repository, target.path);
        const Workflow *workflow = link_calls(loader, read, false, &target);
        *entry = (Entry){.workflow = workflow->broken ? NULL : workflow};
        loader->diags = diags;
    }
    merge_as_warnings(loader->diags, &own, "so this called workflow counts as out of reach");
    return entry;
}

static const Entry *load_local(Loader *loader, const char *path)
{
    Arena *arena = loader->arena;
    Entry *entry = map_get(&loader->entries, path);
    if (entry != NULL) {
        return entry;
    }
    entry = NEW(arena, Entry);
    map_put(arena, &loader->entries, path, entry);
    const Source *source = map_get(&loader->sources, path);
    if (source == NULL && loader->root != NULL &&
        file_exists(path_join(arena, loader->root, path))) {
        source = project_read_file(arena, loader->root, path, loader->diags);
        if (source != NULL) {
            PUSH(arena, loader->project->files, source);
        }
    }
    if (source != NULL) {
        const Workflow *before =
            loader->earlier != NULL ? project_find(loader->earlier, path) : NULL;
        bool unchanged = before != NULL && before->source == source;
        entry->loading = true;
        const Workflow *workflow = link_calls(
            loader, unchanged ? before : read_file(loader, source, loader->diags), unchanged, NULL);
        *entry = (Entry){.workflow = workflow};
    }
    return entry;
}

/* `home` is where a remote caller lies, since its ./ means that repository. */
static Entry load_callee(Loader *loader, const Job *job, const CallTarget *home)
{
    CallTarget target = job->templates->target;
    if (target.path == NULL) {
        return (Entry){0};
    }
    if (target.repository == NULL && home != NULL) {
        target = (CallTarget){home->repository, target.path, home->ref};
    }
    return *(target.repository != NULL ? load_remote(loader, target)
                                       : load_local(loader, target.path));
}

static void report_missing(const Loader *loader, Scope *scope, const Job *job, Place place)
{
    const char *path = job->templates->target.path;
    Strings names = {0};
    if (loader->root != NULL) {
        folder_list(scope->arena, path_join(scope->arena, loader->root, FOLDER), &names);
    }
    EACH (file, loader->project->files) {
        PUSH(scope->arena, names, path_basename((*file)->path));
    }
    diag_error(scope->diags, place, "bad-call", "there is no workflow %s%s", path,
               suggestion(scope->arena, path_basename(path), names.items, names.count));
}

static void check_call(const Loader *loader, Scope *scope, const Job *job, Entry callee,
                       bool in_remote)
{
    Place place = node_get(job->node, "uses")->place;
    bool is_remote = in_remote || job->templates->target.repository != NULL;
    if (callee.loading) {
        diag_error(scope->diags, place, "call-cycle",
                   "this call makes a cycle: %s ends up calling itself", job->uses);
    } else if (job->callee == NULL) {
        if (!is_remote) {
            report_missing(loader, scope, job, place);
        }
    } else if (job->callee->broken) {
        diag_error(scope->diags, place, "bad-call", "the called workflow %s has errors",
                   job->callee->path);
    } else if (triggers_find(&job->callee->triggers, "workflow_call") == NULL) {
        diag_error(scope->diags, place, "bad-call",
                   "%s cannot be called: its \"on\" lacks workflow_call", job->callee->path);
    } else if (is_remote) {
        Diagnostics own = {.arena = scope->arena};
        inputs_check_call(&(Scope){.arena = scope->arena, .diags = &own}, job);
        merge_as_warnings(scope->diags, &own, "is the copy of it up to date?");
    } else {
        inputs_check_call(scope, job);
    }
}

static void add_callees(Arena *arena, const Workflow *workflow, Strings *paths)
{
    EACH (job, workflow->jobs) {
        if (job->callee != NULL && paths->count <= WORKFLOW_MAX_CALLEES &&
            !strings_contain(paths, job->callee->path)) {
            PUSH(arena, *paths, job->callee->path);
            add_callees(arena, job->callee, paths);
        }
    }
}

static void check_call_limits(Scope *scope, Workflow *workflow)
{
    const Job *deepest = NULL;
    workflow->call_depth = 0;
    EACH (job, workflow->jobs) {
        if (job->callee != NULL && job->callee->call_depth >= workflow->call_depth) {
            workflow->call_depth = job->callee->call_depth + 1;
            deepest = job;
        }
    }
    if (deepest == NULL || scope->diags->error_count > 0) {
        return;
    }
    Place place = node_get(deepest->node, "uses")->place;
    Strings callees = {0};
    add_callees(scope->arena, workflow, &callees);
    if (workflow->call_depth >= WORKFLOW_MAX_LEVELS) {
        diag_error(scope->diags, place, "limit",
                   "calls nest deeper than GitHub's limit of %d levels of workflows",
                   WORKFLOW_MAX_LEVELS);
    } else if (callees.count > WORKFLOW_MAX_CALLEES) {
        diag_error(scope->diags, place, "limit",
                   "this workflow calls more than GitHub's limit of %d other files",
                   WORKFLOW_MAX_CALLEES);
    }
}

static bool claims_a_group(const Job *job)
{
    const Workflow *callee = job->callee;
    return job->templates->concurrency != NULL ||
           (callee != NULL && (callee->templates->concurrency != NULL || callee->has_inner_groups));
}

static const Workflow *link_calls(Loader *loader, const Workflow *workflow, bool linked_before,
                                  const CallTarget *home)
{
    Arena *arena = loader->arena;
    size_t count = workflow->jobs.count;
    Entry *callees = NEW_ARRAY(arena, Entry, count);
    bool differs = false;
    for (size_t i = 0; i < count; i++) {
        const Job *job = &workflow->jobs.items[i];
        callees[i] = load_callee(loader, job, home);
        differs = differs || callees[i].workflow != job->callee ||
                  (!linked_before && job->templates->target.path != NULL);
    }
    if (!differs) {
        return workflow;
    }
    Workflow *linked = arena_copy(arena, workflow, 1, sizeof *workflow);
    linked->jobs.items = arena_copy(arena, workflow->jobs.items, count, sizeof(Job));
    linked->jobs.capacity = count;
    Diagnostics own = {.arena = arena};
    Scope scope = {.arena = arena, .diags = &own};
    linked->has_inner_groups = false;
    for (size_t i = 0; i < count; i++) {
        Job *job = &linked->jobs.items[i];
        job->callee = callees[i].workflow;
        linked->has_inner_groups |= claims_a_group(job);
        if (job->templates->target.path != NULL && own.error_count < WORKFLOW_MAX_ERRORS) {
            check_call(loader, &scope, job, callees[i], home != NULL);
        }
    }
    check_call_limits(&scope, linked);
    linked->broken = linked->templates->has_errors || own.error_count > 0;
    diag_merge(loader->diags, &own);
    return linked;
}

static const Project *load(Loader loader, Sources files, RemoteReader remote)
{
    Arena *arena = loader.arena;
    Project *project = loader.project = NEW(arena, Project);
    project->remote = remote;
    EACH (file, files) {
        PUSH(arena, project->files, *file);
        map_put(arena, &loader.sources, (*file)->path, *file);
    }
    /* Callees that are found on disk join the files meanwhile. */
    for (size_t i = 0; i < project->files.count; i++) {
        const Workflow *workflow = load_local(&loader, project->files.items[i]->path)->workflow;
        PUSH(arena, project->workflows, workflow);
    }
    return project;
}

const Project *project_load(Arena *arena, Sources files, RemoteReader remote, Diagnostics *diags)
{
    return load((Loader){.arena = arena, .diags = diags}, files, remote);
}

const Project *project_load_with_callees(Arena *arena, const char *root, Sources files,
                                         RemoteReader remote, Diagnostics *diags)
{
    return load((Loader){.arena = arena, .diags = diags, .root = root}, files, remote);
}

const Project *project_with_file(Arena *arena, const Project *project, const Source *file,
                                 Diagnostics *diags)
{
    Sources files = {0};
    EACH (old, project->files) {
        PUSH(arena, files, text_equal((*old)->path, file->path) ? file : *old);
    }
    if (project_find(project, file->path) == NULL) {
        PUSH(arena, files, file);
    }
    return project_with_files(arena, project, files, diags);
}

const Project *project_with_files(Arena *arena, const Project *earlier, Sources files,
                                  Diagnostics *diags)
{
    return load((Loader){.arena = arena, .diags = diags, .earlier = earlier}, files,
                earlier->remote);
}

const Workflow *project_find(const Project *project, const char *path)
{
    EACH (workflow, project->workflows) {
        if (text_equal((*workflow)->path, path)) {
            return *workflow;
        }
    }
    return NULL;
}
