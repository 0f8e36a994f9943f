/* Keeps the file of `node_labels.file` up to date. A daemon that stops leaves it, so that a restart does not
 * lift a taint; the expiry in the file ends it later. */
#pragma once

#include "run/monitor.h"

typedef struct FeaturesFile {
    uint64_t written_hash; /* of the labels and the path */
    uint64_t expiry_wall_usec;
    bool is_failing; /* and the log has said so */
} FeaturesFile;

/* Call it every few seconds too, so that the labels do not expire. */
void features_file_update(FeaturesFile *file, const Monitor *monitor);
