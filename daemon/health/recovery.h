/* How a finding about speed can end when its rule has nothing left to compare with: after a change of options
 * or of MIG layout, or once the peers have gone. The finding remembers the speed that would have cleared it.
 */
#pragma once

#include "health/rule.h"

/* `share` is the slow reading's share of the rule's reference, and `clears_at` is the least share that is
 * good. */
Recovery recovery_of(const GpuState *state, const ProbeState *probe, const Reading *reading, double share,
                     double clears_at);

/* The sign that counts for a raised finding, given one from its rule that is not bad. SIGN_NONE if the run
 * could not test it. */
Sign recovery_sign(const Finding *finding, const RuleInput *input, Sign by_rule);

/* For a state of release 0.1.0, which stored neither a Recovery nor the size of the loss: works them out from
 * the probe's last readings. */
void recovery_fill_in(GpuState *state);
