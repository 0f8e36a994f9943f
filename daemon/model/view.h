/* The part of a snapshot that a report is about, and the verdict on that part. */
#pragma once

#include "model/policy.h"
#include "model/snapshot.h"

/* All zeros show everything that is known. */
typedef struct View {
    const Selection *gpus[2]; /* NULL or empty for all; a GPU must be in both */
    /* With these, only the results of one request for a round: a GPU that it did not measure is unknown. */
    const Probe *const *probes;
    size_t probe_count;
    uint64_t first_round;
    When when;
    bool shows_earlier_runs; /* of this process, beside a latest run that did not end well */
} View;

bool view_shows_gpu(const View *view, const GpuState *state);
/* Whether it has a run to show: the latest, or else a good one from before. */
bool view_shows_probe(const View *view, const ProbeState *probe);
/* Whether it is about the whole machine, so that a card that is missing is its concern. */
bool view_is_whole(const View *view);
bool view_may_lack_cards(const View *view, const Snapshot *snapshot);

/* Fails if one of the names means no GPU that is in view. */
int view_check_names(const View *view, const Snapshot *snapshot, const Selection *names, Error *error);

Health view_gpu_health(const View *view, const GpuState *state);
/* The worst of its GPUs, of the cards that could not be listed, and of those that are missing. */
Health view_health(const View *view, const Snapshot *snapshot);

/* A run as reports show it. */
typedef struct Run {
    const RunSummary *summary;
    uint64_t wall_usec;
    const Result *result; /* NULL for a skip or an error */
} Run;

/* The latest run first, and then the good ones that are kept from before it. Gives how many. */
size_t view_runs(const View *view, const ProbeState *probe, Run runs[static 1 + LOAD_COUNT]);

/* A `job` hold makes it busy without anyone looking. */
Tristate snapshot_gpu_busy(const Snapshot *snapshot, const GpuState *state);
