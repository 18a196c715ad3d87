/* A suite over some number of shards: its cost, its wait, and which number to have. */
#ifndef CIPLAN_SHARD_LAYOUT_H
#define CIPLAN_SHARD_LAYOUT_H

#include "ciplan/config/prices.h"
#include "ciplan/shard/suite.h"

enum { MOST_SHARDS = 4096, MOST_MATRIX_LEGS = 256 };

typedef struct {
    const Suite *suite;
    double overhead_seconds; /* that each shard repeats */
    size_t capacity;         /* shards at once; 0: no limit */
    const char *runner;
    Price price;
} ShardSetting;

typedef struct {
    double seconds;    /* with the overhead */
    VEC(Piece) pieces; /* longest first; in place of one that has parts, those */
} Shard;

typedef struct {
    Shard *shards; /* by their longest piece */
    size_t count;
    double makespan_seconds, lower_bound_seconds;
    double wait_seconds; /* above the makespan if shards wait for a runner */
    double billed_minutes;
    double cost_usd;       /* NAN: no price */
    const Piece *limiting; /* takes so long that no number of shards is faster; or NULL */
} Layout;

typedef struct {
    VEC(Layout) layouts; /* by count */
    size_t recommended;  /* an index */
    double step_seconds; /* the least wait that each further shard has to save */
} LayoutChoice;

/* `count` is from 1 to the number of pieces. */
Layout layout_solve(Arena *arena, const ShardSetting *setting, size_t count);
/* The fewest shards whose wait meets the target; if none does, the fewest that come nearest. */
Layout layout_for_target(Arena *arena, const ShardSetting *setting, double target_seconds);
LayoutChoice layout_compare(Arena *arena, const ShardSetting *setting);
bool layout_meets(const Layout *layout, double target_seconds);

#endif
