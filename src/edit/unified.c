#include "ciplan/edit/unified.h"

#include "ciplan/git/run.h"

#include <string.h>
#include <zlib.h>

enum {
    CONTEXT_LINES = 3,
    MOST_EDITS_SEARCHED = 2000 /* the search keeps their square in memory */
};

typedef struct {
    const char *start;
    size_t length; /* with its line feed */
    bool changed;
} Line;

typedef VEC(Line) Lines;

static Lines lines_of(Arena *arena, Blob file)
{
    Lines lines = {0};
    for (size_t at = 0; at < file.length;) {
        const char *feed = memchr(file.data + at, '\n', file.length - at);
        size_t length = (feed != NULL ? (size_t)(feed + 1 - file.data) : file.length) - at;
        PUSH(arena, lines, (Line){file.data + at, length, true});
        at += length;
    }
    return lines;
}

/* How far equal lines go on from old line x and new line y; gives the x after them. */
static long slide(const Lines *old, const Lines *fresh, long x, long y)
{
    for (; x < (long)old->count && y < (long)fresh->count; x++, y++) {
        const Line *a = &old->items[x];
        const Line *b = &fresh->items[y];
        if (a->length != b->length || memcmp(a->start, b->start, a->length) != 0) {
            break;
        }
    }
    return x;
}

/* Whether the best path to diagonal k with d edits ends with an insertion. */
static bool comes_by_insertion(const long *previous, long d, long k)
{
    return k == -d || (k != d && previous[k - 1] < previous[k + 1]);
}

static long edit_end(long *const *reach, long d, long k)
{
    if (d == 0) {
        return 0;
    }
    return comes_by_insertion(reach[d - 1], d, k) ? reach[d - 1][k + 1] : reach[d - 1][k - 1] + 1;
}

static void mark_path(Lines *old, Lines *fresh, long *const *reach, long d, long k)
{
    for (; d >= 0; d--) {
        for (long x = edit_end(reach, d, k); x < reach[d][k]; x++) {
            old->items[x].changed = fresh->items[x - k].changed = false;
        }
        k += d > 0 && comes_by_insertion(reach[d - 1], d, k) ? 1 : -1;
    }
}

/* Myers's search: reach[d][k] is the furthest old line that d edits get to on diagonal k. Files
 * that differ too much are left as all changed. */
static void mark_kept_lines(Arena *arena, Lines *old, Lines *fresh)
{
    long **reach = NEW_ARRAY(arena, long *, MOST_EDITS_SEARCHED);
    for (long d = 0; d < MOST_EDITS_SEARCHED && old->count > 0 && fresh->count > 0; d++) {
        reach[d] = NEW_ARRAY(arena, long, (size_t)(2 * d + 1)) + d;
        for (long k = -d; k <= d; k += 2) {
            long x = edit_end(reach, d, k);
            x = reach[d][k] = slide(old, fresh, x, x - k);
            if (x >= (long)old->count && x - k >= (long)fresh->count) {
                mark_path(old, fresh, reach, d, k);
                return;
            }
        }
    }
}

typedef struct {
    char sign;
    const Line *line;
} Row;

typedef VEC(Row) Rows;

static Rows rows_of(Arena *arena, const Lines *old, const Lines *fresh)
{
    Rows rows = {0};
    for (size_t x = 0, y = 0; x < old->count || y < fresh->count;) {
        if (x < old->count && old->items[x].changed) {
            PUSH(arena, rows, (Row){'-', &old->items[x++]});
        } else if (y < fresh->count && fresh->items[y].changed) {
            PUSH(arena, rows, (Row){'+', &fresh->items[y++]});
        } else {
            PUSH(arena, rows, (Row){' ', &old->items[x++]});
            y++;
        }
    }
    return rows;
}

static size_t count_without(const Rows *rows, size_t start, size_t end, char sign)
{
    size_t count = 0;
    for (size_t i = start; i < end; i++) {
        count += rows->items[i].sign != sign;
    }
    return count;
}

static void put_hunk(Buffer *out, const Rows *rows, size_t start, size_t end)
{
    size_t old_count = count_without(rows, start, end, '+');
    size_t new_count = count_without(rows, start, end, '-');
    buffer_printf(out, "@@ -%zu,%zu +%zu,%zu @@\n",
                  count_without(rows, 0, start, '+') + (old_count > 0), old_count,
                  count_without(rows, 0, start, '-') + (new_count > 0), new_count);
    for (size_t i = start; i < end; i++) {
        const Line *line = rows->items[i].line;
        buffer_putc(out, rows->items[i].sign);
        buffer_append(out, line->start, line->length);
        if (line->start[line->length - 1] != '\n') {
            buffer_puts(out, "\n\\ No newline at end of file\n");
        }
    }
}

static void put_hunks(Buffer *out, Blob before, Blob after)
{
    Arena *scratch = arena_create();
    Lines old = lines_of(scratch, before);
    Lines fresh = lines_of(scratch, after);
    mark_kept_lines(scratch, &old, &fresh);
    Rows rows = rows_of(scratch, &old, &fresh);
    for (size_t first = 0; first < rows.count; first++) {
        if (rows.items[first].sign == ' ') {
            continue;
        }
        size_t last = first;
        for (size_t i = first; i < rows.count && i - last <= 2 * CONTEXT_LINES + 1; i++) {
            last = rows.items[i].sign != ' ' ? i : last;
        }
        size_t end = last + 1 + CONTEXT_LINES;
        put_hunk(out, &rows, first > CONTEXT_LINES ? first - CONTEXT_LINES : 0,
                 end < rows.count ? end : rows.count);
        first = last;
    }
    arena_destroy(scratch);
}

/* Git's binary form: deflated, then in base 85, with each line's length as a letter before it. */
static void put_literal(Buffer *out, Blob file)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
                                 "!#$%&()*+-;<=>?@^_`{|}~";
    enum { LINE_BYTES = 52, FIRST_LETTER = 10 };
    uLongf length = compressBound(file.length);
    Bytef *packed = arena_alloc(out->arena, length + 4, 1);
    compress(packed, &length, (const Bytef *)file.data, file.length);
    buffer_printf(out, "literal %zu\n", file.length);
    for (size_t line = 0; line < length; line += LINE_BYTES) {
        size_t count = length - line < LINE_BYTES ? length - line : LINE_BYTES;
        buffer_putc(out, digits[FIRST_LETTER + count - 1]);
        for (const Bytef *at = packed + line; at < packed + line + count; at += 4) {
            uint32_t word =
                (uint32_t)at[0] << 24U | (uint32_t)at[1] << 16U | (uint32_t)at[2] << 8U | at[3];
            char group[5];
            for (size_t i = sizeof group; i-- > 0; word /= 85) {
                group[i] = digits[word % 85];
            }
            buffer_append(out, group, sizeof group);
        }
        buffer_putc(out, '\n');
    }
    buffer_putc(out, '\n');
}

/* Git applies a binary patch only to the very object that it names. NULL without git. */
static const char *object_id(Arena *arena, const Source *source, Blob file)
{
    if (source == NULL) {
        return "0000000000000000000000000000000000000000";
    }
    Blob id = git_run(arena, ".", GIT_ARGUMENTS("hash-object", "--stdin"), file);
    return id.data != NULL ? text_trim(arena, id.data) : NULL;
}

static Blob text_of(const Source *source)
{
    return source != NULL ? (Blob){source->text, source->length} : (Blob){"", 0};
}

/* Text that its encoding cannot hold is saved as UTF-8. */
static Blob saved_bytes(Arena *arena, const Source *source)
{
    Blob saved = {0};
    saved.data = source != NULL ? source_encode(arena, source, &saved.length) : NULL;
    return saved.data != NULL ? saved : text_of(source);
}

static bool is_utf8(const Source *source)
{
    return source == NULL || source->encoding == ENCODING_UTF8 ||
           source->encoding == ENCODING_UTF8_BOM;
}

static const char *quoted_path(Arena *arena, const char *side, const char *path)
{
    Buffer escaped = {.arena = arena};
    for (const char *at = path; *at != '\0'; at++) {
        if ((unsigned char)*at < ' ' || *at == '"' || *at == '\\') {
            buffer_printf(&escaped, "\\%03o", (unsigned)*at);
        } else {
            buffer_putc(&escaped, *at);
        }
    }
    const char *quote = escaped.length > strlen(path) || strchr(path, ' ') != NULL ? "\"" : "";
    return arena_printf(arena, "%s%s/%s%s", quote, side, buffer_text(&escaped), quote);
}

const char *unified_diff(Arena *arena, const Source *before, const Source *after)
{
    Blob old = saved_bytes(arena, before);
    Blob fresh = saved_bytes(arena, after);
    if ((before == NULL) == (after == NULL) && old.length == fresh.length &&
        memcmp(old.data, fresh.data, old.length) == 0) {
        return "";
    }
    const char *path = after != NULL ? after->path : before->path;
    const char *old_name = quoted_path(arena, "a", path);
    const char *new_name = quoted_path(arena, "b", path);
    Buffer out = {.arena = arena};
    buffer_printf(&out, "diff --git %s %s\n", old_name, new_name);
    if (before == NULL || after == NULL) {
        buffer_printf(&out, "%s file mode 100644\n", before == NULL ? "new" : "deleted");
    }
    if (!is_utf8(before) || !is_utf8(after)) {
        const char *old_id = object_id(arena, before, old);
        const char *new_id = object_id(arena, after, fresh);
        if (old_id != NULL && new_id != NULL) {
            buffer_printf(&out, "index %s..%s\nGIT binary patch\n", old_id, new_id);
            put_literal(&out, fresh);
            put_literal(&out, old);
            return buffer_text(&out);
        }
        old = text_of(before);
        fresh = text_of(after);
    }
    if (old.length + fresh.length > 0) {
        buffer_printf(&out, "--- %s\n+++ %s\n", before != NULL ? old_name : "/dev/null",
                      after != NULL ? new_name : "/dev/null");
        put_hunks(&out, old, fresh);
    }
    return buffer_text(&out);
}

const Source *sources_find(const Sources *files, const char *path)
{
    EACH (file, *files) {
        if (text_equal((*file)->path, path)) {
            return *file;
        }
    }
    return NULL;
}

const char *unified_diff_files(Arena *arena, const Sources *before, const Sources *after)
{
    Buffer out = {.arena = arena};
    EACH (file, *before) {
        buffer_puts(&out, unified_diff(arena, *file, sources_find(after, (*file)->path)));
    }
    EACH (file, *after) {
        if (sources_find(before, (*file)->path) == NULL) {
            buffer_puts(&out, unified_diff(arena, NULL, *file));
        }
    }
    return buffer_text(&out);
}
