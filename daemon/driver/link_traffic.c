#include "driver/link_traffic.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/nvml_library.h"

/* NVML_FI_DEV_PCIE_COUNT_TX_BYTES and _RX_BYTES, which the first headers of CUDA 12 lack. */
#define FIELD_PCIE_SENT_BYTES 197
#define FIELD_PCIE_RECEIVED_BYTES 198
/* The PCIe counters have 32 bits. On generation 6, they can wrap in 35 ms. */
#define PCIE_WRAP_USEC (35 * USEC_PER_MSEC)
/* The moment of a reading is known only roughly, which would distort the rate of a shorter look. */
#define LOOK_MIN_USEC USEC_PER_MSEC
/* A call has stalled if it takes this much more than twice the quickest one. */
#define STALL_USEC 100
#define CALLS_MAX 3
#define ALL_LINKS UINT_MAX

/* These counters use all their bits, so no value stands for "not supported". */
static uint64_t count_in(const nvmlFieldValue_t *field) {
    return field->nvmlReturn != NVML_SUCCESS                  ? UNKNOWN_COUNT
           : field->valueType == NVML_VALUE_TYPE_UNSIGNED_INT ? field->value.uiVal
                                                              : unless_sentinel(field->value.ullVal);
}

static LinkCounts read_counts(Nvml *nvml, bool with_nvlink) {
    nvmlFieldValue_t fields[] = {{FIELD_PCIE_SENT_BYTES},
                                 {FIELD_PCIE_RECEIVED_BYTES},
                                 {NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX, ALL_LINKS},
                                 {NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX, ALL_LINKS}};
    uint64_t asked_usec = monotonic_usec();
    bool answered =
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetFieldValues, nvml->card, with_nvlink ? 4 : 2, fields);
    LinkCounts counts = {asked_usec, monotonic_usec()};
    for (size_t i = 0; i < 2; i++) {
        counts.pcie_bytes[i] = answered ? count_in(&fields[i]) : UNKNOWN_COUNT;
        counts.nvlink_kib[i] = answered && with_nvlink ? count_in(&fields[2 + i]) : UNKNOWN_COUNT;
    }
    return counts;
}

/* A call that has stalled does not tell when it read the counters, so it is made again. */
static LinkCounts read_timely_counts(TrafficMeter *meter) {
    for (unsigned calls = 1;; calls++) {
        LinkCounts counts = read_counts(meter->nvml, meter->has_nvlink);
        uint64_t usec = counts.answered_usec - counts.asked_usec;
        meter->quickest_call_usec = MIN(meter->quickest_call_usec, usec);
        if (usec <= 2 * meter->quickest_call_usec + STALL_USEC || calls == CALLS_MAX)
            return counts;
    }
}

TrafficMeter traffic_meter_start(Nvml *nvml) {
    /* Links that can't be counted may be active. */
    TrafficMeter meter = {nvml, nvml_counter(nvml, COUNTER_NVLINKS_ACTIVE) != 0, nvml_has_coherent_link(nvml),
                          UINT64_MAX};
    meter.latest = read_timely_counts(&meter);
    return meter;
}

/* Adds the counters' rise to `*bytes`. False if they are not known. */
static bool add_rise(const uint64_t before[static 2], const uint64_t after[static 2], uint64_t mask,
                     uint64_t unit_bytes, double *bytes) {
    for (size_t i = 0; i < 2; i++) {
        if (before[i] == UNKNOWN_COUNT || after[i] == UNKNOWN_COUNT)
            return false;
        *bytes += (double)((after[i] - before[i]) & mask) * (double)unit_bytes;
    }
    return true;
}

static LinkTraffic read_once(TrafficMeter *meter, bool *ret_may_have_wrapped) {
    LinkCounts before = meter->latest;
    uint64_t passed_usec = monotonic_usec() - before.answered_usec;
    if (passed_usec < LOOK_MIN_USEC)
        usleep((useconds_t)(LOOK_MIN_USEC - passed_usec));
    LinkCounts after = meter->latest = read_timely_counts(meter);
    *ret_may_have_wrapped = after.answered_usec - before.asked_usec >= PCIE_WRAP_USEC;
    double bytes = 0;
    bool sees_pcie = add_rise(before.pcie_bytes, after.pcie_bytes, UINT32_MAX, 1, &bytes);
    bool sees_nvlink = add_rise(before.nvlink_kib, after.nvlink_kib, UINT64_MAX, KIB, &bytes);
    /* From the middle of one call to the middle of the other. */
    uint64_t usec = (after.asked_usec - before.asked_usec + after.answered_usec - before.answered_usec) / 2;
    return (LinkTraffic){meter->has_uncounted_link || (meter->has_nvlink && !sees_nvlink) ? LINKS_HIDDEN
                         : sees_pcie                                                      ? LINKS_ALL_COUNTED
                                     : LINKS_PCIE_NOT_COUNTED,
                         bytes / usec_to_seconds(usec)};
}

LinkTraffic traffic_meter_read(TrafficMeter *meter) {
    bool may_have_wrapped;
    LinkTraffic traffic = read_once(meter, &may_have_wrapped);
    if (!may_have_wrapped)
        return traffic;
    /* Traffic that is heavy enough to wrap a counter is nearly always still there for a second look. */
    traffic.bytes_per_second =
        fmax(traffic.bytes_per_second, read_once(meter, &may_have_wrapped).bytes_per_second);
    return traffic;
}
