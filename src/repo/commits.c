/* Groups runs by commit and by event. */
#include "ciplan/repo/commits.h"

#include "ciplan/base/hash.h"

#include <math.h>

enum { TOGETHER_SECONDS = 60 };

uint64_t run_branch_key(const RunRecord *run)
{
    return hash_text(hash_text(0, run->head_repository), run->head_branch);
}

static int begin(Commits *commits, uint64_t key, double at)
{
    index_put(commits->arena, &commits->latest, key, (int)commits->began.count);
    PUSH(commits->arena, commits->began, at);
    return (int)commits->began.count - 1;
}

static bool began_with(const Commits *commits, int number, double at)
{
    return number != NONE && fabs(at - commits->began.items[number]) <= TOGETHER_SECONDS;
}

int commit_number(Commits *commits, const RunRecord *run, double at)
{
    uint64_t key = hash_text(hash_text(0, run->head_branch), run->head_sha);
    int number = index_get(&commits->latest, key);
    bool is_named = number != NONE && run->head_sha != NULL;
    return is_named || began_with(commits, number, at) ? number : begin(commits, key, at);
}

int event_number(Commits *commits, const RunRecord *run, double at, int workflow)
{
    uint64_t key = hash_text(hash_text(run_branch_key(run), run->event), run->head_sha);
    uint64_t member = hash_mix(key, (uint64_t)workflow);
    int number = index_get(&commits->latest, key);
    if (!began_with(commits, number, at) || index_get(&commits->latest, member) == number) {
        number = begin(commits, key, at);
    }
    index_put(commits->arena, &commits->latest, member, number);
    return number;
}
