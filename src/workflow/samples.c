/* Makes up events that pass a trigger's filters. */
#include "ciplan/workflow/samples.h"

#include <string.h>

/* Trying a name costs as much as the whole filter. */
enum { MOST_PATTERNS_TRIED = 16, LONGEST_PATTERN_TRIED = 100 };

static void add_if_passes(Arena *arena, const Filter *filter, const char *name, Strings *names)
{
    if (names->count < 2 && filter_passes(filter, name)) {
        strings_add_once(arena, names, name);
    }
}

/* Up to two. */
static Strings names_passing(Arena *arena, const Filter *filter)
{
    Strings names = {0};
    add_if_passes(arena, filter, "main", &names);
    add_if_passes(arena, filter, "topic", &names);
    for (size_t i = 0; i < filter->patterns.count && i < MOST_PATTERNS_TRIED; i++) {
        const char *pattern = filter->patterns.items[i];
        /* People list both so that a file fits any repository; only one of them exists. */
        bool is_twin = text_equal(pattern, "master") && strings_contain(&names, "main");
        if (!is_twin && strlen(pattern) <= LONGEST_PATTERN_TRIED) {
            add_if_passes(arena, filter, filter_example(arena, pattern, '1'), &names);
            add_if_passes(arena, filter, filter_example(arena, pattern, '2'), &names);
        }
    }
    add_if_passes(arena, filter, "other", &names);
    return names;
}

static Event sample(Arena *arena, const char *name, int number)
{
    const char *id = number == 1 ? "1001" : "1002";
    return (Event){.name = name,
                   .default_branch = "main",
                   .repository = "OWNER/REPO",
                   .head_repository = "OWNER/REPO",
                   .actor = "ACTOR",
                   .head_sha = arena_printf(arena, "HEAD%d", number),
                   .sha = arena_printf(arena, "SHA%d", number),
                   .run_id = id,
                   .run_number = id,
                   .run_attempt = 1};
}

Samples samples_of(Arena *arena, const Triggers *triggers, const Trigger *trigger)
{
    Strings branches = names_passing(arena, &trigger->branches);
    bool is_push = text_equal(trigger->event, "push");
    bool is_queue = text_equal(trigger->event, "merge_group");
    bool is_proposal = is_queue || event_is_pull_request(trigger->event);
    Samples samples = {0};
    size_t count = is_push ? branches.count : branches.count == 0 ? 0 : is_proposal ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        Event event = sample(arena, trigger->event, (int)i + 1);
        event.branch = branches.items[is_push ? i : 0];
        if (is_proposal) {
            event.pull_request = (int64_t)i + 1;
            event.base_branch = event.branch;
            event.action = is_queue ? "checks_requested" : "synchronize";
            event.branch = is_queue ? arena_printf(arena, "gh-readonly-queue/%s/pr-%zu-%s",
                                                   event.base_branch, i + 1, event.sha)
                                    : arena_printf(arena, "topic-%zu", i + 1);
        }
        if (triggers_fire(arena, triggers, &event).fires != TRUTH_FALSE) {
            samples.events[samples.count++] = event;
        }
    }
    return samples;
}
