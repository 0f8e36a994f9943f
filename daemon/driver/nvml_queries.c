#include <limits.h>
#include <math.h>

#include "base/string.h"
#include "driver/nvml_library.h"

/* Which GPUs there are, and finding one of them again. */

/* Asks for a string, and keeps a printable copy of it in the array `field`. */
#define ASK_STRING(nvml, need, name, device, field)                                                          \
    do {                                                                                                     \
        char raw[256] = "";                                                                                  \
        if (ASK(nvml, need, name, device, raw, sizeof raw - 1))                                              \
            COPY_PRINTABLE(field, raw);                                                                      \
    } while (0)

void nvml_driver_version(Nvml *nvml, char *version, size_t size) {
    char raw[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE + 1] = "";
    bool known = ASK(nvml, NEED_OPTIONAL, nvmlSystemGetDriverVersion, raw, sizeof raw - 1);
    copy_printable(version, size, known ? raw : "");
}

unsigned nvml_card_count(Nvml *nvml) {
    unsigned count;
    return ASK(nvml, NEED_REQUIRED, nvmlDeviceGetCount_v2, &count) ? count : 0;
}

/* An instance is named "NVIDIA A100-SXM4-40GB MIG 3g.20gb", or "… MIG 1c.3g.20gb" if it is split further. */
static const char *profile_in(const char *name) {
    const char *profile = strstr(name, "MIG ");
    if (!profile)
        return "";
    profile += strlen("MIG ");
    const char *of_gpu_instance = after_prefix(profile + strspn(profile, "0123456789"), "c.");
    return of_gpu_instance ? of_gpu_instance : profile;
}

static size_t list_instances(Nvml *nvml, nvmlDevice_t handle, const Gpu *card, Gpu *gpus) {
    size_t count = 0;
    nvmlDevice_t instance;
    for (unsigned slot = 0; nvml_next_instance(nvml, handle, &slot, &instance);) {
        Gpu gpu = *card;
        char name[MODEL_SIZE] = "";
        ASK_STRING(nvml, NEED_REQUIRED, nvmlDeviceGetUUID, instance, gpu.mig_uuid);
        ASK_STRING(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetName, instance, name);
        COPY_PRINTABLE(gpu.mig_profile, profile_in(name));
        bool is_new = ASK(nvml, NEED_REQUIRED, nvmlDeviceGetGpuInstanceId, instance, &gpu.mig_instance_id);

        /* The compute instances of one GPU instance share its memory, so the first stands for them all. */
        for (size_t i = 0; i < count; i++)
            is_new &= gpus[i].mig_instance_id != gpu.mig_instance_id;
        if (is_new)
            gpus[count++] = gpu;
    }
    return count;
}

size_t nvml_list_card(Nvml *nvml, unsigned index, Gpu gpus[INSTANCES_PER_CARD_MAX]) {
    nvmlDevice_t handle;
    nvmlPciInfo_t pci = {0};
    if (!ASK(nvml, NEED_REQUIRED, nvmlDeviceGetHandleByIndex_v2, index, &handle) ||
        !ASK(nvml, NEED_REQUIRED, nvmlDeviceGetPciInfo_v3, handle, &pci))
        return 0;

    Gpu card = {.index = index};
    pci.busId[sizeof pci.busId - 1] = '\0';
    COPY_PRINTABLE(card.pci_bus_id, pci.busId);
    ASK_STRING(nvml, NEED_REQUIRED, nvmlDeviceGetUUID, handle, card.uuid);
    /* The name is a label: a passing error must not rename every series. */
    ASK_STRING(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetName, handle, card.model);
    ASK_STRING(nvml, NEED_OPTIONAL, nvmlDeviceGetSerial, handle, card.serial);
    ASK_STRING(nvml, NEED_OPTIONAL, nvmlDeviceGetVbiosVersion, handle, card.vbios);
    ASK_STRING(nvml, NEED_OPTIONAL, nvmlDeviceGetBoardPartNumber, handle, card.part_number);
    if (!ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMinorNumber, handle, &card.minor))
        card.minor = UNKNOWN_ID;

    size_t count = nvml_in_mig_mode(nvml, handle) ? list_instances(nvml, handle, &card, gpus) : 0;
    if (count == 0)
        gpus[count++] = card;
    for (size_t i = 0; i < count; i++)
        if (!gpu_is_valid(&gpus[i]))
            fail_with(nvml->failure, REASON_DRIVER_ERROR, "NVML gives a malformed UUID, \"%s\"",
                      gpu_key(&gpus[i]));
    return failed(nvml->failure) ? 0 : count;
}

static bool has_uuid(Nvml *nvml, nvmlDevice_t device, const char *expected) {
    char uuid[UUID_SIZE] = "";
    ASK_STRING(nvml, NEED_REQUIRED, nvmlDeviceGetUUID, device, uuid);
    return equal(uuid, expected);
}

void nvml_select(Nvml *nvml, const Gpu *gpu) {
    /* By UUID it would wake every other GPU, and fail if any one of them is lost. */
    nvmlReturn_t result = NVML_RESULT(nvml, nvmlDeviceGetHandleByPciBusId_v2, gpu->pci_bus_id, &nvml->card);
    if (result == NVML_ERROR_NOT_FOUND)
        fail_with(nvml->failure, REASON_GPU_LOST, "there is no GPU at %s any more", gpu->pci_bus_id);
    if (!nvml_answered(nvml, NEED_REQUIRED, "nvmlDeviceGetHandleByPciBusId_v2", result))
        return;
    if (!has_uuid(nvml, nvml->card, gpu->uuid))
        fail_with(nvml->failure, REASON_GPU_LOST, "another GPU is at %s now", gpu->pci_bus_id);

    nvml->instance = nvml->card;
    if (!gpu_is_mig(gpu))
        return;
    bool sliced = nvml_in_mig_mode(nvml, nvml->card);
    for (unsigned slot = 0; sliced && nvml_next_instance(nvml, nvml->card, &slot, &nvml->instance);)
        if (has_uuid(nvml, nvml->instance, gpu->mig_uuid))
            return;
    fail_with(nvml->failure, REASON_UNSUPPORTED, "the MIG instance has been removed");
}

/* What the selected GPU is doing, and what state it is in. */

static double within(uint64_t value, uint64_t lowest, uint64_t highest) {
    return value >= lowest && value <= highest ? (double)value : NAN;
}

static bool memory_is_numa_node(Nvml *nvml) {
    unsigned node;
    return ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetNumaNodeId, nvml->card, &node);
}

/* From driver 580, such a card's memory need not be a NUMA node. Old drivers lack the call for the mode. */
bool nvml_has_coherent_link(Nvml *nvml) {
    /* nvmlC2cModeInfo_v1_t, which has no version. */
    unsigned is_enabled = 0;
    return memory_is_numa_node(nvml) ||
           (ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetC2cModeInfoV, nvml->card, &is_enabled) && is_enabled == 1);
}

Sharing nvml_sharing(Nvml *nvml) {
    Sharing sharing = {0};
    nvmlComputeMode_t mode;
    if (ASK(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetComputeMode, nvml->card, &mode)) {
        sharing.prohibited = mode == NVML_COMPUTEMODE_PROHIBITED;
        sharing.exclusive = mode != NVML_COMPUTEMODE_DEFAULT && !sharing.prohibited;
    }
    nvmlGpuVirtualizationMode_t virtualization;
    if (ASK(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetVirtualizationMode, nvml->card, &virtualization))
        sharing.virtual_guest = virtualization == NVML_GPU_VIRTUALIZATION_MODE_VGPU ||
                                virtualization == NVML_GPU_VIRTUALIZATION_MODE_HOST_VGPU;
    sharing.memory_is_numa_node = memory_is_numa_node(nvml);
    return sharing;
}

/* Asked with no room for entries, whose size differs between drivers: success then means none. */
static uint64_t count_processes(Nvml *nvml, const char *name,
                                __typeof__(nvml->nvmlDeviceGetComputeRunningProcesses_v2) list) {
    if (!list || failed(nvml->failure))
        return UNKNOWN_COUNT;
    unsigned count = 0;
    nvmlReturn_t result = list(nvml->instance, &count, NULL);
    if (result == NVML_ERROR_INSUFFICIENT_SIZE)
        return MAX(count, 1);
    return nvml_answered(nvml, NEED_IF_SUPPORTED, name, result) ? 0 : UNKNOWN_COUNT;
}
#define COUNT_PROCESSES(nvml, name) count_processes((nvml), #name, (nvml)->name)

static uint64_t utilization_percent(Nvml *nvml, Need need) {
    nvmlUtilization_t utilization;
    return ASK(nvml, need, nvmlDeviceGetUtilizationRates, nvml->card, &utilization) && utilization.gpu <= 100
               ? utilization.gpu
               : UNKNOWN_COUNT;
}

uint64_t nvml_utilization_percent(Nvml *nvml) {
    return utilization_percent(nvml, NEED_OPTIONAL);
}

Usage nvml_usage(Nvml *nvml) {
    Usage usage = {UNKNOWN_COUNT, UNKNOWN_COUNT, UNKNOWN_COUNT, UNKNOWN_COUNT, UNKNOWN_COUNT};
    usage.compute_processes = COUNT_PROCESSES(nvml, nvmlDeviceGetComputeRunningProcesses_v2);
    uint64_t clients = COUNT_PROCESSES(nvml, nvmlDeviceGetMPSComputeRunningProcesses_v2);
    if (count_is_positive(clients))
        usage.compute_processes =
            clients + (count_is_positive(usage.compute_processes) ? usage.compute_processes : 0);

    usage.graphics_processes = COUNT_PROCESSES(nvml, nvmlDeviceGetGraphicsRunningProcesses_v2);
    if (count_is_positive(usage.graphics_processes))
        usage.utilization_percent = utilization_percent(nvml, NEED_IF_SUPPORTED);

    /* Version 1 counts the driver's own reserve as used. */
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    if (ASK(nvml, NEED_IF_SUPPORTED, nvmlDeviceGetMemoryInfo_v2, nvml->instance, &memory)) {
        usage.used_bytes = unless_sentinel(memory.used);
        usage.free_bytes = unless_sentinel(memory.free);
    }
    return usage;
}

static double hertz_of(unsigned megahertz) {
    return 1e6 * within(megahertz, 1, 100000);
}

static double clock_hertz(Nvml *nvml, nvmlClockType_t type) {
    unsigned megahertz;
    return ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetClockInfo, nvml->card, type, &megahertz)
               ? hertz_of(megahertz)
               : NAN;
}

double nvml_peak_memory_clock_hertz(Nvml *nvml) {
    unsigned megahertz;
    return ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMaxClockInfo, nvml->card, NVML_CLOCK_MEM, &megahertz)
               ? hertz_of(megahertz)
               : NAN;
}

double nvml_memory_clock_hertz(Nvml *nvml) {
    return clock_hertz(nvml, NVML_CLOCK_MEM);
}

Conditions nvml_conditions(Nvml *nvml) {
    static const unsigned long long throttle_bits[THROTTLE_COUNT] = {
        [THROTTLE_POWER_CAP] = 0x4,
        [THROTTLE_POWER_BRAKE] = 0x80,
        [THROTTLE_THERMAL] = 0x20 | 0x40, /* by software, by hardware */
        [THROTTLE_HARDWARE] = 0x8,
    };
    Conditions conditions = conditions_unknown;
    unsigned long long reasons;
    if (ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetCurrentClocksThrottleReasons, nvml->card, &reasons) &&
        unless_sentinel(reasons) != UNKNOWN_COUNT) {
        for (size_t i = 0; i < THROTTLE_COUNT; i++)
            conditions.throttled[i] = tristate_of(reasons & throttle_bits[i]);
        /* Application clocks, and sync boost. */
        conditions.clock_is_set = tristate_of(reasons & (0x2 | 0x10));
    }
    conditions.memory_clock_hertz = clock_hertz(nvml, NVML_CLOCK_MEM);
    conditions.sm_clock_hertz = clock_hertz(nvml, NVML_CLOCK_SM);

    /* A card without the sensor may answer 0. */
    unsigned celsius;
    if (ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetTemperature, nvml->card, NVML_TEMPERATURE_GPU, &celsius))
        conditions.gpu_celsius = within(celsius, 1, CELSIUS_MAX);
    uint64_t memory_celsius;
    nvml_read_fields(nvml, NEED_OPTIONAL, &(nvmlFieldValue_t){.fieldId = NVML_FI_DEV_MEMORY_TEMP},
                     &memory_celsius, 1);
    conditions.memory_celsius = within(memory_celsius, 1, CELSIUS_MAX);
    return conditions;
}

Link nvml_link(Nvml *nvml) {
    Link link;
    bool known =
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetCurrPcieLinkGeneration, nvml->card, &link.generation) &&
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetCurrPcieLinkWidth, nvml->card, &link.width) &&
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMaxPcieLinkGeneration, nvml->card, &link.best_generation) &&
        ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMaxPcieLinkWidth, nvml->card, &link.best_width);
    return known && link.best_generation <= 16 && link.best_width <= 32 &&
                   link.generation <= link.best_generation && link.width <= link.best_width
               ? link
               : (Link){0};
}

int nvml_numa_node(Nvml *nvml) {
    unsigned long nodes[16] = {0};
    if (!ASK(nvml, NEED_OPTIONAL, nvmlDeviceGetMemoryAffinity, nvml->card, ARRAY_SIZE(nodes), nodes,
             NVML_AFFINITY_SCOPE_NODE))
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
        if (nodes[i])
            return (int)(i * sizeof *nodes * CHAR_BIT) + __builtin_ctzl(nodes[i]);
    return -1;
}
