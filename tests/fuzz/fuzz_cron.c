/* The first line is a schedule; a second line, if there is one, asks for a zone. */
#include "ciplan/base/clock.h"
#include "ciplan/workflow/cron.h"
#include "fuzz.h"

void fuzz(const FuzzInput *input)
{
    static const double from = 1774656000; /* the day before Europe's clocks went forward in 2026 */
    static const double until = from + 3 * DAY_SECONDS;
    if (input->source == NULL) {
        return;
    }
    const char *rest = input->source->text;
    Place place = {input->source->path, 1, 1, rest};
    Cron *cron = cron_parse(input->arena, fuzz_line(input->arena, &rest), place, input->diags);
    assert((cron == NULL) == (input->diags->error_count > 0));
    if (cron == NULL || (*rest != '\0' && !cron_set_zone(input->arena, cron, "Europe/Berlin", place,
                                                         input->diags))) {
        return;
    }
    Moments moments = {0};
    cron_moments(input->arena, cron, from, until, &moments);
    EACH (moment, moments) {
        assert(*moment >= from && *moment < until);
    }
}
