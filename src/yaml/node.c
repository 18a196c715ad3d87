/* Looks into a tree of nodes, and compares trees. */
#include "ciplan/yaml/internal.h"

#include "ciplan/base/hash.h"
#include "ciplan/base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char DIGITS[] = "0123456789";

static bool is_one_of(const char *text, const char *a, const char *b, const char *c)
{
    return text_equal(text, a) || text_equal(text, b) || text_equal(text, c);
}

static bool is_all(const char *text, const char *characters)
{
    return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

/* ( \.[0-9]+ | [0-9]+ (\.[0-9]*)? ) ( [eE] [-+]? [0-9]+ )? */
static bool is_decimal(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    text += digits;
    if (*text == '.') {
        size_t fraction = strspn(++text, DIGITS);
        digits += fraction;
        text += fraction;
    }
    if (digits > 0 && (*text == 'e' || *text == 'E')) {
        return is_all(text + 1 + (text[1] == '-' || text[1] == '+'), DIGITS);
    }
    return digits > 0 && *text == '\0';
}

static bool read_number(const char *text, double *number)
{
    const char *magnitude = text + (text[0] == '-' || text[0] == '+');
    if (is_decimal(magnitude) ||
        (text_starts_with(text, "0x") && is_all(text + 2, "0123456789abcdefABCDEF"))) {
        *number = strtod(text, NULL);
    } else if (text_starts_with(text, "0o") && is_all(text + 2, "01234567")) {
        *number = (double)strtoull(text + 2, NULL, 8);
    } else if (is_one_of(magnitude, ".inf", ".Inf", ".INF")) {
        *number = text[0] == '-' ? -INFINITY : INFINITY;
    } else if (is_one_of(text, ".nan", ".NaN", ".NAN")) {
        *number = NAN;
    } else {
        return false;
    }
    return true;
}

void scalar_resolve(Node *node)
{
    const char *text = node->text;
    int initial = text[0] >= 'A' && text[0] <= 'Z' ? text[0] - 'A' + 'a' : text[0];
    node->kind = NODE_STRING;
    if (initial == '\0' || (initial == '~' && text[1] == '\0') ||
        (initial == 'n' && is_one_of(text, "null", "Null", "NULL"))) {
        node->kind = NODE_NULL;
    } else if (initial == 't' && is_one_of(text, "true", "True", "TRUE")) {
        node->kind = NODE_BOOL;
        node->boolean = true;
    } else if (initial == 'f' && is_one_of(text, "false", "False", "FALSE")) {
        node->kind = NODE_BOOL;
    } else if (initial <= '9' && read_number(text, &node->number)) {
        node->kind = NODE_NUMBER;
    }
}

/* The map's count if it lacks the key. */
static size_t position_of(const Node *map, const char *key)
{
    size_t at = 0;
    while (at < map->count && !key_equal(map->keys[at]->text, key)) {
        at++;
    }
    return at;
}

const Node *node_get(const Node *map, const char *key)
{
    if (map == NULL || map->kind != NODE_MAP) {
        return NULL;
    }
    size_t at = position_of(map, key);
    return at < map->count ? map->items[at] : NULL;
}

const Node *node_get_key(const Node *map, const char *key)
{
    if (map == NULL || map->kind != NODE_MAP) {
        return NULL;
    }
    size_t at = position_of(map, key);
    return at < map->count ? map->keys[at] : NULL;
}

bool node_is_scalar(const Node *node)
{
    return node->kind != NODE_LIST && node->kind != NODE_MAP;
}

const char *node_describe(Arena *arena, const Node *node)
{
    switch (node->kind) {
    case NODE_NULL:
        return "nothing";
    case NODE_BOOL:
        return node->text;
    case NODE_NUMBER:
        return arena_printf(arena, "the number %s", node->text);
    case NODE_STRING:
        return strlen(node->text) > 60 ? "a long text"
                                       : arena_printf(arena, "the text \"%s\"", node->text);
    case NODE_LIST:
        return "a list";
    default:
        return "a mapping";
    }
}

bool node_equal(const Node *a, const Node *b)
{
    if (a == b || a == NULL || b == NULL || a->kind != b->kind || a->count != b->count) {
        return a == b;
    }
    for (size_t i = 0; i < a->count; i++) {
        bool in_step = a->kind == NODE_LIST || text_equal(a->keys[i]->text, b->keys[i]->text);
        if (!node_equal(a->items[i], in_step ? b->items[i] : node_get(b, a->keys[i]->text))) {
            return false;
        }
    }
    return a->boolean == b->boolean &&
           (a->number == b->number || (isnan(a->number) && isnan(b->number))) &&
           (a->kind != NODE_STRING || text_equal(a->text, b->text));
}

uint64_t key_hash(const char *key)
{
    uint64_t hash = 0;
    for (; *key != '\0'; key++) {
        hash = hash_mix(hash, (uint64_t)tolower((unsigned char)*key));
    }
    return hash;
}

uint64_t node_hash(const Node *node)
{
    if (node == NULL) {
        return 0;
    }
    uint64_t hash = hash_mix(node->kind, node->boolean);
    if (node->kind == NODE_STRING) {
        return hash_text(hash, node->text);
    }
    if (node->kind == NODE_NUMBER && node->number != 0 && !isnan(node->number)) {
        uint64_t bits = 0;
        memcpy(&bits, &node->number, sizeof bits);
        return hash_mix(hash, bits);
    }
    for (size_t i = 0; i < node->count; i++) {
        uint64_t item = node_hash(node->items[i]);
        /* A sum does not depend on the order of the keys. */
        hash = node->kind == NODE_LIST ? hash_mix(hash, item)
                                       : hash + hash_mix(key_hash(node->keys[i]->text), item);
    }
    return hash;
}

bool node_holds_text(const Node *node, const char *text)
{
    size_t length = strlen(text);
    int first = tolower((unsigned char)*text);
    for (const char *at = node != NULL ? node->text : NULL; at != NULL && *at != '\0'; at++) {
        if (tolower((unsigned char)*at) == first && strncasecmp(at, text, length) == 0) {
            return true;
        }
    }
    for (size_t i = 0; node != NULL && i < node->count; i++) {
        if (node_holds_text(node->items[i], text)) {
            return true;
        }
    }
    return false;
}
