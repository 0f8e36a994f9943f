#include "health/apply_result.h"

#include <math.h>

#include "base/cleanup.h"
#include "health/back_off.h"
#include "health/baselines.h"
#include "health/changes.h"
#include "health/conditions.h"
#include "health/counter_rise.h"
#include "health/edit.h"
#include "health/facts.h"
#include "health/findings.h"
#include "health/learning.h"
#include "health/limits.h"
#include "health/link.h"
#include "health/retests.h"
#include "health/spared_gpus.h"

static void record_containers(Containers *seen, const Containers *listed) {
    size_t bytes = listed->count * sizeof *listed->items;
    free(seen->items);
    seen->items = bytes ? malloc(bytes) : NULL;
    seen->count = seen->items ? listed->count : 0;
    if (seen->items)
        memcpy(seen->items, listed->items, bytes);
}

static void record_what_nvml_showed(const HealthCore *core, GpuState *state, const GpuResult *result,
                                    Instant now) {
    GpuSeen *seen = &state->seen;
    if (!occupancy_is_steady(&seen->steady_as, &result->occupancy)) {
        seen->steady_as = result->occupancy;
        seen->steady_since_usec = now.monotonic_usec;
    }
    seen->occupancy = result->occupancy;
    seen->wear = result->wear;
    seen->conditions = result->has_conditions ? result->conditions : seen->conditions;
    seen->looked_wall_usec = now.wall_usec;
    facts_store_ecc_mode(core, state, result->wear.ecc_enabled);
    facts_store_wear(core, state, result->wear.counts, now.wall_usec);
    if (failed(&result->reset_request.failure))
        state->stored.quarantined = result->reset_request.source == RESET_FROM_CALL;
}

static void record_gpu(const HealthCore *core, GpuState *state, const GpuResult *result, Instant now) {
    record_containers(&state->seen.containers, &result->containers);
    state->seen.round_conditions = conditions_at_worst(result);
    if (!isnan(result->bus.peak))
        state->stored.bus = result->bus;
    if (result->was_seen)
        record_what_nvml_showed(core, state, result, now);

    if (result->had_worker && (result->was_found || result->failure.reason == REASON_DRIVER_ERROR))
        state->seen.refusals_in_a_row = result->was_found ? 0 : state->seen.refusals_in_a_row + 1;

    bool is_stuck = result->failure.reason == REASON_STUCK;
    if (is_stuck && !state->seen.stuck_since_usec)
        state->seen.stuck_since_usec = now.monotonic_usec;
    else if (!is_stuck && result->had_worker)
        state->seen.stuck_since_usec = 0;
}

static void add_samples(ProbeState *probe, const Result *result) {
    FOR_EACH(reading, result->readings, result->reading_count) {
        if (probe->probe.spec->readings[reading->spec].is_plotted)
            probe_add_sample(probe,
                             (Sample){(uint32_t)(result->wall_usec / USEC_PER_SEC), (uint16_t)reading->spec,
                                      (uint16_t)result->summary.load, (float)fmin(reading->value, 1e30)});
    }
}

static uint64_t add_without_wrapping(uint64_t total, uint64_t more) {
    return more < UNKNOWN_COUNT - 1 - total ? total + more : UNKNOWN_COUNT - 1;
}

static void record_run(ProbeState *probe, const RoundInfo *round, const Result *result) {
    const RunSummary *summary = &result->summary;
    ProbeSeen *seen = &probe->seen;
    seen->latest = *summary;
    seen->latest_wall_usec = result->wall_usec;
    seen->latest_round = round->number;
    seen->newest_round = MAX(seen->newest_round, round->number);
    seen->runs[summary->failure.reason]++;
    seen->verified_bytes = add_without_wrapping(seen->verified_bytes, summary->verified_bytes);
    seen->data_errors = add_without_wrapping(seen->data_errors, summary->data_errors);
    if (summary->ecc_corrections != UNKNOWN_COUNT)
        seen->ecc_corrections = add_without_wrapping(
            seen->ecc_corrections == UNKNOWN_COUNT ? 0 : seen->ecc_corrections, summary->ecc_corrections);

    if (!failed(&summary->failure))
        probe->stored.errors_in_a_row = 0;
    else if (is_error(&summary->failure) && ++probe->stored.errors_in_a_row >= ERRORS_MAX)
        probe_withdraw_readings(probe);
}

/* For the probe's latest run. */
static RuleInput input_for(const HealthCore *core, const RoundInfo *round, const GpuState *state,
                           const ProbeState *probe, uint64_t now_usec) {
    const RunSummary *summary = &probe->seen.latest;
    const Result *result = &probe->stored.good[summary->load];
    return (RuleInput){core,
                       state,
                       &probe->probe,
                       probe->seen.latest_wall_usec,
                       .summary = summary,
                       .probe_state = probe,
                       .result = failed(&summary->failure) || !result->wall_usec ? NULL : result,
                       .is_too_soon =
                           retest_is_too_soon(core->policy.settings, round, &probe->scheduled,
                                              findings_suspicion(state, probe->probe.name), now_usec)};
}

static void plan_retest_of_probe(const HealthCore *core, const RoundInfo *round, const GpuState *state,
                                 ProbeState *probe, uint64_t now_usec) {
    if (retest_can_follow(probe))
        retest_plan(core->policy.settings, round, &probe->scheduled,
                    findings_suspicion(state, probe->probe.name), now_usec);
}

static bool measures_link(const ProbeState *probe) {
    return probe->probe.spec->flags & PROBE_ONE_GPU_AT_A_TIME;
}

/* A finding about the link to the host says nothing against the other probes' readings. */
static bool may_learn(const GpuState *state, const ProbeState *probe) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        const ProbeState *finder = gpu_find_probe(state, finding->probe);
        bool is_about_link = rule_of(finding)->is_about_link || (finder && measures_link(finder));
        if (!finding_is_hint(finding) && !rule_of(finding)->allows_learning &&
            finding_is_raised_or_suspected(finding) && (!is_about_link || measures_link(probe)))
            return false;
    }
    return true;
}

static void apply_readings(const HealthCore *core, const RoundInfo *round, GpuState *state, ProbeState *probe,
                           const Result *measured, uint64_t now_usec) {
    Result *result = &probe->stored.good[measured->summary.load];
    if (!result_replace(result, measured))
        return;
    const char *driver_version = core->snapshot.driver_version;
    state->seen.conditions = result->summary.conditions;
    state->stored.measured_wall_usec = result->wall_usec;
    if (summary_is_quiet(&result->summary) && probe_spec_proves_speed(probe->probe.spec))
        state->stored.quiet_wall_usec = result->wall_usec;
    probe->stored.has_run_well = true;
    memcpy(probe->stored.ran_well_with_driver, driver_version, DRIVER_VERSION_SIZE);
    add_samples(probe, result);
    link_remember(state, probe->probe.spec, result);

    double tolerance = tolerance_for(core->policy.settings, &probe->probe, LOAD_IDLE);
    baseline_compare(baseline_find(state, probe, result), probe->probe.spec, tolerance, result);
    RuleInput input = input_for(core, round, state, probe, now_usec);
    result->judged_by = findings_judge(state, STAGE_READINGS, &input);
    plan_retest_of_probe(core, round, state, probe, now_usec);
    if (!summary_is_quiet(&result->summary))
        return;
    facts_note_quiet_run(core, state, probe);
    if (!core->policy.is_daemon && !core->policy.is_acceptance)
        return;
    bool changed = baseline_record_good_driver(state, probe, result, tolerance, driver_version);
    changed |= baseline_record_memory_clock(state, probe, result, tolerance);
    changed |= may_learn(state, probe) && baseline_learn(state, probe, result, tolerance, driver_version);
    if (changed) {
        baseline_compare(baseline_find(state, probe, result), probe->probe.spec, tolerance, result);
        core_emit(core, (Event){EVENT_BASELINE_CHANGED, state, probe});
    }
}

/* A reload may have removed or changed the probe while the round ran. */
static bool is_still_wanted(const HealthPolicy *policy, const Probe *probe) {
    const Probe *scheduled = policy_scheduled_probe(policy, probe->name);
    return !policy->is_daemon || (scheduled && probe_measures_same(scheduled, probe));
}

static void record_errors(const HealthCore *core, GpuState *state, const GpuResult *result,
                          uint64_t now_usec) {
    GpuSeen *seen = &state->seen;
    Reason reason = result->failure.reason;
    /* If only the readings were refused, the GPU itself still answered. */
    seen->up = tristate_of(!is_error(&result->failure) && result->was_seen);
    seen->errors_in_a_row++;
    if (!result->was_seen)
        seen->occupancy = occupancy_unknown;

    bool is_gone =
        reason == REASON_NO_DRIVER || reason == REASON_DRIVER_MISMATCH || reason == REASON_GPU_LOST;
    if (is_gone || seen->errors_in_a_row >= ERRORS_MAX)
        gpu_withdraw_readings(state);
    if (!is_gone && seen->errors_in_a_row == ERRORS_MAX)
        core_emit(core, (Event){EVENT_READINGS_WITHDRAWN, state, .count = ERRORS_MAX});
    if (!is_gone && result->had_worker)
        state->scheduled.backed_off_until_usec =
            back_off_until_usec(&core->policy, seen->errors_in_a_row, now_usec);
}

/* Whether the round that ended at that time added to a suspicion about the GPU as a whole. */
static bool has_new_suspicion(const GpuState *state, uint64_t wall_usec) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (!finding->probe[0] && !finding->raised && finding->last_wall_usec == wall_usec)
            return true;
    }
    return false;
}

static void apply_to_whole_gpu(const HealthCore *core, const RoundInfo *round, GpuState *state,
                               const GpuResult *result, Instant now) {
    const HealthSettings *settings = core->policy.settings;
    RetestPlan *plan = &state->scheduled.retest;
    Wear earlier_wear = state->seen.wear;
    RuleInput input = {core,
                       state,
                       NULL,
                       now.wall_usec,
                       result,
                       round,
                       now.monotonic_usec,
                       &earlier_wear,
                       .is_too_soon = retest_is_too_soon(
                           settings, round, plan, findings_suspicion(state, WHOLE_GPU), now.monotonic_usec)};
    record_gpu(core, state, result, now);
    findings_judge(state, STAGE_GPU, &input);
    Wear *window = &state->seen.window_wear;
    if (result->was_seen &&
        (!window->read_usec || result->wear.read_usec - window->read_usec >= RATE_WINDOW_MIN_USEC))
        *window = result->wear;

    /* A retest that shows nothing is not repeated: the schedule's next round takes its place. */
    unsigned suspicion = findings_suspicion(state, WHOLE_GPU);
    if (suspicion > 0 && !has_new_suspicion(state, now.wall_usec))
        return;
    state->seen.evidence_round = round->number;
    retest_plan(settings, round, plan, suspicion, now.monotonic_usec);
}

void apply_gpu_result(HealthCore *core, const RoundInfo *round, const Gpu *gpu, const Probe *const *probes,
                      const GpuResult *result, Instant now) {
    GpuState *state = snapshot_edit(&core->snapshot, gpu_key(gpu));
    if (!state || state->seen.hidden)
        return;
    apply_to_whole_gpu(core, round, state, result, now);

    bool measured = false, erred = false;
    for (size_t i = 0; i < result->result_count; i++) {
        const Result *run = &result->results[i];
        measured |= !failed(&run->summary.failure);
        erred |= is_error(&run->summary.failure);
        ProbeIdentity identity = probe_identity(probes[i]);
        findings_judge(state, STAGE_RUN,
                       &(RuleInput){core, state, &identity, run->wall_usec, .summary = &run->summary});

        ProbeState *probe =
            is_still_wanted(&core->policy, probes[i]) ? gpu_admit_probe(state, probes[i]) : NULL;
        if (!probe) {
            findings_fit_to_policy(state, &core->policy);
            continue;
        }
        record_run(probe, round, run);
        if (!failed(&run->summary.failure))
            apply_readings(core, round, state, probe, run, now.monotonic_usec);
        report_probe_changes(core, state, probe, result);
    }

    if (erred && !measured) {
        record_errors(core, state, result, now.monotonic_usec);
    } else if (measured || result->was_seen) {
        state->seen.up = TRISTATE_YES;
        state->seen.errors_in_a_row = measured ? 0 : state->seen.errors_in_a_row;
        state->scheduled.backed_off_until_usec = 0;
    }
    report_gpu_changes(core, state, result, measured);
    findings_report_changes(core, state, NULL);
    core->snapshot.generation++;
}

void apply_wrong_values(HealthCore *core, const Gpu *gpu, const Probe *probe, const RunSummary *so_far,
                        uint64_t now_wall_usec) {
    GpuState *state = snapshot_edit(&core->snapshot, gpu_key(gpu));
    if (!state || state->seen.hidden)
        return;
    RunSummary summary = summary_of(&(Failure){0});
    summary.data_errors = so_far->data_errors;
    summary.wrong = so_far->wrong;
    ProbeIdentity identity = probe_identity(probe);
    findings_judge(state, STAGE_RUN,
                   &(RuleInput){core, state, &identity, now_wall_usec, .summary = &summary});
    findings_report_changes(core, state, &summary);
    core->snapshot.generation++;
}

void apply_round_end(HealthCore *core, const RoundInfo *round, Instant now) {
    FOR_EACH(state, core->snapshot.gpus, core->snapshot.gpu_count) {
        FOR_EACH(probe, (*state)->probes, (*state)->probe_count) {
            /* If another round has brought a newer reading since, that round judges it. */
            if ((*probe)->seen.latest_round != round->number)
                continue;
            RuleInput input = input_for(core, round, *state, *probe, now.monotonic_usec);
            (*probe)->stored.good[input.summary->load].judged_by |=
                findings_judge(*state, STAGE_ROUND_END, &input);
            plan_retest_of_probe(core, round, *state, *probe, now.monotonic_usec);
        }
        findings_report_changes(core, *state, NULL);
    }
    spared_gpus_drop_future_losses(&core->snapshot, now.wall_usec);
    spared_gpus_update(&core->snapshot);
    core->snapshot.generation++;
}
