#include "health/findings.h"

#include <math.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "health/finding_table.h"
#include "health/limits.h"
#include "health/recovery.h"
#include "model/quantity.h"

/* Slow readings that are not in a row are counted among the last ten times `confirm` readings. */
#define WINDOW_PER_CONFIRM 10
#define WINDOW_MAX 63

static Finding *find(const GpuState *state, const FindingSpec *spec, const char *probe) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (finding->spec == spec && equal(finding->probe, probe))
            return finding;
    }
    return NULL;
}

static Finding *find_or_add(GpuState *state, const FindingSpec *spec, const char *probe) {
    Finding *finding = find(state, spec, probe);
    if (!finding && (finding = ARRAY_APPEND(state->stored.findings, state->stored.finding_count))) {
        finding->spec = spec;
        COPY_PRINTABLE(finding->probe, probe);
    }
    return finding;
}

void finding_clear(Finding *finding) {
    finding->raised = finding->is_intermittent = finding->follows_doubt = false;
    finding->bad_streak = finding->good_streak = 0;
    finding->recent_bad = 0;
}

static unsigned streak_length(Streak streak, const RuleInput *input) {
    bool is_long = streak == STREAK_CONFIRM_IF_SHORT && input->probe && input->probe->long_usec > 0;
    return streak == STREAK_NEVER            ? UINT32_MAX
           : streak == STREAK_ONE || is_long ? 1
                                             : input->core->policy.settings->confirm;
}

static unsigned window_length(const RuleInput *input) {
    return MIN(WINDOW_PER_CONFIRM * input->core->policy.settings->confirm, WINDOW_MAX);
}

static void note_in_window(Finding *finding, const RuleInput *input, bool is_bad) {
    finding->recent_bad = (finding->recent_bad << 1 | is_bad) & ((UINT64_C(1) << window_length(input)) - 1);
}

/* Finds a card that is slow only some of the time. It takes more slow readings than one streak can add, and
 * they must come between good ones: a card right at the limit is steady. */
static void count_towards_intermittent(Finding *finding, const RuleInput *input, unsigned to_raise) {
    /* The neighbours can slow what the GPUs share, at any time. */
    if (!input->probe || !rule_of(finding)->is_about_speed || finding_is_hint(finding) ||
        input->probe->spec->flags & PROBE_ONE_GPU_AT_A_TIME)
        return;
    note_in_window(finding, input, finding->bad_streak + 1 < to_raise && !finding->follows_doubt);
    finding->is_intermittent |= (unsigned)__builtin_popcountll(finding->recent_bad) > to_raise;
    /* A steady loss adds nothing to the window, which is then empty in the end. */
    finding->is_intermittent &= finding->recent_bad != 0;
}

static void write_message(Finding *finding, const RuleInput *input, const Evidence *evidence) {
    const Advice *advice = evidence->advice ? evidence->advice : &rule_of(finding)->advice;
    /* The message outlasts a MIG instance, so it names the card. */
    const Gpu *gpu = &input->gpu->gpu;
    AUTO(text_clear) Text message = {0};
    text_add(&message, text_string(&evidence->message));
    text_add(&message, finding->is_intermittent ? "It is slow only some of the time. " : "");
    text_add(&message, fill_in(&message, advice->text, gpu->uuid[0] ? gpu->uuid : "UUID"));
    COPY_PRINTABLE(finding->message, text_string(&message));
    finding->action = advice->action;
}

static void weigh_bad(Finding *finding, const RuleInput *input, const Evidence *evidence) {
    const FindingRule *rule = rule_of(finding);
    bool is_proved = evidence->needs_no_confirmation ||
                     (rule->fails_acceptance_at_once && input->core->policy.is_acceptance);
    unsigned to_raise = is_proved ? 1 : streak_length(rule->to_raise, input);
    if (input->is_too_soon && !finding->raised && finding->bad_streak > 0 && to_raise > 1)
        return;
    if (!finding_is_raised_or_suspected(finding)) {
        finding->since_wall_usec = input->wall_usec;
        finding->spared_gpu[0] = '\0';
    }
    count_towards_intermittent(finding, input, to_raise);
    finding->last_wall_usec = input->wall_usec;
    finding->is_untested = false;
    finding->good_streak = 0;
    finding->bad_streak = MIN(finding->bad_streak + 1, to_raise);
    finding->raised |= finding->bad_streak == to_raise || finding->is_intermittent;

    finding->cause = evidence->cause;
    finding->value = evidence->value;
    finding->threshold = evidence->threshold;
    finding->recovery = evidence->recovery;
    finding->baseline_ratio = input->result ? result_lowest_baseline_ratio(input->result) : NAN;
    COPY_PRINTABLE(finding->probe_kind, input->probe ? input->probe->spec->kind : "");
    write_message(finding, input, evidence);
}

static void weigh_not_bad(Finding *finding, const RuleInput *input, Sign sign) {
    if (finding->raised)
        sign = recovery_sign(finding, input, sign);
    finding->is_untested = sign == SIGN_NONE;
    if (finding->is_untested)
        return;
    note_in_window(finding, input, false);
    finding->follows_doubt = sign == SIGN_DOUBTFUL;
    finding->bad_streak = 0;
    if (!finding->raised)
        return;
    /* A card that is slow only some of the time often gives a few good readings in a row. */
    unsigned to_clear = streak_length(rule_of(finding)->to_clear, input);
    finding->good_streak = sign == SIGN_GOOD ? finding->good_streak + 1 : 0;
    if (finding->good_streak >= (finding->is_intermittent ? MAX(to_clear, window_length(input)) : to_clear))
        finding_clear(finding);
}

/* A finding that the present tolerance would not have raised needs no margin to be cleared. */
static Sign sign_after_wider_tolerance(const Finding *finding, const RuleInput *input, Sign sign) {
    const FindingRule *rule = rule_of(finding);
    if (sign != SIGN_DOUBTFUL || !finding->raised || !rule->is_about_speed || !rule->rests_on_baseline ||
        finding_is_hint(finding) || input->summary->load != LOAD_IDLE)
        return sign;
    double tolerance = tolerance_for(input->core->policy.settings, input->probe, LOAD_IDLE);
    return finding->value >= 1 - tolerance ? SIGN_GOOD : sign;
}

/* A reload can give the probe's name to another kind. */
static bool is_own_probe(const Finding *finding, const ProbeIdentity *probe) {
    return equal(finding->probe, probe->name) && equal(finding->probe_kind, probe->spec->kind);
}

static bool has_lost_its_probe(const Finding *finding, const HealthPolicy *policy, const Gpu *gpu) {
    return finding->probe[0] && rule_of(finding)->to_clear != STREAK_NEVER &&
           !policy_schedules(policy, gpu, finding->probe_kind, finding->probe);
}

/* If no schedule runs a finding's probe any more, another probe of the same kind can clear it. */
static void weigh_for_unscheduled(Finding *findings, size_t count, const FindingRule *rule,
                                  const RuleInput *input, Sign sign) {
    FOR_EACH(finding, findings, input->probe ? count : 0) {
        if (finding->raised && finding->spec == &rule->spec && !equal(finding->probe, input->probe->name) &&
            equal(finding->probe_kind, input->probe->spec->kind) &&
            has_lost_its_probe(finding, &input->core->policy, &input->gpu->gpu))
            weigh_not_bad(finding, input,
                          rule->is_about_speed ? SIGN_NOT_APPLICABLE : MIN(sign, SIGN_DOUBTFUL));
    }
}

static void weigh_for_daemon(GpuState *state, const FindingRule *rule, const RuleInput *input, Sign sign) {
    GpuSeen *seen = &state->seen;
    FOR_EACH(finding, seen->daemon_findings, seen->daemon_finding_count) {
        if (!finding->raised || finding->spec != &rule->spec ||
            !(input->probe ? is_own_probe(finding, input->probe) : !finding->probe[0]))
            continue;
        /* The command may have a lower floor than the daemon, so the speed itself must be back. */
        bool is_by_level = sign == SIGN_GOOD && rule->is_about_speed && finding->recovery.series.metric[0];
        weigh_not_bad(finding, input, is_by_level ? SIGN_NOT_APPLICABLE : MIN(sign, SIGN_DOUBTFUL));
    }
    weigh_for_unscheduled(seen->daemon_findings, seen->daemon_finding_count, rule, input, sign);
}

void findings_weigh(GpuState *state, const FindingRule *rule, const RuleInput *input,
                    const Evidence *evidence) {
    if (evidence->sign == SIGN_NONE)
        return;
    const HealthPolicy *policy = &input->core->policy;
    const char *probe = input->probe ? input->probe->name : "";
    Finding *finding =
        evidence->sign == SIGN_BAD ? find_or_add(state, &rule->spec, probe) : find(state, &rule->spec, probe);
    if (finding && evidence->sign == SIGN_BAD)
        weigh_bad(finding, input, evidence);
    else if (finding && !(finding->raised && policy->is_acceptance) &&
             (!input->probe || is_own_probe(finding, input->probe)))
        weigh_not_bad(finding, input, sign_after_wider_tolerance(finding, input, evidence->sign));
    if (policy->is_daemon)
        weigh_for_unscheduled(state->stored.findings, state->stored.finding_count, rule, input,
                              evidence->sign);
    else if (policy->weighs_daemon_findings)
        weigh_for_daemon(state, rule, input, evidence->sign);
}

SpeedReferences findings_judge(GpuState *state, Stage stage, const RuleInput *input) {
    SpeedReferences judged_by = 0;
    const FindingRule *rule;
    for (size_t i = 0; (rule = finding_rule_at(i)); i++) {
        if (!(rule->stage & stage) || input->core->policy.settings->ignored[i])
            continue;
        Evidence evidence = {.value = NAN, .threshold = NAN};
        rule->judge(input, &evidence);
        findings_weigh(state, rule, input, &evidence);
        judged_by |= evidence.judged_by;
        text_clear(&evidence.message);
    }
    return judged_by;
}

unsigned findings_suspicion(const GpuState *state, const char *probe) {
    unsigned least = 0;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (!finding->raised && finding->bad_streak > 0 && !(finding_is_hint(finding) && probe[0]) &&
            equal(finding->probe, probe))
            least = least ? MIN(least, finding->bad_streak) : finding->bad_streak;
    }
    return least;
}

static bool is_ignored(const HealthSettings *settings, const FindingSpec *spec) {
    size_t row = 0;
    while (&finding_rule_at(row)->spec != spec)
        row++;
    return settings->ignored[row];
}

static void fill_in_kind(Finding *finding, const GpuState *state, const HealthPolicy *policy) {
    const ProbeState *known = gpu_find_probe(state, finding->probe);
    const Probe *scheduled = policy_scheduled_probe(policy, finding->probe);
    const ProbeSpec *spec = known ? known->probe.spec : scheduled ? scheduled->spec : NULL;
    COPY_PRINTABLE(finding->probe_kind, spec ? spec->kind : finding->probe);
}

void findings_fit_to_policy(GpuState *state, const HealthPolicy *policy) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (!finding->probe_kind[0])
            fill_in_kind(finding, state, policy);
        bool is_without_probe = policy->is_daemon && has_lost_its_probe(finding, policy, &state->gpu);
        finding->is_unscheduled =
            is_without_probe && !policy_schedules(policy, &state->gpu, finding->probe_kind, NULL);
        if (is_ignored(policy->settings, finding->spec) || (is_without_probe && !finding->raised))
            finding_clear(finding);
    }
}

bool findings_tolerate_past_errors(const HealthSettings *settings) {
    const FindingRule *rule;
    for (size_t i = 0; (rule = finding_rule_at(i)); i++)
        if (rule->blocks_after_past_errors && !settings->ignored[i])
            return false;
    return true;
}

void finding_copy_to(const Finding *finding, GpuState *heir) {
    Finding *own = find_or_add(heir, finding->spec, finding->probe);
    if (own && !own->raised)
        *own = *finding;
}

void finding_merge(const Finding *recorded, GpuState *state) {
    bool has_new_evidence = recorded->raised && recorded->bad_streak > 0;
    Finding *own = has_new_evidence ? find_or_add(state, recorded->spec, recorded->probe)
                                    : find(state, recorded->spec, recorded->probe);
    /* Good runs say nothing against evidence that the command has not seen. */
    if (!own || (own->raised && own->last_wall_usec > recorded->last_wall_usec))
        return;
    if (has_new_evidence) {
        Finding before = *own;
        *own = *recorded;
        own->was_raised = before.was_raised;
        own->since_wall_usec = before.raised ? before.since_wall_usec : own->since_wall_usec;
        if (before.raised && !own->spared_gpu[0])
            COPY_PRINTABLE(own->spared_gpu, before.spared_gpu);
    } else if (own->raised && recorded->raised) {
        own->good_streak = MAX(own->good_streak, recorded->good_streak);
    } else if (own->raised) {
        finding_clear(own);
    }
}

static bool is_reported_for_another_probe(const GpuState *state, const Finding *finding) {
    FOR_EACH(other, state->stored.findings, finding->spec->is_one_per_gpu ? state->stored.finding_count : 0) {
        /* A stored finding has had no event in this process, but the history has it as raised. */
        if (other != finding && other->spec == finding->spec &&
            (other->was_raised || (other->is_on_record && !finding->raised)))
            return true;
    }
    return false;
}

void findings_report_changes(const HealthCore *core, GpuState *state, const RunSummary *run_so_far) {
    FOR_EACH(finding, state->stored.findings, state->seen.hidden ? 0 : state->stored.finding_count) {
        bool is_on_record = finding->is_on_record;
        finding->is_on_record = false;
        if (finding->raised == finding->was_raised && !(is_on_record && !finding->raised))
            continue;
        finding->was_raised = finding->raised;
        if (!is_reported_for_another_probe(state, finding))
            core_emit(core,
                      (Event){finding->raised ? EVENT_FINDING_RAISED : EVENT_FINDING_CLEARED, state,
                              .finding = finding, .run_so_far = run_so_far, .is_on_record = is_on_record});
    }
}
