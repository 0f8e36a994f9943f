/* Tells a change to a whole machine, such as a power cap or a new driver, from a fault of one card. */
#pragma once

#include "model/gpu_state.h"

/* Whether it lowers the GPU's health with one of those two causes. */
bool finding_has_shareable_cause(const Finding *finding);
/* The same, for a mild loss only. */
bool finding_is_shareable_loss(const Finding *finding);

/* One of those two causes, if the GPU is degraded only by mild losses that no other GPU was seen to be
 * spared. Otherwise CAUSE_NONE. */
Cause gpu_shared_loss(const GpuState *state);
