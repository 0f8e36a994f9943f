/* Starts the daemon's rounds: those that are due, retests, and those that a hold postponed. */
#pragma once

#include "run/monitor.h"

typedef struct Scheduler Scheduler;

Scheduler *scheduler_new(sd_event *event, const Runtime *runtime, Monitor *monitor);
/* Takes up the monitor's new config. A schedule whose name and cadence are the same keeps its place. */
void scheduler_reconfigure(Scheduler *scheduler);
/* Has it read the holds again, and start the rounds that they no longer keep back. Call it after each request
 * has ended too. */
void scheduler_wake(const Scheduler *scheduler);
void scheduler_free(Scheduler *scheduler);
