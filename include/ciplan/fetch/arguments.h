/* What `ciplan fetch` hands to its helper program, by position. The options are checked by then. */
#ifndef CIPLAN_FETCH_ARGUMENTS_H
#define CIPLAN_FETCH_ARGUMENTS_H

#define FETCH_HELPER "ciplan-fetch"

enum {
    ARGUMENT_PROGRAM,
    ARGUMENT_ROOT,
    ARGUMENT_REPOSITORY,
    ARGUMENT_API_URL,
    /* The rest are numbers. */
    ARGUMENT_SINCE,
    ARGUMENT_UNTIL,
    ARGUMENT_ALL,
    ARGUMENT_IS_GUESS,
    ARGUMENT_HAS_NO_CLONE,
    ARGUMENT_TIME_LIMIT, /* in seconds; "inf" for none */
    ARGUMENT_FORMAT,
    ARGUMENT_RESULT_WIDTH,
    ARGUMENT_MESSAGE_WIDTH,
    ARGUMENT_MESSAGE_COLOR,
    ARGUMENT_COUNT
};

#endif
