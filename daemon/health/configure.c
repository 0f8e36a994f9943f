#include "health/configure.h"

#include "health/discovery.h"
#include "health/edit.h"
#include "health/findings.h"
#include "health/recovery.h"
#include "health/spared_gpus.h"

void core_configure(HealthCore *core, const HealthPolicy *policy) {
    Snapshot *snapshot = &core->snapshot;
    core->policy = *policy;
    snapshot->expected_cards = policy->expected_cards;
    discovery_update_hidden(core);
    FOR_EACH(entry, snapshot->gpus, snapshot->gpu_count) {
        GpuState *state = *entry;
        recovery_fill_in(state);
        /* A single command keeps every stored reading, to have peers. */
        for (size_t i = policy->is_daemon ? state->probe_count : 0; i-- > 0;) {
            const Probe *probe = policy_scheduled_probe(policy, state->probes[i]->probe.name);
            if (!probe || !gpu_admit_probe(state, probe))
                gpu_remove_probe(state, i);
        }
        findings_fit_to_policy(state, policy);
        findings_report_changes(core, state, NULL);
    }
    spared_gpus_update(snapshot);
    snapshot->generation++;
}
