/* A request for a round: the inventory, a worker on each chosen GPU, side by side, and the retests that
 * follow at once. */
#pragma once

#include <systemd/sd-event.h>

#include "config/config.h"
#include "judge/retests.h"
#include "model/inventory.h"
#include "model/view.h"
#include "run/runtime_folder.h"
#include "store/handed_in_results.h"

typedef struct RoundRequest RoundRequest;

/* What all requests share. */
typedef struct RoundEnvironment {
    sd_event *event; /* from event_loop_new(); see also process_prepare_for_workers() */
    const Runtime *runtime;
    Judge *judge;
    RoundTerms terms;
    /* The judge has something new that is worth saving. */
    void (*judged)(void *data);
    void *data;
    Results *results; /* for a command that hands them in; else NULL */

    /* The rest is set by monitor_new(). */
    uint64_t round_count;
    void *monitor;
    void (*listed)(void *monitor, const Inventory *inventory);
    /* The last call for a request. It may free the request. */
    void (*finished)(void *monitor, RoundRequest *request);
} RoundEnvironment;

/* Valid only during the call that gives it. */
typedef struct RoundRequestEnd {
    View view;
    bool was_interrupted;
    const Error *misnamed; /* if a GPU that the request named is not there, nothing was run */
    const Selection *held; /* the GPUs that were skipped for a hold */
    bool all_held;         /* even the inventory was */
} RoundRequestEnd;

typedef struct RoundRequestSetup {
    const Schedule *schedule; /* the present config's, or one that outlives the request */
    const Selection *gpus;    /* narrows the schedule's GPUs; may be NULL */
    bool has_when;
    When when;      /* in place of the schedule's, with `has_when` */
    bool is_prompt; /* somebody is waiting: there is no back-off, and retests run at once */
    uint64_t launch_wall_usec;
    bool ignores_holds, waives_settling, explains;
    void (*ended)(void *data, const RoundRequestEnd *end);
    void *data;
} RoundRequestSetup;

/* With `retests`, the round runs only those probes. The request then takes the list, and leaves it empty. */
RoundRequest *round_request_start(RoundEnvironment *environment, Config *config,
                                  const RoundRequestSetup *setup, Retests *retests);
/* Ends the work on one GPU early, or with NULL all of the request's work. */
void round_request_stop(RoundRequest *request, const Gpu *gpu, const char *why);
/* The request goes on, but `ended` is not called. */
void round_request_abandon(RoundRequest *request);
/* Of the present round, from 0 to 1. */
double round_request_progress(const RoundRequest *request);
void round_request_free(RoundRequest *request);
