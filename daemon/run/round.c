#include "run/round.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/string.h"
#include "run/inventory_cache.h"
#include "run/kubelet.h"

/* The part of a round that is on one GPU. */
typedef struct GpuSlot {
    Round *round;
    WorkerRequest *request;
    GpuResult gpu_result;
    Collector collector;
    Failure skip_reason;
    WorkerProcess *worker;
    bool is_over;
} GpuSlot;

struct Round {
    RoundSetup setup;
    WorkerRequest *listing_request;
    Inventory inventory;
    Collector listing;
    WorkerProcess *listing_worker;
    Kubelet *kubelet;          /* NULL if there is none to ask */
    bool kubelet_has_answered; /* or has failed to */
    Failure stopped;
    GpuSlot **slots;
    size_t slot_count;
};

static WorkerProcess *start_worker(Round *round, WorkerRequest *request, Collector *collector,
                                   void (*ended)(void *), void *data) {
    const RoundSetup *setup = &round->setup;
    return worker_process_start(&(WorkerProcessSetup){setup->event, setup->runtime, setup->ignores_holds,
                                                      request, collector, ended, data});
}

static void finish_slot(GpuSlot *slot) {
    worker_process_free(STEAL(slot->worker));
    slot->is_over = true;
    slot->round->setup.gpu_ended(slot->round->setup.data, slot->request, &slot->gpu_result);
    gpu_result_clear(&slot->gpu_result);
}

/* The instances of a card share its lock, and their time must not run while they wait for each other. */
static bool card_is_in_use(const Round *round, const Gpu *gpu) {
    FOR_EACH(other, round->slots, round->slot_count) {
        if ((*other)->worker && equal((*other)->request->gpu.uuid, gpu->uuid))
            return true;
    }
    return false;
}

static void on_worker_ended(void *data);

/* With a kubelet, a worker starts only upon an answer that has just come. */
static void start_slot(GpuSlot *slot, const KubeletAnswer *answer) {
    Round *round = slot->round;
    if (round->kubelet && !answer) {
        kubelet_ask(round->kubelet);
        return;
    }
    if (answer && failed(&answer->failure)) {
        slot->skip_reason = answer->failure;
        return;
    }
    if (answer)
        slot->request->pod = allocations_find(answer->allocations, round->setup.monitor_pods,
                                              &round->inventory, &slot->request->gpu);
    slot->worker = start_worker(round, slot->request, &slot->collector, on_worker_ended, slot);
}

static void advance(Round *round, const KubeletAnswer *answer) {
    /* A GPU that gets no worker, such as a lost one, needs an answer too: its alert names the job. */
    if (round->kubelet && !round->kubelet_has_answered && round->slot_count > 0 && !failed(&round->stopped)) {
        kubelet_ask(round->kubelet);
        return;
    }
    bool all_over = true;
    FOR_EACH(entry, round->slots, round->slot_count) {
        GpuSlot *slot = *entry;
        bool is_next = !slot->is_over && !slot->worker;
        if (is_next && !failed(&slot->skip_reason) && !card_is_in_use(round, &slot->request->gpu))
            start_slot(slot, answer);
        if (is_next && failed(&slot->skip_reason)) {
            collector_finish(&slot->collector, &slot->skip_reason, wall_usec());
            finish_slot(slot);
        }
        all_over &= slot->is_over;
    }
    if (all_over)
        round->setup.ended(round->setup.data);
}

static void on_worker_ended(void *data) {
    GpuSlot *slot = data;
    finish_slot(slot);
    advance(slot->round, NULL);
}

/* A kubelet that falls silent stops no worker, since each still watches for processes, but lets none start.
 */
static void on_kubelet_answered(void *data, const KubeletAnswer *answer) {
    Round *round = data;
    round->kubelet_has_answered = true;
    FOR_EACH(slot, round->slots, round->slot_count) {
        if (answer->allocations && !(*slot)->is_over)
            allocations_list(answer->allocations, &round->inventory, &(*slot)->request->gpu,
                             &(*slot)->gpu_result.containers);
        if (!(*slot)->worker)
            continue;
        Failure why = {0};
        if (!answer->allocations && !(*slot)->gpu_result.had_worker) {
            why = answer->failure;
        } else if (answer->allocations && (*slot)->request->pod.match == POD_NONE) {
            PodAllocation pod = allocations_find(answer->allocations, round->setup.monitor_pods,
                                                 &round->inventory, &(*slot)->request->gpu);
            why = pod_allocation_skip(&pod);
        }
        if (failed(&why))
            worker_process_stop((*slot)->worker, &why);
    }
    advance(round, answer);
}

static void on_wrong_value(void *data, size_t probe_index) {
    const GpuSlot *slot = data;
    const RoundSetup *setup = &slot->round->setup;
    setup->wrong_value_seen(setup->data, slot->request, probe_index,
                            &slot->gpu_result.results[probe_index].summary);
}

void round_add_gpu(Round *round, WorkerRequest *request, const Failure *skip_reason) {
    GpuSlot *slot = NEW(GpuSlot);
    gpu_result_start(&slot->gpu_result, request->probe_count);
    *ARRAY_APPEND(round->slots, round->slot_count) = slot;
    slot->round = round;
    slot->request = request;
    slot->skip_reason = failed(&round->stopped) ? round->stopped : *skip_reason;
    slot->gpu_result.was_held = skip_reason->reason == REASON_HELD;
    slot->collector = (Collector){.request = request,
                                  .catalog = round->setup.catalog,
                                  .gpu_result = &slot->gpu_result,
                                  .wrong_value_seen = on_wrong_value,
                                  .data = slot};
}

static void on_listing_ended(void *data);

static void start_listing(Round *round) {
    round->listing_request->timeout_usec = round->setup.listing_timeout_usec;
    round->listing = (Collector){.request = round->listing_request, .inventory = &round->inventory};
    round->listing_worker =
        start_worker(round, round->listing_request, &round->listing, on_listing_ended, round);
}

/* A card that hung or crashed the worker has hidden those after it: list again, from the next one. */
static bool list_the_rest(Round *round) {
    const Inventory *inventory = &round->inventory;
    Reason reason = inventory->failure.reason;
    if (failed(&round->stopped) || inventory->broken_count == 0 || !is_error(&inventory->failure) ||
        reason == REASON_STUCK)
        return false;
    const BrokenCard *last = &inventory->broken[inventory->broken_count - 1];
    if (last->index != round->listing.open_index || last->failure.reason != reason ||
        round->listing_request->skipped_cards[last->index])
        return false;

    memset(round->listing_request->skipped_cards, true, last->index + 1);
    start_listing(round);
    return true;
}

static void on_listing_ended(void *data) {
    Round *round = data;
    worker_process_free(STEAL(round->listing_worker));
    if (list_the_rest(round))
        return;

    /* If this fails, `hold` holds every GPU. */
    if (!failed(&round->inventory.failure))
        inventory_cache_save(round->setup.runtime, &round->inventory);
    round->setup.listed(round->setup.data, &round->inventory);
    advance(round, NULL);
}

Round *round_start(const RoundSetup *setup) {
    Round *round = NEW(Round);
    round->setup = *setup;
    round->listing_request = allocate(1, worker_request_size(0));
    *round->listing_request = (WorkerRequest){.lists_gpus = true, .asks_cuda = setup->asks_cuda};

    if (setup->kubelet_socket[0])
        round->kubelet = kubelet_new(setup->event, setup->kubelet_socket, on_kubelet_answered, round);
    start_listing(round);
    return round;
}

void round_stop(Round *round, const Gpu *gpu, const Failure *why) {
    if (!gpu)
        round->stopped = *why;
    if (!gpu && round->listing_worker)
        worker_process_stop(round->listing_worker, why);
    else if (!gpu && round->kubelet)
        kubelet_give_up(round->kubelet);
    FOR_EACH(entry, round->slots, round->slot_count) {
        GpuSlot *slot = *entry;
        if (gpu && !equal(gpu_key(gpu), gpu_key(&slot->request->gpu)))
            continue;
        if (slot->worker)
            worker_process_stop(slot->worker, why);
        else
            fail_with(&slot->skip_reason, why->reason, "%s", why->message);
    }
}

double round_progress(const Round *round) {
    double total = 0;
    FOR_EACH(entry, round->slots, round->slot_count) {
        const GpuSlot *slot = *entry;
        double probes = slot->collector.is_open ? slot->collector.progress : 0;
        FOR_EACH(result, slot->gpu_result.results, slot->gpu_result.result_count) {
            probes += result->wall_usec != 0;
        }
        total += slot->is_over ? 1 : probes / (double)MAX(slot->request->probe_count, 1);
    }
    return round->slot_count ? total / (double)round->slot_count : 0;
}

void round_free(Round *round) {
    if (!round)
        return;
    FOR_EACH(entry, round->slots, round->slot_count) {
        worker_process_free((*entry)->worker);
        gpu_result_clear(&(*entry)->gpu_result);
        free((*entry)->request);
        free(*entry);
    }
    free(round->slots);
    worker_process_free(round->listing_worker);
    kubelet_free(round->kubelet);
    inventory_clear(&round->inventory);
    free(round->listing_request);
    free(round);
}
