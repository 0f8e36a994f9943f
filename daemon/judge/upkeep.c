#include "judge/upkeep.h"

#include <math.h>

#include "judge/discovery.h"
#include "judge/findings.h"
#include "judge/proof.h"
#include "model/snapshot_editing.h"

void judge_configure(Judge *judge, const HealthPolicy *policy) {
    Snapshot *snapshot = &judge->snapshot;
    judge->policy = *policy;
    snapshot->is_copy = !policy->is_daemon;
    snapshot->expected_cards = policy->expected_cards;
    FOR_EACH(entry, snapshot->gpus, snapshot->gpu_count) {
        GpuState *state = *entry;
        /* A command keeps every stored reading, to have peers. */
        for (size_t i = policy->is_daemon ? state->probe_count : 0; i-- > 0;) {
            const Probe *probe = policy_scheduled_probe(policy, state->probes[i]->probe.name);
            if (probe)
                gpu_admit_probe(state, probe);
            else
                gpu_remove_probe(state, i);
        }
        findings_fit_to_policy(judge, state);
        /* No round would settle such a suspicion. */
        for (size_t i = state->stored.finding_count; i-- > 0;)
            if (state->stored.findings[i].is_unscheduled && !state->stored.findings[i].raised)
                gpu_remove_finding(state, i);
    }
    discovery_update_hidden(judge);
    snapshot->generation++;
}

typedef struct Ageing {
    uint64_t max_age_usec, now_wall_usec;
    uint64_t next_wall_usec;
} Ageing;

static bool has_expired(Ageing *ageing, uint64_t wall_usec) {
    uint64_t expiry_wall_usec = wall_usec + ageing->max_age_usec + 1;
    if (ageing->now_wall_usec < expiry_wall_usec)
        ageing->next_wall_usec = MIN(ageing->next_wall_usec, expiry_wall_usec);
    /* A clock that was far ahead must not keep its readings until that time comes. */
    return ageing->now_wall_usec >= expiry_wall_usec ||
           wall_usec > ageing->now_wall_usec + ageing->max_age_usec;
}

uint64_t judge_drop_old(Judge *judge, uint64_t now_wall_usec) {
    Ageing ageing = {judge->policy.settings->max_age_usec, now_wall_usec, USEC_NEVER};
    FOR_EACH(entry, judge->snapshot.gpus, judge->snapshot.gpu_count) {
        GpuState *state = *entry;
        bool was_proved = gpu_is_proved(state);
        uint64_t change_wall_usec =
            proof_age(state, judge->policy.settings->unknown_after_usec, now_wall_usec);
        ageing.next_wall_usec = MIN(ageing.next_wall_usec, change_wall_usec);
        judge->snapshot.generation += was_proved != gpu_is_proved(state);
        if (was_proved && !gpu_is_proved(state) && !state->seen.hidden)
            judge_emit(judge, (Event){EVENT_PROOF_EXPIRED, state});

        FOR_EACH(probe, state->probes, state->probe_count) {
            FOR_EACH(result, (*probe)->stored.good, LOAD_COUNT) {
                if (result->wall_usec && has_expired(&ageing, result->wall_usec)) {
                    result_clear(result);
                    judge->snapshot.generation++;
                }
            }
        }
        /* Only evidence ends a finding. A suspicion is just a reading, and ages as one. */
        for (size_t i = state->stored.finding_count; i-- > 0;) {
            const Finding *finding = &state->stored.findings[i];
            bool may_return = now_wall_usec - finding->raised_wall_usec[0] <= TIMES_WITHIN_USEC;
            if (!finding->raised && has_expired(&ageing, finding->last_wall_usec) && !may_return)
                gpu_remove_finding(state, i);
        }
    }
    return ageing.next_wall_usec;
}

const char *const forget_scope_names[FORGET_SCOPE_COUNT] = {"findings", "baselines", "gpu"};

bool forget_ends(ForgetScope scope, const Finding *finding) {
    /* Where a row judges readings and a counter too, the counter has no baseline. */
    bool is_by_counter = finding->spec->stage & STAGE_READINGS && !finding->probe[0];
    return scope != FORGET_BASELINES || (finding->spec->rests_on_baseline && !is_by_counter);
}

static void forget_troubles(GpuState *state) {
    state->stored.quarantined = state->stored.has_lost_findings = false;
    state->seen.errors_in_a_row = state->seen.refusals_in_a_row = 0;
    state->seen.stuck_since_usec = state->scheduled.backed_off_until_usec = 0;
}

static void forget_baselines(GpuState *state) {
    gpu_clear_baselines(state);
    state->stored.best_link = (LinkSize){0};
    state->stored.best_nvlinks = (NvLinks){0};
    state->stored.best_sm_clock_hertz = 0;
    FOR_EACH(probe, state->probes, state->probe_count) {
        FOR_EACH(result, (*probe)->stored.good, LOAD_COUNT) {
            result->judged_by &= ~(SpeedReferences)JUDGED_BY_BASELINE;
            FOR_EACH(reading, result->readings, result->reading_count) {
                reading->baseline_ratio = NAN;
            }
        }
    }
}

void judge_forget(Judge *judge, ForgetScope scope, const Selection *gpus) {
    Snapshot *snapshot = &judge->snapshot;
    for (size_t i = snapshot->gpu_count; i-- > 0;) {
        GpuState *state = snapshot->gpus[i];
        if (!selection_allows(gpus, &state->gpu))
            continue;
        judge_emit(judge, (Event){EVENT_FORGOTTEN, state, .change.what = forget_scope_names[scope]});
        for (size_t each = state->stored.finding_count; each-- > 0;)
            if (forget_ends(scope, &state->stored.findings[each]))
                gpu_remove_finding(state, each);

        if (scope == FORGET_FINDINGS)
            forget_troubles(state);
        else if (scope == FORGET_BASELINES)
            forget_baselines(state);
        else
            snapshot_remove(snapshot, i);
    }
    snapshot->has_lost_findings &= scope == FORGET_BASELINES || !gpus->is_all;
    snapshot->generation++;
}

void judge_adopt_findings(Judge *judge, const Snapshot *record, uint64_t since_wall_usec) {
    FOR_EACH(stored, record->gpus, record->gpu_count) {
        GpuState *state = snapshot_edit(&judge->snapshot, gpu_key(&(*stored)->gpu));
        if (!state)
            continue;
        FOR_EACH(finding, (*stored)->stored.findings, (*stored)->stored.finding_count) {
            if (finding->raised && finding->last_wall_usec >= since_wall_usec)
                gpu_inherit_finding(state, finding);
        }
        findings_fit_to_policy(judge, state);
    }
}
