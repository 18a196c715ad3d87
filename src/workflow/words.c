#include "ciplan/workflow/words.h"

#include <string.h>

static const char BLANKS[] = " \t\r\n";

bool words_contain(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; length > 0 && (at = strstr(at, word)) != NULL; at++) {
        if ((at == words || at[-1] == ' ') && strcspn(at, " ") == length) {
            return true;
        }
    }
    return false;
}

Strings words_split(Arena *arena, const char *words)
{
    Strings list = {0};
    for (words += strspn(words, BLANKS); *words != '\0'; words += strspn(words, BLANKS)) {
        size_t length = strcspn(words, BLANKS);
        PUSH(arena, list, arena_strndup(arena, words, length));
        words += length;
    }
    return list;
}
