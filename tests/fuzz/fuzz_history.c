/* The input is a history file in any format. */
#include "ciplan/history/history.h"
#include "fuzz.h"

#include <math.h>
#include <stdio.h>

static void check_history(const History *history)
{
    EACH (run, history->runs) {
        assert(run->attempts >= 1);
        assert(run == history->runs.items || !(run->created_at < run[-1].created_at));
        for (const JobRecord *job = run->jobs; job != NULL && job < run->jobs + run->job_count;
             job++) {
            assert(isfinite(job->seconds) && job->seconds >= 0 && (job->ran || job->seconds == 0));
            assert(job->attempt >= 1 && job->attempt <= run->attempts);
            for (size_t step = 0; step < job->step_count; step++) {
                assert(job->steps[step].name < history->step_names.count);
            }
        }
    }
}

void fuzz(const FuzzInput *input)
{
    FILE *file = tmpfile();
    assert(file != NULL);
    size_t written = fwrite(input->bytes, 1, input->length, file);
    assert(written == input->length);
    rewind(file);

    HistoryRequest request = {.root = ".", .since = NAN, .until = NAN};
    const char *path = arena_printf(input->arena, "/dev/fd/%d", fileno(file));
    PUSH(input->arena, request.paths, path);
    History history;
    if (history_load(input->arena, &request, &history, input->diags)) {
        check_history(&history);
    } else {
        assert(input->diags->error_count > 0);
    }
    fclose(file);
}
