#include "worker/guard.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "worker/channel.h"

#define BUSY_UTILIZATION_PERCENT 5
/* Above this, a job is running kernels, and the clocks are not those of a card at rest. */
#define RUNNING_UTILIZATION_PERCENT 50
/* A context holds local memory for every thread that the SMs can run. */
#define CONTEXT_BYTES_PER_SM (5 * MIB / 2)
/* More than this, appearing with our context, is not our context alone. */
#define CONTEXT_MAX_BYTES (3 * GIB / 2)
/* Our modules and page tables, and the rounding of our allocations. */
#define OWN_SLACK_BYTES (32 * MIB)
/* The kernel's PROC_PID_INIT_INO. */
#define HOST_PID_NAMESPACE_INODE 0xEFFFFFFCu

static uint64_t or_zero(uint64_t count) {
    return count == UNKNOWN_COUNT ? 0 : count;
}

static uint64_t less(uint64_t count, uint64_t part) {
    return count == UNKNOWN_COUNT ? count : count - MIN(count, part);
}

/* Only there does the driver list every process. */
static bool is_in_hosts_pid_namespace(void) {
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == HOST_PID_NAMESPACE_INODE;
}

/* From inside a container, the processes outside it are not listed, so used memory is the only sign of them.
 */
static bool used_memory_means_job(const Guard *guard, const Usage *usage) {
    bool may_be_page_cache = guard->sharing.memory_is_numa_node &&
                             usage->compute_processes != UNKNOWN_COUNT && is_in_hosts_pid_namespace();
    return or_zero(usage->used_bytes) > guard->request->guard.busy_memory_bytes && !may_be_page_cache;
}

/* The first sign of a job, as a skip. Utilisation alone is none: it lags, and it can stick. */
static Failure sign_of_job(const Guard *guard, const Usage *usage) {
    Failure sign = pod_allocation_skip(&guard->request->pod);
    if (guard->request->held_for_job[0])
        fail_with(&sign, REASON_BUSY, "it is held for the job \"%s\"", guard->request->held_for_job);
    if (or_zero(usage->compute_processes) > 0)
        fail_with(&sign, REASON_BUSY, "it has %" PRIu64 " compute process%s", usage->compute_processes,
                  usage->compute_processes == 1 ? "" : "es");
    if (used_memory_means_job(guard, usage))
        fail_with(&sign, REASON_BUSY, "%s of its memory is in use",
                  format_size_roughly(usage->used_bytes).text);
    if (or_zero(usage->graphics_processes) > 0 && usage->utilization_percent > BUSY_UTILIZATION_PERCENT)
        fail_with(&sign, REASON_BUSY, "a graphics process is at work on it");
    if (guard->sharing.virtual_guest)
        fail_with(&sign, REASON_BUSY, "it is a vGPU, whose other users can't be seen");
    if (usage->compute_processes == UNKNOWN_COUNT && usage->used_bytes == UNKNOWN_COUNT)
        fail_with(&sign, REASON_BUSY,
                  "the driver shows neither its processes nor its memory, so it may have a job");
    return sign;
}

static void tell_runner(const Guard *guard) {
    Record record;
    record_start(&record, RECORD_GUARD, 0);
    record.guard.occupancy = guard->occupancy;
    record.guard.wear = guard->wear;
    channel_send(&record);
}

static Failure look(Guard *guard) {
    guard->others = nvml_usage(guard->nvml);
    Failure sign = sign_of_job(guard, &guard->others);
    guard->occupancy =
        (Occupancy){guard->others.compute_processes, guard->others.used_bytes, tristate_of(failed(&sign))};
    return sign;
}

static void admit_beside_job(const Guard *guard, const Failure *sign, Failure *refusal) {
    const WorkerRequest *request = guard->request;
    if (request->when == WHEN_IDLE)
        fail_with(refusal, REASON_BUSY, "%s", sign->message);
    if (guard->sharing.exclusive)
        fail_with(refusal, REASON_EXCLUSIVE_MODE, "it is in exclusive-process mode, and %s", sign->message);
    require_room_beside_job(&request->guard, &request->settling, &guard->occupancy, guard->others.free_bytes,
                            refusal);
}

static void report_reset_counter(const Wear *wear, void *data) {
    Guard *guard = data;
    const CounterSpec *counter = wear_reset_counter(wear, guard->request->tolerates_past_errors);
    if (!counter || counter == guard->reset_counter)
        return;
    guard->reset_counter = counter;
    Failure failure = {0};
    if (counter == &counter_specs[COUNTER_RECOVERY_ACTION])
        fail_with(&failure, REASON_FAULTY, "%s (%s)", counter->reset_reason,
                  recovery_action_name(wear->counts[COUNTER_RECOVERY_ACTION]));
    fail_with(&failure, REASON_FAULTY, "%s", counter->reset_reason);
    channel_send_reset_request(&failure, (Counter)(counter - counter_specs));
}

/* Utilisation can stick after a job has gone. A desktop can show a high one at its resting clocks. */
static bool shows_compute_job(const Guard *guard) {
    const Usage *usage = &guard->others;
    return or_zero(usage->compute_processes) > 0 ||
           (used_memory_means_job(guard, usage) && or_zero(usage->graphics_processes) == 0);
}

static void send_conditions(const Guard *guard) {
    uint64_t percent = guard_is_busy(guard) ? nvml_utilization_percent(guard->nvml) : 0;
    Conditions conditions = nvml_conditions(guard->nvml);
    conditions.peak_memory_clock_hertz = nvml_peak_memory_clock_hertz(guard->nvml);

    Record record;
    record_start(&record, RECORD_CONDITIONS, 0);
    record.without_context.conditions = conditions;
    record.without_context.has_running_job = !shows_compute_job(guard) ? TRISTATE_NO
                                             : percent == UNKNOWN_COUNT
                                                 ? TRISTATE_UNKNOWN
                                                 : tristate_of(percent > RUNNING_UTILIZATION_PERCENT);
    if (!failed(guard->failure))
        channel_send(&record);
}

static Failure reason_to_skip(const Guard *guard, const Failure *sign) {
    Failure refusal = {0};
    if (guard->reset_counter)
        fail_with(&refusal, REASON_FAULTY, "%s", guard->reset_counter->reset_reason);
    if (guard->request->quarantined)
        fail_with(
            &refusal, REASON_FAULTY,
            "it met a memory error in an earlier round; after a reset, run `memsonde mark-reset --gpu %s`",
            guard->request->gpu.uuid);
    if (guard->request->held_for_job[0] && guard->request->when == WHEN_IDLE)
        fail_with(&refusal, REASON_BUSY, "%s", sign->message);
    if (guard->sharing.prohibited)
        fail_with(&refusal, REASON_EXCLUSIVE_MODE, "its compute mode is prohibited");
    if (guard->sharing.exclusive && !guard->request->allow_exclusive)
        fail_with(&refusal, REASON_EXCLUSIVE_MODE,
                  "it is in exclusive-process mode, where our context would lock a job out");
    if (failed(sign))
        admit_beside_job(guard, sign, &refusal);
    return refusal;
}

void guard_admit_gpu(Guard *guard) {
    guard->wear = nvml_wear(guard->nvml, report_reset_counter, guard);
    /* Such a card still shows its faults, but may refuse to show its memory and its processes. */
    if (!failed(guard->failure) && guard->wear.counts[COUNTER_MIG_MODE] &&
        !gpu_is_mig(&guard->request->gpu)) {
        guard->occupancy = occupancy_unknown;
        tell_runner(guard);
        fail_with(guard->failure, REASON_UNSUPPORTED, "MIG is on, and there is no instance to run on");
        return;
    }
    guard->sharing = nvml_sharing(guard->nvml);
    Failure sign = look(guard);
    if (failed(guard->failure))
        return;
    tell_runner(guard);

    Failure refusal = reason_to_skip(guard, &sign);
    if (failed(&refusal) || guard_is_busy(guard) || guard->request->probe_count == 0)
        send_conditions(guard);
    if (!failed(guard->failure))
        *guard->failure = refusal;
}

void guard_confirm(Guard *guard) {
    Failure sign = look(guard);
    if (failed(guard->failure) || !failed(&sign))
        return;
    tell_runner(guard);
    admit_beside_job(guard, &sign, guard->failure);
}

Failure guard_admit_probe(const Guard *guard, const Card *card, const ProbeSpec *spec,
                          const OptionValue *options, const Plan *plan) {
    Failure refusal = {0};
    uint64_t needed = plan->arena_bytes + plan->own_bytes + card->sm_count * CONTEXT_BYTES_PER_SM;
    if (guard_is_busy(guard)) {
        if (!(spec->flags & PROBE_FITS_BESIDE_JOB) || probe_long_usec(spec, options))
            fail_with(&refusal, REASON_BUSY, "this probe does not run beside a job");
        if (plan->kernel_seconds > JOB_TURN_SECONDS)
            fail_with(&refusal, REASON_BUSY, "this probe's kernels would not fit between a job's turns");
        needed *= 2;
    }
    if (guard->others.free_bytes < needed)
        fail_with(&refusal, REASON_LOW_MEMORY, "it needs %s to be free, and %s is",
                  format_size_roughly(needed).text, format_size_roughly(guard->others.free_bytes).text);
    return refusal;
}

/* Our own process may or may not be listed, and never by a PID that we could know. */
void guard_measure_context(Guard *guard) {
    if (guard_is_busy(guard))
        return;
    Usage now = nvml_usage(guard->nvml);
    guard->own_processes = or_zero(now.compute_processes) > 0;
    guard->context_bytes =
        MIN(or_zero(less(now.used_bytes, or_zero(guard->others.used_bytes))), CONTEXT_MAX_BYTES);
}

bool guard_sees_job(Guard *guard, uint64_t allocated_bytes) {
    if (guard_is_busy(guard))
        return true;

    Usage usage = nvml_usage(guard->nvml);
    if (failed(guard->failure))
        return false;
    usage.compute_processes = less(usage.compute_processes, guard->own_processes);
    /* Page tables grow with what they map. */
    usage.used_bytes = less(usage.used_bytes, guard->context_bytes + allocated_bytes +
                                                  allocated_bytes / 1024 + OWN_SLACK_BYTES);
    /* The utilisation is ours now, so only a new graphics process tells anything. */
    if (or_zero(usage.graphics_processes) <= or_zero(guard->others.graphics_processes))
        usage.utilization_percent = 0;

    Failure sign = sign_of_job(guard, &usage);
    if (failed(&sign)) {
        guard->occupancy = (Occupancy){usage.compute_processes, usage.used_bytes, TRISTATE_YES};
        tell_runner(guard);
    }
    return failed(&sign);
}

void guard_give_way(Guard *guard) {
    fail_with(guard->failure, guard->request->when == WHEN_IDLE ? REASON_BUSY : REASON_UNSETTLED,
              "a job arrived during the round");
}
