/* What `check` and `accept` share: their flags, a monitor in this process, and signals. */
#pragma once

#include <systemd/sd-event.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/record.h"
#include "run/monitor.h"

typedef struct Progress {
    /* Gives the share that is done, from 0 to 1, and may add a few words. */
    void (*describe)(void *data, double *share, Text *note);
    void *data;
    uint64_t line_usec; /* without a terminal, a line is logged this often; 0 for never */
    sd_event_source *timer;
    bool has_bar;
    int shown_columns;
} Progress;

#define TAKES_MEASUREMENT_FLAGS                                                                              \
    (TAKES(CONFIG) | TAKES(GPU) | TAKES(MIN_EFFICIENCY) | TAKES(EXPECT_GPUS) | TAKES(IGNORE_HOLDS) |         \
     TAKES(ALLOW_EXCLUSIVE) | TAKES(TIMEOUT) | TAKES(NO_RECORD) | TAKES_REPORT_FORMATS | TAKES_FOLDERS)

/* It must not move once it is prepared. */
typedef struct Measurement {
    const Invocation *invocation;
    Config *config;
    Runtime runtime;
    RecordPlace place;
    Judge copy; /* of the record */
    Results results;
    Error why_not_recorded; /* the first reason; empty while all is on disk */
    uint64_t begun_wall_usec;
    RoundEnvironment environment;
    MonitorSetup setup;
    Schedule schedule;
    const Probe *probes[PROBES_MAX];

    /* The command sets these two. Its `ended` calls measurement_request_round() or measurement_end(). */
    void (*ended)(void *data, const RoundRequestEnd *end);
    void *data;

    Monitor *monitor;
    RoundRequest *request; /* the latest */
    Progress progress;
    int signal; /* that interrupted it, or 0 */
    int exit_status;
} Measurement;

/* These two give the exit status: 0 if nothing is wrong. The first reads the flags, the config and the
 * record. */
int measurement_prepare(Measurement *measurement, const Invocation *invocation);
int measurement_set_probes(Measurement *measurement, const Probe *probes, size_t count);
/* Runs rounds until measurement_end(). Gives its exit status, or ends the process by the signal. */
int measurement_run(Measurement *measurement);
void measurement_clear(Measurement *measurement);

/* Hands in the results that are waiting. A failure is in `why_not_recorded`. */
void measurement_record(Measurement *measurement);
int measurement_request_round(Measurement *measurement);
void measurement_end(Measurement *measurement, int exit_status);
