/* Turns saved bytes into UTF-8, a piece at a time: libutf8proc checks UTF-8, and iconv converts
 * the rest. */
#include "ciplan/base/input.h"

#include "ciplan/base/bytes.h"
#include "ciplan/base/text.h"
#include "ciplan/base/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

/* Pieces are small, as most files are. One saved byte makes at most three of UTF-8. */
enum { PIECE_BYTES = 8 * 1024, MOST_GROWTH = 3, LONGEST_CHARACTER = 4, MEGABYTE = 1024 * 1024 };

/* `zeros` are those among the first four bytes of wide text that has no mark. */
static const struct {
    const char *name, *mark;
    size_t mark_length;
    unsigned zeros;
} ENCODINGS[] = {
    [ENCODING_UTF8] = {"UTF-8", "", 0, 0},
    [ENCODING_UTF8_BOM] = {"UTF-8", "\xEF\xBB\xBF", 3, 0},
    [ENCODING_UTF16LE] = {"UTF-16LE", "\xFF\xFE", 2, 0x5},
    [ENCODING_UTF16BE] = {"UTF-16BE", "\xFE\xFF", 2, 0xA},
    [ENCODING_UTF32LE] = {"UTF-32LE", "\xFF\xFE\0\0", 4, 0x7},
    [ENCODING_UTF32BE] = {"UTF-32BE", "\0\0\xFE\xFF", 4, 0xE},
    [ENCODING_WINDOWS_1252] = {"WINDOWS-1252", "", 0, 0},
};

struct Input {
    Arena *arena;
    Bytes *bytes;
    Place place; /* of the next piece */
    Diagnostics *diags;
    Encoding encoding;
    bool started, failed, repeats;
    bool is_settled; /* a mark, or the first character beyond ASCII, has told the encoding */
    size_t carried;  /* bytes of a character that the last piece cut in two */
    char *saved, *text;
    size_t text_length;
};

typedef struct {
    char *from, *to;
    size_t left, room;
} Transfer;

/* Returns 0, EINVAL for half a character, or another errno. */
static int convert(const char *to, const char *from, Transfer *transfer)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1) {
        return ENOSYS;
    }
    size_t result =
        iconv(converter, &transfer->from, &transfer->left, &transfer->to, &transfer->room);
    int cause = result != (size_t)-1 ? 0 : errno;
    (void)iconv_close(converter);
    return cause;
}

static Encoding encoding_of(const char *bytes, size_t length, size_t *mark_length)
{
    unsigned zeros = 0;
    for (size_t i = 0; length >= 4 && i < 4; i++) {
        zeros = zeros << 1U | (bytes[i] == '\0');
    }
    for (int kind = ENCODING_UTF32BE; kind > ENCODING_UTF8; kind--) {
        size_t mark = ENCODINGS[kind].mark_length;
        *mark_length = length >= mark && memcmp(bytes, ENCODINGS[kind].mark, mark) == 0 ? mark : 0;
        if (*mark_length > 0 || (zeros != 0 && zeros == ENCODINGS[kind].zeros)) {
            return (Encoding)kind;
        }
    }
    return ENCODING_UTF8;
}

/* False if the piece is not valid. A character that its end cuts in two is left in `transfer`. */
static bool decode(Input *input, Transfer *transfer, bool is_last)
{
    if (input->encoding <= ENCODING_UTF8_BOM) {
        size_t plain = ascii_length(transfer->from, transfer->left);
        size_t valid = plain + utf8_valid_length(transfer->from + plain, transfer->left - plain);
        bool is_valid = transfer->left - valid < (is_last ? 1 : LONGEST_CHARACTER);
        input->is_settled |= plain < valid;
        if (is_valid || input->is_settled) {
            memcpy(transfer->to, transfer->from, valid);
            *transfer = (Transfer){transfer->from + valid, transfer->to + valid,
                                   transfer->left - valid, transfer->room - valid};
            return is_valid;
        }
        input->encoding = ENCODING_WINDOWS_1252;
    }
    int cause = convert("UTF-8", ENCODINGS[input->encoding].name, transfer);
    return cause == 0 || (cause == EINVAL && !is_last);
}

static void count_lines(Input *input, size_t length)
{
    const char *end = input->text + length;
    for (const char *at = input->text; (at = memchr(at, '\n', (size_t)(end - at))) != NULL; at++) {
        input->place.line += input->place.line < INT32_MAX;
    }
}

static bool check_piece(Input *input, size_t length, bool is_valid)
{
    Place file = {.file = input->place.file};
    if (bytes_failure(input->bytes) != NULL) {
        return diag_error(input->diags, file, "cannot-read", "cannot read this file: %s",
                          bytes_failure(input->bytes));
    }
    if (memchr(input->text, '\0', length) != NULL ||
        (!is_valid && input->encoding == ENCODING_WINDOWS_1252)) {
        return diag_error(input->diags, file, "not-text", "this is not a text file%s",
                          length >= 4 && memcmp(input->saved, "PK\3\4", 4) == 0
                              ? " but a zip archive or a workbook; unpack it, or save it as CSV"
                              : "");
    }
    count_lines(input, length);
    return is_valid || diag_error(input->diags, input->place, "not-text",
                                  "the file starts as %s text, but this line is not valid %s",
                                  ENCODINGS[input->encoding].name, ENCODINGS[input->encoding].name);
}

const char *input_next(Input *input, size_t *length)
{
    *length = input->repeats ? input->text_length : 0;
    input->text_length = *length;
    input->repeats = false;
    if (input->failed || *length > 0) {
        return input->failed ? NULL : input->text;
    }
    size_t filled = input->carried + bytes_read(input->bytes, input->saved + input->carried,
                                                PIECE_BYTES - input->carried);
    size_t mark = 0;
    if (!input->started) {
        input->encoding = encoding_of(input->saved, filled, &mark);
        input->is_settled = input->encoding != ENCODING_UTF8;
        input->started = true;
    }
    Transfer transfer = {input->saved + mark, input->text, filled - mark,
                         (size_t)PIECE_BYTES * MOST_GROWTH};
    bool is_valid = decode(input, &transfer, filled < PIECE_BYTES);
    size_t made = (size_t)(transfer.to - input->text);
    input->failed = !check_piece(input, made, is_valid);
    if (input->failed || made == 0) {
        return NULL;
    }
    memmove(input->saved, transfer.from, transfer.left);
    input->carried = transfer.left;
    *length = input->text_length = made;
    return input->text;
}

static Input *input_create(const char *shown, Diagnostics *diags)
{
    Arena *arena = arena_create();
    Input *input = NEW(arena, Input);
    *input = (Input){.arena = arena, .place = {.file = shown, .line = 1}, .diags = diags};
    input->saved = arena_take(arena, PIECE_BYTES);
    input->text = arena_take(arena, (size_t)PIECE_BYTES * MOST_GROWTH);
    return input;
}

Input *input_open(const char *path, const char *shown, size_t saved_bytes, Diagnostics *diags)
{
    Input *input = input_create(shown, diags);
    input->bytes = bytes_open(input->arena, path, saved_bytes);
    return input;
}

void input_repeat(Input *input)
{
    input->repeats = true;
}

bool input_failed(const Input *input)
{
    return input->failed;
}

void input_close(Input *input)
{
    bytes_close(input->bytes);
    arena_destroy(input->arena);
}

Source *input_rest(Arena *arena, Input *input, size_t max_bytes)
{
    Buffer text = {.arena = arena};
    size_t length = 0;
    for (const char *piece = NULL; (piece = input_next(input, &length)) != NULL;) {
        if (length > max_bytes - text.length) {
            bool is_round = max_bytes % MEGABYTE == 0;
            input->failed =
                !diag_error(input->diags, (Place){.file = input->place.file}, "too-large",
                            "this file is too large: the limit is %zu %s",
                            is_round ? max_bytes / MEGABYTE : max_bytes, is_round ? "MB" : "bytes");
            break;
        }
        buffer_append(&text, piece, length);
    }
    Source source = {input->place.file, buffer_text(&text), text.length, input->encoding};
    return input->failed ? NULL : arena_copy(arena, &source, 1, sizeof source);
}

static Source *read_whole(Arena *arena, Input *input, size_t max_bytes)
{
    Source *source = input_rest(arena, input, max_bytes);
    input_close(input);
    return source;
}

Source *source_read(Arena *arena, const char *path, const char *shown, size_t max_bytes,
                    Diagnostics *diags)
{
    return read_whole(arena, input_open(path, shown, SIZE_MAX, diags), max_bytes);
}

Source *source_decode(Arena *arena, const char *bytes, size_t length, const char *shown,
                      size_t max_bytes, Diagnostics *diags)
{
    Input *input = input_create(shown, diags);
    input->bytes = bytes_of_memory(input->arena, bytes, length);
    return read_whole(arena, input, max_bytes);
}

Source *source_of_text(Arena *arena, const char *shown, const char *text)
{
    Source source = {shown, text, strlen(text), ENCODING_UTF8};
    return arena_copy(arena, &source, 1, sizeof source);
}

const char *source_encode(Arena *arena, const Source *source, size_t *length)
{
    if (source->encoding == ENCODING_UTF8) {
        *length = source->length;
        return source->text;
    }
    size_t mark = ENCODINGS[source->encoding].mark_length;
    size_t room = source->length * sizeof(uint32_t);
    char *bytes = arena_alloc(arena, mark + room + 1, 1);
    memcpy(bytes, ENCODINGS[source->encoding].mark, mark);
    Transfer transfer = {(char *)source->text, bytes + mark, source->length, room};
    int cause = convert(ENCODINGS[source->encoding].name, "UTF-8", &transfer);
    *length = (size_t)(transfer.to - bytes);
    return cause == 0 ? bytes : NULL;
}
