/* Whether an event starts a workflow. Each test gives true, or false or unknown with its reason. */
#include "ciplan/workflow/trigger.h"

enum { MOST_FILES_EXAMINED = 3000 };

static const Firing FIRES = {.fires = TRUTH_TRUE};

static bool is_given(const Filter *filter)
{
    return filter->patterns.count > 0;
}

static const char *filter_key(Arena *arena, const Filter *filter, const char *key)
{
    return arena_printf(arena, "`%s%s`", key, filter->ignore ? "-ignore" : "");
}

static Firing test_activity(Arena *arena, const Trigger *trigger, const Event *event)
{
    static const char *usual_types[] = {"opened", "synchronize", "reopened"};
    Strings types = trigger->types;
    bool is_pull_request = event_is_pull_request(event->name);
    if (types.count == 0 && is_pull_request) {
        types = (Strings){.items = usual_types, .count = COUNT_OF(usual_types)};
    }
    bool takes_usual =
        is_pull_request
            ? strings_contain(&types, "opened") && strings_contain(&types, "synchronize")
            : text_equal(event->name, "merge_group") && strings_contain(&types, "checks_requested");
    if (types.count == 0 ||
        (event->action != NULL ? strings_contain(&types, event->action) : takes_usual)) {
        return FIRES;
    }
    return (Firing){
        event->action != NULL ? TRUTH_FALSE : TRUTH_UNKNOWN,
        arena_printf(arena, "it takes only the activity %s", strings_join(arena, &types, ", ")),
        trigger->key->place};
}

/* `name` is NULL if it is not known. */
static Firing test_name(Arena *arena, const Filter *filter, const char *key, const char *what,
                        const char *name)
{
    if (!is_given(filter)) {
        return FIRES;
    }
    if (name == NULL) {
        bool takes_all =
            !filter->ignore && text_equal(filter->patterns.items[filter->patterns.count - 1], "**");
        return takes_all ? FIRES
                         : (Firing){TRUTH_UNKNOWN,
                                    arena_printf(arena, "%s needs the %s, which is not known",
                                                 filter_key(arena, filter, key), what),
                                    filter->place};
    }
    if (filter_passes(filter, name)) {
        return FIRES;
    }
    return (Firing){
        TRUTH_FALSE,
        arena_printf(arena, "%s leaves out the %s %s", filter_key(arena, filter, key), what, name),
        filter->place};
}

/* A push with filters for only one kind of ref ignores the other kind. */
static Firing test_pushed_ref(Arena *arena, const Trigger *trigger, const Event *event)
{
    bool has_branches = is_given(&trigger->branches);
    bool has_tags = is_given(&trigger->tags);
    if (event->tag != NULL) {
        return has_branches && !has_tags
                   ? (Firing){TRUTH_FALSE, "it takes branches and no tags", trigger->branches.place}
                   : test_name(arena, &trigger->tags, "tags", "tag", event->tag);
    }
    if (has_tags && !has_branches) {
        return (Firing){event->branch != NULL ? TRUTH_FALSE : TRUTH_UNKNOWN,
                        "it takes tags and no branches", trigger->tags.place};
    }
    return test_name(arena, &trigger->branches, "branches", "branch", event->branch);
}

static Firing test_ref(Arena *arena, const Trigger *trigger, const Event *event)
{
    if (text_equal(event->name, "push")) {
        return test_pushed_ref(arena, trigger, event);
    }
    if (text_equal(event->name, "workflow_run")) {
        return test_name(arena, &trigger->branches, "branches", "branch of the earlier run", NULL);
    }
    return test_name(arena, &trigger->branches, "branches", "target branch",
                     event_target_branch(arena, event));
}

static Firing test_paths(Arena *arena, const Filter *paths, const Event *event)
{
    if (!is_given(paths) || (event->tag != NULL && text_equal(event->name, "push"))) {
        return FIRES;
    }
    const Strings *files = event->changed_files;
    if (files == NULL) {
        return (Firing){TRUTH_UNKNOWN,
                        arena_printf(arena, "%s needs the changed files, which are not known",
                                     filter_key(arena, paths, "paths")),
                        paths->place};
    }
    for (size_t i = 0; i < files->count && i < MOST_FILES_EXAMINED; i++) {
        if (filter_passes(paths, files->items[i])) {
            return FIRES;
        }
    }
    return (Firing){
        TRUTH_FALSE,
        arena_printf(arena, "%s leaves out every changed file", filter_key(arena, paths, "paths")),
        paths->place};
}

Firing triggers_fire(Arena *arena, const Triggers *triggers, const Event *event)
{
    Place first = triggers->count > 0 ? triggers->items[0].key->place : NOWHERE;
    if (event->name == NULL) {
        return (Firing){TRUTH_UNKNOWN, "the event is not known", first};
    }
    const Trigger *trigger = triggers_find(triggers, event->name);
    if (trigger == NULL) {
        return (Firing){TRUTH_FALSE, arena_printf(arena, "it has no %s trigger", event->name),
                        first};
    }
    const Firing tests[] = {test_activity(arena, trigger, event), test_ref(arena, trigger, event),
                            test_paths(arena, &trigger->paths, event)};
    Firing verdict = {.fires = TRUTH_TRUE, .place = trigger->key->place};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (tests[i].fires == TRUTH_FALSE) {
            return tests[i];
        }
        if (tests[i].fires == TRUTH_UNKNOWN && verdict.fires == TRUTH_TRUE) {
            verdict = tests[i];
        }
    }
    return verdict;
}
