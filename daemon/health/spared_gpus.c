#include "health/spared_gpus.h"

#include <math.h>

#include "base/clock.h"
#include "model/view.h"

#define SPARED_BASELINE_RATIO 0.99
/* The GPUs of one round end at different times. */
#define ROUND_SPREAD_USEC USEC_PER_MINUTE

static bool is_since_start(uint64_t wall_usec, const Finding *finding) {
    return wall_usec + ROUND_SPREAD_USEC >= finding->since_wall_usec;
}

/* Of the newest quiet run of the finding's probe on that other GPU; NAN if it had none since the finding
 * began. */
static double baseline_ratio_of(const GpuState *other, const Finding *finding) {
    const ProbeState *probe = gpu_find_probe(other, finding->probe);
    if (!probe)
        return NAN;
    const Result *idle = &probe->stored.good[LOAD_IDLE], *busy = &probe->stored.good[LOAD_BUSY];
    const Result *result =
        busy->summary.found_quiet_moment && busy->wall_usec > idle->wall_usec ? busy : idle;
    return is_since_start(result->wall_usec, finding) ? result_lowest_baseline_ratio(result) : NAN;
}

/* Its own finding may have cleared since: GPUs do not all recover at once. */
static bool was_slow_too(const GpuState *other, const Finding *finding) {
    FOR_EACH(own, other->stored.findings, other->stored.finding_count) {
        if (own->cause != CAUSE_NONE && is_since_start(own->last_wall_usec, finding))
            return true;
    }
    return baseline_ratio_of(other, finding) <= SPARED_BASELINE_RATIO;
}

static bool was_spared(const Snapshot *snapshot, const GpuState *other, const Finding *finding) {
    /* A GPU that has got a job may have been measured just before the change. */
    bool is_current = snapshot_gpu_busy(snapshot, other) != TRISTATE_YES ||
                      other->stored.quiet_wall_usec >= finding->since_wall_usec;
    return !other->seen.hidden && is_current && !was_slow_too(other, finding) &&
           baseline_ratio_of(other, finding) > SPARED_BASELINE_RATIO;
}

static void update(const Snapshot *snapshot, const GpuState *state, Finding *finding) {
    const GpuState *noted = snapshot_find(snapshot, finding->spared_gpu);
    if (noted && was_slow_too(noted, finding))
        finding->spared_gpu[0] = '\0';
    /* Once this GPU is fast again, another fast one shows nothing. */
    FOR_EACH(other, snapshot->gpus, finding->good_streak == 0 ? snapshot->gpu_count : 0) {
        if (!finding->spared_gpu[0] && *other != state && was_spared(snapshot, *other, finding))
            COPY_PRINTABLE(finding->spared_gpu, gpu_key(&(*other)->gpu));
    }
}

void spared_gpus_update(Snapshot *snapshot) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            if (finding->cause != CAUSE_NONE && finding_is_raised_or_suspected(finding))
                update(snapshot, *state, finding);
        }
    }
}
