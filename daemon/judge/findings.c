#include "judge/findings.h"

#include "base/memory.h"
#include "judge/references.h"
#include "model/snapshot_editing.h"

#define RECENT_SIGNS 30
#define ALL_RECENT_SIGNS ((1u << RECENT_SIGNS) - 1)
/* This many runs of bad signs among the recent ones make a finding intermittent. */
#define INTERMITTENT_RUNS 4u

const FindingSpec *finding_spec_at(size_t index) {
    static const FindingSpec *const families[] = {speed_findings,     link_findings, error_findings,
                                                  condition_findings, wear_findings, presence_findings,
                                                  nvlink_findings};
    FOR_EACH(family, families, ARRAY_SIZE(families)) {
        for (const FindingSpec *spec = *family; spec->name; spec++)
            if (index-- == 0)
                return spec;
    }
    return NULL;
}

const FindingSpec *finding_spec_named(const char *name) {
    const FindingSpec *spec;
    for (size_t i = 0; (spec = finding_spec_at(i)) && !equal(spec->name, name); i++)
        continue;
    return spec;
}

static unsigned signs_needed(unsigned of_row, const RuleInput *input) {
    return of_row == BY_CONFIRM ? input->judge->policy.settings->confirm : of_row;
}

static const char *probe_name(const RuleInput *input) {
    return input->probe ? input->probe->probe.name : WHOLE_GPU;
}

/* If this version does not have the finding's method, the probe of the same name stands for it. */
static bool has_same_method(const Finding *finding, const RuleInput *input) {
    return finding->test.kind ? input->probe && equal(finding->test.method, input->probe->method)
                              : equal(finding->probe, probe_name(input));
}

/* A finding stays with its method when the probe is renamed, and when `accept` runs that method. Another
 * method of the same name raises a finding of its own, since each can be cleared only by its own. */
static bool is_about(const Finding *finding, const FindingSpec *spec, const RuleInput *input) {
    return finding->spec == spec &&
           (finding->raised ? has_same_method(finding, input) : equal(finding->probe, probe_name(input)));
}

static bool is_beside_job(const RuleInput *input) {
    return input->probe && input->summary->load == LOAD_BUSY;
}

/* Whether the sign comes from a test that is at least as hard as the one that raised the finding. */
static bool repeats_test(const Finding *finding, const RuleInput *input) {
    return (finding->test.beside_job || !is_beside_job(input)) &&
           (input->under_load || !finding->test.under_load || finding->spec->to_clear == 1);
}

static void report(const GpuState *state, const Finding *finding, const RuleInput *input) {
    /* The record of a card that can't be identified is made anew in each round. */
    if (state->gpu.uuid[0])
        judge_emit(input->judge, (Event){finding->raised ? EVENT_FINDING_RAISED : EVENT_FINDING_CLEARED,
                                         state, input->probe, finding, .run_goes_on = input->run_goes_on});
}

static void note_test(Finding *finding, const RuleInput *input) {
    bool was_under_load = finding->bad_streak > 0 && finding->test.under_load;
    free(finding->test.method);
    finding->test = (Test){input->probe ? copy_string(input->probe->method) : NULL,
                           input->probe ? input->probe->probe.spec : NULL, is_beside_job(input),
                           input->under_load || was_under_load};
    finding->is_unscheduled =
        input->probe && !policy_schedules(&input->judge->policy, &input->gpu->gpu, &finding->test);
}

static void note_facts(Finding *finding, Facts facts) {
    /* The speed to reach never falls, though the fastest peer may go. */
    if (finding->raised && facts.has_reading && finding->facts.has_reading &&
        reading_same_series(&facts.reading, &finding->facts.reading))
        facts.reference_level = fmax(facts.reference_level, finding->facts.reference_level);
    json_incref(facts.details);
    json_decref(finding->facts.details);
    finding->facts = facts;
    finding->lowest_speed_ratio =
        fmin(facts.speed_ratio, finding->raised ? finding->lowest_speed_ratio : NAN);
}

/* Gives whether its action has just become `replace`. */
static bool note_action(Finding *finding, const RuleInput *input, bool was_raised) {
    Action before = finding->action;
    finding->was_reset &= was_raised;
    finding->has_survived_reset = finding->was_reset;
    /* One error of the driver's asks every card for a reboot, so those do not count against this one. */
    Action asked = finding_advice(finding)->action;
    if (finding->raised && !was_raised && (asked == ACTION_RESET || asked == ACTION_REPLACE)) {
        memmove(finding->raised_wall_usec + 1, finding->raised_wall_usec,
                (TIMES_TO_REPLACE - 1) * sizeof(uint64_t));
        finding->raised_wall_usec[0] = input->wall_usec;
    }
    finding->action = finding_advice(finding)->action;
    return finding->action == ACTION_REPLACE && before != ACTION_REPLACE;
}

static bool has_many_bad_runs(const Finding *finding, const RuleInput *input) {
    /* The neighbours can slow what the GPUs share, at any time. */
    bool is_shared = input->probe && input->probe->probe.spec->flags & PROBE_ONE_GPU_AT_A_TIME;
    unsigned runs = (unsigned)__builtin_popcount(finding->recent_bad & ~(finding->recent_bad << 1));
    return finding->spec->to_raise == BY_CONFIRM && !finding->spec->only_in_a_row && !is_shared &&
           runs >= MAX(INTERMITTENT_RUNS, signs_needed(BY_CONFIRM, input) + 1);
}

static void weigh_bad(GpuState *state, Finding *finding, const RuleInput *input, const Evidence *evidence) {
    unsigned to_raise = evidence->is_proof ? 1 : signs_needed(finding->spec->to_raise, input);
    bool was_raised = finding->raised;
    if (input->is_too_soon && !was_raised && finding->bad_streak > 0 && to_raise > 1)
        return;

    if (!finding_is_raised_or_suspected(finding))
        finding->since_wall_usec = input->round->begun_wall_usec;
    if (!was_raised || (input->probe && !finding->test.kind))
        note_test(finding, input);
    /* A drained GPU shows the driver nothing, however the fault first showed. */
    finding->test.under_load |= !input->probe && (input->under_load || evidence->is_from_between_rounds);
    note_facts(finding, evidence->facts);
    finding->last_wall_usec = input->wall_usec;
    finding->is_untested = false;
    finding->is_from_record &= was_raised;

    finding->good_streak = 0;
    finding->bad_streak = MIN(finding->bad_streak + 1, to_raise);
    finding->recent_bad = (finding->recent_bad << 1 | 1) & ALL_RECENT_SIGNS;
    finding->is_intermittent |= !evidence->is_proof && has_many_bad_runs(finding, input);
    finding->is_intermittent &= finding->recent_bad != ALL_RECENT_SIGNS;
    finding->raised |= finding->bad_streak == to_raise || finding->is_intermittent;
    bool has_escalated = note_action(finding, input, was_raised);
    if (finding->raised && (!was_raised || has_escalated))
        report(state, finding, input);
}

/* The rule's reference may have gone or fallen, with the peers or the MIG layout. So the speed that the slow
 * reading was compared with must be back too, within the present limits. */
static Sign sign_for_speed(const Finding *finding, const RuleInput *input, const Evidence *evidence) {
    const Facts *facts = &finding->facts;
    /* A finding that the present limits would not have raised needs no margin. */
    bool needs_margin = !(facts->value >= evidence->limits.bad_under);
    Sign sign = evidence->sign == SIGN_DOUBTFUL && !needs_margin ? SIGN_GOOD : evidence->sign;
    double needed =
        facts->reference_level * (needs_margin ? evidence->limits.good_from : evidence->limits.bad_under);

    bool is_reached = isnan(needed);
    FOR_EACH(reading, input->result->readings, input->result->reading_count) {
        if (isnan(needed) || !reading_same_series(reading, &facts->reading))
            continue;
        /* Heavier traffic must not pass for a repair, so no more is added back than was for the slow reading.
         */
        const ReadingSpec *spec = &input->probe->probe.spec->readings[reading->spec];
        double added =
            fmin(reading_link_traffic(spec, reading), 2 * reading_link_traffic(spec, &facts->reading));
        is_reached = speed_level(input->gpu, spec, reading) * (1 + added / reading->value) >= needed;
        sign = MAX(sign, is_reached ? SIGN_GOOD : SIGN_DOUBTFUL);
    }
    return is_reached || summary_is_quiet(input->summary) ? sign : SIGN_NONE;
}

static bool was_seen_by_acceptance(const Finding *finding, const RuleInput *input) {
    uint64_t begun_wall_usec = input->round->terms.acceptance_wall_usec;
    return begun_wall_usec && finding->last_wall_usec >= begun_wall_usec &&
           finding->last_wall_usec <= input->wall_usec;
}

static void weigh_not_bad(GpuState *state, Finding *finding, const RuleInput *input,
                          const Evidence *evidence) {
    Sign sign = evidence->sign;
    if (input->is_outdated)
        return;
    if (finding->raised) {
        if (!repeats_test(finding, input) || was_seen_by_acceptance(finding, input))
            return;
        if (finding->facts.has_reading && input->result)
            sign = sign_for_speed(finding, input, evidence);
        finding->is_untested = sign == SIGN_NOT_APPLICABLE;
        if (sign <= SIGN_NOT_APPLICABLE)
            return;
    }

    finding->bad_streak = 0;
    finding->good_streak = finding->raised && sign == SIGN_GOOD ? finding->good_streak + 1 : 0;
    /* A doubtful sign does not part two runs: a card right at the limit is steady. */
    if (sign == SIGN_GOOD)
        finding->recent_bad = (finding->recent_bad << 1) & ALL_RECENT_SIGNS;
    if (finding->good_streak == 0)
        return;

    finding->last_good_wall_usec = input->wall_usec;
    if (finding->is_intermittent
            ? finding->recent_bad == 0
            : evidence->is_proof || finding->good_streak >= signs_needed(finding->spec->to_clear, input)) {
        finding->raised = finding->is_intermittent = false;
        finding->good_streak = 0;
        report(state, finding, input);
    }
}

/* Several methods may have left a cleared finding under one name. Only one of them takes the sign, or they
 * would become the same finding twice. */
static Finding *suspicion_for(GpuState *state, const FindingSpec *spec, const RuleInput *input) {
    Finding *found = NULL;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (is_about(finding, spec, input) && (!found || has_same_method(finding, input)))
            found = finding;
    }
    return found ? found : gpu_add_finding(state, spec, probe_name(input));
}

void findings_weigh(GpuState *state, const FindingSpec *spec, const RuleInput *input,
                    const Evidence *evidence) {
    if (evidence->sign == SIGN_NONE)
        return;
    bool is_bad = evidence->sign == SIGN_BAD, stands = false;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        /* A card that is slow in any way is not on the mend. */
        if (finding->spec == spec && is_bad && equal(finding->probe, probe_name(input)))
            finding->good_streak = 0;
        if (!is_about(finding, spec, input) || (is_bad && !finding->raised))
            continue;
        stands |= finding->raised;
        (is_bad ? weigh_bad : weigh_not_bad)(state, finding, input, evidence);
    }
    if (is_bad && !stands)
        weigh_bad(state, suspicion_for(state, spec, input), input, evidence);
}

SpeedsJudged findings_judge(GpuState *state, Stage stage, RuleInput input) {
    SpeedsJudged judged = {0};
    const FindingSpec *spec;
    for (size_t i = 0; (spec = finding_spec_at(i)); i++) {
        if (!(spec->stage & stage) || input.judge->policy.settings->ignored[i])
            continue;
        input.standing = NULL;
        FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
            input.standing = finding->raised && is_about(finding, spec, &input) ? finding : input.standing;
        }
        Evidence evidence = {.facts = NO_FACTS, .limits = {NAN, NAN}};
        spec->judge(&input, &evidence);
        findings_weigh(state, spec, &input, &evidence);
        json_decref(evidence.facts.details);
        judged.by |= evidence.judged_by;
        judged.doubts_health |= evidence.doubts_health;
    }
    return judged;
}

static bool is_suspicion_of(const Finding *finding, const char *probe) {
    return !finding->raised && finding->bad_streak > 0 && !(finding_is_hint(finding) && probe[0]) &&
           equal(finding->probe, probe);
}

unsigned findings_suspicion(const GpuState *state, const char *probe) {
    unsigned least = 0;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (is_suspicion_of(finding, probe))
            least = least ? MIN(least, finding->bad_streak) : finding->bad_streak;
    }
    return least;
}

bool findings_have_new_suspicion(const GpuState *state, const char *probe, uint64_t wall_usec) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (is_suspicion_of(finding, probe) && finding->last_wall_usec == wall_usec)
            return true;
    }
    return false;
}

static bool is_ignored(const HealthSettings *settings, const FindingSpec *spec) {
    size_t row = 0;
    while (finding_spec_at(row) != spec)
        row++;
    return settings->ignored[row];
}

void findings_fit_to_policy(const Judge *judge, GpuState *state) {
    for (size_t i = state->stored.finding_count; i-- > 0;) {
        Finding *finding = &state->stored.findings[i];
        finding->is_unscheduled =
            finding->test.kind && !policy_schedules(&judge->policy, &state->gpu, &finding->test);
        if (!is_ignored(judge->policy.settings, finding->spec))
            continue;
        bool was_raised = finding->raised;
        finding->raised = false;
        if (was_raised)
            judge_emit(judge, (Event){EVENT_FINDING_CLEARED, state, .finding = finding});
        gpu_remove_finding(state, i);
    }
}

bool findings_tolerate_past_errors(const HealthSettings *settings) {
    const FindingSpec *spec;
    for (size_t i = 0; (spec = finding_spec_at(i)); i++)
        if (spec->stops_probing && !settings->ignored[i])
            return false;
    return true;
}
