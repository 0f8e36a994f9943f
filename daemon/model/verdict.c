#include "model/verdict.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "model/json_fields.h"
#include "model/quantity.h"

const char *health_name(Health health) {
    static const char *const names[HEALTH_COUNT] = {"healthy", "degraded", "faulty", "unknown"};
    return names[health];
}

const char *finding_health_name(const Finding *finding) {
    return finding_is_hint(finding) ? "hint" : health_name(finding->spec->health);
}

const char *action_name(Action action) {
    static const char *const names[ACTION_COUNT] = {"none", "watch", "inspect", "reset", "reboot", "replace"};
    return names[action];
}

const char *cause_name(Cause cause) {
    static const char *const names[CAUSE_COUNT] = {
        "",         "memory_clock", "memory_hot",     "thermal",    "power", "power_brake",
        "sm_clock", "ecc",          "driver_changed", "unexplained"};
    return names[cause];
}

Health health_worse(Health a, Health b) {
    static const int ranks[HEALTH_COUNT] = {[HEALTH_UNKNOWN] = 1, [HEALTH_DEGRADED] = 2, [HEALTH_FAULTY] = 3};
    return ranks[b] > ranks[a] ? b : a;
}

bool finding_is_shown(const Finding *finding, const Finding *first) {
    bool is_one_per_gpu = finding->spec->is_one_per_gpu || finding_is_listed_as_hint(finding);
    for (const Finding *earlier = first; earlier < finding; earlier++)
        if (earlier->raised && earlier->spec == finding->spec &&
            (is_one_per_gpu || equal(earlier->probe, finding->probe)))
            return false;
    return finding->raised;
}

bool finding_keeps_returning(const Finding *finding, uint64_t wall_usec) {
    uint64_t oldest_wall_usec = finding->raised_wall_usec[TIMES_TO_REPLACE - 1];
    return oldest_wall_usec && wall_usec - oldest_wall_usec <= TIMES_WITHIN_USEC;
}

const Advice *finding_advice(const Finding *finding) {
    static const Advice after_reset = {ACTION_REPLACE,
                                       "A reset did not repair this. Replace the card. `memsonde evidence "
                                       "--gpu {}` writes the document for its return."},
                        for_third_time = {ACTION_REPLACE,
                                          "This has happened three times in 30 days. Replace the card. "
                                          "`memsonde evidence --gpu {}` writes the document for its return."};
    const Advice *advice = finding->spec->advise ? finding->spec->advise(finding) : NULL;
    advice = advice ? advice : &finding->spec->advice;
    return advice->action != ACTION_RESET                                   ? advice
           : finding->has_survived_reset                                    ? &after_reset
           : finding_keeps_returning(finding, finding->raised_wall_usec[0]) ? &for_third_time
                                                                            : advice;
}

static const char *way_to_clear(const Finding *finding) {
    if (finding->is_untested)
        return " The latest round could not test this again. After a repair, run `memsonde forget findings "
               "--gpu {}`.";
    if (finding->spec->to_clear == 1 || finding->spec->to_clear == NEVER)
        return "";
    if (finding->test.under_load)
        return " Only a test under load clears this. After a repair, run `memsonde accept --gpu {}`.";
    return finding->is_unscheduled ? " No schedule runs the test that clears this. After a repair, run "
                                     "`memsonde accept --gpu {}`."
                                   : "";
}

/* A finding outlasts a MIG instance, so its commands name the card. No command can name a card that was never
 * identified, so its advice ends before the first sentence that would. */
static void add_advice(const char *advice, const Gpu *gpu, Text *out) {
    const char *end = gpu->uuid[0] ? NULL : strstr(advice, "{}");
    if (!end) {
        text_add(out, fill_in(out, advice, gpu->uuid));
        return;
    }
    while (end > advice && !after_prefix(end - 1, ". "))
        end--;
    text_add_bytes(out, advice, (size_t)(end - advice));
}

void word_finding_message(const Finding *finding, const Gpu *gpu, Text *out) {
    AUTO(text_clear) Text message = {0};
    /* A migrated finding has some of its figures only in the words that it was first reported with. */
    text_add(&message, string_in(finding->facts.details, "reported_as"));
    if (message.length == 0) {
        finding->spec->describe(finding, &message);
        text_add(&message, finding->is_intermittent ? "This happens only some of the time. " : "");
        add_advice(finding_advice(finding)->text, gpu, &message);
    }
    add_advice(way_to_clear(finding), gpu, &message);

    /* The details may come from a file. */
    char printable[1024];
    COPY_PRINTABLE(printable, text_string(&message));
    text_add(out, printable);
}

Finding finding_copy(const Finding *finding) {
    Finding copy = *finding;
    copy.test.method = finding->test.method ? copy_string(finding->test.method) : NULL;
    json_incref(copy.facts.details);
    return copy;
}

void finding_free(Finding *finding) {
    free(STEAL(finding->test.method));
    json_decref(STEAL(finding->facts.details));
}
