/* Reads the counters of model/counters.h. */
#include "base/clock.h"
#include "driver/nvml_library.h"

/* NVML_FI_DEV_GET_GPU_RECOVERY_ACTION, which headers before 12.7 lack. */
#define FIELD_RECOVERY_ACTION 230

#define ECC_QUERY(place, kind, span)                                                                         \
    (NVML_MEMORY_LOCATION_##place << 2 | NVML_MEMORY_ERROR_TYPE_##kind << 1 | NVML_##span##_ECC)
#define FIRST_VERSION_OF(status) ((unsigned)sizeof(status) | 1u << 24)

enum {
    REPAIR_OF_CHANNEL,
    REPAIR_OF_TPC,
    REPAIR_COUNT
};

enum {
    NVLINK_RECOVERIES,
    NVLINK_CRC_ERRORS
};

typedef struct Query {
    uint64_t (*read)(Nvml *nvml, Need need, unsigned argument);
    unsigned argument;
} Query;

static uint64_t read_field(Nvml *nvml, Need need, unsigned id) {
    uint64_t value;
    nvml_read_fields(nvml, need, &(nvmlFieldValue_t){.fieldId = id}, &value, 1);
    return value;
}

/* Since the driver was loaded. */
static uint64_t read_ecc_total(Nvml *nvml, Need need, unsigned type) {
    unsigned long long count;
    return ASK(nvml, need, nvmlDeviceGetTotalEccErrors, nvml->card, type, NVML_VOLATILE_ECC, &count)
               ? unless_sentinel(count)
               : UNKNOWN_COUNT;
}

/* Older cards and drivers refuse the following calls in many ways, so none of them is ever needed. */
static uint64_t read_ecc_in_place(Nvml *nvml, UNUSED Need need, unsigned query) {
    unsigned long long count;
    return ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMemoryErrorCounter, nvml->card, query >> 1 & 1, query & 1,
               query >> 2, &count)
               ? unless_sentinel(count)
               : UNKNOWN_COUNT;
}

static uint64_t read_banks(Nvml *nvml, UNUSED Need need, unsigned group) {
    nvmlRowRemapperHistogramValues_t banks;
    if (!ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetRowRemapperHistogram, nvml->card, &banks))
        return UNKNOWN_COUNT;
    unsigned count = (unsigned[]){banks.max, banks.high, banks.partial, banks.low, banks.none}[group];
    return count <= UINT16_MAX ? count : UNKNOWN_COUNT;
}

static uint64_t flag_if(bool answered, unsigned flag) {
    return answered && flag <= 1 ? flag : UNKNOWN_COUNT;
}

static uint64_t read_sram_threshold(Nvml *nvml, UNUSED Need need, UNUSED unsigned argument) {
    /* nvmlEccSramErrorStatus_v1_t */
    struct {
        unsigned version;
        unsigned long long counts[11];
        unsigned is_exceeded;
    } status = {FIRST_VERSION_OF(status)};
    bool answered = ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetSramEccErrorStatus, nvml->card, &status);
    return flag_if(answered, status.is_exceeded);
}

static uint64_t read_repair(Nvml *nvml, UNUSED Need need, unsigned repair) {
    /* nvmlRepairStatus_v1_t */
    struct {
        unsigned version, is_pending[REPAIR_COUNT];
    } status = {FIRST_VERSION_OF(status)};
    bool answered = ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetRepairStatus, nvml->card, &status);
    return flag_if(answered, status.is_pending[repair]);
}

static uint64_t read_unrepairable(Nvml *nvml, UNUSED Need need, UNUSED unsigned argument) {
    /* nvmlUnrepairableMemoryStatus_v1_t, which has no version. */
    unsigned is_unrepairable = 0;
    bool answered =
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetUnrepairableMemoryFlag_v1, nvml->card, &is_unrepairable);
    return flag_if(answered, is_unrepairable);
}

static uint64_t read_bus_width(Nvml *nvml, Need need, UNUSED unsigned argument) {
    unsigned bits;
    return ASK(nvml, need, nvmlDeviceGetMemoryBusWidth, nvml->card, &bits) && bits > 0 && bits <= UINT16_MAX
               ? bits
               : UNKNOWN_COUNT;
}

static uint64_t read_mig_mode(Nvml *nvml, UNUSED Need need, UNUSED unsigned argument) {
    return nvml_in_mig_mode(nvml, nvml->card);
}

/* A card without the sensor may answer 0. Later drivers will not answer from Ada on, and the field that
 * replaces this, MEM_MAX_TLIMIT, gives no limit: it is a point on one margin that all sensors share, and 0 on
 * an H100. The driver's thermal slowdown then shows that the memory has reached its limit. */
static uint64_t read_temperature_limit(Nvml *nvml, Need need, unsigned threshold) {
    unsigned celsius;
    return ASK(nvml, need, nvmlDeviceGetTemperatureThreshold, nvml->card, threshold, &celsius) &&
                   celsius > 0 && celsius <= CELSIUS_MAX
               ? celsius
               : UNKNOWN_COUNT;
}

static uint64_t read_power_limit(Nvml *nvml, Need need, UNUSED unsigned argument) {
    unsigned milliwatts;
    return ASK(nvml, need, nvmlDeviceGetEnforcedPowerLimit, nvml->card, &milliwatts) && milliwatts > 0 &&
                   milliwatts < INT32_MAX
               ? milliwatts
               : UNKNOWN_COUNT;
}

static uint64_t read_peak_sm_clock(Nvml *nvml, Need need, UNUSED unsigned argument) {
    unsigned megahertz;
    return ASK(nvml, need, nvmlDeviceGetMaxClockInfo, nvml->card, NVML_CLOCK_SM, &megahertz) &&
                   megahertz > 0 && megahertz <= UINT16_MAX
               ? megahertz
               : UNKNOWN_COUNT;
}

/* A link that is not there, not bridged or not trained answers with one of two errors. Any other leaves the
 * count open. */
static uint64_t read_active_nvlinks(Nvml *nvml, Need need, UNUSED unsigned argument) {
    uint64_t active = 0;
    for (unsigned link = 0; link < NVML_NVLINK_MAX_LINKS && !failed(nvml->failure); link++) {
        nvmlEnableState_t state;
        nvmlReturn_t result = NVML_RESULT(nvml, nvmlDeviceGetNvLinkState, nvml->card, link, &state);
        if (nvml_answered(nvml, need, "nvmlDeviceGetNvLinkState", result))
            active += state == NVML_FEATURE_ENABLED;
        else if (result != NVML_ERROR_NOT_SUPPORTED && result != NVML_ERROR_INVALID_ARGUMENT)
            return UNKNOWN_COUNT;
    }
    return failed(nvml->failure) ? UNKNOWN_COUNT : active;
}

/* The sum over all links. Blackwell has the second field of each pair in place of the first. */
static uint64_t read_nvlink_errors(Nvml *nvml, Need need, unsigned kind) {
    /* ERROR_DL_RECOVERY and COUNT_LINK_RECOVERY_FAILED_EVENTS; ERROR_DL_CRC and COUNT_EFFECTIVE_ERRORS. */
    static const unsigned ids[][2] = {[NVLINK_RECOVERIES] = {162, 214}, [NVLINK_CRC_ERRORS] = {163, 219}};
    uint64_t links = read_field(nvml, need, NVML_FI_DEV_NVLINK_LINK_COUNT), sum = UNKNOWN_COUNT;
    if (links == 0 || links > NVML_NVLINK_MAX_LINKS)
        return UNKNOWN_COUNT;
    for (size_t choice = 0; choice < 2 && sum == UNKNOWN_COUNT; choice++) {
        nvmlFieldValue_t fields[NVML_NVLINK_MAX_LINKS];
        uint64_t values[NVML_NVLINK_MAX_LINKS];
        for (unsigned link = 0; link < links; link++)
            fields[link] = (nvmlFieldValue_t){ids[kind][choice], link};
        nvml_read_fields(nvml, need, fields, values, (int)links);
        FOR_EACH(value, values, links) {
            if (*value != UNKNOWN_COUNT)
                sum = *value + (sum == UNKNOWN_COUNT ? 0 : sum);
        }
    }
    return sum;
}

/* The state is "completed" after a failure too. */
static uint64_t read_fabric_failure(Nvml *nvml, Need need, UNUSED unsigned argument) {
    /* nvmlGpuFabricInfo_t */
    struct {
        unsigned char cluster[16];
        nvmlReturn_t status;
        unsigned clique;
        unsigned char state;
    } fabric = {0};
    bool answered = ASK(nvml, need, nvmlDeviceGetGpuFabricInfo, nvml->card, &fabric);
    return flag_if(answered && fabric.state == NVML_GPU_FABRIC_STATE_COMPLETED,
                   fabric.status != NVML_SUCCESS);
}

static const Query queries[COUNTER_COUNT] = {
#define COUNTER_QUERY(id, read, argument, ...) {read, argument},
    COUNTERS(COUNTER_QUERY)
#undef COUNTER_QUERY
};

uint64_t nvml_counter(Nvml *nvml, Counter counter) {
    Need need = counter_specs[counter].reset_reason ? NEED_IF_SUPPORTED : NEED_OPTIONAL;
    return queries[counter].read(nvml, need, queries[counter].argument);
}

/* One call for all of them is much quicker than a call for each. */
static void read_all_fields(Nvml *nvml, Wear *wear) {
    nvmlFieldValue_t fields[COUNTER_COUNT];
    uint64_t values[COUNTER_COUNT];
    int count = 0;
    FOR_EACH(query, queries, COUNTER_COUNT) {
        if (query->read == read_field)
            fields[count++] = (nvmlFieldValue_t){.fieldId = query->argument};
    }
    nvml_read_fields(nvml, NEED_IF_SUPPORTED, fields, values, count);
    for (size_t counter = 0, next = 0; counter < COUNTER_COUNT; counter++)
        if (queries[counter].read == read_field)
            wear->counts[counter] = values[next++];
}

Wear nvml_wear(Nvml *nvml, void (*after_call)(const Wear *so_far, void *data), void *data) {
    Wear wear = wear_unknown;
    wear.read_usec = monotonic_usec();
    read_all_fields(nvml, &wear);
    after_call(&wear, data);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (queries[counter].read == read_field)
            continue;
        wear.counts[counter] = nvml_counter(nvml, counter);
        after_call(&wear, data);
    }

    nvmlEnableState_t current, pending;
    if (ASK(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetEccMode, nvml->card, &current, &pending))
        wear.ecc_enabled = tristate_of(current == NVML_FEATURE_ENABLED);
    wear.needs_reset = tristate_of(wear_reset_counter(&wear, false));
    return wear;
}
