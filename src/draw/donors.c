#include "ciplan/draw/donors.h"

#include <math.h>

enum { TRIES = 16 };
enum { ALL_RUNS, UNCANCELLED_RUNS, FAILED_RUNS };

double donors_weight(const TrialDraws *trial, const Arrival *arrival)
{
    Random random = random_for(trial->key, arrival->weight_key, PURPOSE_WEIGHT);
    return random_exponential(&random);
}

static const Arrival *pick(RunDraws *draws, int kind, Random *random)
{
    const Facts *facts = draws->facts;
    const Peers *peers = draws->run->peers;
    const Indexes *lists[] = {&peers->all, &peers->uncancelled, &peers->failed};
    const Indexes *runs = lists[kind];
    if (runs->count == 0) {
        return NULL;
    }
    TrialDraws *trial = draws->trial;
    Weights *weights = &trial->weights[(peers - facts->peers.items) * 3 + kind];
    if (weights->trial != trial->trial) {
        weights->trial = trial->trial;
        if (weights->cumulative == NULL) {
            weights->cumulative = NEW_ARRAY(trial->arena, double, runs->count);
        }
        double sum = 0;
        for (size_t i = 0; i < runs->count; i++) {
            sum += donors_weight(trial, &facts->arrivals.items[runs->items[i]]) *
                   (kind == UNCANCELLED_RUNS ? peers->stands_for.items[i] : 1);
            weights->cumulative[i] = sum;
        }
    }
    Numbers cumulative = {.items = weights->cumulative, .count = runs->count - 1};
    double point = random_uniform(random) * weights->cumulative[runs->count - 1];
    return &facts->arrivals.items[runs->items[numbers_up_to(&cumulative, point)]];
}

static Conclusion known_conclusion(const ScenarioRun *run)
{
    bool is_last = run->own != NULL && run->attempt == run->run->attempts;
    return is_last ? run->run->conclusion : CONCLUSION_UNKNOWN;
}

/* From a run's creation to its last change; NAN unless that is the length of one whole attempt. */
static double listed_seconds(const Arrival *arrival)
{
    const RunRecord *run = arrival->run;
    bool is_whole = run->attempts == 1 && arrival->cause == CAUSE_NONE;
    return is_whole && run->updated_at > run->created_at ? run->updated_at - run->created_at : NAN;
}

/* Of a few draws that ended as the run did, the one whose length is nearest to the run's own. */
const Arrival *donors_pick_source(RunDraws *draws)
{
    /* Among few runs the nearest would always be the same one, and the range too narrow. */
    enum { MOST_CHOICES = 8, RUNS_PER_CHOICE = 12 };
    const ScenarioRun *run = draws->run;
    if (run->peers == NULL) {
        return NULL;
    }
    Random random = random_for(draws->key, 0, PURPOSE_SOURCE);
    Conclusion conclusion = known_conclusion(run);
    /* A run that was run again had most likely failed. */
    bool failed =
        conclusion == CONCLUSION_FAILURE || (run->own != NULL && run->attempt < run->run->attempts);
    int kind = failed && run->peers->failed.count > 0 ? FAILED_RUNS : ALL_RUNS;
    double seconds =
        run->own != NULL && conclusion != CONCLUSION_UNKNOWN ? listed_seconds(run->own) : NAN;
    size_t pool = kind == FAILED_RUNS ? run->peers->failed.count : run->peers->all.count;
    size_t wanted =
        pool < (size_t)MOST_CHOICES * RUNS_PER_CHOICE ? 1 + pool / RUNS_PER_CHOICE : MOST_CHOICES;
    const Arrival *best = NULL;
    const Arrival *source = NULL;
    double least = INFINITY;
    for (size_t i = 0, choices = 0; i < TRIES && choices < wanted; i++) {
        source = pick(draws, kind, &random);
        if (conclusion == CONCLUSION_SUCCESS && source->failed) {
            continue;
        }
        if (isnan(seconds)) {
            return source;
        }
        double ratio = listed_seconds(source) / seconds;
        double distance = isnan(ratio) ? INFINITY : fmax(ratio, 1 / ratio);
        best = best == NULL || distance < least ? source : best;
        least = fmin(least, distance);
        choices++;
    }
    return best != NULL ? best : source;
}

/* A donor may not fail where this run is known to have got further. */
static bool is_alike(const RunDraws *draws, const Arrival *donor)
{
    if (donor->failed && known_conclusion(draws->run) == CONCLUSION_SUCCESS) {
        return false;
    }
    for (int i = 0; donor->failed && i < donor->fact_count; i++) {
        const Fact *theirs = &donor->facts[i];
        if (!fact_broke(theirs)) {
            continue;
        }
        const Fact *own = span_fact(arrival_facts(draws->source, theirs->instance), theirs->leg_id);
        if (own != NULL && (own->state == FACT_PASSED ||
                            (own->state == FACT_CUT && own->seconds >= theirs->seconds))) {
            return false;
        }
    }
    return true;
}

static bool share_a_failure(const Arrival *a, const Arrival *b)
{
    for (int i = 0; i < a->fact_count; i++) {
        const Fact *fact = &a->facts[i];
        const Fact *other =
            fact_broke(fact) ? span_fact(arrival_facts(b, fact->instance), fact->leg_id) : NULL;
        if (other != NULL && other->state == FACT_FAILED) {
            return true;
        }
    }
    return false;
}

static void find_donors(RunDraws *draws)
{
    const Arrival *source = draws->source;
    Random random = random_for(draws->key, 0, PURPOSE_DONOR);
    for (int i = 0; i < TRIES && draws->donor == NULL; i++) {
        const Arrival *donor = pick(draws, UNCANCELLED_RUNS, &random);
        draws->donor = donor != NULL && donor != source && is_alike(draws, donor) ? donor : NULL;
    }
    random = random_for(draws->key, 0, PURPOSE_KIN);
    for (int i = 0; i < TRIES && source != NULL && source->failed && draws->kin == NULL; i++) {
        const Arrival *kin = pick(draws, FAILED_RUNS, &random);
        bool fits = kin != NULL && kin != source && kin->cause == CAUSE_NONE &&
                    share_a_failure(source, kin) && is_alike(draws, kin);
        draws->kin = fits ? kin : NULL;
    }
}

const Arrival *donors_pick(RunDraws *draws, int job)
{
    if (!draws->has_donors && draws->run->peers != NULL) {
        find_donors(draws);
    }
    draws->has_donors = true;
    return arrival_facts(draws->kin, job).count > 0 ? draws->kin : draws->donor;
}
