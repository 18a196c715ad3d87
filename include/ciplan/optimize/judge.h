/* Prices edited workflows, and weighs money against wait. */
#ifndef CIPLAN_OPTIMIZE_JUDGE_H
#define CIPLAN_OPTIMIZE_JUDGE_H

#include "ciplan/optimize/lever.h"

/* A forecast in the figures that decide. */
typedef struct {
    double spend, wait;  /* as shares of the baseline's */
    double excess;       /* over the limits on the wait, as a share of them; 0 if they are met */
    double lost_results; /* newest runs that are cancelled, and passes that time out */
} Rating;

/* A search tries many edits and keeps few, so it has a Replay of its own with fewer trials. */
typedef struct {
    const Survey *survey;
    Replay *replay;
    const Forecast *baseline;
} Judge;

bool request_has_limits(const OptimizeRequest *request);

Judge judge_for_search(const Survey *survey, Replay *replay);
Rating judge_rate_forecast(const Judge *judge, const Forecast *forecast);
/* False if the project cannot be simulated. */
bool judge_rate(const Judge *judge, const Project *project, Rating *rating);

/* By how much each figure falls. */
typedef struct {
    double spend, wait, excess;
    bool loses_results;
} Gain;

Gain gain_between(const Lever *lever, Rating from, Rating to);
/* Whether it is worth an edit. Coming nearer to the limits is worth any money. */
bool gain_helps(const OptimizeRequest *request, Gain gain);
bool gain_is_harmless(const OptimizeRequest *request, Gain gain);
bool gain_is_better(const OptimizeRequest *request, Gain gain, Gain other);

#endif
