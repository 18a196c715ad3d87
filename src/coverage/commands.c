/* What the words of a command say. Words are used only to keep quiet about what is plainly
 * harmless: a command or a change that no list knows counts as one that matters. */
#include "ciplan/coverage/internal.h"

#include "ciplan/workflow/mention.h"
#include "ciplan/workflow/names.h"
#include "ciplan/workflow/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Programs that look at the machine or move files about. */
static const char HOUSEKEEPING[] =
    "ls cat cp mv rm mkdir rmdir touch chmod chown ln pwd tee tar zip unzip gzip 7z sed awk head "
    "tail sort uniq tr cut wc date sleep df du free uname which where command type printenv source "
    ". tree nproc whoami wget apt apt-get apk yum dnf brew choco rustup corepack ccache sccache "
    "Write-Host Write-Output";
static const char PACKAGE_MANAGERS[] =
    "npm pnpm yarn bun pip pip3 pipx uv poetry pdm pipenv conda mamba "
    "micromamba gem bundle composer cargo go dotnet docker git playwright";
static const char FETCHES[] =
    "install i ci add sync fetch download restore pull login clone config submodule";
static const char MESSENGERS[] = "gh curl codecov coveralls";
/* Parts of actions' names. */
static const char PREPARING_ACTIONS[] = "install login credentials /auth disk-space";
static const char TELLING_ACTIONS[] =
    "upload comment label notif slack discord report summary codecov "
    "coveralls github-script";
/* Parts of the names of options that change how a tool talks or how fast it is, or make it
 * stricter. */
static const char HARMLESS_OPTIONS[] =
    "verbos quiet silent color progress report output format junit log debug trace duration cache "
    "parallel jobs worker thread concurren timeout retr locked frozen fail-fast maxfail token "
    "version name daemon show cover cov tb shard split";
static const char HARMLESS_LETTERS[] = "-v -vv -vvv -q -s -x -j -j# -n# -B -ra --";
/* Parts of the names of inputs and variables that make a tool do less, or mind less. */
static const char NARROWING[] = "skip ignore exclude only filter grep select dry disable allow "
                                "continue exit soft fail_ fail- under threshold severity warn "
                                "addopts args";
static const char CHECK_WORDS[] =
    "test lint check audit scan verif valid spec analy fmt format e2e";

static bool holds_any(const char *text, const char *parts)
{
    for (const char *part = parts; *part != '\0'; part += strspn(part, " ")) {
        size_t length = strcspn(part, " ");
        for (const char *at = text; *at != '\0'; at++) {
            if (tolower((unsigned char)*at) == *part && strncasecmp(at, part, length) == 0) {
                return true;
            }
        }
        part += length;
    }
    return false;
}

static bool only_fetches(const Strings *words)
{
    enum { WORDS_LOOKED_AT = 4 };
    if (words->count == 2 && words_contain("--version -V version", words->items[1])) {
        return true;
    }
    for (size_t i = 0; i < words->count && i < WORDS_LOOKED_AT; i++) {
        const char *next = i + 1 < words->count ? words->items[i + 1] : NULL;
        if (words_contain(PACKAGE_MANAGERS, words->items[i]) &&
            (next != NULL ? words_contain(FETCHES, next) || text_equal(next, "--frozen-lockfile")
                          : text_equal(words->items[0], "yarn"))) {
            return true;
        }
    }
    return false;
}

bool command_is_work(const Strings *words, bool is_action, WorkKind *kind)
{
    const char *first = words->items[0];
    if (is_action) {
        *kind = holds_any(first, TELLING_ACTIONS) ? WORK_TELLS : WORK_CHECKS;
        return !holds_any(first, PREPARING_ACTIONS);
    }
    *kind = words_contain(MESSENGERS, first) ? WORK_TELLS : WORK_CHECKS;
    return !words_contain(HOUSEKEEPING, first) && !only_fetches(words);
}

const char *without_numbers(Arena *arena, const char *text)
{
    Buffer out = {.arena = arena};
    while (*text != '\0') {
        bool is_number = isdigit((unsigned char)*text);
        buffer_putc(&out, (char)(is_number ? '#' : *text));
        text += is_number ? strspn(text, "0123456789.") : 1;
    }
    return buffer_text(&out);
}

static const char *option_name(Arena *arena, const char *word)
{
    return *word == '-' ? arena_strndup(arena, word, strcspn(word, "=")) : "";
}

/* The option that the word is, or is the value of. */
static const char *option_at(Arena *arena, const Strings *words, size_t i)
{
    const char *word = words->items[i];
    const char *before =
        i > 0 && strchr(words->items[i - 1], '=') == NULL ? words->items[i - 1] : "";
    return option_name(arena, *word == '-' ? word : before);
}

/* A bump of a version changes nothing, but a lower bar does. */
static Strings comparable(Arena *arena, const Strings *words, size_t first)
{
    Strings list = {0};
    for (size_t i = first; i < words->count; i++) {
        PUSH(arena, list,
             holds_any(option_at(arena, words, i), NARROWING)
                 ? words->items[i]
                 : without_numbers(arena, words->items[i]));
    }
    return list;
}

static bool is_harmless(Arena *arena, const Strings *words, size_t i)
{
    const char *word = words->items[i];
    const char *option = option_at(arena, words, i);
    bool is_count = words_contain("# auto logical", word);
    if (words_contain(HARMLESS_LETTERS, word) || (words_contain("-j -n", option) && is_count) ||
        (text_equal(word, "-n") && i + 1 < words->count && is_harmless(arena, words, i + 1))) {
        return true;
    }
    NameSense sense = name_sense(option);
    if (sense == SENSE_SHARD || sense == SENSE_TOTAL ||
        (sense == SENSE_PART && strchr(word, '#') != NULL) || text_equal(word, "--group")) {
        return true;
    }
    /* What follows an option may as well be the tests to run. */
    bool may_select = *word != '-' &&
                      (strstr(word, "test") != NULL || strstr(word, "spec") != NULL) &&
                      !text_ends_with(word, ".xml");
    bool narrows = (holds_any(option, NARROWING) || holds_any(option, "test pattern")) &&
                   !holds_any(option, "fail-fast timeout");
    return holds_any(option, HARMLESS_OPTIONS) && !narrows && !may_select;
}

static const char *narrowing_variable(const CoveredWork *old, const CoveredWork *now)
{
    EACH (variable, now->env) {
        const char *was = assignments_get(&old->env, variable->key);
        bool is_off = *variable->value == '\0' || words_contain("0 false", variable->value);
        if (holds_any(variable->key, NARROWING) && !text_equal(was, variable->value) &&
            !(was == NULL && is_off) && !holds_any(variable->key, HARMLESS_OPTIONS)) {
            return variable->key;
        }
    }
    return NULL;
}

static bool is_action(const CoveredWork *work)
{
    return work->step == NULL || (work->step->written->action != NULL &&
                                  text_equal(work->step->written->action, work->words.items[0]));
}

static const char *shortened(Arena *arena, const char *text)
{
    enum { LONGEST = 48 };
    size_t length = strcspn(text, "\n");
    length = length > LONGEST ? LONGEST : length;
    while ((text[length] & 0xC0) == 0x80) {
        length--;
    }
    return pattern_shown(arena, text[length] == '\0' ? text
                                                     : arena_printf(arena, "%.*s%c", (int)length,
                                                                    text, UNKNOWN_PART));
}

static const char *command_of(Arena *arena, const CoveredWork *work)
{
    return shortened(arena, is_action(work) ? work->words.items[0]
                                            : strings_join(arena, &work->words, " "));
}

/* One more target of make, or one more path after others, widens what a command does. */
static bool extends_list(const Strings *words, size_t i, const Strings *others)
{
    const char *word = words->items[i];
    const char *previous = words->items[i - 1];
    bool is_target = text_equal(words->items[0], "make");
    return i > 1 && *word != '-' && *previous != '-' && strchr(word, '=') == NULL &&
           (is_target || (strchr(word, '/') != NULL && strchr(previous, '/') != NULL &&
                          *words->items[i - 2] != '-')) &&
           (strings_contain(others, previous) || extends_list(words, i - 1, others));
}

/* The first word of `words`, from `first` on, that `others` lack and that matters; else NULL. */
static const char *telling_word(Arena *arena, const Strings *words, size_t first,
                                const Strings *others, bool is_new, bool only_narrowing)
{
    Strings own = comparable(arena, words, first);
    Strings known = comparable(arena, others, 0);
    for (size_t i = 1; i < own.count; i++) {
        if (!strings_contain(&known, own.items[i]) && !is_harmless(arena, &own, i) &&
            !(is_new && extends_list(&own, i, &known)) &&
            (!only_narrowing || holds_any(option_at(arena, &own, i), NARROWING))) {
            return shortened(arena, words->items[first + i]);
        }
    }
    return NULL;
}

const char *work_difference(Arena *arena, const CoveredWork *old, const CoveredWork *now)
{
    const char *variable = narrowing_variable(old, now);
    if (variable != NULL || old->key == now->key) {
        return variable != NULL ? arena_printf(arena, "`%s` is set anew", variable) : NULL;
    }
    /* A program may now be started through another, such as xvfb-run. */
    size_t first = 0;
    const char *program = without_numbers(arena, old->words.items[0]);
    while (first < now->words.count &&
           !text_equal(without_numbers(arena, now->words.items[first]), program)) {
        first++;
    }
    if (first == now->words.count) {
        return arena_printf(arena, "`%s` takes its place", command_of(arena, now));
    }
    if (!text_equal(old->folder, now->folder)) {
        return arena_printf(arena, "the folder is now `%s`",
                            *now->folder != '\0' ? shortened(arena, now->folder) : ".");
    }
    bool takes_inputs = is_action(old) && is_action(now);
    /* A new version of an action often renames its inputs. */
    bool is_bumped = takes_inputs && old->step != NULL && now->step != NULL &&
                     !text_equal(old->step->written->uses, now->step->written->uses);
    const char *gone =
        is_bumped ? NULL : telling_word(arena, &old->words, 0, &now->words, false, false);
    const char *added = telling_word(arena, &now->words, first, &old->words, true, takes_inputs);
    if (gone != NULL && added != NULL) {
        return arena_printf(arena, "`%s` is now `%s`", gone, added);
    }
    return gone != NULL    ? arena_printf(arena, "`%s` is gone", gone)
           : added != NULL ? arena_printf(arena, "`%s` is new", added)
                           : NULL;
}

bool work_is_named_a_check(const CoveredWork *work)
{
    bool is_named = work->step != NULL && work->step->written->name != NULL &&
                    holds_any(work->step->written->name, CHECK_WORDS);
    for (size_t i = 0; i < work->words.count && (i == 0 || !is_action(work)); i++) {
        is_named = is_named || holds_any(work->words.items[i], CHECK_WORDS);
    }
    return is_named;
}

const char *step_title(Arena *arena, const Step *step)
{
    const char *text = step->name != NULL     ? step->name
                       : step->action != NULL ? step->action
                                              : step->script;
    return shortened(arena, text_trim(arena, text != NULL ? text : ""));
}

const char *work_title(Arena *arena, const CoveredWork *work)
{
    const char *name = work->step != NULL ? work->step->written->name : NULL;
    return name != NULL && strstr(name, "${{") == NULL
               ? arena_printf(arena, "\"%s\" (`%s`)", shortened(arena, text_trim(arena, name)),
                              command_of(arena, work))
               : arena_printf(arena, "`%s`", command_of(arena, work));
}

/* The whole of `text`, or NONE. */
static int small_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 4 && text[digits] == '\0' ? (int)strtol(text, NULL, 10) : NONE;
}

static void read_named(Share *share, const char *name, size_t length, const char *value,
                       bool is_sharded)
{
    const char *slash = strrchr(value, '/');
    int number = small_number(slash != NULL ? slash + 1 : value);
    NameSense sense = number != NONE ? name_sense_of(name, length) : SENSE_NONE;
    if (slash != NULL && number > 0 &&
        (sense == SENSE_SHARD || (is_sharded && sense == SENSE_PART))) {
        const char *digits = slash;
        while (digits > value && isdigit((unsigned char)digits[-1])) {
            digits--;
        }
        if (strchr(value, UNKNOWN_PART) == NULL) {
            *share =
                (Share){digits < slash ? (int)strtol(digits, NULL, 10) : number + 1, number, true};
        }
    } else if (slash == NULL && sense == SENSE_TOTAL) {
        share->total = number;
    } else if (slash == NULL &&
               (sense == SENSE_SHARD || (sense == SENSE_PART && share->index == NONE))) {
        share->index = number;
    }
}

Share share_stated(const Strings *words, const Assignments *env, bool is_sharded)
{
    Share share = {NONE, 0, true};
    for (size_t i = 0; env != NULL && i < env->count; i++) {
        read_named(&share, env->items[i].key, strlen(env->items[i].key), env->items[i].value,
                   is_sharded);
    }
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        size_t length = strcspn(word, "=");
        if (word[length] == '=') {
            read_named(&share, word, length, word + length + 1, is_sharded);
        } else if (*word == '-' && i + 1 < words->count) {
            read_named(&share, word, length, words->items[i + 1], is_sharded);
        }
    }
    return share.index != NONE && share.total > 0 ? share : (Share){0};
}
