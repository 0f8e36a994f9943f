/* What NVML keeps of a card's errors, wear, limits and links. Each figure is one row, which gives its query,
 * its metric and its JSON field. */
#pragma once

#include <stdint.h>

#include "model/metric.h"

/* A row has the counter's id, a function of driver/nvml_counters.c, that function's argument, and the members
 * of a CounterSpec. Only driver/ expands the function and the argument, so no other folder needs nvml.h.
 *
 * If several counters ask for a reset, the reason of the first is given. So the lasting ones come first. */
#define COUNTERS(ROW)                                                                                        \
    ROW(REMAP_FAILED, read_field, NVML_FI_DEV_REMAPPED_FAILURE,                                              \
        FLAG_NAMED("remap_failed", "Failed row remap"),                                                      \
        .reset_reason = "a row of memory could not be remapped", .is_lasting = true)                         \
    ROW(SRAM_THRESHOLD_EXCEEDED, read_sram_threshold, 0,                                                     \
        FLAG_NAMED("sram_threshold_exceeded", "SRAM errors over NVIDIA's threshold"),                        \
        .reset_reason = "its SRAM has had more uncorrectable errors than NVIDIA allows", .is_lasting = true) \
    ROW(UNREPAIRABLE, read_unrepairable, 0, FLAG_NAMED("unrepairable", "Unrepairable memory"),               \
        .reset_reason = "it has memory that can't be repaired", .is_lasting = true)                          \
    ROW(CORRECTED_ERRORS, read_ecc_total, NVML_MEMORY_ERROR_TYPE_CORRECTED, "corrected_errors",              \
        "All corrected errors since the driver was loaded", .is_in_ecc_object = true, .changes_often = true) \
    ROW(UNCORRECTED_ERRORS, read_ecc_total, NVML_MEMORY_ERROR_TYPE_UNCORRECTED, "uncorrected_errors",        \
        "All uncorrected errors since the driver was loaded", .is_in_ecc_object = true,                      \
        .reset_reason = "the GPU has had an uncorrectable memory error", .is_about_the_past = true)          \
    ROW(ROWS_REMAPPED_CORRECTED, read_field, NVML_FI_DEV_REMAPPED_COR, "rows_remapped_corrected",            \
        "Rows remapped for corrected errors", &metric_remapped_rows, {"corrected"},                          \
        .is_in_ecc_object = true)                                                                            \
    ROW(ROWS_REMAPPED_UNCORRECTED, read_field, NVML_FI_DEV_REMAPPED_UNC, "rows_remapped_uncorrected",        \
        "Rows remapped for uncorrected errors", &metric_remapped_rows, {"uncorrected"},                      \
        .is_in_ecc_object = true)                                                                            \
    ROW(REMAP_PENDING, read_field, NVML_FI_DEV_REMAPPED_PENDING,                                             \
        FLAG_NAMED("remap_pending", "Pending row remap"),                                                    \
        .reset_reason = "a row of memory waits for a reset to be remapped")                                  \
    ROW(RETIREMENT_PENDING, read_field, NVML_FI_DEV_RETIRED_PENDING,                                         \
        FLAG_NAMED("retirement_pending", "Pending page retirement"),                                         \
        .reset_reason = "a page of memory waits for a reset to be retired")                                  \
    ROW(CHANNEL_REPAIR_PENDING, read_repair, REPAIR_OF_CHANNEL,                                              \
        FLAG_NAMED("channel_repair_pending", "Pending channel repair"),                                      \
        .reset_reason = "a memory channel waits for a reset to be repaired")                                 \
    ROW(TPC_REPAIR_PENDING, read_repair, REPAIR_OF_TPC,                                                      \
        FLAG_NAMED("tpc_repair_pending", "Pending TPC repair"),                                              \
        .reset_reason = "a pair of SMs waits for a reset to be repaired")                                    \
    ROW(RECOVERY_ACTION, read_field, FIELD_RECOVERY_ACTION, "recovery_action", "Recovery action",            \
        .reset_reason = "the driver asks for a recovery action")                                             \
    ECC_COUNTERS(ROW, DRAM, "dram", CORRECTED, "corrected", true)                                            \
    ECC_COUNTERS(ROW, DRAM, "dram", UNCORRECTED, "uncorrected", false)                                       \
    ECC_COUNTERS(ROW, SRAM, "sram", CORRECTED, "corrected", true)                                            \
    ECC_COUNTERS(ROW, SRAM, "sram", UNCORRECTED, "uncorrected", false)                                       \
    ROW(BANKS_MAX, read_banks, 0, "banks_max_spares", "Banks with all spare rows left", &metric_banks,       \
        {"max"})                                                                                             \
    ROW(BANKS_HIGH, read_banks, 1, "banks_high_spares", "Banks with most spare rows left", &metric_banks,    \
        {"high"})                                                                                            \
    ROW(BANKS_PARTIAL, read_banks, 2, "banks_partial_spares", "Banks with some spare rows left",             \
        &metric_banks, {"partial"})                                                                          \
    ROW(BANKS_LOW, read_banks, 3, "banks_low_spares", "Banks with few spare rows left", &metric_banks,       \
        {"low"})                                                                                             \
    ROW(BANKS_NONE, read_banks, 4, "banks_no_spares", "Banks with no spare rows left", &metric_banks,        \
        {"none"})                                                                                            \
    ROW(PAGES_RETIRED_CORRECTED, read_field, NVML_FI_DEV_RETIRED_SBE, "pages_retired_corrected",             \
        "Pages retired for corrected errors", &metric_retired_pages, {"corrected"})                          \
    ROW(PAGES_RETIRED_UNCORRECTED, read_field, NVML_FI_DEV_RETIRED_DBE, "pages_retired_uncorrected",         \
        "Pages retired for uncorrected errors", &metric_retired_pages, {"uncorrected"})                      \
    ROW(PCIE_REPLAYS, read_field, NVML_FI_DEV_PCIE_REPLAY_COUNTER, "pcie_replays", "PCIe replays",           \
        &(const Metric){"gpu_pcie_replays_total", "Packets that the PCIe link has sent again."},             \
        .changes_often = true)                                                                               \
    ROW(MEMORY_LIMIT_CELSIUS, read_temperature_limit, NVML_TEMPERATURE_THRESHOLD_MEM_MAX,                    \
        "memory_limit_celsius", "Temperature limit of the memory (C)",                                       \
        &(const Metric){"gpu_memory_temperature_limit_celsius", "The card's own limit for its memory."})     \
    ROW(POWER_LIMIT_MILLIWATTS, read_power_limit, 0, "power_limit_milliwatts", "Power limit (mW)",           \
        &metric_power_limit, .per_unit = 1e3)                                                                \
    ROW(POWER_CAPPED_NSEC, read_field, NVML_FI_DEV_PERF_POLICY_POWER, "power_capped_nanoseconds",            \
        "Time under the power limit (ns)", &metric_throttled_time, {"power_cap"}, .per_unit = 1e9,           \
        .changes_often = true)                                                                               \
    ROW(THERMAL_NSEC, read_field, NVML_FI_DEV_PERF_POLICY_THERMAL, "thermal_nanoseconds",                    \
        "Time under the thermal limit (ns)", &metric_throttled_time, {"thermal"}, .per_unit = 1e9,           \
        .changes_often = true)                                                                               \
    ROW(NVLINKS_ACTIVE, read_active_nvlinks, 0, "nvlinks_active", "Active NVLinks",                          \
        &(const Metric){"gpu_nvlinks_active", "NVLinks that are active."})                                   \
    ROW(NVLINK_MEGABYTES_PER_SECOND, read_field, NVML_FI_DEV_NVLINK_SPEED_MBPS_COMMON,                       \
        "nvlink_megabytes_per_second", "Speed of each NVLink (MB/s)", &metric_nvlink_speed,                  \
        .per_unit = 1e-6)                                                                                    \
    ROW(NVLINK_RECOVERIES, read_nvlink_errors, NVLINK_RECOVERIES, "nvlink_recoveries", "NVLink failures",    \
        &metric_nvlink_errors, {"recovery"})                                                                 \
    ROW(NVLINK_CRC_ERRORS, read_nvlink_errors, NVLINK_CRC_ERRORS, "nvlink_crc_errors", "NVLink CRC errors",  \
        &metric_nvlink_errors, {"crc"}, .changes_often = true)                                               \
    ROW(FABRIC_FAILED, read_fabric_failure, 0, "fabric_failed", "Failed NVLink fabric", .is_flag = true)     \
    ROW(PEAK_SM_MEGAHERTZ, read_peak_sm_clock, 0, NULL)                                                      \
    ROW(MIG_MODE, read_mig_mode, 0, NULL)                                                                    \
    ROW(BUS_BITS, read_bus_width, 0, NULL)

#define FLAG_NAMED(name, title) name, title, &metric_memory_flag, {name}, .is_flag = true

#define ECC_COUNTERS(ROW, PLACE, place, KIND, kind, is_corrected)                                            \
    ROW(PLACE##_##KIND, read_ecc_in_place, ECC_QUERY(PLACE, KIND, VOLATILE), place "_" kind,                 \
        #PLACE " errors (" kind ") since the driver was loaded", &metric_ecc_errors, {place, kind},          \
        .changes_often = true)                                                                               \
    ROW(LIFETIME_##PLACE##_##KIND, read_ecc_in_place, ECC_QUERY(PLACE, KIND, AGGREGATE),                     \
        "lifetime_" place "_" kind, #PLACE " errors (" kind ") in the card's life",                          \
        &metric_lifetime_ecc_errors, {place, kind}, .changes_often = (is_corrected))

typedef enum Counter {
#define COUNTER_ID(id, ...) COUNTER_##id,
    COUNTERS(COUNTER_ID)
#undef COUNTER_ID
    COUNTER_COUNT
} Counter;

/* Members are optional, unless their comment says otherwise. */
typedef struct CounterSpec {
    const char *json_field; /* in a GPU's `wear` object */
    const char *title;      /* for people; needed with a `json_field` */
    const Metric *metric;   /* several counters may share one, with different labels */
    const char *labels[LABELS_MAX];
    const char *reset_reason; /* if set, a count above 0 means that the GPU needs a reset */
    double per_unit;          /* how many of its counts make one unit of the metric; 0 for 1 */
    bool is_flag;             /* a boolean in the JSON */
    bool is_in_ecc_object;    /* too, in the JSON report */
    bool changes_often;       /* too often for each change to be an event in the history */
    bool is_lasting;          /* a reset does not repair what it counts */
    bool is_about_the_past;   /* the driver has dealt with what it counts, so the GPU can still be used */
} CounterSpec;

extern const CounterSpec counter_specs[COUNTER_COUNT];

/* A name that every counter has, for the state file. Empty for COUNTER_COUNT. */
const char *counter_name(Counter counter);

/* The values of COUNTER_RECOVERY_ACTION. */
enum {
    RECOVERY_NONE,
    RECOVERY_RESET,
    RECOVERY_REBOOT,
    RECOVERY_DRAIN_PEER_TRAFFIC,
    RECOVERY_DRAIN_AND_RESET,
    RECOVERY_OF_IMEX_DOMAIN,
};

/* Empty if the driver does not give the value, and "unknown" for that of a later driver. */
const char *recovery_action_name(uint64_t action);

/* Such an action condemns no card: the last is set on every GPU when nvidia-imex dies. */
static inline bool recovery_is_of_fabric(uint64_t action) {
    return action == RECOVERY_DRAIN_PEER_TRAFFIC || action == RECOVERY_OF_IMEX_DOMAIN;
}
