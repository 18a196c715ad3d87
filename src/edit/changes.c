/* Compares two versions key by key. Lineage tells which file and which job is which. */
#include "ciplan/edit/changes.h"

#include "ciplan/edit/emit.h"
#include "ciplan/edit/unified.h"
#include "ciplan/lineage/lineage.h"
#include "ciplan/workflow/words.h"

static const char PLANNED_JOB_KEYS[] =
    "needs if runs-on timeout-minutes continue-on-error concurrency uses with";
/* These restate a matrix's values or its shard total, so they change along with it. */
static const char BODY_KEYS[] = "steps env name";

bool node_same(const Node *a, const Node *b)
{
    if (!node_is_collection(a) || !node_is_collection(b)) {
        return node_equal(a, b);
    }
    bool same = a->kind == b->kind && a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = (a->kind == NODE_LIST || text_equal(a->keys[i]->text, b->keys[i]->text)) &&
               node_same(a->items[i], b->items[i]);
    }
    return same;
}

bool projects_same(const Project *a, const Project *b)
{
    EACH (workflow, a->workflows) {
        const Workflow *other = project_find(b, (*workflow)->path);
        if (other == NULL || !node_same((*workflow)->root, other->root)) {
            return false;
        }
    }
    return a->workflows.count == b->workflows.count;
}

typedef struct {
    Arena *arena;
    const Workflow *before, *after;
    Changes *changes;
    Strings taken;          /* the paths that some change edits already */
    const Lineage *lineage; /* NULL until a job has a new id */
} FileDiff;

/* The keys of `b`, then those that only `a` has. */
static Strings keys_of_either(Arena *arena, const Node *a, const Node *b)
{
    Strings keys = {0};
    for (size_t i = 0; b != NULL && b->kind == NODE_MAP && i < b->count; i++) {
        PUSH(arena, keys, b->keys[i]->text);
    }
    for (size_t i = 0; a != NULL && a->kind == NODE_MAP && i < a->count; i++) {
        if (node_get(b, a->keys[i]->text) == NULL) {
            PUSH(arena, keys, a->keys[i]->text);
        }
    }
    return keys;
}

static const Node *old_at(const FileDiff *diff, KeyPath path)
{
    return key_path_find(diff->before->root, path);
}

static const Node *new_at(const FileDiff *diff, KeyPath path)
{
    return key_path_find(diff->after->root, path);
}

static bool differs(const FileDiff *diff, KeyPath path)
{
    return !node_same(old_at(diff, path), new_at(diff, path)) &&
           !strings_contain(&diff->taken, key_path_text(diff->arena, path));
}

/* Adds the edit at `path` to the last change. */
static void attach(FileDiff *diff, KeyPath path)
{
    if (differs(diff, path)) {
        Change *change = &diff->changes->items[diff->changes->count - 1];
        PUSH(diff->arena, change->edits, (TreeEdit){path, new_at(diff, path)});
        PUSH(diff->arena, diff->taken, key_path_text(diff->arena, path));
    }
}

/* Down to the first key that differs, as long as both sides have mappings. */
static KeyPath sharpest(const FileDiff *diff, KeyPath path)
{
    const Node *before = old_at(diff, path);
    const Node *after = new_at(diff, path);
    if (before == NULL || after == NULL || before->kind != NODE_MAP || after->kind != NODE_MAP) {
        return path;
    }
    Strings keys = keys_of_either(diff->arena, before, after);
    EACH (key, keys) {
        if (!node_same(node_get(before, *key), node_get(after, *key))) {
            return sharpest(diff, key_path_child(diff->arena, path, *key));
        }
    }
    return path;
}

static void add(FileDiff *diff, const char *job, KeyPath path, const char *text)
{
    PUSH(diff->arena, *diff->changes,
         (Change){diff->after->path, job, sharpest(diff, path), .text = text});
    attach(diff, path);
}

static void add_key(FileDiff *diff, const char *job, KeyPath path)
{
    if (differs(diff, path)) {
        add(diff, job, path,
            change_describe(diff->arena, job, key_path_last(path), old_at(diff, path),
                            new_at(diff, path)));
    }
}

/* The jobs of both sides that need `id` in `side` cannot be edited apart from it. */
static void attach_dependants(FileDiff *diff, const Workflow *side, const char *id)
{
    EACH (job, side->jobs) {
        KeyPath path = KEY_PATH(diff->arena, "jobs", job->id);
        if (strings_contain(&job->needs, id) && old_at(diff, path) != NULL &&
            new_at(diff, path) != NULL) {
            attach(diff, key_path_child(diff->arena, path, "needs"));
        }
    }
}

/* The id, now gone, that a job with a new id had; else NULL. */
static const char *former_id(FileDiff *diff, const Job *job)
{
    Arena *arena = diff->arena;
    if (diff->lineage == NULL) {
        diff->lineage = lineage_of_workflows(arena, diff->before, diff->after);
    }
    const char *id = lineage_job_before(diff->lineage, (JobId){diff->after->path, job->id}).path;
    return id != NULL && new_at(diff, KEY_PATH(arena, "jobs", id)) == NULL &&
                   differs(diff, KEY_PATH(arena, "jobs", id))
               ? id
               : NULL;
}

static void diff_new_job(FileDiff *diff, const Job *job)
{
    Arena *arena = diff->arena;
    const char *old = former_id(diff, job);
    add(diff, job->id, KEY_PATH(arena, "jobs", job->id),
        old != NULL ? arena_printf(arena, "%s renamed to %s", old, job->id)
                    : arena_printf(arena, "job %s added", job->id));
    attach_dependants(diff, diff->after, job->id);
    if (old != NULL) {
        attach(diff, KEY_PATH(arena, "jobs", old));
        attach_dependants(diff, diff->before, old);
    }
}

static void diff_job(FileDiff *diff, const char *id)
{
    Arena *arena = diff->arena;
    KeyPath job = KEY_PATH(arena, "jobs", id);
    KeyPath strategy = key_path_child(arena, job, "strategy");
    KeyPath matrix = key_path_child(arena, strategy, "matrix");
    bool matrix_differs = differs(diff, matrix);
    if (matrix_differs) {
        add(diff, id, matrix, change_describe_matrix(arena, id, diff->before, diff->after));
        if (old_at(diff, matrix) == NULL || new_at(diff, matrix) == NULL) {
            attach(diff, key_path_child(arena, job, "runs-on"));
        }
    }
    Strings body = words_split(arena, BODY_KEYS);
    EACH (key, body) {
        if (matrix_differs) {
            attach(diff, key_path_child(arena, job, *key));
        } else if (!text_equal(*key, "env")) {
            add_key(diff, id, key_path_child(arena, job, *key));
        }
    }
    add_key(diff, id, key_path_child(arena, strategy, "fail-fast"));
    add_key(diff, id, key_path_child(arena, strategy, "max-parallel"));
    Strings planned = words_split(arena, PLANNED_JOB_KEYS);
    EACH (key, planned) {
        add_key(diff, id, key_path_child(arena, job, *key));
    }
}

static void diff_file(FileDiff *diff)
{
    Arena *arena = diff->arena;
    add_key(diff, NULL, KEY_PATH(arena, "on"));
    add_key(diff, NULL, KEY_PATH(arena, "concurrency"));
    add_key(diff, NULL, KEY_PATH(arena, "name"));
    EACH (job, diff->after->jobs) {
        if (old_at(diff, KEY_PATH(arena, "jobs", job->id)) == NULL) {
            diff_new_job(diff, job);
        }
    }
    EACH (job, diff->before->jobs) {
        KeyPath path = KEY_PATH(arena, "jobs", job->id);
        if (new_at(diff, path) == NULL && differs(diff, path)) {
            add(diff, job->id, path, arena_printf(arena, "job %s removed", job->id));
            attach_dependants(diff, diff->before, job->id);
        }
    }
    EACH (job, diff->after->jobs) {
        if (old_at(diff, KEY_PATH(arena, "jobs", job->id)) != NULL) {
            diff_job(diff, job->id);
        }
    }
}

static void add_whole_file(Arena *arena, Changes *changes, const char *path, const Node *root)
{
    Change change = {path, .text = root != NULL ? "workflow added" : "workflow removed"};
    PUSH(arena, change.edits, (TreeEdit){.value = root});
    PUSH(arena, *changes, change);
}

Changes changes_between(Arena *arena, const Project *before, const Project *after)
{
    Changes changes = {0};
    const Lineage *files = lineage_of_files(arena, before, after);
    /* New files come first and removed ones last, so that no call leads nowhere in between. */
    EACH (pair, files->workflows) {
        if (pair->before == NULL && !pair->after->broken) {
            add_whole_file(arena, &changes, pair->after->path, pair->after->root);
        }
    }
    EACH (pair, files->workflows) {
        const Workflow *old = pair->before;
        const Workflow *now = pair->after;
        if (old == NULL || now == NULL || old->broken || now->broken) {
            continue;
        }
        if (!text_equal(old->path, now->path)) {
            PUSH(arena, changes,
                 (Change){now->path, .text = "workflow renamed", .former_file = old->path});
        }
        if (!node_same(old->root, now->root)) {
            diff_file(&(FileDiff){arena, old, now, .changes = &changes});
        }
    }
    EACH (pair, files->workflows) {
        if (pair->after == NULL) {
            add_whole_file(arena, &changes, pair->before->path, NULL);
        }
    }
    return changes;
}

static const Node *with_edit(Arena *arena, const Node *root, KeyPath path, const Node *value)
{
    KeyPath parent_path = key_path_prefix(path, path.count - 1);
    const Node *parent = key_path_find(root, parent_path);
    if (parent == NULL || parent->kind != NODE_MAP) {
        if (value == NULL) {
            return root;
        }
        root = with_edit(arena, root, parent_path, node_of_kind(arena, NODE_MAP, STYLE_BLOCK));
    }
    return tree_with(arena, root, path, value);
}

static const Project *apply_to_file(Arena *arena, const Project *project, const Project *after,
                                    const Change *changes, size_t count)
{
    const char *file = changes[0].file;
    if (changes[0].former_file != NULL) {
        Source *moved = arena_copy(arena, sources_find(&project->files, changes[0].former_file), 1,
                                   sizeof *moved);
        moved->path = file;
        project = project_with_file(
            arena, project_without_file(arena, project, changes[0].former_file), moved, NULL);
    }
    const Source *source = sources_find(&after->files, file);
    if (source == NULL) {
        return project_without_file(arena, project, file);
    }
    const Workflow *workflow = project_find(project, file);
    if (workflow != NULL && workflow->root != NULL) {
        const Node *root = workflow->root;
        for (size_t i = 0; i < count; i++) {
            EACH (edit, changes[i].edits) {
                root = with_edit(arena, root, edit->path, edit->value);
            }
        }
        source = source_of_text(arena, file, emit_document(arena, root));
    }
    return project_with_file(arena, project, source, NULL);
}

const Project *changes_apply(Arena *arena, const Project *project, const Project *after,
                             const Change *changes, size_t count)
{
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || !text_equal(changes[end].file, changes[first].file)) {
            project = apply_to_file(arena, project, after, changes + first, end - first);
            first = end;
        }
    }
    return project;
}

static Place place_of_entry(const Node *collection, size_t index)
{
    return (collection->kind == NODE_MAP ? collection->keys : collection->items)[index]->place;
}

Place place_of_key(const char *file, const Workflow *workflow, const Workflow *before,
                   const Workflow *after, KeyPath path)
{
    const Workflow *twin =
        before != NULL && key_path_find(before->root, path) != NULL ? before : after;
    const Node *node = workflow != NULL ? workflow->root : NULL;
    const Node *twin_node = twin != NULL ? twin->root : NULL;
    Place place = {.file = file, .line = node != NULL};
    EACH (key, path) {
        if (node == NULL) {
            break;
        }
        size_t index = node_index(node, *key);
        size_t twin_index = twin_node != NULL ? node_index(twin_node, *key) : NO_ENTRY;
        if (index == NO_ENTRY) {
            bool has_keys = twin_index != NO_ENTRY && twin_node->kind == NODE_MAP;
            for (size_t i = twin_index; has_keys && i < twin_node->count && index == NO_ENTRY;
                 i++) {
                index = node_index(node, twin_node->keys[i]->text);
            }
            return index != NO_ENTRY ? place_of_entry(node, index) : place;
        }
        place = place_of_entry(node, index);
        node = node->items[index];
        twin_node = twin_index != NO_ENTRY ? twin_node->items[twin_index] : NULL;
    }
    return place;
}
