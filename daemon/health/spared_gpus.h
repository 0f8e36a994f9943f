/* Notes in each finding about speed whether another GPU of the machine has stayed fast. */
#pragma once

#include "model/snapshot.h"

/* A finding keeps its `spared_gpu` until that GPU has a shareable loss, even if the reading is dropped. */
void spared_gpus_update(Snapshot *snapshot);

/* After the clock is set back, the time of an old loss would keep its GPU from counting as spared. */
void spared_gpus_drop_future_losses(Snapshot *snapshot, uint64_t now_wall_usec);
