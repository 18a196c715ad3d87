/* Makes one suggestion of one edit in many places, and of the many small edits of one lever. */
#include "ciplan/optimize/search.h"

#include <math.h>
#include <string.h>

/* A lever with more different edits offers by themselves only those with this share of its gain. */
enum { MOST_APART = 3 };
static const double LEAST_SHARE_APART = 0.25;

/* The variants of one proposal that gain. */
typedef struct {
    Tweaks tweaks;
    Standing standing;
    const char *title; /* the same for alike proposals */
    double size;       /* of its best gain */
} Member;

typedef VEC(Member *) Members;

static double size_of(const Tweak *tweak)
{
    return fmax(tweak->gain.spend, tweak->gain.wait);
}

static Members members_of(const Judge *judge, const Tweaks *tweaks)
{
    Arena *arena = judge->survey->arena;
    Members members = {0};
    Member *member = NULL;
    const Tweak *best = NULL;
    EACH (each, *tweaks) {
        const Tweak *tweak = *each;
        if (best == NULL || best->proposal != tweak->proposal) {
            member = NEW(arena, Member);
            PUSH(arena, members, member);
            best = tweak;
        }
        PUSH(arena, member->tweaks, tweak);
        best = gain_is_better(judge, tweak->gain, best->gain) ? tweak : best;
        member->standing =
            tweak->proof.standing > member->standing ? tweak->proof.standing : member->standing;
        const Proposal *proposal = tweak->proposal;
        member->title = proposal->kind != NULL
                            ? proposal->kind
                            : proposal->variants.items[proposal->variants.count - 1].title;
        member->size = size_of(best);
    }
    return members;
}

static int largest_first(const void *a, const void *b)
{
    const Tweak *x = *(const Tweak *const *)a;
    const Tweak *y = *(const Tweak *const *)b;
    return size_of(x) != size_of(y) ? ORDER(size_of(y), size_of(x))
                                    : ORDER(x->proposal, y->proposal);
}

/* Of each member the best variant, if any is worth it, where wait counts `weight` times money. */
static Tweaks way_at(const Judge *judge, const Members *members, double weight)
{
    Tweaks way = {0};
    EACH (member, *members) {
        const Tweak *best = NULL;
        double most = judge->survey->has_history ? 0 : -1;
        EACH (tweak, (*member)->tweaks) {
            double worth = (*tweak)->gain.spend + weight * (*tweak)->gain.wait;
            best = worth > most ? *tweak : best;
            most = fmax(worth, most);
        }
        if (best != NULL) {
            PUSH(judge->survey->arena, way, best);
        }
    }
    SORT(way, largest_first);
    return way;
}

static void add_way(Arena *arena, Bundle *bundle, Tweaks way)
{
    EACH (known, bundle->ways) {
        if (known->count == way.count &&
            memcmp(known->items, way.items, way.count * sizeof(const Tweak *)) == 0) {
            return;
        }
    }
    if (way.count > 0) {
        PUSH(arena, bundle->ways, way);
    }
}

/* One proposal keeps all its variants: how long a commit waits is known only on the whole. */
static Bundle bundle_of(const Judge *judge, const Members *members)
{
    static const double WAIT_WEIGHTS[] = {0.001, 0.5, 2, 1000};
    Arena *arena = judge->survey->arena;
    const Member *first = members->items[0];
    Bundle bundle = {.lever = first->tweaks.items[0]->proposal->lever, .standing = first->standing};
    for (size_t i = 0; members->count == 1 && i < first->tweaks.count; i++) {
        add_way(arena, &bundle, (Tweaks){&first->tweaks.items[i], 1, 1});
    }
    for (size_t i = 0; members->count > 1 && i < COUNT_OF(WAIT_WEIGHTS); i++) {
        add_way(arena, &bundle, way_at(judge, members, WAIT_WEIGHTS[i]));
    }
    return bundle;
}

static double size_of_all(const Members *members)
{
    double size = 0;
    EACH (member, *members) {
        size += (*member)->size;
    }
    return size;
}

/* `members` have one lever and one standing. */
static void add_bundles(const Judge *judge, const Members *members, Bundles *bundles)
{
    Arena *arena = judge->survey->arena;
    VEC(Members *) alike = {0};
    Map by_title = {0};
    EACH (member, *members) {
        Members *same = map_get(&by_title, (*member)->title);
        if (same == NULL) {
            same = NEW(arena, Members);
            map_put(arena, &by_title, (*member)->title, same);
            PUSH(arena, alike, same);
        }
        PUSH(arena, *same, *member);
    }
    double least = LEAST_SHARE_APART * size_of_all(members);
    Members rest = {0};
    EACH (same, alike) {
        if (alike.count <= MOST_APART || size_of_all(*same) > least) {
            Bundle bundle = bundle_of(judge, *same);
            PUSH(arena, *bundles, bundle);
            continue;
        }
        EACH (member, **same) {
            PUSH(arena, rest, *member);
        }
    }
    if (rest.count > 0) {
        Bundle bundle = bundle_of(judge, &rest);
        PUSH(arena, *bundles, bundle);
    }
}

Bundles bundle_tweaks(const Judge *judge, const Tweaks *tweaks)
{
    Members all = members_of(judge, tweaks);
    Bundles bundles = {0};
    for (const Lever *const *lever = LEVERS; *lever != NULL; lever++) {
        for (Standing standing = STANDING_PROVEN; standing <= STANDING_REDUCED; standing++) {
            Members members = {0};
            EACH (member, all) {
                if ((*member)->tweaks.items[0]->proposal->lever == *lever &&
                    (*member)->standing == standing) {
                    PUSH(judge->survey->arena, members, *member);
                }
            }
            add_bundles(judge, &members, &bundles);
        }
    }
    return bundles;
}
