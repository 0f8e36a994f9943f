/* The findings about the PCIe link. */
#include "judge/rule.h"

/* 0 for a number that is no generation and no width. */
static unsigned link_count(double number) {
    return number >= 1 && number <= LINK_WIDTH_MAX ? (unsigned)number : 0;
}

static unsigned whole_fact(const ReadingSpec *spec, const Reading *reading, const char *name) {
    return link_count(reading_fact(spec, reading, name));
}

/* What an idle run showed under its own traffic. */
typedef struct Link {
    bool was_measured;
    LinkSize size, allowed; /* the second by the card itself */
} Link;

static Link link_in(const ProbeSpec *probe, const Result *result) {
    if (!result || result->summary.load != LOAD_IDLE)
        return (Link){0};
    FOR_EACH(reading, result->readings, result->reading_count) {
        const ReadingSpec *spec = &probe->readings[reading->spec];
        if (spec->rules & RULE_LINK)
            return (Link){
                true,
                {whole_fact(spec, reading, "link_generation"), whole_fact(spec, reading, "link_width")},
                {whole_fact(spec, reading, "best_link_generation"),
                 whole_fact(spec, reading, "best_link_width")}};
    }
    return (Link){0};
}

void link_remember(GpuState *state, const ProbeSpec *probe, const Result *result) {
    state->stored.best_link = link_size_max(state->stored.best_link, link_in(probe, result).size);
}

/* `expected` may have zeros, which ask for nothing. */
static void expect(LinkSize link, LinkSize expected, const char *by_whom, Evidence *evidence) {
    bool is_narrow = link.width < expected.width;
    if (evidence->sign != SIGN_GOOD || (!is_narrow && link.generation >= expected.generation))
        return;
    evidence->sign = SIGN_BAD;
    evidence->facts.value = is_narrow ? link.width : link.generation;
    evidence->facts.threshold = is_narrow ? expected.width : expected.generation;
    expected = link_size_max(expected, link);
    evidence->facts.details =
        OBJECT({"generation", count(link.generation)}, {"width", count(link.width)},
               {"expected_generation", count(expected.generation)}, {"expected_width", count(expected.width)},
               {"expected_by", words(by_whom)});
}

/* Starts with a good sign, if the run showed the link. */
static Link start_judging(const RuleInput *input, Evidence *evidence) {
    Link link = link_in(input->probe->probe.spec, input->result);
    if (link.was_measured)
        evidence->sign = link.size.generation && link.size.width ? SIGN_GOOD : SIGN_NOT_APPLICABLE;
    /* The config has the last word on what it sets. */
    LinkSize configured = input->judge->policy.settings->link;
    link.allowed.generation = configured.generation ? 0 : link.allowed.generation;
    link.allowed.width = configured.width ? 0 : link.allowed.width;
    return link;
}

static LinkSize best_own_link(const RuleInput *input) {
    const json_t *details = standing_facts(input).details;
    LinkSize best = input->gpu->stored.best_link;
    return equal(string_in(details, "expected_by"), "itself")
               ? link_size_max(best, (LinkSize){link_count(number_in(details, "expected_generation")),
                                                link_count(number_in(details, "expected_width"))})
               : best;
}

/* What the card allows proves no fault: many slots, and many virtual machines, have fewer lanes than the
 * card. */
static void judge_link(const RuleInput *input, Evidence *evidence) {
    const HealthSettings *settings = input->judge->policy.settings;
    if (!input->probe) {
        judge_counter_rise(input, COUNTER_PCIE_REPLAYS, settings->pcie_replays_per_hour, evidence);
        return;
    }
    Link link = start_judging(input, evidence);
    expect(link.size, settings->link, "config", evidence);
    expect(link.size, link_size_min(link.allowed, best_own_link(input)), "itself", evidence);
}

/* By the card's best link, so that a link which has fallen is one finding. */
static void judge_slot(const RuleInput *input, Evidence *evidence) {
    LinkSize best_of_like = {0};
    FOR_EACH(other, input->judge->snapshot.gpus, input->judge->snapshot.gpu_count) {
        if (is_same_model(*other, input->gpu))
            best_of_like = link_size_max(best_of_like, (*other)->stored.best_link);
    }
    Link link = start_judging(input, evidence);
    expect(input->gpu->stored.best_link, link_size_min(link.allowed, best_of_like), "peers", evidence);
    /* A card is often one generation newer than its host. */
    if (input->gpu->stored.best_link.generation + 1 >= link.allowed.generation)
        link.allowed.generation = 0;
    expect(input->gpu->stored.best_link, link.allowed, "card", evidence);
}

static void describe_link(const Finding *finding, Text *out) {
    if (!finding->probe[0]) {
        describe_counter_rise(finding, "The PCIe link sent {} packets again", out);
        return;
    }
    const char *by_whom = string_in(finding->facts.details, "expected_by");
    text_printf(out, "Under load the link ran at PCIe %s x%s, and %s PCIe %s x%s. ",
                format_detail(finding, "generation", UNIT_COUNT).text,
                format_detail(finding, "width", UNIT_COUNT).text,
                equal(by_whom, "config")   ? "`gpus.link` asks for"
                : equal(by_whom, "itself") ? "it has run at"
                : equal(by_whom, "card")   ? "the card allows"
                                           : "a card of the same model here has run at",
                format_detail(finding, "expected_generation", UNIT_COUNT).text,
                format_detail(finding, "expected_width", UNIT_COUNT).text);
}

static const Advice *advise_on_link(const Finding *finding) {
    static const Advice for_replays = {
        ACTION_INSPECT, "Look for AER errors in `dmesg`, and reseat the card and its riser. If "
                        "you accept this rate, raise `health.pcie_replays_per_hour`."};
    return finding->probe[0] ? NULL : &for_replays;
}

FindingFamily link_findings = {
    {"pcie_link",
     HEALTH_DEGRADED,
     STAGE_GPU | STAGE_READINGS,
     judge_link,
     describe_link,
     {ACTION_INSPECT,
      "Look for AER errors in `dmesg`, and reseat the card and its riser. If the slot gives no "
      "more than this, set `gpus.link`; or, if the card's memory is not slow, run "
      "`memsonde forget baselines --gpu {}`."},
     advise_on_link,
     "had a slow link, which is yet to be confirmed.",
     .rests_on_baseline = true},
    {"narrow_link",
     HEALTH_HEALTHY,
     STAGE_ROUND_END,
     judge_slot,
     describe_link,
     {ACTION_INSPECT, "The slot may be built that way. If it is, add narrow_link to `health.ignore`."},
     .note = "has a narrower or slower link than a like GPU.",
     .to_raise = 1,
     .fails_acceptance = true},
    {NULL},
};
