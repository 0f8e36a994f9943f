/* The findings about clocks, power and heat. They rest on what the driver shows, so they need no context. */
#include "judge/baselines.h"
#include "judge/rule.h"
#include "model/codec.h"
#include "model/quantity.h"

#define BASELINE_CLOCK_SHARE_MIN 0.965
/* Sound GeForce and workstation cards run CUDA up to 5% under their peak clock. */
#define PEAK_CLOCK_SHARE_MIN 0.9
/* A sound card under its own power limit runs at 75% of its clock, and a T4's default is 37% of its peak. */
#define USUAL_SM_CLOCK_SHARE_MIN 0.6
#define PEAK_SM_CLOCK_SHARE_MIN 0.35
/* Under this, the clock is that of a card at rest. No sound power limit holds a job there. */
#define RESTING_SM_CLOCK_SHARE 0.2
/* A clock that has risen by this much is no longer stuck. */
#define FREED_SM_CLOCK_RATIO 1.25
/* Of the time between two looks. */
#define THERMAL_TIME_SHARE_MAX 0.02
/* A spell of heat has often ended before its retest, so a long one needs none. */
#define LONG_SPELL_USEC (30 * USEC_PER_SEC)
#define POWER_LIMIT_SHARE_MIN 0.98
/* A memory that stays just under its limit has not cooled down. */
#define COOLED_DOWN_CELSIUS 2

/* The memory clock is the highest, since a card lowers it between kernels. */
Conditions conditions_at_worst(const GpuResult *result) {
    Conditions worst = result->conditions;
    FOR_EACH(run, result->results, result->result_count) {
        const Conditions *own = &run->summary.conditions;
        if (failed(&run->summary.failure))
            continue;
        worst.memory_clock_hertz = fmax(worst.memory_clock_hertz, own->memory_clock_hertz);
        worst.peak_memory_clock_hertz = fmin(worst.peak_memory_clock_hertz, own->peak_memory_clock_hertz);
        worst.sm_clock_hertz = fmin(worst.sm_clock_hertz, own->sm_clock_hertz);
        worst.gpu_celsius = fmax(worst.gpu_celsius, own->gpu_celsius);
        worst.memory_celsius = fmax(worst.memory_celsius, own->memory_celsius);
        worst.clock_is_set = MAX(worst.clock_is_set, own->clock_is_set);
        for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++)
            worst.throttled[throttle] = MAX(worst.throttled[throttle], own->throttled[throttle]);
    }
    return worst;
}

/* Ours, or a job's. */
static bool has_run_kernels(const GpuResult *result) {
    FOR_EACH(run, result->results, result->result_count) {
        if (!failed(&run->summary.failure))
            return true;
    }
    return result->has_running_job == TRISTATE_YES;
}

/* For a round that lacks a rule's figure. */
static Sign sign_without_figure(const GpuResult *result) {
    return result->has_conditions || has_run_kernels(result) ? SIGN_NOT_APPLICABLE : SIGN_NONE;
}

/* In service a slowdown may be too brief to act on, but a soak is run in order to find one. */
static void give_bad_sign(const RuleInput *input, const Conditions *worst, double value, double threshold,
                          Evidence *evidence) {
    evidence->sign = SIGN_BAD;
    evidence->is_proof = input->had_soak;
    evidence->facts.value = value;
    evidence->facts.threshold = threshold;
    evidence->facts.details = conditions_json(worst);
}

static bool was_throttled(const Finding *finding, Throttle throttle) {
    Conditions conditions = conditions_unknown;
    code_conditions((Codec){finding->facts.details, &(const char *){NULL}}, &conditions);
    return conditions.throttled[throttle] == TRISTATE_YES;
}

/* What the standing finding's clock was compared with, if that was by this limit. Otherwise NAN. */
static double standing_reference_hertz(const RuleInput *input, const char *field, double limit) {
    Facts facts = standing_facts(input);
    return facts.threshold == limit ? number_in(facts.details, field) / facts.value : NAN;
}

static void judge_memory_clock(const RuleInput *input, Evidence *evidence) {
    Conditions worst = conditions_at_worst(input->gpu_result);
    double hertz = worst.memory_clock_hertz;
    double usual_hertz =
        fmax(baseline_memory_clock_hertz(input->gpu),
             standing_reference_hertz(input, "memory_clock_hertz", BASELINE_CLOCK_SHARE_MIN));
    bool is_by_baseline = hertz < BASELINE_CLOCK_SHARE_MIN * usual_hertz;
    double expected_hertz = is_by_baseline ? usual_hertz : worst.peak_memory_clock_hertz;

    if (!is_by_baseline && !(hertz < PEAK_CLOCK_SHARE_MIN * expected_hertz))
        evidence->sign = isnan(hertz / fmax(usual_hertz, expected_hertz))
                             ? sign_without_figure(input->gpu_result)
                             : SIGN_GOOD;
    else if (has_run_kernels(input->gpu_result)) /* a card may lower the clock whenever it has no work */
        give_bad_sign(input, &worst, hertz / expected_hertz,
                      is_by_baseline ? BASELINE_CLOCK_SHARE_MIN : PEAK_CLOCK_SHARE_MIN, evidence);
}

static void describe_memory_clock(const Finding *finding, Text *out) {
    const Facts *facts = &finding->facts;
    double hertz = number_in(facts->details, "memory_clock_hertz");
    text_printf(out, "While kernels ran, the memory clock was %s, which is %s of %s %s. ",
                format_quantity(UNIT_HERTZ, hertz).text, format_quantity(UNIT_RATIO, facts->value).text,
                facts->threshold > PEAK_CLOCK_SHARE_MIN ? "its baseline's" : "its peak of",
                format_quantity(UNIT_HERTZ, hertz / facts->value).text);
}

/* Since the start of the window for rates. NAN if the driver does not count it. */
static double usec_too_hot(const RuleInput *input) {
    const Wear *now = &input->gpu_result->wear, *before = &input->gpu->seen.window_wear;
    uint64_t nsec = count_rise(before->counts[COUNTER_THERMAL_NSEC], now->counts[COUNTER_THERMAL_NSEC]);
    if (nsec == UNKNOWN_COUNT || !before->read_usec || input->is_outdated ||
        now->counts[COUNTER_THERMAL_NSEC] == input->earlier_wear->counts[COUNTER_THERMAL_NSEC])
        return NAN;
    return (double)nsec / 1e3;
}

static void judge_throttling(const RuleInput *input, Evidence *evidence) {
    Conditions worst = conditions_at_worst(input->gpu_result);
    uint64_t window_usec = input->gpu_result->wear.read_usec - input->gpu->seen.window_wear.read_usec;
    double hot_usec = usec_too_hot(input),
           hot_share = hot_usec / (double)MAX(window_usec, RATE_WINDOW_MIN_USEC);
    bool was_hot_meanwhile = hot_share > THERMAL_TIME_SHARE_MAX;
    Cause cause = worst.throttled[THROTTLE_POWER_BRAKE] == TRISTATE_YES                    ? CAUSE_POWER_BRAKE
                  : worst.throttled[THROTTLE_THERMAL] == TRISTATE_YES || was_hot_meanwhile ? CAUSE_THERMAL
                  : worst.throttled[THROTTLE_HARDWARE] == TRISTATE_YES                     ? CAUSE_POWER
                                                                                           : CAUSE_NONE;
    if (cause == CAUSE_NONE) {
        evidence->sign = worst.throttled[THROTTLE_HARDWARE] == TRISTATE_NO
                             ? SIGN_GOOD
                             : sign_without_figure(input->gpu_result);
        return;
    }
    give_bad_sign(input, &worst, was_hot_meanwhile ? fmin(hot_share, 1) : NAN,
                  was_hot_meanwhile ? THERMAL_TIME_SHARE_MAX : NAN, evidence);
    evidence->is_proof |= was_hot_meanwhile && hot_usec >= LONG_SPELL_USEC;
    evidence->is_from_between_rounds = was_hot_meanwhile;
    evidence->facts.cause = cause;
}

static void describe_throttling(const Finding *finding, Text *out) {
    const Facts *facts = &finding->facts;
    if (facts->cause == CAUSE_THERMAL && !was_throttled(finding, THROTTLE_THERMAL)) {
        text_printf(out, "Heat slowed the GPU for %s of the time between two rounds. ",
                    format_quantity(UNIT_RATIO, facts->value).text);
        return;
    }
    text_add(out, facts->cause == CAUSE_POWER_BRAKE ? "The power brake slows the GPU"
                  : facts->cause == CAUSE_THERMAL   ? "Heat slows the GPU"
                                                    : "The hardware slows the GPU");
    if (!isnan(number_in(facts->details, "sm_clock_hertz")))
        text_printf(out, ", to %s", format_detail(finding, "sm_clock_hertz", UNIT_HERTZ).text);
    if (facts->cause == CAUSE_THERMAL && !isnan(number_in(facts->details, "gpu_celsius")))
        text_printf(out, ", at %s", format_detail(finding, "gpu_celsius", UNIT_CELSIUS).text);
    text_add(out, ". ");
}

static const Advice *advise_on_throttling(const Finding *finding) {
    static const Advice for_heat = {ACTION_INSPECT,
                                    "Check the fans, the air flow and the temperature at the inlet."};
    return finding->facts.cause == CAUSE_THERMAL ? &for_heat : NULL;
}

void sm_clock_remember(GpuState *state, const GpuResult *result) {
    if (has_run_kernels(result))
        state->stored.best_sm_clock_hertz =
            fmax(state->stored.best_sm_clock_hertz, conditions_at_worst(result).sm_clock_hertz);
}

/* A slowdown has a finding of its own. */
static bool explains_low_clock(const Conditions *shown, double peak_hertz) {
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++)
        if (throttle != THROTTLE_POWER_CAP && shown->throttled[throttle] != TRISTATE_NO)
            return true;
    return (shown->throttled[THROTTLE_POWER_CAP] == TRISTATE_YES || shown->clock_is_set == TRISTATE_YES) &&
           shown->sm_clock_hertz >= RESTING_SM_CLOCK_SHARE * peak_hertz;
}

/* A sound card runs short bursts at a low clock, so only a working job or a soak gives a sign. */
static void judge_sm_clock(const RuleInput *input, Evidence *evidence) {
    const GpuResult *result = input->gpu_result;
    Conditions shown = input->had_soak ? conditions_at_worst(result) : result->conditions;
    if (!input->had_soak && result->has_running_job != TRISTATE_YES)
        return;
    double usual_hertz = standing_reference_hertz(input, "sm_clock_hertz", USUAL_SM_CLOCK_SHARE_MIN);
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        if (*other == input->gpu || is_same_model(*other, input->gpu))
            usual_hertz = fmax(usual_hertz, (*other)->stored.best_sm_clock_hertz);
    }
    uint64_t peak_megahertz = result->wear.counts[COUNTER_PEAK_SM_MEGAHERTZ];
    double peak_hertz = peak_megahertz == UNKNOWN_COUNT ? 0 : 1e6 * (double)peak_megahertz;
    bool is_by_usual = shown.sm_clock_hertz < USUAL_SM_CLOCK_SHARE_MIN * usual_hertz;
    if (!is_by_usual && !(shown.sm_clock_hertz < PEAK_SM_CLOCK_SHARE_MIN * peak_hertz)) {
        evidence->sign = isnan(shown.sm_clock_hertz) ? SIGN_NOT_APPLICABLE : SIGN_GOOD;
        return;
    }
    if (explains_low_clock(&shown, peak_hertz)) {
        double stuck_hertz = number_in(standing_facts(input).details, "sm_clock_hertz");
        evidence->sign =
            shown.sm_clock_hertz > FREED_SM_CLOCK_RATIO * stuck_hertz ? SIGN_GOOD : SIGN_DOUBTFUL;
        return;
    }
    give_bad_sign(input, &shown, shown.sm_clock_hertz / (is_by_usual ? usual_hertz : peak_hertz),
                  is_by_usual ? USUAL_SM_CLOCK_SHARE_MIN : PEAK_SM_CLOCK_SHARE_MIN, evidence);
}

static void describe_sm_clock(const Finding *finding, Text *out) {
    const Facts *facts = &finding->facts;
    double hertz = number_in(facts->details, "sm_clock_hertz");
    text_printf(out, "Under load the SM clock was %s, which is %s of %s %s. ",
                format_quantity(UNIT_HERTZ, hertz).text, format_quantity(UNIT_RATIO, facts->value).text,
                facts->threshold > PEAK_SM_CLOCK_SHARE_MIN ? "the usual" : "its peak of",
                format_quantity(UNIT_HERTZ, hertz / facts->value).text);
    text_add(out, was_throttled(finding, THROTTLE_POWER_CAP)
                      ? "The driver blames the power limit; look at the limit and at the power draw. "
                  : json_is_true(json_object_get(facts->details, "clock_is_set"))
                      ? "Somebody has set the clock. "
                      : "The driver showed no reason. ");
}

static double power_limit_watts(const GpuState *state) {
    uint64_t milliwatts = state->stored.wear_counts[COUNTER_POWER_LIMIT_MILLIWATTS];
    return milliwatts == UNKNOWN_COUNT ? NAN : (double)milliwatts / 1e3;
}

static void judge_power_limit(const RuleInput *input, Evidence *evidence) {
    double own = power_limit_watts(input->gpu), highest = own;
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        if (is_same_model(*other, input->gpu))
            highest = fmax(highest, power_limit_watts(*other));
    }
    evidence->sign = isnan(own)                              ? SIGN_NOT_APPLICABLE
                     : own < POWER_LIMIT_SHARE_MIN * highest ? SIGN_BAD
                                                             : SIGN_GOOD;
    evidence->facts.value = own;
    evidence->facts.threshold = highest;
}

static void describe_power_limit(const Finding *finding, Text *out) {
    text_printf(out, "Its power limit is %.0f W, and a card of the same model here has %.0f W. ",
                finding->facts.value, finding->facts.threshold);
}

static void judge_heat(const RuleInput *input, Evidence *evidence) {
    Conditions worst = conditions_at_worst(input->gpu_result);
    uint64_t limit = input->gpu_result->wear.counts[COUNTER_MEMORY_LIMIT_CELSIUS];
    double limit_celsius = limit == UNKNOWN_COUNT ? NAN : (double)limit;

    if (worst.memory_celsius >= limit_celsius)
        give_bad_sign(input, &worst, worst.memory_celsius, limit_celsius, evidence);
    else if (isnan(limit_celsius) && worst.memory_celsius > HOT_MEMORY_CELSIUS &&
             worst.throttled[THROTTLE_THERMAL] == TRISTATE_YES)
        give_bad_sign(input, &worst, NAN, NAN, evidence);
    else if (worst.memory_celsius >= limit_celsius - COOLED_DOWN_CELSIUS)
        evidence->sign = SIGN_DOUBTFUL;
    else if (worst.throttled[THROTTLE_THERMAL] == TRISTATE_NO || !isnan(worst.memory_celsius))
        evidence->sign = SIGN_GOOD;
    else
        evidence->sign = sign_without_figure(input->gpu_result);
}

static void describe_heat(const Finding *finding, Text *out) {
    if (isnan(finding->facts.value))
        text_printf(out, "The memory is at %s, and the driver slows the GPU for heat. ",
                    format_detail(finding, "memory_celsius", UNIT_CELSIUS).text);
    else
        text_printf(out, "The memory is at %s, and the card's limit is %s. ",
                    format_quantity(UNIT_CELSIUS, finding->facts.value).text,
                    format_quantity(UNIT_CELSIUS, finding->facts.threshold).text);
}

FindingFamily condition_findings = {
    {"memory_clock_low",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_memory_clock,
     describe_memory_clock,
     {ACTION_INSPECT,
      "Look for a locked clock and for throttling with `nvidia-smi -q -d CLOCK,PERFORMANCE`."},
     .note = "had a low memory clock, which is yet to be confirmed.",
     .rests_on_baseline = true,
     .has_ratio = true},
    {"throttled",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_throttling,
     describe_throttling,
     {ACTION_INSPECT,
      "Check the power supplies, their cables and the cooling. `nvidia-smi -q -d PERFORMANCE` "
      "shows the reason."},
     advise_on_throttling,
     .note = "was throttled, which is yet to be confirmed."},
    {"sm_clock_low",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_sm_clock,
     describe_sm_clock,
     {ACTION_INSPECT, "Look for a locked clock with `nvidia-smi -q -d CLOCK -i {}`. If there is none, drain "
                      "the GPU and reset it."},
     .note = "had a low SM clock, which is yet to be confirmed.",
     .rests_on_baseline = true,
     .has_ratio = true},
    {"low_power_limit",
     HEALTH_HEALTHY,
     STAGE_MACHINE,
     judge_power_limit,
     describe_power_limit,
     {ACTION_INSPECT, "Look at it with `nvidia-smi -q -d POWER -i {}`. If it is meant, add low_power_limit "
                      "to `health.ignore`."},
     .note = "has a lower power limit than a like GPU.",
     .to_raise = 1,
     .to_clear = 1,
     .fails_acceptance = true},
    {"memory_hot",
     HEALTH_HEALTHY,
     STAGE_GPU,
     judge_heat,
     describe_heat,
     {ACTION_INSPECT, "Check the fans, the air flow and the temperature at the inlet."},
     .note = "was too hot, which can slow it."},
    {NULL},
};
