/* The findings about NVLink, which is a job's path to the other cards' memory. */
#include "judge/rule.h"
#include "model/quantity.h"

/* DCGM is reported to warn at 100 a second. */
#define CRC_ERRORS_PER_HOUR 360000
/* A driver may count a link's speed with or without its line code, which is no fault of the link. */
#define SPEED_SHARE_MIN 0.9

/* A member is 0 if it is not known. */
static NvLinks links_in(const uint64_t counts[static COUNTER_COUNT]) {
    uint64_t active = counts[COUNTER_NVLINKS_ACTIVE], speed = counts[COUNTER_NVLINK_MEGABYTES_PER_SECOND];
    return (NvLinks){active <= UINT16_MAX ? (unsigned)active : 0, speed <= UINT32_MAX ? (unsigned)speed : 0};
}

static NvLinks better_of(NvLinks a, NvLinks b) {
    return (NvLinks){MAX(a.active, b.active), MAX(a.megabytes_per_second, b.megabytes_per_second)};
}

void nvlinks_remember(GpuState *state, const Wear *wear) {
    state->stored.best_nvlinks = better_of(state->stored.best_nvlinks, links_in(wear->counts));
}

static void expect(NvLinks links, NvLinks expected, Evidence *evidence) {
    bool are_fewer = links.active < expected.active;
    bool are_slower = links.megabytes_per_second &&
                      links.megabytes_per_second < SPEED_SHARE_MIN * expected.megabytes_per_second;
    evidence->sign = are_fewer || are_slower ? SIGN_BAD : SIGN_GOOD;
    evidence->facts.value = are_fewer ? links.active : links.megabytes_per_second * 1e6;
    evidence->facts.threshold = are_fewer ? expected.active : expected.megabytes_per_second * 1e6;
    evidence->facts.details = OBJECT({"measure", words(are_fewer ? "active_links" : "bytes_per_second")});
}

/* MIG turns the links off. */
static bool shows_links(const uint64_t counts[static COUNTER_COUNT]) {
    return counts[COUNTER_NVLINKS_ACTIVE] != UNKNOWN_COUNT && !count_is_positive(counts[COUNTER_MIG_MODE]);
}

/* With no switch between the cards, that also takes down the other end of each link. */
static bool may_be_linked_to_mig(const RuleInput *input) {
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        if (is_same_model(*other, input->gpu) &&
            (gpu_is_mig(&(*other)->gpu) || count_is_positive((*other)->seen.wear.counts[COUNTER_MIG_MODE])))
            return input->gpu_result->wear.counts[COUNTER_FABRIC_FAILED] == UNKNOWN_COUNT;
    }
    return false;
}

static bool is_about_count(const Facts *facts) {
    return equal(string_in(facts->details, "measure"), "active_links");
}

static NvLinks best_own_links(const RuleInput *input) {
    Facts facts = standing_facts(input);
    unsigned had = (unsigned)fmin(fmax(facts.threshold / (is_about_count(&facts) ? 1 : 1e6), 0), UINT32_MAX);
    return better_of(input->gpu->stored.best_nvlinks,
                     is_about_count(&facts) ? (NvLinks){had} : (NvLinks){0, had});
}

static void judge_own_links(const RuleInput *input, Evidence *evidence) {
    const uint64_t *counts = input->gpu_result->wear.counts;
    if (shows_links(counts) && !may_be_linked_to_mig(input))
        expect(links_in(counts), best_own_links(input), evidence);
    else if (input->gpu_result->was_seen)
        evidence->sign = SIGN_NOT_APPLICABLE;
}

/* By the card's best links, so that a link which has gone down is one finding. */
static void judge_links_of_peers(const RuleInput *input, Evidence *evidence) {
    NvLinks best_of_like = {0};
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        if (is_same_model(*other, input->gpu))
            best_of_like = better_of(best_of_like, (*other)->stored.best_nvlinks);
    }
    if (shows_links(input->gpu->seen.wear.counts))
        expect(input->gpu->stored.best_nvlinks, best_of_like, evidence);
}

static void describe_links(const Finding *finding, const char *whose, Text *out) {
    bool are_fewer = is_about_count(&finding->facts);
    Unit unit = are_fewer ? UNIT_COUNT : UNIT_BYTES_PER_SECOND;
    text_printf(out, "%s %s, and %s %s. ",
                are_fewer ? "The number of active NVLinks is" : "Each NVLink runs at",
                format_quantity(unit, finding->facts.value).text, whose,
                format_quantity(unit, finding->facts.threshold).text);
}

static void describe_own_links(const Finding *finding, Text *out) {
    describe_links(finding, "this card has had", out);
}

static void describe_links_of_peers(const Finding *finding, Text *out) {
    describe_links(finding, "a card of the same model here has", out);
}

static void judge_errors(const RuleInput *input, Evidence *evidence) {
    judge_counter_rise(input, COUNTER_NVLINK_RECOVERIES, 0, evidence);
    if (evidence->sign == SIGN_BAD)
        return;
    Sign by_recoveries = evidence->sign;
    judge_counter_rise(input, COUNTER_NVLINK_CRC_ERRORS, CRC_ERRORS_PER_HOUR, evidence);
    if (evidence->sign == SIGN_NOT_APPLICABLE)
        evidence->sign = by_recoveries;
}

static void describe_errors(const Finding *finding, Text *out) {
    describe_counter_rise(
        finding, finding->facts.threshold > 0 ? "The NVLinks had {} CRC errors" : "An NVLink failed {} times",
        out);
}

static void judge_fabric(const RuleInput *input, Evidence *evidence) {
    uint64_t has_failed = input->gpu_result->wear.counts[COUNTER_FABRIC_FAILED];
    if (input->gpu_result->was_seen)
        evidence->sign = has_failed == UNKNOWN_COUNT ? SIGN_NOT_APPLICABLE
                         : has_failed                ? SIGN_BAD
                                                     : SIGN_GOOD;
}

static void describe_fabric(UNUSED const Finding *finding, Text *out) {
    text_add(out, "The GPU could not join its NVLink fabric. ");
}

static void judge_fabric_recovery(const RuleInput *input, Evidence *evidence) {
    uint64_t action = input->gpu_result->wear.counts[COUNTER_RECOVERY_ACTION];
    if (!input->gpu_result->was_seen)
        return;
    evidence->sign = action == UNKNOWN_COUNT         ? SIGN_NOT_APPLICABLE
                     : recovery_is_of_fabric(action) ? SIGN_BAD
                                                     : SIGN_GOOD;
    evidence->facts.details = OBJECT({"recovery_action", words(recovery_action_name(action))});
}

static void describe_fabric_recovery(const Finding *finding, Text *out) {
    text_printf(
        out,
        "The driver asks for the recovery action %s, which concerns the NVLink fabric and not this card. ",
        string_in(finding->facts.details, "recovery_action"));
}

FindingFamily nvlink_findings = {
    {"nvlink_down",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_own_links,
     describe_own_links,
     /* A link has two ends, so it never condemns this card. */
     {ACTION_INSPECT,
      "Find the link with `nvidia-smi nvlink -s -i {}`. Drain the GPUs at both ends, and reset "
      "them. If it stays down, check the bridge or the switch."},
     .note = "has lost an NVLink, which is yet to be confirmed.",
     .to_clear = 1,
     .rests_on_baseline = true},
    {"nvlink_errors",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_errors,
     describe_errors,
     {ACTION_INSPECT, "Find the link with `nvidia-smi nvlink -e -i {}`, and reseat the card or its bridge."},
     .to_raise = 1},
    {"fabric_failed",
     HEALTH_DEGRADED,
     STAGE_GPU,
     judge_fabric,
     describe_fabric,
     {ACTION_INSPECT, "Check the fabric manager with `systemctl status nvidia-fabricmanager`."},
     .note = "could not join its NVLink fabric, which is yet to be confirmed.",
     .to_clear = 1},
    {"few_nvlinks",
     HEALTH_HEALTHY,
     STAGE_MACHINE,
     judge_links_of_peers,
     describe_links_of_peers,
     {ACTION_INSPECT, "The machine may be built that way. If it is, add few_nvlinks to `health.ignore`."},
     .note = "has fewer or slower NVLinks than a like GPU.",
     .to_raise = 1,
     .to_clear = 1,
     .fails_acceptance = true},
    {"fabric_recovery",
     HEALTH_HEALTHY,
     STAGE_GPU,
     judge_fabric_recovery,
     describe_fabric_recovery,
     {ACTION_INSPECT,
      "Check the services nvidia-imex and nvidia-fabricmanager, and the other GPUs of the fabric."},
     .note = "works, but its NVLink fabric needs a recovery.",
     .to_raise = 1,
     .to_clear = 1},
    {NULL},
};
