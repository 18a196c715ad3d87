/* Makes one sentence of alike notes: first of those that differ only in their detail, then in their
 * occasion, then in their subject. */
#include "ciplan/coverage/comparer.h"

#include "ciplan/base/hash.h"

#include <string.h>

typedef enum { SLOT_DETAILS, SLOT_OCCASIONS, SLOT_SUBJECTS, SLOT_JOBS, SLOT_COUNT } Slot;

typedef struct {
    Note note; /* the gravest */
    Strings parts[SLOT_COUNT];
} Sentence;

typedef VEC(Sentence) Sentences;

/* Whatever their order. `left_out` is the part that may differ; the jobs go with the subjects. */
static uint64_t key_of(const Sentence *sentence, Slot left_out)
{
    uint64_t key = hash_text(hash_text(hash_text(0, sentence->note.code), sentence->note.verb),
                             sentence->note.tail);
    for (Slot part = 0; part < SLOT_COUNT; part++) {
        bool counts = part != left_out && !(part == SLOT_JOBS && left_out == SLOT_SUBJECTS);
        for (size_t i = 0; counts && i < sentence->parts[part].count; i++) {
            key += hash_text(part, sentence->parts[part].items[i]);
        }
    }
    return key;
}

static void absorb(Arena *arena, Sentence *into, const Sentence *other)
{
    enum { MOST_KEPT = 500 };
    for (Slot part = 0; part < SLOT_COUNT; part++) {
        for (size_t i = 0; i < other->parts[part].count && into->parts[part].count < MOST_KEPT;
             i++) {
            strings_add_once(arena, &into->parts[part], other->parts[part].items[i]);
        }
    }
}

static Sentences merged(Arena *arena, const Sentences *sentences, Slot part)
{
    Sentences result = {0};
    Index numbers = {0};
    for (LossLevel level = LOSS_BLOCKS; level <= LOSS_RISK; level++) {
        EACH (sentence, *sentences) {
            if (sentence->note.level != level) {
                continue;
            }
            size_t number = (size_t)index_number(arena, &numbers, key_of(sentence, part));
            if (result.items == NULL || number == result.count) {
                PUSH(arena, result, (Sentence){.note = sentence->note});
            }
            absorb(arena, &result.items[number], sentence);
        }
    }
    return result;
}

static uint64_t topic_of(const Note *note, int occasion)
{
    uint64_t key = hash_text(hash_text((uint64_t)occasion, note->code), note->subject);
    return hash_text(hash_text(key, note->job), note->detail);
}

/* What is lost on every pull request need not be said of those from forks. */
static Sentences sentences_of(const Comparer *comparer)
{
    Arena *arena = comparer->arena;
    const Occasions *occasions = &comparer->frame->occasions;
    Index tails = {0};
    EACH (note, comparer->notes) {
        index_put(arena, &tails, topic_of(note, note->occasion),
                  (int)(note - comparer->notes.items));
    }
    int later_pushes =
        occasions->list.count > 1 && occasions->list.items[1].kind == OCCASION_PUSHED_TO ? 1 : NONE;
    Sentences sentences = {0};
    EACH (note, comparer->notes) {
        const Occasion *occasion =
            note->occasion != NONE ? &occasions->list.items[note->occasion] : NULL;
        const char *parts[SLOT_COUNT] = {note->detail, occasion != NULL ? occasion->name : NULL,
                                         note->subject, note->job};
        int usual = occasion != NULL && occasion->usual != NONE
                        ? index_get(&tails, topic_of(note, occasion->usual))
                        : NONE;
        if (usual == NONE && occasion != NULL && occasion->usual == 0 &&
            note->occasion != later_pushes && later_pushes != NONE) {
            usual = index_get(&tails, topic_of(note, later_pushes));
        }
        if (usual != NONE && comparer->notes.items[usual].level <= note->level) {
            continue;
        }
        if (note->occasion == 0 && later_pushes != NONE &&
            index_get(&tails, topic_of(note, later_pushes)) == NONE) {
            parts[SLOT_OCCASIONS] = "newly opened pull requests";
        }
        Sentence sentence = {.note = *note};
        for (Slot part = 0; part < SLOT_COUNT; part++) {
            if (parts[part] != NULL) {
                PUSH(arena, sentence.parts[part], parts[part]);
            }
        }
        PUSH(arena, sentences, sentence);
    }
    return sentences;
}

/* "a, b and c", or "a, b and 3 more". */
static void say_list(Buffer *out, const Strings *list, size_t most, const char *last_link)
{
    size_t shown = list->count > most ? most - 1 : list->count;
    for (size_t i = 0; i < shown; i++) {
        buffer_puts(out, i == 0 ? "" : i + 1 == list->count ? last_link : ", ");
        buffer_puts(out, list->items[i]);
    }
    if (shown < list->count) {
        buffer_printf(out, "%s%zu more", last_link, list->count - shown);
    }
}

static void say_verb(Buffer *out, const char *verb, bool is_plural)
{
    const char *opening = strchr(verb, '{');
    const char *closing = opening != NULL ? strchr(opening, '}') : NULL;
    if (closing == NULL) {
        buffer_puts(out, verb);
        return;
    }
    buffer_printf(out, "%.*s%.*s%s", (int)(opening - verb), verb,
                  is_plural ? 0 : (int)(closing - opening - 1), opening + 1, closing + 1);
}

static const char *text_of(Arena *arena, const Sentence *sentence)
{
    enum { MOST_NAMED = 3, MOST_OCCASIONS = 4 };
    const Strings *parts = sentence->parts;
    Buffer out = {.arena = arena};
    say_list(&out, &parts[SLOT_SUBJECTS], MOST_NAMED, " and ");
    if (parts[SLOT_JOBS].count > 0) {
        buffer_printf(&out, " in %s", strings_quoted(arena, &parts[SLOT_JOBS], 2));
    }
    buffer_putc(&out, ' ');
    say_verb(&out, sentence->note.verb, parts[SLOT_SUBJECTS].count > 1);
    buffer_puts(&out, parts[SLOT_DETAILS].count > 0 ? " " : "");
    say_list(&out, &parts[SLOT_DETAILS], MOST_NAMED,
             text_ends_with(sentence->note.verb, ":") ? " and " : " or ");
    buffer_puts(&out, parts[SLOT_OCCASIONS].count > 0 ? sentence->note.link : "");
    say_list(&out, &parts[SLOT_OCCASIONS], MOST_OCCASIONS, " or ");
    buffer_printf(&out, "%s.", sentence->note.tail != NULL ? sentence->note.tail : "");
    return buffer_text(&out);
}

void notes_to_losses(const Comparer *comparer, CoverageChange *change)
{
    Arena *arena = comparer->arena;
    Sentences sentences = sentences_of(comparer);
    for (Slot part = SLOT_DETAILS; part <= SLOT_SUBJECTS; part++) {
        sentences = merged(arena, &sentences, part);
    }
    EACH (sentence, sentences) {
        PUSH(arena, change->losses,
             (Loss){sentence->note.level, sentence->note.code, text_of(arena, sentence),
                    key_of(sentence, SLOT_COUNT), sentence->note.blame});
    }
}
