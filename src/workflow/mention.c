#include "ciplan/workflow/mention.h"

#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '-';
}

size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_name_character(text[length])) {
        length++;
    }
    return length;
}

/* Copies the word at `*at` in lower case; words end at - and _, and before a capital. */
static void next_word(const char **at, const char *end, char *word, size_t size)
{
    size_t length = 0;
    bool ends = false;
    for (; *at < end && !ends; (*at)++) {
        const char *here = *at;
        ends = !isalnum((unsigned char)here[0]) ||
               (islower((unsigned char)here[0]) && isupper((unsigned char)here[1]));
        if (isalnum((unsigned char)here[0]) && length + 1 < size) {
            word[length++] = (char)tolower((unsigned char)here[0]);
        }
    }
    word[length] = '\0';
}

NameSense name_sense_of(const char *name, size_t length)
{
    bool shard = false;
    bool part = false;
    bool plural = false;
    bool count = false;
    bool total = false;
    bool other = false;
    for (const char *at = name; at < name + length;) {
        char word[16];
        next_word(&at, name + length, word, sizeof word);
        if (word[0] == '\0') {
            continue;
        }
        if (words_contain("shard split partition slice", word)) {
            shard = true;
        } else if (words_contain("group chunk part bucket index node runner job", word)) {
            part = true;
        } else if (words_contain("shards splits partitions slices groups chunks parts buckets",
                                 word)) {
            plural = true;
        } else if (words_contain("total count num n", word)) {
            count = true;
            total = total || text_equal(word, "total");
        } else {
            other = other || !words_contain("ci test tests of", word);
            count = count || (shard && text_equal(word, "size"));
            part = part || words_contain("nodes runners jobs", word);
        }
    }
    if ((count && (shard || plural)) || (total && (part || !other)) ||
        (!other && (plural || (count && part)))) {
        return SENSE_TOTAL;
    }
    return shard ? SENSE_SHARD : part ? SENSE_PART : SENSE_NONE;
}

NameSense name_sense(const char *name)
{
    return name_sense_of(name, strlen(name));
}

static size_t direct_mention_at(const char *axis, const char *at)
{
    const char index[] = "strategy.job-index";
    size_t length = strlen(axis);
    if (text_starts_with(at, index)) {
        return sizeof index - 1;
    }
    if (strncasecmp(at, "matrix.", 7) == 0 && strncasecmp(at + 7, axis, length) == 0) {
        return is_name_character(at[7 + length]) ? 0 : 7 + length;
    }
    bool indexed = strncasecmp(at, "matrix['", 8) == 0 && strncasecmp(at + 8, axis, length) == 0 &&
                   text_starts_with(at + 8 + length, "']");
    return indexed ? 10 + length : 0;
}

static bool holds_axis(const Node *value, const char *axis)
{
    bool holds = false;
    for (const char *at = value != NULL ? value->text : NULL; at != NULL && *at != '\0' && !holds;
         at++) {
        holds = direct_mention_at(axis, at) > 0;
    }
    return holds;
}

static bool follows(const char *text, const char *at, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(at - text) >= length && strncasecmp(at - length, prefix, length) == 0;
}

size_t mention_at(const Job *job, const Node *step, const char *axis, const char *text,
                  const char *at)
{
    if (!isalpha((unsigned char)*at) || (at > text && is_name_character(at[-1]))) {
        return 0;
    }
    size_t length = direct_mention_at(axis, at);
    if (length > 0 ||
        !(follows(text, at, "$") || follows(text, at, "${") || follows(text, at, "env.") ||
          follows(text, at, "env:") || follows(text, at, "%"))) {
        return length;
    }
    char variable[64] = {0};
    for (; length + 1 < sizeof variable && is_name_character(at[length]) && at[length] != '-';
         length++) {
        variable[length] = at[length];
    }
    bool holds = holds_axis(node_get(node_get(job->node, "env"), variable), axis) ||
                 holds_axis(node_get(node_get(step, "env"), variable), axis);
    return holds ? length : 0;
}

bool mention_in_node(const Job *job, const char *axis, const Node *node)
{
    bool found = false;
    for (size_t i = 0; node != NULL && i < node->count && !found; i++) {
        found = mention_in_node(job, axis, node->items[i]);
    }
    for (const char *at = node != NULL ? node->text : NULL; at != NULL && *at != '\0' && !found;
         at++) {
        found = mention_at(job, NULL, axis, node->text, at) > 0;
    }
    return found;
}
