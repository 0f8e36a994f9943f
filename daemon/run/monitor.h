/* Connects rounds to the judge. The daemon judges the record itself, and a command judges a copy. */
#pragma once

#include "config/config.h"
#include "judge/judge.h"
#include "run/round_request.h"
#include "store/history_keeper.h"

/* The policy points into the config. The members that are not the config's are left as zeros. */
HealthPolicy policy_of_config(const Config *config);

typedef struct Monitor Monitor;

typedef struct MonitorSetup {
    /* For the daemon. */
    bool is_daemon;
    void (*request_ended)(void *data); /* with the environment's data */

    /* For a single command. */
    unsigned expected_cards;
    bool honours_visible_devices, is_about_some_gpus;
} MonitorSetup;

Monitor *monitor_new(const RoundEnvironment *environment, const MonitorSetup *setup, Config *config);
void monitor_free(Monitor *monitor);
DEFINE_CLEANUP(Monitor, monitor_free)

/* The snapshot changes only within the event loop. */
const Snapshot *monitor_snapshot(const Monitor *monitor);
Config *monitor_config(const Monitor *monitor);
void monitor_reconfigure(Monitor *monitor, Config *config);
/* For a single command, when its progress bar is out of the way. The daemon's monitor needs no call. */
void monitor_report_unmatched_entries(Monitor *monitor);

/* `*ret` is valid until the setup's `ended` is called. It fails only with -ESHUTDOWN after
 * monitor_shut_down(), or with -EAGAIN if the listing is backed off and the request is not prompt. */
int monitor_request_round(Monitor *monitor, const RoundRequestSetup *setup, RoundRequest **ret);
/* Starts the schedule's retests that are due. Gives when the next one is, on the monotonic clock. */
uint64_t monitor_run_retests(Monitor *monitor, const Schedule *schedule, uint64_t now_usec);
/* Drops what has grown too old. Gives the wall time at which to call it again. */
uint64_t monitor_apply_ageing(Monitor *monitor, uint64_t now_wall_usec);
/* These three keep the snapshot's DaemonStatus up to date. The second takes the array, which is from malloc.
 */
void monitor_refresh_holds(Monitor *monitor);
void monitor_set_next_rounds(Monitor *monitor, NextRound *next_rounds, size_t count);
void monitor_set_reload_failed(Monitor *monitor, bool has_failed);

/* Stops every round, takes no more requests, and ends the event loop when the workers are gone. */
void monitor_shut_down(Monitor *monitor, int exit_status);
