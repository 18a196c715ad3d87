/* Completes a run from others like it. Each trial weights the recorded runs anew (the Bayesian
 * bootstrap), so that a range also shows how little they are. */
#ifndef CIPLAN_DRAW_DONORS_H
#define CIPLAN_DRAW_DONORS_H

#include "ciplan/draw/draw.h"

typedef enum {
    PURPOSE_WEIGHT,
    PURPOSE_SOURCE,
    PURPOSE_DONOR,
    PURPOSE_KIN,
    PURPOSE_TIME,
    PURPOSE_DELAY,
    PURPOSE_GATE,
    PURPOSE_LEGS,
    PURPOSE_SHARE,
    PURPOSE_ERROR,
    PURPOSE_SETUP,
    PURPOSE_POINT,
    PURPOSE_GUESS,
    PURPOSE_STEP
} Purpose;

static inline Random random_for(uint64_t key, uint64_t subject, Purpose purpose)
{
    return (Random){.key = hash_mix(key, subject + purpose)};
}

/* One run of one trial. */
typedef struct {
    TrialDraws *trial;
    const Facts *facts;
    const ScenarioRun *run;
    uint64_t key;
    const Arrival *source; /* may be NULL */
    bool source_is_drawn;
    const Arrival *donor, *kin; /* found when first needed */
    bool has_donors;
} RunDraws;

/* A whole run for one that was listed without jobs; NULL if there is none to go by. */
const Arrival *donors_pick_source(RunDraws *draws);
/* A run that went on, and as far as this one shows went alike. It may be NULL. */
const Arrival *donors_pick(RunDraws *draws, int job);
/* How much a recorded run counts in this trial; the mean is 1. */
double donors_weight(const TrialDraws *trial, const Arrival *arrival);

typedef struct {
    float seconds;
    float known_seconds;
    Result outcome;
    bool at_least;
    const Fact *fact;  /* this run's, whether or not it gave the time; may be NULL */
    const Fact *whole; /* the record that gave the time; NULL if it was worked out */
} Time;

/* How long a leg would take if left alone. `siblings` are the source's facts of `instance`. */
Time time_draw(RunDraws *draws, FactSpan siblings, int instance, int leg_id,
               const Estimate *estimate, uint64_t key);
/* splits.c */
Time time_of_split(RunDraws *draws, const ScenarioLeg *leg);
/* rework.c: from the time of the recorded steps to that of the leg's own. */
Time time_reworked(RunDraws *draws, const ScenarioLeg *leg, Time time);
/* delays.c: `fact` is the record whose delay it takes, or NULL. */
void draw_delay(RunDraws *draws, const ScenarioLeg *scenario_leg, const Fact *fact, Work *work);

/* guesses.c: both hold for the whole trial. */
double guess_draw(const TrialDraws *trial, Guess guess);
/* Whether the trial takes the other of two readings. */
bool guess_turns(const TrialDraws *trial, uint64_t key);

#endif
