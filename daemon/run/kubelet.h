/* Asks the kubelet what it has allocated: on demand, and then every second until it is freed. */
#pragma once

#include <stddef.h>
#include <systemd/sd-event.h>

#include "model/inventory.h"
#include "model/pod.h"

typedef struct Kubelet__Listing Allocations;

/* NULL if the message is not such a list. */
Allocations *allocations_parse(const uint8_t *message, size_t length);
void allocations_free(Allocations *allocations);

/* The pod that has the GPU, or may have it. The claims of `monitors` do not count. */
PodAllocation allocations_find(const Allocations *allocations, const PodPatterns *monitors,
                               const Inventory *inventory, const Gpu *gpu);
/* Replaces `containers` with those that surely have the GPU. */
void allocations_list(const Allocations *allocations, const Inventory *inventory, const Gpu *gpu,
                      Containers *containers);

typedef struct Kubelet Kubelet;

typedef struct KubeletAnswer {
    const Allocations *allocations; /* NULL with a failure */
    Failure failure;
} KubeletAnswer;

/* Always called from the event loop, and never from within a call below. It may free the Kubelet. */
typedef void KubeletAnswered(void *data, const KubeletAnswer *answer);

/* The path must outlive it. */
Kubelet *kubelet_new(sd_event *event, const char *socket_path, KubeletAnswered *answered, void *data);
/* Unless a question is under way. */
void kubelet_ask(Kubelet *kubelet);
/* Ends such a question as if its time had run out. */
void kubelet_give_up(Kubelet *kubelet);
void kubelet_free(Kubelet *kubelet);
