/* One round: the inventory, then a worker on each GPU, side by side. */
#pragma once

#include "run/worker_process.h"

typedef struct Round Round;

typedef struct RoundSetup {
    sd_event *event;
    const Runtime *runtime;
    const Catalog *catalog;
    bool ignores_holds, asks_cuda;
    uint64_t listing_timeout_usec;
    const char *kubelet_socket; /* empty for none; it outlives the round */
    const PodPatterns *monitor_pods;

    void *data;
    /* Calls round_add_gpu() for each GPU that is to be probed. */
    void (*listed)(void *data, const Inventory *inventory);
    void (*gpu_ended)(void *data, const WorkerRequest *request, const GpuResult *gpu_result);
    /* The first wrong value of a run that is still going on. Only the summary's wrong values are set. */
    void (*wrong_value_seen)(void *data, const WorkerRequest *request, size_t probe_index,
                             const RunSummary *summary);
    /* The last call. It may free the round. */
    void (*ended)(void *data);
} RoundSetup;

Round *round_start(const RoundSetup *setup);

/* Takes the request, which is from malloc. If `skip_reason` is set, the GPU is not touched, and its result
 * has that failure. */
void round_add_gpu(Round *round, WorkerRequest *request, const Failure *skip_reason);

/* Ends the work on one GPU early, or with NULL all of the round's. */
void round_stop(Round *round, const Gpu *gpu, const Failure *why);

/* From 0 to 1. */
double round_progress(const Round *round);
void round_free(Round *round);
