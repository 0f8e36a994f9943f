/* The findings about memory that is slow, and their causes. */
#include <ctype.h>

#include "judge/baselines.h"
#include "judge/references.h"
#include "judge/rule.h"
#include "model/codec.h"
#include "model/quantity.h"

/* Healthy cards in virtual machines have given from 39% of their link's rate. */
#define LINK_FLOOR 0.25
/* The host's other work slows a healthy link too, so a smaller loss than the probe's own tolerance is only a
 * hint, and must last. */
#define SLOW_LINK_TOLERANCE 0.25
#define SLOW_LINK_READINGS 10
#define UNDER_USUAL_CLOCK_RATIO 0.99
#define SAME_SM_CLOCK_RATIO 0.9
/* Sound cards keep their DRAM speed at this share of their SM clock. */
#define LOW_SM_CLOCK_RATIO 0.75

typedef enum Reference {
    OF_BASELINE,
    OF_PEAK,
    OF_LINK,
    OF_PEERS,
    OF_MEDIAN,
    OF_SOAK,
    REFERENCE_COUNT,
} Reference;

static const struct {
    const char *name, *words;
} references[REFERENCE_COUNT] = {
    {"baseline", NULL},          {"peak", "the pins' peak"},
    {"link", "the link's rate"}, {"peers", "the fastest like GPU in this machine"},
    {"median", "the median"},    {"soak", "its fastest stretch"},
};

/* A reading's speed as a share of some reference. */
typedef struct Comparison {
    const Reading *reading; /* NULL if nothing has been compared */
    double share;
    Limits limits;
    Reference reference;
    GpuFloor floor;    /* for OF_PEAK */
    FastestPeer peer;  /* for OF_PEERS */
    double added_back; /* bytes a second, for the traffic of a job; the share includes them */
} Comparison;

/* A share is good within half of the tolerance, so that a card right at the limit does not flap. */
static Limits within(double tolerance) {
    return (Limits){1 - tolerance, 1 - tolerance / 2};
}

static Sign sign_of(const Comparison *comparison) {
    return !comparison->reading                               ? SIGN_NOT_APPLICABLE
           : comparison->share < comparison->limits.bad_under ? SIGN_BAD
           : comparison->share < comparison->limits.good_from ? SIGN_DOUBTFUL
                                                              : SIGN_GOOD;
}

static const ReadingSpec *spec_of(const RuleInput *input, const Reading *reading) {
    return &input->probe->probe.spec->readings[reading->spec];
}

/* The comparisons of one run's readings. */
typedef struct Extremes {
    bool trusts_lower_bounds; /* as if they were the memory's own speed */
    Comparison worst, least_affected;
    bool is_inconclusive;
} Extremes;

static Comparison add_back(Comparison comparison, double bytes_per_second) {
    comparison.share *= 1 + bytes_per_second / comparison.reading->value;
    comparison.added_back = bytes_per_second;
    return comparison;
}

/* A reading that is not quiet is good if it is so with the counted traffic added back, and slow if it is so
 * at the most that the memory could have given. Between the two it proves nothing. */
static bool allow_for_traffic(const RuleInput *input, Extremes *extremes, Comparison *comparison) {
    const Reading *reading = comparison->reading;
    const ReadingSpec *spec = spec_of(input, reading);
    Comparison at_most =
        add_back(*comparison, reading_fact(spec, reading, "bytes_per_second_at_most") - reading->value);
    *comparison = add_back(*comparison, reading_link_traffic(spec, reading));
    if (extremes->trusts_lower_bounds || !(spec->rules & RULE_BESIDE_TRAFFIC))
        return extremes->trusts_lower_bounds;
    if (sign_of(comparison) != SIGN_BAD)
        return true;
    extremes->is_inconclusive = sign_of(&at_most) != SIGN_BAD;
    return !extremes->is_inconclusive;
}

static void compare(const RuleInput *input, Extremes *extremes, Comparison other) {
    const Comparison *worst = &extremes->worst;
    if (isnan(other.share) ||
        (!summary_is_quiet(input->summary) && !allow_for_traffic(input, extremes, &other)))
        return;
    if (sign_of(&other) > sign_of(worst) ||
        (sign_of(&other) == sign_of(worst) &&
         other.share / other.limits.bad_under < worst->share / worst->limits.bad_under))
        extremes->worst = other;
    if (!extremes->least_affected.reading || other.share > extremes->least_affected.share)
        extremes->least_affected = other;
}

static double tolerance_at(const RuleInput *input, Load load) {
    return tolerance_for(input->judge->policy.settings, &input->probe->probe, load);
}

static bool counts_least_affected(const ProbeSpec *probe, Load load) {
    return load == LOAD_BUSY && probe->flags & PROBE_FINDS_QUIET_MOMENTS;
}

static bool is_under_baseline(const RuleInput *input, const Reading *reading) {
    return reading->baseline_ratio < within(tolerance_at(input, LOAD_IDLE)).good_from;
}

/* A loss that had another cause before is not the fault of a new driver. */
static bool fell_with_new_driver(const RuleInput *input, const Baseline *baseline, const Reading *reading) {
    FOR_EACH(finding, input->gpu->stored.findings, input->gpu->stored.finding_count) {
        if (finding_is_raised_or_suspected(finding) && !finding_is_hint(finding) && finding->facts.cause &&
            finding->facts.cause != CAUSE_DRIVER_CHANGED && equal(finding->probe, input->probe->probe.name))
            return false;
    }
    const char *driver = input->judge->snapshot.driver_version;
    return baseline && is_under_baseline(input, reading) && baseline->driver_version[0] && driver[0] &&
           !equal(baseline->driver_version, driver);
}

/* A healthy card is at its power limit under many jobs. So the limit explains no loss if a like card reads
 * well under its own, at much the same clock. */
static bool is_cap_harmless(const RuleInput *input) {
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        const ProbeState *probe = gpu_find_probe(*other, input->probe->probe.name);
        if (*other == input->gpu || !is_same_model(*other, input->gpu) || !probe)
            continue;
        const Result *result = &probe->stored.good[input->summary->load];
        const Conditions *theirs = &result->summary.conditions;
        if (theirs->throttled[THROTTLE_POWER_CAP] == TRISTATE_YES && gpu_kept_baseline_in(*other, result) &&
            input->summary->conditions.sm_clock_hertz > SAME_SM_CLOCK_RATIO * theirs->sm_clock_hertz)
            return true;
    }
    return false;
}

/* The lowest clock at which the card has been faster. If there is none, its peak counts, but only if somebody
 * has set the clock: a sound card may run short bursts at a low one. */
static double usual_sm_hertz(const RuleInput *input, const Baseline *baseline, const Reading *reading) {
    double lowest = NAN;
    if (baseline && baseline->series_count && is_under_baseline(input, reading)) {
        FOR_EACH(sample, baseline->series[0].samples, baseline->series[0].count) {
            lowest = fmin(lowest, sample->clock_hertz);
        }
    }
    uint64_t peak_megahertz = input->gpu->seen.wear.counts[COUNTER_PEAK_SM_MEGAHERTZ];
    bool is_set = input->summary->conditions.clock_is_set == TRISTATE_YES;
    return isnan(lowest) && is_set && peak_megahertz != UNKNOWN_COUNT ? 1e6 * (double)peak_megahertz : lowest;
}

/* The first that the driver showed. It adds the figures to `details`. */
static Cause find_cause(const RuleInput *input, const Reading *reading, json_t *details) {
    const Conditions *conditions = &input->summary->conditions;
    const Baseline *baseline = baseline_find(input->gpu, input->probe->pattern);
    bool is_dram = equal(reading_memory(spec_of(input, reading), reading), "dram");
    double usual_hertz = baseline ? baseline->memory_clock_hertz : NAN;
    bool is_under_usual = conditions->memory_clock_hertz < UNDER_USUAL_CLOCK_RATIO * usual_hertz;
    json_object_update_new(details, conditions_json(conditions));

    if (is_dram && (is_under_usual || memory_clock_is_under_peak(conditions))) {
        ADD_MEMBERS(details, {"usual_memory_clock_hertz",
                              real(is_under_usual ? usual_hertz : conditions->peak_memory_clock_hertz)});
        return CAUSE_MEMORY_CLOCK;
    }
    if (is_dram && conditions->memory_celsius > HOT_MEMORY_CELSIUS)
        return CAUSE_MEMORY_HOT;
    if (conditions->throttled[THROTTLE_THERMAL] == TRISTATE_YES)
        return CAUSE_THERMAL;
    /* A hardware slowdown comes of heat or of power, and heat has a flag of its own. */
    for (Throttle throttle = 0; throttle < THROTTLE_COUNT; throttle++)
        if (conditions->throttled[throttle] == TRISTATE_YES &&
            !(throttle == THROTTLE_POWER_CAP && is_cap_harmless(input)))
            return CAUSE_POWER;
    double usual_sm = usual_sm_hertz(input, baseline, reading);
    if (is_dram && conditions->throttled[THROTTLE_POWER_CAP] != TRISTATE_YES &&
        conditions->sm_clock_hertz < LOW_SM_CLOCK_RATIO * usual_sm) {
        ADD_MEMBERS(details, {"usual_sm_clock_hertz", real(usual_sm)});
        return CAUSE_SM_CLOCK;
    }
    if (count_is_positive(input->summary->ecc_corrections)) {
        ADD_MEMBERS(details, {"corrected_errors", count(input->summary->ecc_corrections)});
        return CAUSE_ECC;
    }
    if (!fell_with_new_driver(input, baseline, reading))
        return CAUSE_UNEXPLAINED;
    ADD_MEMBERS(details, {"old_driver", words(baseline->driver_version)},
                {"new_driver", words(input->judge->snapshot.driver_version)});
    return CAUSE_DRIVER_CHANGED;
}

/* One figure for the size of a loss, whatever the reading was compared with. */
static double share_of_expected(const RuleInput *input, const Comparison *comparison, double baseline_ratio) {
    if (comparison->reference != OF_PEAK)
        return comparison->share;
    /* The card's own best is the better measure, unless that was under the floor already. */
    if (comparison->share / baseline_ratio >= comparison->limits.bad_under)
        return baseline_ratio;
    double of_instance = comparison->limits.bad_under / comparison->floor.ratio;
    return comparison->share / (of_instance * healthy_share_of_peak(input->gpu, comparison->floor));
}

static void give_evidence(const RuleInput *input, const Comparison *comparison, Evidence *evidence) {
    evidence->sign = sign_of(comparison);
    /* A long probe's readings are medians already. */
    evidence->is_proof = input->probe->probe.long_usec > 0;
    if (evidence->sign != SIGN_BAD)
        return;

    const Reading *reading = comparison->reading;
    const ReadingSpec *spec = spec_of(input, reading);
    double with_traffic = 1 + comparison->added_back / reading->value;
    double baseline_ratio = summary_is_quiet(input->summary) ? result_lowest_baseline_ratio(input->result)
                                                             : reading->baseline_ratio * with_traffic;
    double speed_ratio = share_of_expected(input, comparison, baseline_ratio);
    json_t *details =
        OBJECT({"compared_with", words(references[comparison->reference].name)},
               {"floor_kind", words(floor_kind_name(comparison->floor.kind))},
               {"baseline_ratio", real(baseline_ratio)}, {"load", words(load_name(input->summary->load))});
    if (comparison->peer.gpu)
        ADD_MEMBERS(details, {"peer", words(gpu_key(comparison->peer.gpu))},
                    {"peer_time", timestamp(comparison->peer.wall_usec)});
    if (comparison->added_back > 0)
        ADD_MEMBERS(details, {"added_bytes_per_second", real(comparison->added_back)});
    /* A reading that is a ratio already always has its reference. */
    double level = spec->metric->unit == UNIT_RATIO ? NAN
                   : comparison->reference == OF_PEAK
                       ? comparison->floor.scale
                       : speed_level(input->gpu, spec, reading) * with_traffic / comparison->share;
    evidence->facts = (Facts){comparison->share,
                              comparison->limits.bad_under,
                              find_cause(input, reading, details),
                              .has_reading = true,
                              *reading,
                              speed_ratio,
                              isnormal(level) ? level : NAN,
                              details};
}

/* Beside a job, it takes every reading to raise a finding, and every reading to clear one. */
static void give_extremes(const RuleInput *input, const Extremes *extremes, Evidence *evidence) {
    bool is_lenient = counts_least_affected(input->probe->probe.spec, input->summary->load);
    give_evidence(input, is_lenient ? &extremes->least_affected : &extremes->worst, evidence);
    if (evidence->sign == SIGN_GOOD && sign_of(&extremes->worst) != SIGN_GOOD)
        evidence->sign = SIGN_DOUBTFUL;
    if (evidence->sign == SIGN_NOT_APPLICABLE && !summary_is_quiet(input->summary))
        evidence->sign = SIGN_NONE;
    evidence->doubts_health = evidence->sign == SIGN_BAD || extremes->is_inconclusive;
}

static void compare_with_floor(const RuleInput *input, Extremes *extremes, Evidence *evidence) {
    GpuFloor floor = floor_for(input->judge->policy.settings, input->gpu);
    double forced = input->round->terms.forced_floor;
    /* A floor lies just under a sound card. With a wide tolerance, that card could never clear the finding.
     */
    double margin = 1 + fmin(tolerance_at(input, LOAD_IDLE), input->probe->probe.spec->idle_tolerance) / 2;
    floor.ratio = input->probe->has_standard_pattern ? floor.ratio : 0;
    /* A lower floor on the command line clears nothing. */
    evidence->limits = (Limits){floor.ratio, floor.ratio * margin};
    floor = forced > 0 ? (GpuFloor){forced, 1, JUDGED_BY_CONFIGURED_FLOOR} : floor;

    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        const ReadingSpec *spec = spec_of(input, reading);
        double rate = fmax(reading->value, reading_fact(spec, reading, "bytes_per_second_by_least_affected"));
        double share = rate / reading->reference, least = floor.ratio * floor.scale;
        if (isnan(share))
            continue;
        if (spec->rules & RULE_LINK_FLOOR && input->probe->has_standard_pattern) {
            evidence->limits = (Limits){LINK_FLOOR, LINK_FLOOR * margin};
            compare(input, extremes, (Comparison){reading, share, evidence->limits, OF_LINK});
            evidence->judged_by |= JUDGED_BY_GENERIC_FLOOR;
        } else if (spec->rules & RULE_FLOOR && least > 0) {
            compare(input, extremes, (Comparison){reading, share, {least, least * margin}, OF_PEAK, floor});
            evidence->judged_by |= floor.kind;
        } else if (spec->rules & RULE_BESIDE_TRAFFIC && least > 0 && !summary_is_quiet(input->summary)) {
            GpuFloor for_copy = {floor.ratio, floor.scale * copy_over_read(input->gpu), floor.kind};
            least = for_copy.ratio * for_copy.scale;
            compare(input, extremes,
                    (Comparison){reading, share, {least, least * margin}, OF_PEAK, for_copy});
        }
    }
}

static void compare_with_baseline(const RuleInput *input, Load load, Extremes *extremes, Evidence *evidence) {
    evidence->limits = within(tolerance_at(input, load));
    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        const ReadingSpec *spec = spec_of(input, reading);
        if (reading->has_confirmed_baseline) {
            compare(input, extremes,
                    (Comparison){reading, reading->baseline_ratio, evidence->limits, OF_BASELINE});
            evidence->judged_by |= JUDGED_BY_BASELINE;
        } else if (spec->rules & RULE_SUSTAINED) {
            double share = fmin(reading->value, reading_fact(spec, reading, "share_of_fastest_stretch"));
            compare(input, extremes, (Comparison){reading, share, evidence->limits, OF_SOAK});
        }
    }
}

static void compare_with_peers(const RuleInput *input, Rules rule, double tolerance, Evidence *evidence) {
    if (!input->result)
        return;
    Extremes extremes = {0};
    evidence->limits = within(tolerance);
    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        if (!(spec_of(input, reading)->rules & rule))
            continue;
        FastestPeer peer = fastest_peer(&input->judge->snapshot, input->gpu, input->probe, reading);
        compare(input, &extremes,
                (Comparison){reading, peer.share, evidence->limits, OF_PEERS, .peer = peer});
    }
    evidence->judged_by = extremes.worst.reading ? JUDGED_BY_PEERS : 0;
    give_extremes(input, &extremes, evidence);
}

static void compare_parts(const RuleInput *input, Rules rule, Evidence *evidence) {
    if (input->summary->load != LOAD_IDLE)
        return;
    Extremes extremes = {0};
    evidence->limits = within(1 - SLOW_PART_RATIO);
    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        if (spec_of(input, reading)->rules & rule)
            compare(input, &extremes, (Comparison){reading, reading->value, evidence->limits, OF_MEDIAN});
    }
    give_extremes(input, &extremes, evidence);
}

static void judge_floor(const RuleInput *input, Evidence *evidence) {
    Extremes extremes = {0};
    compare_with_floor(input, &extremes, evidence);
    give_extremes(input, &extremes, evidence);
}

static void judge_baseline(const RuleInput *input, Evidence *evidence) {
    Extremes extremes = {0};
    compare_with_baseline(input, LOAD_IDLE, &extremes, evidence);
    give_extremes(input, &extremes, evidence);
}

static void judge_peers(const RuleInput *input, Evidence *evidence) {
    compare_with_peers(input, RULE_PEERS, input->probe->probe.spec->peer_tolerance, evidence);
}

static void judge_link_speed(const RuleInput *input, Evidence *evidence) {
    compare_with_peers(input, RULE_LINK_FLOOR, SLOW_LINK_TOLERANCE, evidence);
}

static void judge_sms(const RuleInput *input, Evidence *evidence) {
    compare_parts(input, RULE_SLOW_SM, evidence);
}

static void judge_regions(const RuleInput *input, Evidence *evidence) {
    compare_parts(input, RULE_SLOW_REGION, evidence);
}

static bool is_slow_whatever_the_traffic(const RuleInput *input) {
    Extremes extremes = {0};
    Evidence unused = {0};
    compare_with_floor(input, &extremes, &unused);
    compare_with_baseline(input, LOAD_IDLE, &extremes, &unused);
    return sign_of(&extremes.worst) == SIGN_BAD;
}

/* For a lower bound that is low, and no more than that. Any good reading can clear this hint. */
static void judge_under_load(const RuleInput *input, Evidence *evidence) {
    Extremes by_baseline = {.trusts_lower_bounds = true}, by_floor = by_baseline;
    compare_with_baseline(input, LOAD_BUSY, &by_baseline, evidence);
    compare_with_floor(input, &by_floor, evidence);
    const Comparison *worst = counts_least_affected(input->probe->probe.spec, input->summary->load)
                                  ? &by_baseline.least_affected
                                  : &by_baseline.worst;
    worst = sign_of(&by_floor.least_affected) > sign_of(worst) ? &by_floor.least_affected : worst;
    /* It has two references, so no one speed is the one to reach. */
    evidence->limits = (Limits){NAN, NAN};
    if (sign_of(worst) <= SIGN_GOOD ||
        !(summary_is_quiet(input->summary) || is_slow_whatever_the_traffic(input)))
        give_evidence(input, worst, evidence);
}

static void describe_cause(const Finding *finding, Text *out) {
    const json_t *details = finding->facts.details;
    Cause cause = finding->facts.cause;
    if (cause == CAUSE_MEMORY_CLOCK)
        text_printf(out, "The memory clock was %s, not %s. ",
                    format_detail(finding, "memory_clock_hertz", UNIT_HERTZ).text,
                    format_detail(finding, "usual_memory_clock_hertz", UNIT_HERTZ).text);
    else if (cause == CAUSE_MEMORY_HOT)
        text_printf(out, "The memory was at %s, where it spends more time refreshing. ",
                    format_detail(finding, "memory_celsius", UNIT_CELSIUS).text);
    else if (cause == CAUSE_THERMAL)
        text_printf(out, "The GPU was throttled for heat, at %s. ",
                    format_detail(finding, "gpu_celsius", UNIT_CELSIUS).text);
    else if (cause == CAUSE_POWER)
        text_printf(out, "The GPU was throttled for power, to %s. ",
                    format_detail(finding, "sm_clock_hertz", UNIT_HERTZ).text);
    else if (cause == CAUSE_SM_CLOCK)
        text_printf(out, "The SM clock was %s, not %s. ",
                    format_detail(finding, "sm_clock_hertz", UNIT_HERTZ).text,
                    format_detail(finding, "usual_sm_clock_hertz", UNIT_HERTZ).text);
    else if (cause == CAUSE_ECC)
        text_printf(out, "ECC corrected %s errors meanwhile. ",
                    format_detail(finding, "corrected_errors", UNIT_COUNT).text);
    else if (cause == CAUSE_DRIVER_CHANGED)
        text_printf(out, "The driver has changed from %s to %s. ", string_in(details, "old_driver"),
                    string_in(details, "new_driver"));
}

static void describe_speed(const Finding *finding, Text *out) {
    const Facts *facts = &finding->facts;
    if (!facts->has_reading)
        return;
    const ReadingSpec *spec = &finding->test.kind->readings[facts->reading.spec];
    const char *reference = NULL;
    FOR_EACH(each, references, REFERENCE_COUNT) {
        reference = equal(each->name, string_in(facts->details, "compared_with")) ? each->words : reference;
    }

    Formatted caption = reading_caption(spec, &facts->reading);
    text_printf(out, "%c%s is ", toupper((unsigned char)caption.text[0]), caption.text + 1);
    if (spec->metric->unit != UNIT_RATIO)
        text_printf(out, "%s, ", format_quantity(spec->metric->unit, facts->reading.value).text);
    text_printf(out, "%s of %s%s", format_quantity(UNIT_RATIO, facts->value).text, reference ? "" : "its ",
                reference ? reference : baseline_caption(spec));
    for (size_t i = 0; i < FACTS_MAX; i++) {
        const Field *fact = &spec->facts[i];
        if (!fact->names_part)
            continue;
        text_add(out, " (");
        text_add(out, fill_in(out, fact->caption, format_quantity(fact->unit, facts->reading.facts[i]).text));
        text_add(out, ")");
    }
    text_printf(out, "; the limit is %s. ", format_quantity(UNIT_RATIO, facts->threshold).text);
    if (isfinite(facts->speed_ratio) && facts->speed_ratio != facts->value)
        text_printf(out, "That is %s of the expected speed. ",
                    format_quantity(UNIT_RATIO, facts->speed_ratio).text);

    bool was_busy = equal(string_in(facts->details, "load"), load_name(LOAD_BUSY));
    if (json_object_get(facts->details, "added_bytes_per_second"))
        text_printf(out, "That share includes %s, which the job's own traffic may have taken. ",
                    format_detail(finding, "added_bytes_per_second", UNIT_BYTES_PER_SECOND).text);
    else if (counts_least_affected(finding->test.kind, was_busy ? LOAD_BUSY : LOAD_IDLE))
        text_add(out, "Beside a job, the share is that of the least affected operation. ");
    describe_cause(finding, out);
}

static const Advice *advise_by_cause(const Finding *finding) {
    static const Advice by_cause[CAUSE_COUNT] = {
        [CAUSE_MEMORY_CLOCK] = {ACTION_INSPECT, "Look for a locked clock with `nvidia-smi -q -d CLOCK`."},
        [CAUSE_MEMORY_HOT] = {ACTION_INSPECT, "Check the cooling."},
        [CAUSE_THERMAL] = {ACTION_INSPECT, "Check the cooling."},
        [CAUSE_POWER] = {ACTION_INSPECT, "Check its limit with `nvidia-smi -q -d POWER`, and the supply."},
        [CAUSE_SM_CLOCK] = {ACTION_INSPECT, "Look for a locked clock with `nvidia-smi -q -d CLOCK`."},
        [CAUSE_ECC] = {ACTION_RESET, "Drain the GPU and reset it, so that the rows are remapped."},
        [CAUSE_DRIVER_CHANGED] = {ACTION_INSPECT,
                                  "If other machines fell alike, go back to the old driver. To make the new "
                                  "speed the baseline, run `memsonde forget baselines --gpu {}`."},
    };
    return by_cause[finding->facts.cause].text ? &by_cause[finding->facts.cause] : NULL;
}

static const Advice *advise_on_speed(const Finding *finding) {
    static const Advice for_link = {
        ACTION_INSPECT, "Check the link's width and speed, and look for other traffic on its PCIe switch and "
                        "in the host's memory. If you moved the card to a slower slot, and its memory is not "
                        "slow, run `memsonde forget baselines --gpu {}`."};
    /* A model that nobody has measured may be this slow by nature. */
    static const Advice for_generic_floor = {
        ACTION_INSPECT, "This floor is generic, not measured on this model. Compare the card with another of "
                        "its model. If they read alike, set `health.floor` or `gpus.dram_peak`."};
    const Facts *facts = &finding->facts;
    if (facts->cause != CAUSE_UNEXPLAINED)
        return advise_by_cause(finding);
    if (facts->has_reading && finding->test.kind->readings[facts->reading.spec].rules & RULE_LINK_FLOOR)
        return &for_link;
    return equal(string_in(facts->details, "floor_kind"), floor_kind_name(JUDGED_BY_GENERIC_FLOOR))
               ? &for_generic_floor
               : NULL;
}

#define SLOW_MEMORY(judge)                                                                                   \
    judge, describe_speed,                                                                                   \
        {ACTION_RESET,                                                                                       \
         "The driver showed no reason. Drain the GPU and reset it. If it is still slow, replace the card."}, \
        advise_on_speed, "was slow, and is yet to be confirmed.", .fault = "slow", .has_ratio = true

/* The probes have retested a slow SM or region themselves, so one run raises those two. */
FindingFamily speed_findings = {
    {"below_floor", HEALTH_DEGRADED, STAGE_READINGS, SLOW_MEMORY(judge_floor),
     .meaning = "slower than the limit for this model, which is a share of the peak bandwidth"},
    {"below_baseline", HEALTH_DEGRADED, STAGE_READINGS, SLOW_MEMORY(judge_baseline),
     .meaning = "slower than this card was before", .rests_on_baseline = true},
    {"below_peers", HEALTH_DEGRADED, STAGE_ROUND_END, SLOW_MEMORY(judge_peers),
     .meaning = "slower than another card of this model in the machine", .rests_on_baseline = true},
    {"slow_sm",
     HEALTH_DEGRADED,
     STAGE_READINGS,
     judge_sms,
     describe_speed,
     {ACTION_RESET, "Drain the GPU and reset it. If the same SM is still slow, replace the card."},
     advise_by_cause,
     .to_raise = 1,
     .has_ratio = true},
    {"slow_region",
     HEALTH_DEGRADED,
     STAGE_READINGS,
     judge_regions,
     describe_speed,
     {ACTION_RESET,
      "Drain the GPU and reset it. If another sweep still finds a slow region, replace the card."},
     advise_by_cause,
     .to_raise = 1,
     .has_ratio = true},
    {"slow_under_load",
     HEALTH_HEALTHY,
     STAGE_READINGS,
     judge_under_load,
     describe_speed,
     {ACTION_WATCH, "The job's own transfers can do this. Measure the GPU when it is idle."},
     advise_by_cause,
     "was slow beside the job, but the job's own transfers can do that.",
     .only_in_a_row = true,
     .rests_on_baseline = true,
     .is_listed_with_findings = true,
     .has_ratio = true},
    {"slow_link",
     HEALTH_HEALTHY,
     STAGE_ROUND_END,
     judge_link_speed,
     describe_speed,
     {ACTION_INSPECT,
      "The host may be the cause. Look for other traffic on the card's PCIe switch and in the "
      "host's memory."},
     .note = "was slower than on a like GPU, but the host can be the cause.",
     .to_raise = SLOW_LINK_READINGS,
     .fails_acceptance = true,
     .rests_on_baseline = true,
     .has_ratio = true},
    {NULL},
};
