/* One worker's whole life: the lock, the holds, its records, its deadline and its end. Nothing here blocks.
 */
#pragma once

#include <systemd/sd-event.h>

#include "run/collector.h"
#include "run/runtime_folder.h"

typedef struct WorkerProcess WorkerProcess;

typedef struct WorkerProcessSetup {
    sd_event *event; /* SIGCHLD must be blocked */
    const Runtime *runtime;
    bool ignores_holds;
    /* Both outlive the worker. The collector is for this request, and is finished before `ended` is called.
     */
    WorkerRequest *request;
    Collector *collector;
    /* Always called from the event loop, and never from within a call below. It may free the worker. */
    void (*ended)(void *data);
    void *data;
} WorkerProcessSetup;

WorkerProcess *worker_process_start(const WorkerProcessSetup *setup);
/* Asks its worker to stop between two kernels, and kills it if it does not. */
void worker_process_stop(WorkerProcess *worker, const Failure *why);
/* A worker that is still there is killed, and reaped whenever it dies. */
void worker_process_free(WorkerProcess *worker);
