/* Turns a leg's matrix values into text, and compares them. */
#include "ciplan/workflow/axes.h"

#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(((const Axis *)a)->name, ((const Axis *)b)->name);
}

/* An object or a list stands for its leaves, as it does in a leg's name. */
static void append_leaves(Buffer *text, const Value *value)
{
    if (value->kind == VALUE_ARRAY || value->kind == VALUE_OBJECT) {
        EACH (item, value->items) {
            append_leaves(text, *item);
        }
    } else {
        buffer_puts(text, text->length > 0 ? ", " : "");
        buffer_puts(text, value_text(text->arena, value));
    }
}

Axes axes_merge(Arena *arena, const Axes *of_caller, const Value *own)
{
    Axes axes = {0};
    EACH (axis, *of_caller) {
        PUSH(arena, axes, (Axis){arena_printf(arena, "/%s", axis->name), axis->value});
    }
    for (size_t i = 0; own != NULL && i < own->keys.count; i++) {
        Buffer text = {.arena = arena};
        append_leaves(&text, own->items.items[i]);
        PUSH(arena, axes, (Axis){text_lower(arena, own->keys.items[i]), buffer_text(&text)});
    }
    SORT(axes, by_name);
    return axes;
}

const char *axes_value(const Axes *axes, const char *name)
{
    EACH (axis, *axes) {
        if (text_equal_nocase(axis->name, name)) {
            return axis->value;
        }
    }
    return NULL;
}

size_t axes_shared(const Axes *a, const Axes *b)
{
    size_t shared = 0;
    EACH (axis, *a) {
        shared += text_equal(axis->value, axes_value(b, axis->name));
    }
    return shared;
}
