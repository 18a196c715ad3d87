/* The results of `ciplan shard`. */
#ifndef CIPLAN_REPORT_SHARD_H
#define CIPLAN_REPORT_SHARD_H

#include "ciplan/report/page.h"
#include "ciplan/shard/layout.h"
#include "ciplan/shard/test_runner.h"

typedef struct {
    const ShardSetting *setting;
    const Layout *layout;       /* the one asked for, or recommended */
    const LayoutChoice *choice; /* NULL unless counts were compared */
    double target_seconds;      /* NAN: none */
    TestRunner test_runner;
    int reports;
    bool overhead_given;
} ShardResult;

void page_shards(Page *page, const ShardResult *result, const Diagnostics *diags);
/* The tests of one shard, from 1, for a test runner to take. As text, it may be an empty one
 * beyond the layout's. */
void page_shard_tests(Page *page, const ShardResult *result, size_t index, Diagnostics *diags);
/* "test", "classes" and so on. */
const char *shard_noun(Grouping by, size_t count);

#endif
