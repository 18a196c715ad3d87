/* The input is a report of test timings in any format, and also serves as a list of tests. */
#include "ciplan/shard/test_runner.h"
#include "fuzz.h"

void fuzz(const FuzzInput *input)
{
    if (input->source == NULL) {
        return;
    }
    Timings timings = {.arena = input->arena};
    ReportStatus status = timings_add_report(&timings, input->source, input->diags);
    assert((status == REPORT_BROKEN) == (input->diags->error_count > 0));
    assert(status != REPORT_UNKNOWN || timings.tests.count == 0);

    TimingList typical = timings_typical(&timings);
    for (Grouping by = BY_TEST; status == REPORT_READ && by <= BY_FILE; by++) {
        Suite suite;
        suite_build(input->arena, &typical, input->source, by, &suite, input->diags);
        suite_build(input->arena, &typical, NULL, by, &suite, input->diags);
        if (suite.pieces.count > 0) {
            suite_tie_namesakes(input->arena, &suite, input->diags);
        }
        Strings names = {0};
        EACH (piece, suite.pieces) {
            PUSH(input->arena, names, piece->name);
            assert(*piece->name != '\0' && piece->micros >= 0);
            assert(piece == suite.pieces.items || piece->micros <= piece[-1].micros);
        }
        Strings patterns = test_runner_arguments(input->arena, TEST_RUNNER_PLAYWRIGHT, &suite,
                                                 &names, input->diags);
        assert(names.count == 0 || patterns.count == names.count);
    }
}
