#include "model/outcome.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/string.h"

/* Any command may print an advice, so an advice names whole commands, and never a flag alone. */
static const struct {
    const char *name, *advice;
} reasons[REASON_COUNT] = {
    [REASON_NONE] = {"", ""},
    [REASON_BUSY] = {"busy",
                     "Wait for the job to end, or measure beside it with `memsonde check --when always`."},
    [REASON_HELD] = {"held",
                     "Wait for the hold to end. Its holder can run `memsonde check --ignore-holds` or "
                     "`memsonde accept --ignore-holds`."},
    [REASON_UNSETTLED] = {"unsettled", "It can be measured once the job has left room for `guard.settle`."},
    [REASON_EXCLUSIVE_MODE] =
        {"exclusive_mode", "If no job can start meanwhile, run `memsonde check --allow-exclusive` or "
                           "`memsonde accept --allow-exclusive`, or set `allow_exclusive` on the schedule."},
    [REASON_LOW_MEMORY] = {"low_memory", "Wait for memory to be freed. To measure beside a job that leaves "
                                         "less free, lower `guard.min_free`."},
    [REASON_UNSUPPORTED] = {"unsupported", "`memsonde probes` lists the options to change."},
    [REASON_FAULTY] = {"faulty", "Drain the GPU and reset it; `nvidia-smi -q -d ECC,ROW_REMAPPER` has more."},
    [REASON_NO_KUBELET] = {"no_kubelet",
                           "Check that the kubelet runs, and that `guard.pod_resources` names its "
                           "socket. In a container, mount the socket's folder."},
    [REASON_INCOMPLETE] = {"incomplete",
                           "Run the test again. If it is still incomplete, drain the GPU and reset it."},
    [REASON_INCONCLUSIVE] = {"inconclusive",
                             "If that lasts, run `memsonde check --record` between two jobs."},
    [REASON_NO_ROUND] =
        {"no_round",
         "Wait for the next round. If no schedule is frequent enough, raise `health.unknown_after`."},
    [REASON_TIMEOUT] = {"timeout", "Look for Xid errors in `dmesg`; if there are none, raise the timeout."},
    [REASON_STUCK] = {"stuck", "A process is blocked in the driver: reset the GPU or reboot."},
    [REASON_CRASH] = {"crash", "Look for Xid errors or an out-of-memory kill in `dmesg`."},
    [REASON_GPU_LOST] = {"gpu_lost", "Look for Xid 79 in `dmesg`, then reset the GPU or reboot."},
    [REASON_NO_DRIVER] = {"no_driver",
                          "Install and load NVIDIA's driver; in a container, ask the runtime for "
                          "the capabilities compute and utility."},
    [REASON_DRIVER_MISMATCH] = {"driver_mismatch",
                                "After a driver upgrade, reboot or reload the nvidia kernel "
                                "modules; upgrade a driver that is too old."},
    [REASON_DRIVER_ERROR] = {"driver_error", "Look for Xid errors in `dmesg`, and try `nvidia-smi`."},
    [REASON_BAD_READING] = {"bad_reading",
                            "If it happens again, report it with the output of `memsonde check --json`."},
    [REASON_STATE_ERROR] = {"state_error",
                            "Keep the file. If it is damaged, `memsonde check --record` rebuilds it from the "
                            "history. Otherwise mend the cause, and restart any daemon. Then try again."},
    [REASON_FINDINGS_LOST] = {"findings_lost",
                              "If no GPU here has had a fault, run `memsonde forget findings --gpu all`. "
                              "Otherwise name only the sound GPUs in that command."},
    [REASON_STATE_UNWRITABLE] = {"state_unwritable",
                                 "Free some space on that disk, or mend the folder's permissions."},
};

Outcome reason_outcome(Reason reason) {
    return reason == REASON_NONE ? OUTCOME_OK : reason < REASON_TIMEOUT ? OUTCOME_SKIPPED : OUTCOME_ERROR;
}

const char *outcome_name(Outcome outcome) {
    static const char *const names[] = {"ok", "skipped", "error"};
    return names[outcome];
}

const char *reason_name(Reason reason) {
    return reasons[reason].name;
}

const char *reason_advice(Reason reason) {
    return reasons[reason].advice;
}

void fail_with(Failure *failure, Reason reason, const char *format, ...) {
    if (failed(failure))
        return;
    char raw[sizeof failure->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    failure->reason = reason;
    COPY_PRINTABLE(failure->message, raw);
}

bool failure_is_valid(const Failure *failure) {
    return (unsigned)failure->reason < REASON_COUNT && IS_PRINTABLE(failure->message);
}
