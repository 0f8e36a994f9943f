#include "run/kubelet.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "pod_resources.pb-c.h"
#include "run/grpc.h"
#include "run/process_setup.h"

#define UUID_LENGTH (sizeof "GPU-00000000-0000-0000-0000-000000000000" - 1)

typedef enum Match {
    MATCH_NOT,
    MATCH_SURELY,
    MATCH_PERHAPS,
} Match;

Allocations *allocations_parse(const uint8_t *message, size_t length) {
    return kubelet__listing__unpack(NULL, length, message);
}

void allocations_free(Allocations *allocations) {
    kubelet__listing__free_unpacked(allocations, NULL);
}

/* What follows it names a share, as "::2" does under time-slicing and MPS. */
static bool starts_with_uuid(const char *id) {
    if (!after_prefix(id, "GPU-") && !after_prefix(id, "MIG-"))
        return false;
    size_t length = strlen("GPU-");
    while (length < UUID_LENGTH && (isxdigit((unsigned char)id[length]) || id[length] == '-'))
        length++;
    return length == UUID_LENGTH;
}

/* GKE's plug-in writes "nvidia3", or "nvidia3/gi7" for a MIG instance, and "/vgpu1" after either for a share.
 */
static Match match_device_node(const char *id, const Gpu *gpu) {
    const char *rest = after_prefix(id, "nvidia");
    uint64_t minor, instance;
    if (!rest || !scan_digits(&rest, UNKNOWN_ID, &minor) || (*rest && *rest != '/') ||
        gpu->minor == UNKNOWN_ID)
        return MATCH_PERHAPS;
    rest = after_prefix(rest, "/gi");
    bool is_other_instance = rest && gpu_is_mig(gpu) && scan_digits(&rest, UNKNOWN_ID, &instance) &&
                             instance != gpu->mig_instance_id;
    return minor == gpu->minor && !is_other_instance ? MATCH_SURELY : MATCH_NOT;
}

/* Of the compute instances that share one GPU instance's memory, the inventory has only the first. */
static bool is_unlisted_instance(const char *id, const Inventory *inventory) {
    FOR_EACH(listed, inventory->gpus, inventory->gpu_count) {
        if (after_prefix(id, gpu_key(listed)))
            return false;
    }
    return after_prefix(id, "MIG-");
}

static Match match(const char *resource, const char *id, const Inventory *inventory, const Gpu *gpu) {
    if (starts_with_uuid(id))
        return after_prefix(id, gpu->uuid) || after_prefix(id, gpu_key(gpu)) ? MATCH_SURELY
               : gpu_is_mig(gpu) && is_unlisted_instance(id, inventory)      ? MATCH_PERHAPS
                                                                             : MATCH_NOT;
    /* NVIDIA's network cards are under the same domain. */
    bool is_gpu = after_prefix(resource, "nvidia.com/gpu") || after_prefix(resource, "nvidia.com/mig");
    return is_gpu ? match_device_node(id, gpu) : MATCH_NOT;
}

static PodAllocation allocation_to(const Kubelet__Pod *pod, PodMatch pod_match, const char *device) {
    PodAllocation allocation = {.match = pod_match, .quoted_device = format_quoted(device)};
    COPY_PRINTABLE(allocation.space, pod->space);
    COPY_PRINTABLE(allocation.name, pod->name);
    return allocation;
}

/* Keeps the first certain match, or else the first possible one. */
static void search_container(const Kubelet__Pod *pod, const Kubelet__Container *container,
                             const Inventory *inventory, const Gpu *gpu, PodAllocation *best) {
    FOR_EACH(devices, container->devices, container->n_devices) {
        FOR_EACH(id, (*devices)->ids, (*devices)->n_ids) {
            Match found = match((*devices)->resource, *id, inventory, gpu);
            if (found == MATCH_SURELY && best->match != POD_HAS_GPU)
                *best = allocation_to(pod, POD_HAS_GPU, *id);
            else if (found == MATCH_PERHAPS && best->match == POD_NONE)
                *best = allocation_to(pod, POD_HAS_UNKNOWN_DEVICE, *id);
        }
    }
}

/* The claim's driver chooses a claimed device's name, which is not a UUID. */
static bool claims_a_gpu(const Kubelet__Container *container) {
    FOR_EACH(claim, container->claims, container->n_claims) {
        FOR_EACH(device, (*claim)->devices, (*claim)->n_devices) {
            if (equal((*device)->driver, CLAIM_DRIVER))
                return true;
        }
    }
    return false;
}

/* A monitor claims every GPU with admin access, which leaves them free for jobs. The kubelet lists such a
 * claim like any other, so only the pod's name can tell. */
static bool is_monitor(const Kubelet__Pod *pod, const PodPatterns *monitors) {
    static const char *const of_gpu_operator[] = {"nvidia-dcgm-exporter-dra-", "nvidia-dcgm-dra-",
                                                  "nvidia-dra-validator-"};
    FOR_EACH(prefix, of_gpu_operator, ARRAY_SIZE(of_gpu_operator)) {
        if (after_prefix(pod->name, *prefix))
            return true;
    }
    char path[sizeof(Container)];
    snprintf(path, sizeof path, "%s/%s", pod->space, pod->name);
    for (size_t i = 0; i < monitors->count; i++) {
        if (fnmatch(monitors->items[i], path, 0) == 0)
            return true;
    }
    return false;
}

PodAllocation allocations_find(const Allocations *allocations, const PodPatterns *monitors,
                               const Inventory *inventory, const Gpu *gpu) {
    PodAllocation best = {POD_NONE};
    FOR_EACH(pod, allocations->pods, allocations->n_pods) {
        FOR_EACH(container, (*pod)->containers, (*pod)->n_containers) {
            search_container(*pod, *container, inventory, gpu, &best);
            if (best.match == POD_HAS_GPU)
                return best;
            if (best.match == POD_NONE && claims_a_gpu(*container) && !is_monitor(*pod, monitors))
                best = allocation_to(*pod, POD_HAS_CLAIM, "");
        }
    }
    return best;
}

/* Names that are cut or made printable can become equal, and a scrape must not have a series twice. */
static void add_container(Containers *containers, const Kubelet__Pod *pod,
                          const Kubelet__Container *container) {
    Container named = {""};
    COPY_PRINTABLE(named.space, pod->space);
    COPY_PRINTABLE(named.pod, pod->name);
    COPY_PRINTABLE(named.name, container->name);
    FOR_EACH(known, containers->items, containers->count) {
        if (equal(known->space, named.space) && equal(known->pod, named.pod) &&
            equal(known->name, named.name))
            return;
    }
    if (containers->count < CONTAINERS_MAX)
        *ARRAY_APPEND(containers->items, containers->count) = named;
}

void allocations_list(const Allocations *allocations, const Inventory *inventory, const Gpu *gpu,
                      Containers *containers) {
    free(STEAL(containers->items));
    containers->count = 0;
    FOR_EACH(pod, allocations->pods, allocations->n_pods) {
        FOR_EACH(container, (*pod)->containers, (*pod)->n_containers) {
            PodAllocation found = {POD_NONE};
            search_container(*pod, *container, inventory, gpu, &found);
            if (found.match == POD_HAS_GPU)
                add_container(containers, *pod, *container);
        }
    }
}

#define LIST_METHOD "/v1.PodResourcesLister/List"
#define PATIENCE_USEC (5 * USEC_PER_SEC)
/* So that a long probe, or one that waits for its turn, can give way before a new pod has started. */
#define INTERVAL_USEC USEC_PER_SEC

struct Kubelet {
    sd_event *event;
    const char *socket_path;
    KubeletAnswered *answered;
    void *data;
    GrpcCall *call;
    sd_event_source *timer; /* the call's deadline; without a call, the time for the next */
    bool is_given_up;
};

DEFINE_CLEANUP(Allocations, allocations_free)

static void on_call_ended(void *data, const uint8_t *message, size_t length, const Error *error) {
    Kubelet *kubelet = data;
    AUTO(allocations_free_at) Allocations *allocations = error ? NULL : allocations_parse(message, length);
    KubeletAnswer answer = {allocations};
    if (!allocations)
        fail_with(&answer.failure, REASON_NO_KUBELET, "the kubelet at %s: %s", kubelet->socket_path,
                  error ? error->message : "its answer is not a list of pods");
    grpc_call_free(STEAL(kubelet->call));
    kubelet->is_given_up = false;
    sd_event_source_set_time(kubelet->timer, monotonic_usec() + INTERVAL_USEC);
    kubelet->answered(kubelet->data, &answer);
}

static int on_timer(sd_event_source *timer, UNUSED uint64_t usec, void *data) {
    Kubelet *kubelet = data;
    Error error;
    int r = kubelet->call || kubelet->is_given_up
                ? FAIL(&error, -ETIMEDOUT, "no answer within %s", format_duration(PATIENCE_USEC).text)
                : grpc_call(kubelet->event, kubelet->socket_path, LIST_METHOD, on_call_ended, kubelet,
                            &kubelet->call, &error);
    if (r < 0)
        on_call_ended(kubelet, NULL, 0, &error);
    else
        sd_event_source_set_time(timer, monotonic_usec() + PATIENCE_USEC);
    return 0;
}

void kubelet_ask(Kubelet *kubelet) {
    if (!kubelet->call)
        sd_event_source_set_time(kubelet->timer, 0);
}

void kubelet_give_up(Kubelet *kubelet) {
    kubelet->is_given_up = true;
    sd_event_source_set_time(kubelet->timer, 0);
}

Kubelet *kubelet_new(sd_event *event, const char *socket_path, KubeletAnswered *answered, void *data) {
    Kubelet *kubelet = NEW(Kubelet);
    *kubelet = (Kubelet){event, socket_path, answered, data};
    kubelet->timer = timer_new(event, USEC_NEVER, 1, on_timer, kubelet);
    return kubelet;
}

void kubelet_free(Kubelet *kubelet) {
    if (!kubelet)
        return;
    grpc_call_free(kubelet->call);
    sd_event_source_disable_unref(kubelet->timer);
    free(kubelet);
}
