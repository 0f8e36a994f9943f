/* How much data crosses the selected GPU's links: PCIe, and NVLink if the card uses it. */
#pragma once

#include "driver/nvml.h"

typedef struct LinkCounts {
    uint64_t asked_usec, answered_usec;    /* on the monotonic clock */
    uint64_t pcie_bytes[2], nvlink_kib[2]; /* sent and received, or UNKNOWN_COUNT */
} LinkCounts;

typedef struct TrafficMeter {
    Nvml *nvml;
    bool has_nvlink;
    bool has_uncounted_link; /* to the CPU, as on a GH200 */
    uint64_t quickest_call_usec;
    LinkCounts latest;
} TrafficMeter;

TrafficMeter traffic_meter_start(Nvml *nvml);
/* Since the meter was last read. It waits if that was a moment ago. */
LinkTraffic traffic_meter_read(TrafficMeter *meter);
