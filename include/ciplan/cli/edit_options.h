/* The edit options of a command line, read but not yet applied. */
#ifndef CIPLAN_CLI_EDIT_OPTIONS_H
#define CIPLAN_CLI_EDIT_OPTIONS_H

#include "ciplan/cli/cli.h"
#include "ciplan/edit/edits.h"
#include "ciplan/review/counts.h"
#include "ciplan/scenario/suppose.h"

typedef struct {
    Edits edits; /* in the order given */
    Suppositions suppose;
    Strings supposed;    /* the options behind `suppose`, as typed */
    CountOption counted; /* only `diff` takes several counts */
} EditOptions;

/* A bad value is an error in the Cli's `diags`. */
EditOptions edit_options_read(Cli *cli);

#endif
