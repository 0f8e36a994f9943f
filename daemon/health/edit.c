#include "health/edit.h"

#include <math.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/string.h"

/* Those of earlier options are kept in case the options come back, but not without end. */
#define BASELINES_MAX (2 * PROBES_MAX)
#define RETIRED_CARDS_MAX 64

static void baseline_clear(Baseline *baseline) {
    free(baseline->method);
    free(baseline->series);
}

void probe_withdraw_readings(ProbeState *state) {
    for (size_t load = 0; load < LOAD_COUNT; load++)
        result_clear(&state->stored.good[load]);
    state->scheduled = (RetestPlan){0};
}

void probe_add_sample(ProbeState *state, Sample sample) {
    ProbeSeen *seen = &state->seen;
    if (seen->sample_count == SAMPLES_MAX)
        ARRAY_REMOVE(seen->samples, seen->sample_count, 0);
    Sample *added = ARRAY_APPEND(seen->samples, seen->sample_count);
    if (added)
        *added = sample;
}

static void probe_state_free(ProbeState *state) {
    probe_withdraw_readings(state);
    free(state->seen.samples);
    free(state->method);
    free(state);
}

GpuState *gpu_state_new(const Gpu *gpu) {
    GpuState *state = malloc(sizeof *state);
    if (!state)
        return NULL;
    *state = (GpuState){*gpu, .stored.bus.peak = NAN,
                        .seen = {.occupancy = occupancy_unknown,
                                 .wear = wear_unknown,
                                 .window_wear = wear_unknown,
                                 .conditions = conditions_unknown,
                                 .round_conditions = conditions_unknown}};
    memcpy(state->stored.wear_counts, wear_unknown.counts, sizeof wear_unknown.counts);
    return state;
}

void gpu_state_free(GpuState *state) {
    if (!state)
        return;
    while (state->probe_count > 0)
        gpu_remove_probe(state, state->probe_count - 1);
    gpu_clear_baselines(state);
    free(state->probes);
    free(state->stored.findings);
    free(state->seen.daemon_findings);
    free(state->seen.containers.items);
    free(state->stored.unknown_fields);
    free(state->stored.unknown_findings);
    free(state);
}

Snapshot snapshot_new(const Catalog *catalog) {
    return (Snapshot){.catalog = catalog, .card_count = UNKNOWN_COUNT, .stored_card_count = UNKNOWN_COUNT};
}

void snapshot_clear(Snapshot *snapshot) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        gpu_state_free(*state);
    }
    FOR_EACH(card, snapshot->unidentified_cards, snapshot->unidentified_count) {
        gpu_state_free(*card);
    }
    FOR_EACH(card, snapshot->retired_cards, snapshot->retired_count) {
        gpu_state_free(*card);
    }
    free(snapshot->retired_cards);
    free(snapshot->gpus);
    free(snapshot->unknown_fields);
    free(snapshot->unidentified_cards);
    free(snapshot->daemon.next_rounds);
    free(snapshot->daemon.recent_events);
    holds_clear(&snapshot->daemon.holds);
    *snapshot = snapshot_new(snapshot->catalog);
}

GpuState *snapshot_edit(Snapshot *snapshot, const char *key) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        if (equal(gpu_key(&(*state)->gpu), key))
            return *state;
    }
    return NULL;
}

static int compare_gpus(const void *left, const void *right) {
    const Gpu *a = &(*(GpuState *const *)left)->gpu, *b = &(*(GpuState *const *)right)->gpu;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (!equal(a->uuid, b->uuid))
        return strcmp(a->uuid, b->uuid);
    if (a->mig_instance_id != b->mig_instance_id)
        return a->mig_instance_id < b->mig_instance_id ? -1 : 1;
    return strcmp(gpu_key(a), gpu_key(b));
}

GpuState *snapshot_admit(Snapshot *snapshot, const Gpu *gpu) {
    GpuState *state = snapshot_edit(snapshot, gpu_key(gpu));
    bool moves = !state || state->gpu.index != gpu->index;
    if (!state) {
        AUTO_FREE GpuState *added = gpu_state_new(gpu);
        GpuState **slot = added ? ARRAY_APPEND(snapshot->gpus, snapshot->gpu_count) : NULL;
        if (!slot)
            return NULL;
        state = *slot = STEAL(added);
    }
    state->gpu = *gpu;
    if (moves)
        qsort(snapshot->gpus, snapshot->gpu_count, sizeof(GpuState *), compare_gpus);
    return state;
}

void snapshot_remove(Snapshot *snapshot, size_t index) {
    gpu_state_free(snapshot->gpus[index]);
    ARRAY_REMOVE(snapshot->gpus, snapshot->gpu_count, index);
}

GpuState *snapshot_take(Snapshot *snapshot, GpuState *state) {
    for (size_t i = snapshot->gpu_count; i-- > 0;)
        if (snapshot->gpus[i] == state)
            ARRAY_REMOVE(snapshot->gpus, snapshot->gpu_count, i);
    return state;
}

/* The oldest that had nothing wrong with it, or else the oldest. */
static void drop_a_retired_card(Snapshot *snapshot) {
    size_t index = 0;
    for (size_t i = snapshot->retired_count; i-- > 0;)
        index = gpu_health_by_findings(snapshot->retired_cards[i]) == HEALTH_HEALTHY ? i : index;
    gpu_state_free(snapshot->retired_cards[index]);
    ARRAY_REMOVE(snapshot->retired_cards, snapshot->retired_count, index);
}

void snapshot_retire(Snapshot *snapshot, GpuState *state) {
    snapshot_take(snapshot, state);
    while (state->probe_count > 0)
        gpu_remove_probe(state, 0);
    state->seen.listed = false;
    if (snapshot->retired_count == RETIRED_CARDS_MAX)
        drop_a_retired_card(snapshot);
    GpuState **slot = ARRAY_APPEND(snapshot->retired_cards, snapshot->retired_count);
    if (slot)
        *slot = state;
    else
        gpu_state_free(state);
}

void snapshot_bring_back(Snapshot *snapshot, const char *uuid) {
    for (size_t i = 0; i < snapshot->retired_count; i++) {
        GpuState *retired = snapshot->retired_cards[i];
        GpuState *state = equal(retired->gpu.uuid, uuid) && !snapshot_find(snapshot, uuid)
                              ? snapshot_admit(snapshot, &retired->gpu)
                              : NULL;
        if (!state)
            continue;
        GpuStored fresh = state->stored;
        state->stored = retired->stored;
        retired->stored = fresh;
        FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
            finding->was_raised = finding->is_on_record = false;
        }
        gpu_state_free(retired);
        ARRAY_REMOVE(snapshot->retired_cards, snapshot->retired_count, i);
        return;
    }
}

ProbeState *gpu_admit_probe(GpuState *state, const Probe *probe) {
    ProbeState *known = NULL;
    FOR_EACH(each, state->probes, state->probe_count) {
        known = equal((*each)->probe.name, probe->name) ? *each : known;
    }
    AUTO_FREE char *method = probe_method(probe);
    if (known && method && equal(known->method, method))
        return known;

    AUTO_FREE ProbeState *added = known ? NULL : calloc(1, sizeof *added);
    ProbeState **slot = method && added ? ARRAY_APPEND(state->probes, state->probe_count) : NULL;
    if (slot) {
        added->seen.ecc_corrections = UNKNOWN_COUNT;
        known = *slot = STEAL(added);
    }
    if (!known || !method)
        return NULL;

    probe_withdraw_readings(known);
    known->seen.sample_count = 0;
    known->seen.latest_wall_usec = known->seen.latest_round = known->seen.newest_round = 0;
    known->seen.reported_remark = false;
    known->stored.has_run_well &=
        known->method && methods_have_same_pattern(probe->spec, known->method, method);
    known->probe = probe_identity(probe);
    known->has_standard_pattern = probe_has_standard_pattern(probe->spec, probe->options);
    known->stored.errors_in_a_row = 0;
    free(known->method);
    known->method = STEAL(method);
    return known;
}

void gpu_remove_probe(GpuState *state, size_t index) {
    probe_state_free(state->probes[index]);
    ARRAY_REMOVE(state->probes, state->probe_count, index);
}

void gpu_withdraw_readings(GpuState *state) {
    FOR_EACH(probe, state->probes, state->probe_count) {
        probe_withdraw_readings(*probe);
    }
    state->seen.conditions = conditions_unknown;
}

void gpu_remove_baseline(GpuState *state, size_t index) {
    baseline_clear(&state->stored.baselines[index]);
    ARRAY_REMOVE(state->stored.baselines, state->stored.baseline_count, index);
}

static bool is_of_present_options(const GpuState *state, const Baseline *baseline) {
    const ProbeState *probe = gpu_find_probe(state, baseline->probe);
    return probe && equal(probe->method, baseline->method);
}

Baseline *gpu_add_baseline(GpuState *state, const Baseline *like) {
    GpuStored *stored = &state->stored;
    if (stored->baseline_count >= (size_t)BASELINES_MAX) {
        size_t index = 0;
        while (index + 1 < stored->baseline_count && is_of_present_options(state, &stored->baselines[index]))
            index++;
        gpu_remove_baseline(state, index);
    }
    AUTO_FREE char *method = strdup(like->method);
    Baseline *baseline = method ? ARRAY_APPEND(stored->baselines, stored->baseline_count) : NULL;
    if (baseline) {
        *baseline = *like;
        baseline->method = STEAL(method);
        baseline->series = NULL;
        baseline->series_count = 0;
    }
    return baseline;
}

void gpu_clear_baselines(GpuState *state) {
    FOR_EACH(baseline, state->stored.baselines, state->stored.baseline_count) {
        baseline_clear(baseline);
    }
    free(STEAL(state->stored.baselines));
    state->stored.baseline_count = 0;
}
