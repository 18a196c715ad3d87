/* .github/ciplan.yml. */
#ifndef CIPLAN_CONFIG_SETTINGS_H
#define CIPLAN_CONFIG_SETTINGS_H

#include "ciplan/base/text.h"
#include "ciplan/yaml/yaml.h"

typedef struct {
    const char *name;
    int max_jobs, max_macos_jobs; /* at once, on standard runners, for the whole account */
    double allowance_usd;         /* a month */
} GithubPlan;

typedef struct {
    const char *label;     /* * is a wildcard */
    double usd_per_minute; /* NAN: not set */
    int capacity;          /* 0: not set */
    const char *priced_as; /* a SKU or label of the price list, or NULL */
    double usd_per_month;  /* of one machine; 0: not set */
} RunnerSetting;

typedef struct {
    const char *key, *value;
} SettingPair;

typedef VEC(RunnerSetting) RunnerSettings;
typedef VEC(SettingPair) SettingPairs;

typedef struct {
    const char *repository;
    const GithubPlan *plan; /* NULL: no caps */
    RunnerSettings runners;
    double start_seconds, cancel_seconds; /* NAN: learned from history */
    SettingPairs remotes;                 /* owner/repo to folder */
    SettingPairs shards;                  /* job id to axis */
    SettingPairs accept;                  /* a finding's id to the reason for accepting it */
    const Node *budgets;                  /* a map, or NULL */
} Settings;

/* `source` may be NULL, for the defaults. False after errors. */
bool settings_read(Arena *arena, const Source *source, Settings *settings, Diagnostics *diags);
/* Keys ignore case. NULL if absent. */
const char *setting_lookup(const SettingPairs *pairs, const char *key);

#endif
