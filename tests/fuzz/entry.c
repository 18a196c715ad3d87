#include "ciplan/base/json.h"
#include "ciplan/report/diagnostics.h"
#include "fuzz.h"

#include <string.h>

enum { MOST_BYTES = 1024 * 1024 };

const char *fuzz_line(Arena *arena, const char **text)
{
    size_t length = strcspn(*text, "\n");
    const char *line = arena_strndup(arena, *text, length);
    *text += length + ((*text)[length] == '\n');
    return line;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Arena *arena = arena_create();
    json_use_arena(arena);
    Diagnostics diags = {.arena = arena};
    const Source *source = source_decode(arena, (const char *)bytes, length,
                                         ".github/workflows/ci.yml", MOST_BYTES, NULL);
    fuzz(&(FuzzInput){arena, (const char *)bytes, length, source, &diags});

    Page page = {.out = {.arena = arena}};
    page_diagnostics(&page, &diags);
    const char *shown = buffer_text(&page.out);
    assert(strpbrk(shown, "\033\r") == NULL && strstr(shown, "\n::") == NULL);
    json_use_arena(NULL);
    arena_destroy(arena);
    return 0;
}
