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

static bool find_axis(const Editor *editor, const Job *job, ShardAxis *axis)
{
    return shard_axis_find(job, setting_lookup(&editor->scope->settings->shards, job->id), axis);
}

int edit_present_shards(Arena *arena, const Project *project, const EditScope *scope,
                        const char *name)
{
    Editor editor = {arena, project, scope, .option = ""};
    name = edit_split_file(arena, name, &editor.file);
    Selection selection;
    ShardAxis axis;
    bool found = editor_select(&editor, name, &selection) && selection.targets.count == 1 &&
                 find_axis(&editor, selection.targets.items[0].job->job, &axis);
    return found ? axis.count : 0;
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
        const Workflow *file = project_find(editor->project, target->job->workflow->path);
        const Job *job = editor_job(file, target->job->job->id);
        ShardAxis axis;
        if (job == NULL || !find_axis(editor, job, &axis)) {
            return editor_fail(editor, target->job->job->key->place,
                               "%s has no shard axis: a matrix key that counts 1..N or 0..N-1, or "
                               "reads i/N, and that its steps use. If it has one, name it under "
                               "`shards` in .github/ciplan.yml",
                               target->job->job->id);
        }
        if (!editor_save(editor, edit_shard_count(editor->arena, file, job, &axis, (int)shards,
                                                  editor->diags))) {
            return false;
        }
    }
    return true;
}
