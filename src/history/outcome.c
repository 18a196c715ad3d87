/* GitHub's words for how a run or a job ended, and people's. */
#include "ciplan/history/builder.h"

#include <ctype.h>

static const struct {
    const char *word;
    Outcome outcome;
} WORDS[] = {
    {"completed", {CONCLUSION_UNKNOWN, false}},
    {"success", {CONCLUSION_SUCCESS, false}},
    {"skipped", {CONCLUSION_SKIPPED, false}},
    {"failure", {CONCLUSION_FAILURE, false}},
    {"cancelled", {CONCLUSION_CANCELLED, false}},
    {"neutral", {CONCLUSION_SUCCESS, false}},
    {"startupfailure", {CONCLUSION_FAILURE, false}},
    {"timedout", {CONCLUSION_CANCELLED, false}},
    {"stale", {CONCLUSION_CANCELLED, false}},
    {"actionrequired", {CONCLUSION_SKIPPED, false}},
    {"queued", {CONCLUSION_UNKNOWN, true}},
    {"inprogress", {CONCLUSION_UNKNOWN, true}},
    {"waiting", {CONCLUSION_UNKNOWN, true}},
    {"requested", {CONCLUSION_UNKNOWN, true}},
    {"pending", {CONCLUSION_UNKNOWN, true}},
    /* Not GitHub's words, but people's. */
    {"running", {CONCLUSION_UNKNOWN, true}},
    {"succeeded", {CONCLUSION_SUCCESS, false}},
    {"successful", {CONCLUSION_SUCCESS, false}},
    {"passed", {CONCLUSION_SUCCESS, false}},
    {"pass", {CONCLUSION_SUCCESS, false}},
    {"ok", {CONCLUSION_SUCCESS, false}},
    {"failed", {CONCLUSION_FAILURE, false}},
    {"fail", {CONCLUSION_FAILURE, false}},
    {"error", {CONCLUSION_FAILURE, false}},
    {"canceled", {CONCLUSION_CANCELLED, false}},
    {"timeout", {CONCLUSION_CANCELLED, false}},
    {"", {CONCLUSION_UNKNOWN, false}},
};

static bool spells(const char *text, const char *word)
{
    for (; *text != '\0'; text++) {
        if (*text == *word || tolower((unsigned char)*text) == *word) {
            word++;
        } else if (*text != '_' && *text != '-' && *text != ' ' && *text != '.') {
            return false;
        }
    }
    return *word == '\0';
}

bool outcome_read(const char *word, Outcome *outcome)
{
    for (size_t i = 0; word != NULL && i < COUNT_OF(WORDS); i++) {
        if (spells(word, WORDS[i].word)) {
            if (WORDS[i].outcome.conclusion != CONCLUSION_UNKNOWN) {
                outcome->conclusion = WORDS[i].outcome.conclusion;
            }
            outcome->unfinished |= WORDS[i].outcome.unfinished;
            return true;
        }
    }
    return word == NULL;
}

const char *conclusion_name(Conclusion conclusion)
{
    static const char *const NAMES[] = {[CONCLUSION_SUCCESS] = "success",
                                        [CONCLUSION_FAILURE] = "failure",
                                        [CONCLUSION_CANCELLED] = "cancelled",
                                        [CONCLUSION_SKIPPED] = "skipped"};
    return NAMES[conclusion];
}
