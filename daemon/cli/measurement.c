#include "cli/measurement.h"

#include <signal.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "judge/upkeep.h"
#include "model/snapshot_editing.h"
#include "probes/list.h"
#include "run/process_setup.h"

#define DELAY_USEC USEC_PER_SEC
#define REDRAW_USEC (100 * USEC_PER_MSEC)
#define BAR "########################################"
#define BAR_COLUMNS ((int)sizeof BAR - 1)

static int on_redraw(sd_event_source *timer, UNUSED uint64_t usec, void *data) {
    Progress *progress = data;
    sd_event_source_set_time_relative(timer, progress->has_bar ? REDRAW_USEC : progress->line_usec);
    if (log_is_stalled())
        return 0;
    AUTO(text_clear) Text note = {0};
    double share = 0;
    progress->describe(progress->data, &share, &note);
    if (!progress->has_bar) {
        log_info("%.0f%% done: %s", 100 * share, skip_blanks(text_string(&note)));
        return 0;
    }
    int note_columns = MAX(progress->shown_columns - BAR_COLUMNS - (int)sizeof "[] 100%" + 1, 0);
    progress->shown_columns =
        fprintf(stderr, "\r[%-*.*s] %3.0f%%%-*s", BAR_COLUMNS, (int)(share * BAR_COLUMNS), BAR, 100 * share,
                note_columns, text_string(&note)) -
        1;
    return 0;
}

static void progress_start(Progress *progress, sd_event *event) {
    progress->has_bar = isatty(STDERR_FILENO);
    uint64_t delay_usec = progress->has_bar ? DELAY_USEC : progress->line_usec;
    if (delay_usec > 0)
        progress->timer = timer_new(event, monotonic_usec() + delay_usec, USEC_PER_MSEC, on_redraw, progress);
}

/* Makes room for a line of text. The bar comes back by itself. */
static void progress_wipe(Progress *progress) {
    if (progress->shown_columns > 0)
        fprintf(stderr, "\r%*s\r", progress->shown_columns + (int)sizeof "^C", "");
    progress->shown_columns = 0;
}

static void progress_stop(Progress *progress) {
    progress_wipe(progress);
    progress->timer = sd_event_source_disable_unref(progress->timer);
}

/* "93%", or a ratio as the metrics have it. */
static int parse_efficiency(const char *text, double *ret, Error *error) {
    char *end;
    double ratio = strtod(text, &end);
    if (*end != '\0' && parse_percent(text, &ratio, error) < 0)
        return -EINVAL;
    if (!(ratio > 0 && ratio <= 1))
        return FAIL(error, -EINVAL, "expected a share up to 100%%, such as 93%% or 0.93, not %s",
                    format_quoted(text).text);
    *ret = ratio;
    return 0;
}

static int read_flags(Measurement *measurement) {
    const Invocation *invocation = measurement->invocation;
    const char *efficiency = invocation->flags[FLAG_MIN_EFFICIENCY];
    Schedule *schedule = &measurement->schedule;
    Error error;
    if (efficiency && parse_efficiency(efficiency, &measurement->environment.terms.forced_floor, &error) < 0)
        return bad_usage(invocation, "--min-efficiency: %s", error.message);

    uint64_t cards = 0;
    int status;
    if ((status = card_count_flag(invocation, FLAG_EXPECT_GPUS, &cards)) ||
        (status = when_flag(invocation, &schedule->when)))
        return status;
    measurement->setup.expected_cards = (unsigned)cards;
    schedule->allow_exclusive = invocation->flags[FLAG_ALLOW_EXCLUSIVE];
    return duration_flag(invocation, FLAG_TIMEOUT, &schedule->timeout_usec);
}

/* An ordinary user's check must work even where the daemon's folder is closed to them. */
static int open_any_runtime(const Invocation *invocation, Runtime *runtime) {
    Error error, again;
    if (try_open_runtime(invocation, runtime, &error) == 0)
        return 0;
    if (invocation->flags[FLAG_RUNTIME_DIR] || runtime_find_own(runtime, &again) < 0 ||
        runtime_open(runtime, &again) < 0)
        return complain(EX_CANTCREAT, "%s", error.message);
    log_warning("%s; this check sees neither the holds nor the daemon's rounds", error.message);
    return 0;
}

void measurement_record(Measurement *measurement) {
    Error error;
    if (record_results(&measurement->place, &measurement->results, measurement->config, &error) < 0 &&
        !measurement->why_not_recorded.message[0])
        measurement->why_not_recorded = error;
}

static void on_judged(void *measurement) {
    measurement_record(measurement);
}

int measurement_prepare(Measurement *measurement, const Invocation *invocation) {
    const char *visible_devices = getenv("CUDA_VISIBLE_DEVICES");
    /* A container's driver lists only the GPUs that the container was given. */
    const char *given_devices = getenv("NVIDIA_VISIBLE_DEVICES");
    bool sees_some_gpus = visible_devices || (given_devices && !equal(given_devices, "all"));
    *measurement = (Measurement){
        .invocation = invocation,
        .runtime = RUNTIME_NONE,
        .copy = {snapshot_new(&probe_catalog)},
        .results = {invocation->command->name},
        .begun_wall_usec = wall_usec(),
        .environment = {.runtime = &measurement->runtime,
                        .judge = &measurement->copy,
                        .judged = on_judged,
                        .data = measurement,
                        .results = invocation->flags[FLAG_NO_RECORD] ? NULL : &measurement->results},
        .setup = {.honours_visible_devices = visible_devices,
                  .is_about_some_gpus = sees_some_gpus || invocation->gpus.count > 0},
        .schedule = {.timeout_usec = DEFAULT_TIMEOUT_USEC, .probes = measurement->probes},
    };
    COPY_PRINTABLE(measurement->schedule.name, invocation->command->name);
    int status;
    if ((status = read_flags(measurement)) ||
        (status = load_config(invocation->flags[FLAG_CONFIG], &measurement->config)) ||
        (status = record_find(invocation, &measurement->runtime, &measurement->place)) ||
        (status = open_any_runtime(invocation, &measurement->runtime)))
        return status;

    record_read(&measurement->place, &measurement->copy.snapshot);
    if (failed(&measurement->copy.snapshot.state_error))
        log_error("no GPU can be shown to be healthy, because %s",
                  measurement->copy.snapshot.state_error.message);
    return 0;
}

int measurement_set_probes(Measurement *measurement, const Probe *probes, size_t count) {
    bool any_has_a_floor = false;
    for (size_t i = 0; i < count; i++) {
        measurement->probes[i] = &probes[i];
        FOR_EACH(reading, probes[i].spec->readings, probes[i].spec->reading_count) {
            any_has_a_floor |= (reading->rules & RULE_FLOOR) != 0;
        }
    }
    measurement->schedule.probe_count = count;
    return measurement->environment.terms.forced_floor > 0 && !any_has_a_floor
               ? bad_usage(measurement->invocation,
                           "--min-efficiency judges none of these probes; add dram to them")
               : 0;
}

static int on_interrupt(UNUSED sd_event_source *source, const struct signalfd_siginfo *signal, void *data) {
    Measurement *measurement = data;
    measurement->signal = (int)signal->ssi_signo;
    monitor_shut_down(measurement->monitor, 0);
    return 0;
}

/* The daemon goes on judging meanwhile, and by its own config. */
static void adopt_stored_findings(Measurement *measurement) {
    AUTO(snapshot_clear) Snapshot record = snapshot_new(&probe_catalog);
    bool has_all_runs = measurement->environment.results && !measurement->why_not_recorded.message[0];
    record_read(&measurement->place, &record);
    judge_adopt_findings(&measurement->copy, &record, has_all_runs ? 0 : measurement->begun_wall_usec);
}

static void on_ended(void *data, const RoundRequestEnd *end) {
    Measurement *measurement = data;
    progress_wipe(&measurement->progress);
    monitor_report_unmatched_entries(measurement->monitor);
    if (measurement->results.keeps_rounds)
        adopt_stored_findings(measurement);
    if (end->misnamed)
        measurement_end(measurement, bad_usage(measurement->invocation, "--gpu: %s", end->misnamed->message));
    else
        measurement->ended(measurement->data, end);
}

int measurement_request_round(Measurement *measurement) {
    const Invocation *invocation = measurement->invocation;
    RoundRequestSetup setup = {.schedule = &measurement->schedule,
                               .gpus = &invocation->gpus,
                               .is_prompt = true,
                               .ignores_holds = invocation->flags[FLAG_IGNORE_HOLDS],
                               .waives_settling = true,
                               .explains = invocation->flags[FLAG_EXPLAIN],
                               .ended = on_ended,
                               .data = measurement};
    return monitor_request_round(measurement->monitor, &setup, &measurement->request);
}

void measurement_end(Measurement *measurement, int exit_status) {
    progress_stop(&measurement->progress);
    measurement->exit_status = exit_status;
    sd_event_exit(measurement->environment.event, 0);
}

static int run_loop(Measurement *measurement) {
    AUTO(sd_event_unrefp) sd_event *event = NULL;
    AUTO(monitor_free_at) Monitor *monitor = NULL;
    process_prepare_for_workers();
    int r = event_loop_new(&event);
    measurement->environment.event = event;
    if (r < 0 || (r = watch_signal(event, SIGINT, on_interrupt, measurement)) < 0 ||
        (r = watch_signal(event, SIGTERM, on_interrupt, measurement)) < 0 ||
        (!signal_is_ignored(SIGHUP) && (r = watch_signal(event, SIGHUP, on_interrupt, measurement)) < 0))
        return r;
    monitor = monitor_new(&measurement->environment, &measurement->setup, measurement->config);
    measurement->monitor = monitor;
    if ((r = measurement_request_round(measurement)) < 0)
        return r;
    progress_start(&measurement->progress, event);
    r = sd_event_loop(event);
    progress_stop(&measurement->progress);
    return r;
}

int measurement_run(Measurement *measurement) {
    int r = run_loop(measurement);
    if (measurement->signal)
        return die_of(measurement->signal);
    return r < 0 ? complain(HEALTH_UNKNOWN, "can't run a round: %s", strerror(-r)) : measurement->exit_status;
}

void measurement_clear(Measurement *measurement) {
    results_clear(&measurement->results);
    snapshot_clear(&measurement->copy.snapshot);
    runtime_close(&measurement->runtime);
    config_unref_at(&measurement->config);
}
