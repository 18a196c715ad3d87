/* Prices edited workflows, and weighs money against wait. */
#ifndef CIPLAN_OPTIMIZE_JUDGE_H
#define CIPLAN_OPTIMIZE_JUDGE_H

#include "ciplan/optimize/lever.h"

/* A forecast in the figures that decide. */
typedef struct {
    double spend, wait;  /* as shares of the baseline's */
    double excess;       /* over the limits, as a share of them; 0 if they are met */
    double lost_results; /* newest runs that are cancelled, and passes that time out */
} Rating;

/* A replay, with what its forecasts are held against. */
typedef struct {
    const Survey *survey;
    const Project *project; /* unedited */
    Replay *replay;
    const Forecast *baseline;
    Limits limits;
} Judge;

/* False after an error, such as a target in dollars for minutes that have no price. */
bool limits_find(const Survey *survey, Limits *limits, Diagnostics *diags);
bool limits_exist(Limits limits);

/* A search tries many edits and keeps few, so it has fewer trials. */
Judge judge_for_search(const Judge *full);
/* One for some of the workflows and their runs, without limits. */
Judge judge_for_part(Arena *arena, const Judge *whole, const Project *project,
                     const History *history);
Rating judge_rate_forecast(const Judge *judge, const Forecast *forecast);
/* False if the project is NULL or cannot be simulated. */
bool judge_rate(const Judge *judge, const Project *project, Rating *rating);

/* By how much each figure falls. */
typedef struct {
    double spend, wait, excess;
    bool loses_results;
} Gain;

/* `lever` may be NULL. */
Gain gain_between(const Lever *lever, Rating from, Rating to);
/* In shares of the goal's figure. */
double gain_worth(const Judge *judge, Gain gain);
/* Whether it is worth an edit. Coming nearer to the limits is worth anything else. */
bool gain_helps(const Judge *judge, Gain gain);
bool gain_is_harmless(const Judge *judge, Gain gain);
bool gain_is_better(const Judge *judge, Gain gain, Gain other);

/* A smaller share of the spend is taken for none. */
static const double LEAST_GAIN = 0.001;

#endif
