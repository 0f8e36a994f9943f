#include "health/spared_gpus.h"

#include "model/shared_loss.h"

#define SPARED_BASELINE_RATIO 0.99

static bool has_raised_shareable_loss(const GpuState *state) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (finding->raised && finding_is_shareable_loss(finding))
            return true;
    }
    return false;
}

static uint64_t newest_evidence_wall_usec(const Snapshot *snapshot) {
    uint64_t newest = 0;
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            newest = MAX(newest, finding->last_wall_usec);
        }
    }
    return newest;
}

/* A mild loss counts by itself. A large one counts only if another GPU has a mild one in the same probe. */
static bool has_part_in_shareable_loss(const Snapshot *snapshot, const Finding *finding) {
    FOR_EACH(state, snapshot->gpus, finding_has_shareable_cause(finding) ? snapshot->gpu_count : 0) {
        FOR_EACH(mild, (*state)->stored.findings, (*state)->stored.finding_count) {
            if (finding_is_raised_or_suspected(mild) && finding_is_shareable_loss(mild) &&
                equal(mild->probe, finding->probe))
                return true;
        }
    }
    return false;
}

/* A loss lasts until a reading says otherwise, even on a GPU that has got a job and is not measured. */
static void note_losses(Snapshot *snapshot) {
    uint64_t newest_wall_usec = newest_evidence_wall_usec(snapshot);
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        GpuStored *stored = &(*state)->stored;
        FOR_EACH(finding, stored->findings, stored->finding_count) {
            /* Release 0.1.0 stored no time, not even for a GPU that had begun to recover. */
            bool lacks_time = finding->raised && stored->shareable_loss_wall_usec == 0;
            if ((finding->bad_streak > 0 || lacks_time) && has_part_in_shareable_loss(snapshot, finding))
                stored->shareable_loss_wall_usec = MAX(stored->shareable_loss_wall_usec, newest_wall_usec);
        }
    }
}

static const Result *newest_quiet_result(const ProbeState *probe) {
    const Result *idle = &probe->stored.good[LOAD_IDLE], *busy = &probe->stored.good[LOAD_BUSY];
    return busy->summary.found_quiet_moment && busy->wall_usec > idle->wall_usec ? busy : idle;
}

static bool was_spared(const GpuState *other, const GpuState *slow, const Finding *finding) {
    const ProbeState *probe = gpu_find_probe(other, finding->probe);
    const ProbeState *slow_probe = gpu_find_probe(slow, finding->probe);
    /* A GPU that has only recovered first was not spared. */
    if (!probe || other->seen.hidden || has_raised_shareable_loss(other) ||
        other->stored.shareable_loss_wall_usec >= finding->since_wall_usec)
        return false;
    const Result *result = newest_quiet_result(probe);
    /* The GPUs of one round end at different times, so its result may be older than the loss. */
    bool is_of_slow_round = slow_probe && slow_probe->seen.latest_wall_usec >= finding->since_wall_usec &&
                            slow_probe->seen.latest_round == probe->seen.latest_round &&
                            result->wall_usec == probe->seen.latest_wall_usec;
    return (is_of_slow_round || result->wall_usec >= finding->since_wall_usec) &&
           result_lowest_baseline_ratio(result) > SPARED_BASELINE_RATIO;
}

static void update(const Snapshot *snapshot, const GpuState *state, Finding *finding) {
    const GpuState *noted = snapshot_find(snapshot, finding->spared_gpu);
    if (noted && has_raised_shareable_loss(noted))
        finding->spared_gpu[0] = '\0';
    /* Once this GPU is fast again, another fast one shows nothing. */
    FOR_EACH(other, snapshot->gpus, finding->good_streak == 0 ? snapshot->gpu_count : 0) {
        if (!finding->spared_gpu[0] && *other != state && was_spared(*other, state, finding))
            COPY_PRINTABLE(finding->spared_gpu, gpu_key(&(*other)->gpu));
    }
}

void spared_gpus_update(Snapshot *snapshot) {
    note_losses(snapshot);
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            if (finding->cause != CAUSE_NONE && finding_is_raised_or_suspected(finding))
                update(snapshot, *state, finding);
        }
    }
}

void spared_gpus_drop_future_losses(Snapshot *snapshot, uint64_t now_wall_usec) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        if ((*state)->stored.shareable_loss_wall_usec > now_wall_usec)
            (*state)->stored.shareable_loss_wall_usec = 0;
    }
}
