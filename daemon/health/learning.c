#include "health/learning.h"

#include <math.h>

#include "base/array.h"
#include "base/statistics.h"
#include "health/baselines.h"
#include "health/edit.h"

static bool is_at_the_learnt_sm_clock(const BaselineSeries *series, const Reading *reading) {
    FOR_EACH(clock_hertz, series->clocks_hertz, series->count) {
        if (same_sm_clock(*clock_hertz, reading->clock_hertz))
            return true;
    }
    return false;
}

/* Release 0.1.0 did not record the memory clock. */
static bool is_at_the_learnt_clocks(const Baseline *baseline, const Result *result) {
    return isnan(baseline->memory_clock_hertz) == isnan(result->summary.conditions.memory_clock_hertz) &&
           is_at_the_learnt_sm_clock(&baseline->series[0], &result->readings[0]);
}

/* What the GPUs share is fastest when the neighbours are idle, which is no measure of this card. */
static bool can_rise(const ProbeSpec *probe) {
    return !(probe->flags & PROBE_ONE_GPU_AT_A_TIME);
}

/* Each memory clock has a baseline of its own, so a card that was overclocked for a while is not condemned
 * afterwards. A lower clock gets none while a higher one has a complete baseline, since that would be a way
 * down. Another SM clock gets one only if the card is faster there. */
static Baseline *baseline_to_learn(GpuState *state, const ProbeState *probe, const Result *result,
                                   double tolerance) {
    double clock_hertz = result->summary.conditions.memory_clock_hertz;
    Baseline *at_other_clocks = NULL;
    bool has_faster = false;
    FOR_EACH(baseline, state->stored.baselines, state->stored.baseline_count) {
        if (!baseline_applies(baseline, state, probe))
            continue;
        bool is_complete = baseline_sample_count(baseline) == BASELINE_SAMPLES;
        if (!same_memory_clock(baseline->memory_clock_hertz, clock_hertz)) {
            has_faster |= is_complete && baseline->memory_clock_hertz > clock_hertz;
        } else if (baseline_is_own(baseline, probe)) {
            if (!is_complete || is_at_the_learnt_clocks(baseline, result))
                return baseline;
            at_other_clocks = baseline;
        }
    }
    if (at_other_clocks &&
        !(can_rise(probe->probe.spec) && result->readings[0].baseline_ratio > 1 + tolerance))
        return at_other_clocks;
    if (has_faster)
        return NULL;
    Baseline added = {.method = probe->method,
                      .ecc_enabled = state->stored.ecc_enabled,
                      .memory_clock_hertz = clock_hertz,
                      .since_wall_usec = result->wall_usec};
    COPY_PRINTABLE(added.probe, probe->probe.name);
    COPY_PRINTABLE(added.mig_profile, state->gpu.mig_profile);
    return gpu_add_baseline(state, &added);
}

/* Gives whether the series has risen. */
static bool follow_rise(BaselineSeries *series, const ReadingSpec *spec, const Reading *reading,
                        double tolerance) {
    double ratio = baseline_speed_ratio(series, spec, reading);
    if (!(ratio > 1 + tolerance / 2) || !is_at_the_learnt_sm_clock(series, reading)) {
        series->rise_count = 0;
        return false;
    }
    if (series->rise_count == 0 || fabs(ratio / series->rise_ratio - 1) > tolerance) {
        series->rise_count = 0;
        series->rise_ratio = ratio;
    }
    series->rise_ratio += (ratio - series->rise_ratio) / ++series->rise_count;
    if (series->rise_count < RISE_READINGS)
        return false;

    series->rise_count = 0;
    if (series->rise_ratio <= 1 + tolerance)
        return false;
    FOR_EACH(value, series->values, series->count) {
        double risen = spec->metric->direction == LOWER_IS_BETTER ? *value / series->rise_ratio
                                                                  : *value * series->rise_ratio;
        *value = isnormal(risen) ? risen : *value;
    }
    return true;
}

static bool learn_reading(Baseline *baseline, const ProbeSpec *probe, const Reading *reading,
                          double tolerance, bool may_rise, size_t *cursor) {
    const ReadingSpec *spec = &probe->readings[reading->spec];
    BaselineSeries *series = baseline_find_series(baseline, spec, reading, cursor);
    if (!series && baseline->series_count < READINGS_MAX &&
        (series = ARRAY_APPEND(baseline->series, baseline->series_count)))
        series->name = series_name_of(spec, reading);
    if (!series)
        return false;
    if (series->count == BASELINE_SAMPLES)
        return may_rise && follow_rise(series, spec, reading, tolerance);
    series->values[series->count] = reading->value;
    series->clocks_hertz[series->count++] = reading->clock_hertz;
    return true;
}

static bool is_as_fast_as_ever(const Result *result, double tolerance) {
    FOR_EACH(reading, result->readings, result->reading_count) {
        if (reading->baseline_ratio < 1 - tolerance / 2)
            return false;
    }
    return true;
}

bool baseline_record_good_driver(GpuState *state, const ProbeState *probe, const Result *result,
                                 double tolerance, const char *driver_version) {
    if (!is_as_fast_as_ever(result, tolerance))
        return false;
    bool changed = false;
    FOR_EACH(baseline, state->stored.baselines, state->stored.baseline_count) {
        if (!equal(baseline->driver_version, driver_version) && baseline_applies(baseline, state, probe)) {
            COPY_PRINTABLE(baseline->driver_version, driver_version);
            changed = true;
        }
    }
    return changed;
}

bool baseline_record_memory_clock(GpuState *state, const ProbeState *probe, const Result *result,
                                  double tolerance) {
    const Baseline *in_use = baseline_find(state, probe, result);
    double hertz = result->summary.conditions.memory_clock_hertz;
    /* Only the DRAM's own speed tells one memory clock from another. */
    if (!in_use || !isnan(in_use->memory_clock_hertz) || isnan(hertz) ||
        !probe_spec_proves_speed(probe->probe.spec) ||
        !(fabs(result->readings[0].baseline_ratio - 1) <= tolerance / 2))
        return false;
    state->stored.baselines[in_use - state->stored.baselines].memory_clock_hertz = hertz;
    return true;
}

static bool falls_short_of_confirmed_baseline(const Result *result, double tolerance) {
    FOR_EACH(reading, result->readings, result->reading_count) {
        if (reading->has_confirmed_baseline && reading->baseline_ratio < 1 - tolerance / 2)
            return true;
    }
    return false;
}

bool baseline_learn(GpuState *state, const ProbeState *probe, const Result *result, double tolerance,
                    const char *driver_version) {
    /* Beside a job the buffer is another, so such results only fill a gap. */
    const Baseline *in_use = baseline_find(state, probe, result);
    if (result->summary.load == LOAD_BUSY && in_use && baseline_sample_count(in_use) == BASELINE_SAMPLES)
        return false;
    /* A baseline that can't rise would stay low for good. */
    if (!can_rise(probe->probe.spec) && falls_short_of_confirmed_baseline(result, tolerance))
        return false;

    Baseline *baseline = NULL;
    bool changed = false;
    size_t cursor = 0;
    FOR_EACH(reading, result->readings, result->reading_count) {
        if (!(probe->probe.spec->readings[reading->spec].rules & RULE_BASELINE) || !(reading->value > 0))
            continue;
        if (!baseline && !(baseline = baseline_to_learn(state, probe, result, tolerance)))
            break;
        if (baseline->series_count == 0)
            COPY_PRINTABLE(baseline->driver_version, driver_version);
        bool may_rise = can_rise(probe->probe.spec) && (!isnan(baseline->memory_clock_hertz) ||
                                                        isnan(result->summary.conditions.memory_clock_hertz));
        changed |= learn_reading(baseline, probe->probe.spec, reading, tolerance, may_rise, &cursor);
    }
    return changed;
}
