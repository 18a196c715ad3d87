/* Pools, for `report` and `backtest`. A page gets nothing where there are none. */
#ifndef CIPLAN_REPORT_POOLS_H
#define CIPLAN_REPORT_POOLS_H

#include "ciplan/base/json.h"
#include "ciplan/recorded/pool_use.h"
#include "ciplan/report/page.h"

/* Unless `in_full`, only the heaviest rows of each. */
void page_pools(Page *page, const PoolUses *uses, bool in_full);
/* The observed queue beside the modelled one. */
void page_pool_fits(Page *page, const PoolUses *uses);
/* "pools": [...], with the modelled queue where that is known. */
void document_pools(cJSON *document, const PoolUses *uses);

#endif
