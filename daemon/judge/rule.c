#include "judge/rule.h"

#include "model/quantity.h"

Formatted format_detail(const Finding *finding, const char *field, Unit unit) {
    return format_quantity(unit, number_in(finding->facts.details, field));
}

Facts standing_facts(const RuleInput *input) {
    return input->standing ? input->standing->facts : NO_FACTS;
}

/* A counter that has restarted gives no evidence. */
void judge_counter_rise(const RuleInput *input, Counter counter, unsigned limit_per_hour,
                        Evidence *evidence) {
    const GpuSeen *seen = &input->gpu->seen;
    uint64_t now = input->gpu_result->wear.counts[counter];
    uint64_t before = input->earlier_wear ? input->earlier_wear->counts[counter] : UNKNOWN_COUNT;
    if (now == UNKNOWN_COUNT && input->gpu_result->was_seen)
        evidence->sign = SIGN_NOT_APPLICABLE;
    if (now == UNKNOWN_COUNT || now < before || input->is_outdated)
        return;

    uint64_t rise = now - MIN(seen->window_wear.counts[counter], before);
    /* The counts are read at the start of a round, and a long round is judged hours later. */
    uint64_t usec = input->gpu_result->wear.read_usec - seen->window_wear.read_usec;
    double per_hour = (double)rise * USEC_PER_HOUR / (double)MAX(usec, RATE_WINDOW_MIN_USEC);
    if (now == before || per_hour <= limit_per_hour) {
        evidence->sign = now == before || usec >= RATE_WINDOW_MIN_USEC ? SIGN_GOOD : SIGN_NONE;
        return;
    }

    evidence->sign = SIGN_BAD;
    evidence->is_proof = evidence->is_from_between_rounds = true;
    evidence->facts.value = per_hour;
    evidence->facts.threshold = limit_per_hour;
    evidence->facts.details =
        OBJECT({"rise", count(rise)}, {"seconds", count(DIVIDE_UP(usec, USEC_PER_SEC))});
}

void describe_counter_rise(const Finding *finding, const char *what, Text *out) {
    double seconds = fmin(fmax(number_in(finding->facts.details, "seconds"), 0), UINT32_MAX);
    text_add(out, fill_in(out, what, format_detail(finding, "rise", UNIT_COUNT).text));
    text_printf(out, " in %s; the limit is %s an hour. ",
                format_duration((uint64_t)seconds * USEC_PER_SEC).text,
                format_quantity(UNIT_COUNT, finding->facts.threshold).text);
}
