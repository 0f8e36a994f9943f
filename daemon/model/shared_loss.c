#include "model/shared_loss.h"

#define MILD_BASELINE_RATIO 0.9

bool finding_has_shareable_cause(const Finding *finding) {
    return !finding_is_hint(finding) &&
           (finding->cause == CAUSE_POWER || finding->cause == CAUSE_DRIVER_CHANGED);
}

bool finding_is_shareable_loss(const Finding *finding) {
    return finding_has_shareable_cause(finding) && finding->baseline_ratio >= MILD_BASELINE_RATIO;
}

Cause gpu_shared_loss(const GpuState *state) {
    Cause cause = CAUSE_NONE;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (!finding->raised || finding_is_hint(finding))
            continue;
        if (!finding_is_shareable_loss(finding) || finding->spared_gpu[0])
            return CAUSE_NONE;
        cause = cause ? cause : finding->cause;
    }
    return cause;
}
