#include "worker/gpu_run.h"

#include <math.h>
#include <sys/file.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "probes/list.h"
#include "probes/other_traffic.h"
#include "worker/channel.h"
#include "worker/guard.h"

/* Making a context stalls a job too, so a fleet does that together as well, this long before the launch. */
#define CONTEXT_LEAD_USEC (250 * USEC_PER_MSEC)
/* A long probe watches for a newcomer all along; so does any other that turns out to be long. */
#define LOOK_INTERVAL_USEC (50 * USEC_PER_MSEC)
#define SHORT_PROBE_USEC (2 * USEC_PER_SEC)
/* The runner takes a silent worker for a hung one. */
#define HEARTBEAT_USEC (20 * USEC_PER_MSEC)
#define SOLO_POLL_USEC (5 * USEC_PER_MSEC)

typedef struct GpuRun {
    const WorkerRequest *request;
    Failure *failure;
    Guard guard;
    ProbeContext context;
    uint64_t deadline_usec, next_look_usec;
    uint64_t next_beat_usec; /* USEC_NEVER between probes */
    double progress;
    uint64_t corrected_errors;
} GpuRun;

static const ProbeKind *kind_of(const RequestedProbe *probe) {
    return (const ProbeKind *)probe_catalog.specs[probe->kind];
}

static void send_for_probe(void *data, Record *record) {
    GpuRun *run = data;
    if (record->type == RECORD_PROGRESS)
        run->progress = record->progress;
    channel_send(record);
}

static bool sees_new_job(GpuRun *run) {
    run->next_look_usec = monotonic_usec() + LOOK_INTERVAL_USEC;
    return !run->context.busy && guard_sees_job(&run->guard, device_allocated_bytes(run->context.device));
}

/* Between any two launches. */
static void poll_for_probe(void *data) {
    GpuRun *run = data;
    channel_wait(0, run->failure);
    if (monotonic_usec() >= run->next_beat_usec) {
        run->next_beat_usec = monotonic_usec() + HEARTBEAT_USEC;
        context_report_progress(&run->context, run->progress);
    }
    if (monotonic_usec() >= run->next_look_usec && sees_new_job(run))
        guard_give_way(&run->guard);
}

static void pause_for_probe(void *data, uint64_t usec) {
    GpuRun *run = data;
    channel_wait(usec, run->failure);
    /* A job that is starting up is one source of the traffic that a probe waits for. */
    run->next_look_usec = 0;
    poll_for_probe(run);
}

static void report_failed_call(const Failure *failure) {
    channel_send_reset_request(failure, RESET_FROM_CALL);
}

static void send_end(size_t index, const RunSummary *summary) {
    Record record;
    record_start(&record, RECORD_END, index);
    record.summary = *summary;
    channel_send(&record);
}

static void send_begin(size_t index) {
    Record record;
    record_start(&record, RECORD_BEGIN, index);
    channel_send(&record);
}

/* It waits for half of the time that is left, so that a slow neighbour costs this probe and not the round. */
static void take_solo_turn(GpuRun *run) {
    uint64_t now = monotonic_usec(), until = now + (run->deadline_usec - MIN(now, run->deadline_usec)) / 2;
    run->next_look_usec = MIN(run->next_look_usec, now + LOOK_INTERVAL_USEC);
    while (!failed(run->failure) && flock(WORKER_SOLO_FD, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        if (monotonic_usec() >= until)
            fail_with(run->failure, REASON_BUSY,
                      "this probe runs on one GPU at a time, and another kept its turn");
        channel_wait(SOLO_POLL_USEC, run->failure);
        poll_for_probe(run);
    }
}

static uint64_t new_corrections(GpuRun *run) {
    uint64_t before = run->corrected_errors, now = nvml_counter(run->guard.nvml, COUNTER_CORRECTED_ERRORS);
    run->corrected_errors = now;
    return count_rise(before, now);
}

/* These leave the context sound and say nothing about the next probe. */
static bool concerns_one_probe(Reason reason) {
    return reason == REASON_UNSUPPORTED || reason == REASON_LOW_MEMORY || reason == REASON_BUSY ||
           reason == REASON_BAD_READING;
}

static void run_probe(GpuRun *run, size_t index) {
    const RequestedProbe *probe = &run->request->probes[index];
    const ProbeKind *kind = kind_of(probe);
    ProbeContext *context = &run->context;

    send_begin(index);
    context->index = index;
    context->baselines = probe->baselines;
    run->progress = 0;
    run->next_beat_usec = monotonic_usec() + HEARTBEAT_USEC;
    if (kind->spec.flags & PROBE_ONE_GPU_AT_A_TIME)
        take_solo_turn(run);
    uint64_t begun_usec = monotonic_usec();
    run->next_look_usec = begun_usec + (probe_long_usec(&kind->spec, probe->options) ? 0 : SHORT_PROBE_USEC);
    context_begin(context, index);
    kind->run(context, probe->options);
    flock(WORKER_SOLO_FD, LOCK_UN);
    context_end(context);
    run->next_beat_usec = USEC_NEVER;

    RunSummary *summary = &context->summary;
    summary->duration_usec = monotonic_usec() - begun_usec;
    summary->had_kernel_fault = device_had_kernel_fault(context->device);
    summary->ecc_corrections = new_corrections(run);
    Failure own = {0};
    if (concerns_one_probe(run->failure->reason)) {
        own = *run->failure;
        *run->failure = (Failure){0};
    }
    bool overlapped = sees_new_job(run);
    summary->load = guard_is_busy(&run->guard) ? LOAD_BUSY : LOAD_IDLE;
    if (failed(run->failure) || failed(&own))
        summary->failure = failed(run->failure) ? *run->failure : own;
    send_end(index, summary);
    if (overlapped)
        guard_give_way(&run->guard);
}

/* Ends the probes that must not run. Gives how many may, and the arena that serves them all. */
static size_t admit_probes(GpuRun *run, bool *admitted, uint64_t *arena_bytes) {
    size_t count = 0;
    for (size_t i = 0; i < run->request->probe_count; i++) {
        const RequestedProbe *probe = &run->request->probes[i];
        Failure refusal = {0};
        const ProbeKind *kind = kind_of(probe);
        Plan plan = (guard_is_busy(&run->guard) && kind->plan_beside_job
                         ? kind->plan_beside_job
                         : kind->plan)(&run->context.card, probe->options, &refusal);
        if (!failed(&refusal))
            refusal = guard_admit_probe(&run->guard, &run->context.card, &kind->spec, probe->options, &plan);

        admitted[i] = !failed(&refusal);
        if (admitted[i]) {
            *arena_bytes = MAX(*arena_bytes, plan.arena_bytes);
            count++;
        } else {
            RunSummary summary = summary_of(&refusal);
            summary.load = guard_is_busy(&run->guard) ? LOAD_BUSY : LOAD_IDLE;
            send_begin(i);
            send_end(i, &summary);
        }
    }
    return count;
}

static void report_peak(GpuRun *run) {
    if (run->request->dram_peak)
        run->context.card.dram_peak = (double)run->request->dram_peak;
    if (isnan(run->context.card.dram_peak))
        return;
    Record record;
    record_start(&record, RECORD_BUS, 0);
    record.bus = (MemoryBus){run->context.card.dram_peak, run->context.card.bus_bits};
    channel_send(&record);
}

static void run_probes(GpuRun *run) {
    const WorkerRequest *request = run->request;
    ProbeContext *context = &run->context;
    report_peak(run);
    if (request->launch_wall_usec)
        channel_wait_until(request->launch_wall_usec - CONTEXT_LEAD_USEC, run->failure);
    channel_wait(0, run->failure);
    guard_confirm(&run->guard);

    bool admitted[PROBES_MAX] = {0};
    uint64_t arena_bytes = 0;
    size_t probes_left = failed(run->failure) ? 0 : admit_probes(run, admitted, &arena_bytes);
    if (probes_left == 0)
        return;

    context->busy = guard_is_busy(&run->guard);
    device_enter(context->device, report_failed_call);
    guard_measure_context(&run->guard);
    channel_wait_until(request->launch_wall_usec, run->failure);
    channel_wait(0, run->failure);
    /* Making a context is most of a round, and so when a job is likeliest to arrive. */
    if (sees_new_job(run))
        guard_give_way(&run->guard);
    run->next_look_usec = USEC_NEVER;
    run->corrected_errors = run->guard.wear.counts[COUNTER_CORRECTED_ERRORS];
    context_set_up(context, arena_bytes);

    for (size_t i = 0; i < request->probe_count && !failed(run->failure); i++) {
        if (!admitted[i])
            continue;
        context->has_next_probe = --probes_left > 0;
        run_probe(run, i);
    }
}

void gpu_run(Nvml *nvml, const WorkerRequest *request, Failure *failure) {
    GpuRun run = {
        .request = request,
        .failure = failure,
        .guard = {.nvml = nvml, .request = request, .failure = failure},
        .context = {.nvml = nvml,
                    .failure = failure,
                    .explain = request->explain,
                    .model = gpu_is_mig(&request->gpu) ? NULL : gpu_model_find(request->gpu.model),
                    .worker = &run,
                    .send = send_for_probe,
                    .poll = poll_for_probe,
                    .pause = pause_for_probe},
        .deadline_usec = monotonic_usec() + request->timeout_usec,
        .next_beat_usec = USEC_NEVER,
    };
    nvml_select(nvml, &request->gpu);
    if (!failed(failure)) {
        Record record;
        record_start(&record, RECORD_FOUND, 0);
        channel_send(&record);
    }
    if (request->waits_before_looking)
        channel_wait(OTHER_TRAFFIC_WAIT_USEC, failure);
    guard_admit_gpu(&run.guard);
    channel_wait(0, failure);
    if (failed(failure) || request->probe_count == 0)
        return;

    run.context.device = device_open(gpu_key(&request->gpu), request->gpu.model, &run.context.card, failure);
    if (!failed(failure))
        run_probes(&run);
    /* NVML too may have asked for a reset, and closing the device may hang. */
    if (failure->reason == REASON_FAULTY)
        report_failed_call(failure);
    device_close(run.context.device);
}
