/* --shards. */
#include "ciplan/edit/editor.h"

#include <stdlib.h>

enum { MOST_SHARDS = 256 };

static int last_first(const void *a, const void *b)
{
    return ORDER(((const ShardTotal *)b)->start, ((const ShardTotal *)a)->start);
}

static const Node *shard_values(Arena *arena, const ShardAxis *axis, int count)
{
    const Node *list = node_of_kind(arena, NODE_LIST, STYLE_FLOW);
    for (int shard = axis->first; shard < axis->first + count; shard++) {
        Node *value =
            node_of_string(arena, axis->fractional ? arena_printf(arena, "%d/%d", shard, count)
                                                   : arena_printf(arena, "%d", shard));
        value->kind = axis->values->items[0]->kind;
        value->number = value->kind == NODE_NUMBER ? shard : 0;
        list = node_with_inserted(arena, list, list->count, NULL, value);
    }
    return list;
}

const Source *edit_shard_count(Arena *arena, const Workflow *workflow, const Job *job,
                               const ShardAxis *axis, int count, Diagnostics *diags)
{
    const Source *source = workflow->source;
    ShardTotals totals = shard_totals_find(arena, workflow, job, axis);
    SORT(totals, last_first);
    size_t edited_from = source->length;
    EACH (total, totals) {
        if (total->end <= edited_from) {
            source = patch_span(arena, source, total->start, total->end,
                                arena_printf(arena, "%d", count));
            edited_from = total->start;
        }
    }
    return patch_set_node(arena, source,
                          KEY_PATH(arena, "jobs", job->id, "strategy", "matrix", axis->name),
                          shard_values(arena, axis, count), diags);
}

typedef struct {
    const Workflow *file;
    const Job *job;
    ShardAxis axis;
} Sharded;

/* In the job itself, else in the first job with shards of a workflow of this repository that it
 * calls. */
static bool find_shards(const Editor *editor, const char *path, const char *id, Sharded *found)
{
    const Workflow *file = project_find(editor->project, path);
    const Job *job = file != NULL ? job_find(file, id) : NULL;
    if (job == NULL) {
        return false;
    }
    *found = (Sharded){file, .job = job};
    if (shard_axis_find(job, setting_lookup(&editor->scope->settings->shards, id), &found->axis)) {
        return true;
    }
    for (size_t i = 0; job->callee != NULL && i < job->callee->jobs.count; i++) {
        if (find_shards(editor, job->callee->path, job->callee->jobs.items[i].id, found)) {
            return true;
        }
    }
    return false;
}

static bool find_target_shards(const Editor *editor, const Target *target, Sharded *found)
{
    return find_shards(editor, target->job->workflow->path, target->job->job->id, found);
}

int edit_present_shards(Arena *arena, const Project *project, const EditScope *scope,
                        const char *name)
{
    Editor editor = {arena, project, scope, .option = ""};
    name = edit_split_file(arena, name, &editor.file);
    Selection selection;
    Sharded sharded;
    bool found = editor_select(&editor, name, &selection) && selection.targets.count == 1 &&
                 find_target_shards(&editor, &selection.targets.items[0], &sharded);
    return found ? sharded.axis.count : 0;
}

bool edit_shards(Editor *editor, const char *name, const char *count)
{
    char *end = NULL;
    long shards = strtol(count, &end, 10);
    if (end == count || *end != '\0' || shards < 1 || shards > MOST_SHARDS) {
        return editor_fail(editor, NOWHERE, "the count must be a whole number from 1 to %d",
                           MOST_SHARDS);
    }
    Selection selection;
    if (!editor_select(editor, name, &selection)) {
        return false;
    }
    EACH (target, selection.targets) {
        Sharded found;
        if (!find_target_shards(editor, target, &found)) {
            return editor_fail(editor, target->job->job->key->place,
                               "%s has no shard axis: a matrix key that counts 1..N or 0..N-1, or "
                               "reads i/N, and that its steps use. If it has one, name it under "
                               "`shards` in .github/ciplan.yml",
                               target->job->job->id);
        }
        const Leg *bystander = text_equal(found.file->path, target->job->workflow->path)
                                   ? NULL
                                   : selection_other_call(&selection, found.file);
        if (bystander != NULL) {
            return editor_fail_on_bystander(editor, found.job, bystander);
        }
        if (!editor_save(editor, edit_shard_count(editor->arena, found.file, found.job, &found.axis,
                                                  (int)shards, editor->diags))) {
            return false;
        }
    }
    return true;
}
