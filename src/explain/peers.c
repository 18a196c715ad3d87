/* Which runs can stand in for which, and how much each counts. */
#include "ciplan/explain/explain.h"

#include <math.h>

enum { LIKENESSES = 3 };

/* Likeness 0 is the same event on the same kind of branch, 1 the same event, 2 any event. */
static uint64_t peers_key(const Facts *facts, int workflow_id, const RunRecord *run, bool is_rerun,
                          int likeness)
{
    bool on_default = text_equal(run->head_branch, facts->options.default_branch);
    uint64_t key = hash_mix((uint64_t)workflow_id, (uint64_t)likeness * 2 + is_rerun);
    key = likeness < 2 ? hash_text(key, run->event) : key;
    return likeness < 1 ? hash_mix(key, on_default) : key;
}

static void add_to_peers(Facts *facts, int index)
{
    const Arrival *arrival = &facts->arrivals.items[index];
    for (int likeness = 0; likeness < LIKENESSES; likeness++) {
        uint64_t key =
            peers_key(facts, arrival->workflow_id, arrival->run, !arrival->first, likeness);
        size_t at = (size_t)index_number(facts->arena, &facts->peers_by_key, key);
        if (at == facts->peers.count) {
            PUSH(facts->arena, facts->peers, (Peers){0});
        }
        Peers *peers = &facts->peers.items[at];
        PUSH(facts->arena, peers->all, index);
        if (arrival->cause == CAUSE_NONE) {
            PUSH(facts->arena, peers->uncancelled, index);
        }
        if (arrival->failed) {
            PUSH(facts->arena, peers->failed, index);
        }
    }
}

const Peers *facts_peers(const Facts *facts, int workflow_id, const RunRecord *run, bool is_rerun)
{
    /* A handful of runs is too few to stand for their kind of branch, but beats another event. */
    const size_t enough[LIKENESSES] = {5, 1, 1};
    for (int likeness = 0; likeness < LIKENESSES; likeness++) {
        int at =
            index_get(&facts->peers_by_key, peers_key(facts, workflow_id, run, is_rerun, likeness));
        if (at != NONE && facts->peers.items[at].all.count >= enough[likeness]) {
            return &facts->peers.items[at];
        }
    }
    return NULL;
}

/* The runs of one branch are alike: they touch the same files and break the same tests. Where there
 * are enough branches, each is weighted as a whole. */
static void key_weights(Explainer *explainer)
{
    enum { ENOUGH_BRANCHES = 20 };
    Facts *facts = explainer->facts;
    Index branches = {0};
    EACH (arrival, facts->arrivals) {
        const char *branch = arrival->run->head_branch;
        bool is_topic = branch != NULL && !text_equal(branch, facts->options.default_branch);
        arrival->weight_key = is_topic ? run_branch_key(arrival->run) : arrival->key;
        if (is_topic && arrival->kind == ARRIVAL_RECORDED) {
            index_number(explainer->arena, &branches, arrival->weight_key);
        }
    }
    for (size_t i = 0; branches.count < ENOUGH_BRANCHES && i < facts->arrivals.count; i++) {
        facts->arrivals.items[i].weight_key = facts->arrivals.items[i].key;
    }
}

/* How long it went on: to its end, or to when its first job was stopped. */
static double lifetime(const Arrival *arrival)
{
    double end = arrival->at;
    double stop = INFINITY;
    for (const Fact *fact = arrival->facts; fact < arrival->facts + arrival->fact_count; fact++) {
        end = fmax(end, fact->record->completed_at);
        stop = fact->cause == arrival->cause ? fmin(stop, fact->record->completed_at) : stop;
    }
    return (arrival->cause != CAUSE_NONE ? fmin(stop, end) : end) - arrival->at;
}

/* The inverse of a run's chance to last as long as it did uncancelled, by Kaplan and Meier. */
static void weigh_survivors(Explainer *explainer, Peers *peers, const double *lifetimes)
{
    const double most = 4; /* so that no lone long run stands for all */
    const Arrival *arrivals = explainer->facts->arrivals.items;
    Numbers all = {0};
    Numbers cancelled = {0};
    Numbers weights = {0};
    arena_reset(explainer->scratch);
    EACH (index, peers->all) {
        double seconds = lifetimes[*index];
        PUSH(explainer->scratch, all, seconds);
        if (arrivals[*index].cause != CAUSE_NONE) {
            PUSH(explainer->scratch, cancelled, seconds);
        }
    }
    numbers_sort(&all);
    numbers_sort(&cancelled);
    double weight = 1;
    PUSH(explainer->scratch, weights, weight);
    EACH (seconds, cancelled) {
        double outlasting = (double)(all.count - numbers_up_to(&all, *seconds));
        weight = fmin(weight * (1 + 1 / fmax(outlasting, 1)), most);
        PUSH(explainer->scratch, weights, weight);
    }
    EACH (index, peers->uncancelled) {
        PUSH(explainer->facts->arena, peers->stands_for,
             weights.items[numbers_up_to(&cancelled, lifetimes[*index])]);
    }
}

void peers_find(Explainer *explainer)
{
    Facts *facts = explainer->facts;
    double *lifetimes = NEW_ARRAY(explainer->arena, double, facts->arrivals.count);
    for (int i = 0; i < (int)facts->arrivals.count; i++) {
        const Arrival *arrival = &facts->arrivals.items[i];
        if (arrival->kind == ARRIVAL_RECORDED && arrival->planned != NULL) {
            add_to_peers(facts, i);
            lifetimes[i] = lifetime(arrival);
        }
    }
    EACH (peers, facts->peers) {
        weigh_survivors(explainer, peers, lifetimes);
    }
    key_weights(explainer);
}
