#include "health/recovery.h"
#include "base/clock.h"

#include <math.h>

/* Another layout or access pattern may be this much slower by nature. At least half of the loss must be gone
 * too. */
#define OTHER_LAYOUT_ALLOWANCE 0.1

/* A speed in a form that is the same for a whole card and for a MIG instance of it. */
static double level_of(const GpuState *state, const ReadingSpec *spec, const Reading *reading) {
    if (spec->metric->direction == LOWER_IS_BETTER)
        return 1 / (spec->rules & RULE_PER_CYCLE
                        ? metric_per_cycle(spec->metric, reading->value, reading->clock_hertz)
                        : reading->value);
    if (spec->metric->unit == UNIT_RATIO || spec->rules & RULE_LINK_FLOOR)
        return reading->value;
    if (!isnan(reading->reference))
        return reading->value / reading->reference;
    /* An instance's share of the L2 cache is its share of the bus. */
    return isnan(state->stored.bus.peak) ? reading->value : reading->value / state->stored.bus.peak;
}

Recovery recovery_of(const GpuState *state, const ProbeState *probe, const Reading *reading, double share,
                     double clears_at) {
    const ReadingSpec *spec = &probe->probe.spec->readings[reading->spec];
    double level = level_of(state, spec, reading);
    Recovery recovery = {series_name_of(spec, reading), .had_standard_pattern = probe->has_standard_pattern,
                         .slow_level = level, .good_level = level / share * clears_at};
    recovery.place =
        fmax(0, fmax(reading_fact(spec, reading, "offset"), reading_fact(spec, reading, "second")));
    COPY_PRINTABLE(recovery.mig_profile, state->gpu.mig_profile);
    return isnormal(recovery.slow_level) && isnormal(recovery.good_level) ? recovery : (Recovery){0};
}

static bool is_like_for_like(const Recovery *recovery, const RuleInput *input) {
    return recovery->had_standard_pattern == input->probe_state->has_standard_pattern &&
           equal(recovery->mig_profile, input->gpu->gpu.mig_profile);
}

static Sign sign_by_level(const Recovery *recovery, const RuleInput *input) {
    const Result *result = input->result;
    if (!result || !summary_is_quiet(&result->summary))
        return SIGN_NONE;
    double needed = recovery->good_level;
    if (!is_like_for_like(recovery, input))
        needed = fmax((1 - OTHER_LAYOUT_ALLOWANCE) * needed, (recovery->slow_level + needed) / 2);
    FOR_EACH(reading, result->readings, result->reading_count) {
        const ReadingSpec *spec = &input->probe->spec->readings[reading->spec];
        if (series_name_matches(&recovery->series, spec, reading))
            return level_of(input->gpu, spec, reading) >= needed ? SIGN_GOOD : SIGN_DOUBTFUL;
    }
    return SIGN_NONE;
}

/* A shorter sweep or soak never comes to the place that was slow. */
static bool reaches(double place, const RuleInput *input) {
    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        double bytes = reading_fact(&input->probe->spec->readings[reading->spec], reading, "covered_bytes");
        if (!isnan(bytes))
            return bytes > place;
    }
    return (double)input->probe->long_usec / USEC_PER_SEC > place;
}

Sign recovery_sign(const Finding *finding, const RuleInput *input, Sign by_rule) {
    const Recovery *recovery = &finding->recovery;
    if (recovery->place > 0 && !(input->result && reaches(recovery->place, input)))
        return SIGN_NONE;
    if (by_rule == SIGN_NOT_APPLICABLE)
        return sign_by_level(recovery, input);
    /* The baseline of another layout or access pattern may have been learnt while the card was slow. */
    bool is_in_doubt = recovery->series.metric[0] &&
                       (rule_of(finding)->has_reference_that_can_fall || !is_like_for_like(recovery, input));
    return is_in_doubt ? MAX(by_rule, sign_by_level(recovery, input)) : by_rule;
}

/* Without a better clue, the slow reading is the one that was furthest under its baseline, or else the first.
 */
static const Reading *slowest_reading(const ProbeState *probe) {
    const Result *result = &probe->stored.good[LOAD_IDLE];
    const Reading *slowest = result->readings;
    FOR_EACH(reading, result->readings, result->reading_count) {
        slowest = reading->baseline_ratio < slowest->baseline_ratio ? reading : slowest;
    }
    return slowest;
}

/* The value of a finding about speed against the baseline is the share of it that the probe read. */
static double stored_baseline_ratio(const GpuState *state, const char *probe) {
    double lowest = NAN;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        const FindingRule *rule = rule_of(finding);
        if (finding->raised && !finding_is_hint(finding) && rule->is_about_speed && rule->rests_on_baseline &&
            equal(finding->probe, probe))
            lowest = fmin(lowest, finding->value);
    }
    return lowest;
}

void recovery_fill_in(GpuState *state) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        const ProbeState *probe = gpu_find_probe(state, finding->probe);
        const Reading *reading = probe ? slowest_reading(probe) : NULL;
        bool was_last_reading_slow = finding->bad_streak > 0;
        if (!rule_of(finding)->is_about_speed || finding->recovery.series.metric[0])
            continue;
        if (reading && was_last_reading_slow) {
            finding->recovery = recovery_of(state, probe, reading, finding->value, finding->threshold);
            finding->baseline_ratio = reading->baseline_ratio;
        } else if (isnan(finding->baseline_ratio)) {
            finding->baseline_ratio = stored_baseline_ratio(state, finding->probe);
        }
    }
}
