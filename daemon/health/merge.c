#include "health/merge.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "health/edit.h"
#include "health/facts.h"
#include "health/findings.h"
#include "health/spared_gpus.h"
#include "health/successors.h"

/* A GPU has each finding once, so this leaves out a later one. */
static bool add_finding(GpuState *state, Finding finding) {
    FOR_EACH(earlier, state->stored.findings, state->stored.finding_count) {
        if (earlier->spec == finding.spec && equal(earlier->probe, finding.probe))
            return true;
    }
    Finding *added = ARRAY_APPEND(state->stored.findings, state->stored.finding_count);
    if (added)
        *added = finding;
    return added;
}

static bool extract_findings(const GpuState *state, uint64_t since_wall_usec, GpuState *extract) {
    bool has_all = true;
    FOR_EACH(own, state->stored.findings, state->stored.finding_count) {
        Finding finding = *own;
        finding.bad_streak = finding.last_wall_usec >= since_wall_usec ? MAX(finding.bad_streak, 1) : 0;
        has_all &= !finding.raised || add_finding(extract, finding);
    }
    FOR_EACH(weighed, state->seen.daemon_findings, state->seen.daemon_finding_count) {
        Finding finding = *weighed;
        finding.bad_streak = 0;
        /* The state's format leaves out a finding that has no streak at all. */
        finding.good_streak += !finding.raised;
        has_all &= add_finding(extract, finding);
    }
    return has_all;
}

int merge_extract(const Snapshot *snapshot, uint64_t since_wall_usec, Snapshot *extract) {
    COPY_PRINTABLE(extract->stored_driver_version, snapshot->driver_version);
    FOR_EACH(entry, snapshot->gpus, snapshot->gpu_count) {
        const GpuState *state = *entry;
        if (snapshot_has_instances_of(snapshot, &state->gpu))
            continue;
        GpuState *copy = snapshot_admit(extract, &state->gpu);
        if (!copy || !extract_findings(state, since_wall_usec, copy))
            return -ENOMEM;
        copy->stored.bus = state->stored.bus;
        copy->stored.ecc_enabled = state->stored.ecc_enabled;
        copy->stored.quarantined = state->stored.quarantined;
        copy->stored.daily_reading_wall_usec = state->stored.daily_reading_wall_usec;
        copy->stored.wear_wall_usec = state->seen.looked_wall_usec;
        memcpy(copy->stored.wear_counts, state->seen.wear.counts, sizeof copy->stored.wear_counts);
    }
    return 0;
}

static Finding *find_like(Finding *findings, size_t count, const Finding *wanted) {
    FOR_EACH(finding, findings, count) {
        if (finding->spec == wanted->spec && equal(finding->probe, wanted->probe))
            return finding;
    }
    return NULL;
}

static void take_daemon_finding(GpuState *state, const Finding *finding) {
    GpuSeen *seen = &state->seen;
    const Finding *own = find_like(state->stored.findings, state->stored.finding_count, finding);
    if (own && own->raised)
        return;
    Finding *slot = find_like(seen->daemon_findings, seen->daemon_finding_count, finding);
    if (slot || (slot = ARRAY_APPEND(seen->daemon_findings, seen->daemon_finding_count)))
        *slot = *finding;
}

void merge_take_daemon_findings(Snapshot *snapshot, const Snapshot *stored, uint64_t since_wall_usec) {
    FOR_EACH(gpu, stored->gpus, stored->gpu_count) {
        GpuState *state = snapshot_edit(snapshot, gpu_key(&(*gpu)->gpu));
        FOR_EACH(finding, (*gpu)->stored.findings, state ? (*gpu)->stored.finding_count : 0) {
            if (finding->raised && finding->last_wall_usec >= since_wall_usec)
                take_daemon_finding(state, finding);
        }
    }
}

/* A new card must take the place of the one that had its slot, as if the daemon had listed it. */
static void admit_seen_cards(HealthCore *core, const Snapshot *extract) {
    AUTO(inventory_clear) Inventory inventory = {0};
    FOR_EACH(seen, extract->gpus, MIN(extract->gpu_count, GPUS_MAX)) {
        Gpu *gpu = ARRAY_APPEND(inventory.gpus, inventory.gpu_count);
        if (gpu)
            *gpu = (*seen)->gpu;
    }
    successors_admit(core, &inventory);
}

static void merge_gpu(const HealthCore *core, const GpuStored *seen, GpuState *state) {
    GpuStored *stored = &state->stored;
    stored->daily_reading_wall_usec = MAX(stored->daily_reading_wall_usec, seen->daily_reading_wall_usec);
    FOR_EACH(finding, seen->findings, seen->finding_count) {
        finding_merge(finding, state);
        stored->quarantined |= seen->quarantined && finding->bad_streak > 0;
    }
    if (seen->wear_wall_usec <= stored->wear_wall_usec)
        return;
    facts_store_ecc_mode(core, state, seen->ecc_enabled);
    facts_store_wear(core, state, seen->wear_counts, seen->wear_wall_usec);
    stored->bus = stored->bus.peak > 0 ? stored->bus : seen->bus;
}

void merge_apply(HealthCore *core, const Snapshot *extract) {
    facts_store_driver_version(core, extract->stored_driver_version);
    admit_seen_cards(core, extract);
    FOR_EACH(seen, extract->gpus, extract->gpu_count) {
        GpuState *state = snapshot_edit(&core->snapshot, gpu_key(&(*seen)->gpu));
        if (state)
            merge_gpu(core, &(*seen)->stored, state);
    }
    spared_gpus_update(&core->snapshot);
    core->snapshot.generation++;
}
