/* Why a job was cancelled. */
#ifndef CIPLAN_SIM_CAUSE_H
#define CIPLAN_SIM_CAUSE_H

typedef enum {
    CAUSE_NONE,
    CAUSE_FAIL_FAST,
    CAUSE_TIMEOUT,
    CAUSE_CONCURRENCY,
    CAUSE_PERSON,
    CAUSE_COUNT
} Cause;

#endif
