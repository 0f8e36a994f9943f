#include "run/round_request.h"

#include "base/memory.h"
#include "judge/apply_result.h"
#include "judge/baselines.h"
#include "judge/discovery.h"
#include "judge/findings.h"
#include "run/inventory_cache.h"
#include "run/kubelet.h"
#include "run/worker_process.h"

/* Listing takes only a moment even on a cold driver, so a schedule's long timeout need not apply. */
#define LISTING_TIMEOUT_MAX_USEC USEC_PER_MINUTE

/* The part of a round that is on one GPU. */
typedef struct GpuSlot {
    RoundRequest *request;
    WorkerRequest *work;
    GpuResult gpu_result;
    Collector collector;
    Failure skip_reason;
    WorkerProcess *worker;
    bool is_over;
} GpuSlot;

struct RoundRequest {
    RoundEnvironment *environment;
    Config *config; /* it owns the schedule */
    RoundRequestSetup setup;
    Selection gpus, held;
    bool all_held, was_interrupted, is_misnamed;
    Error misnamed;
    uint64_t first_round;
    unsigned round_count;

    /* Of the present round. */
    RoundInfo info;
    Retests retests; /* empty if the round runs all of the schedule's probes */
    WorkerRequest *listing_work;
    Inventory inventory;
    Collector listing;
    WorkerProcess *listing_worker;
    Kubelet *kubelet;          /* NULL if there is none to ask */
    bool kubelet_has_answered; /* or has failed to */
    GpuSlot **slots;
    size_t slot_count;
};

static uint32_t index_of_kind(const Catalog *catalog, const ProbeSpec *spec) {
    uint32_t index = 0;
    while (catalog->specs[index] != spec)
        index++;
    return index;
}

/* Any probe makes the driver show the GPU at work, and so retests a suspicion about the GPU as a whole. */
static size_t first_short_probe(const Schedule *schedule) {
    size_t i = 0;
    while (i < schedule->probe_count &&
           probe_long_usec(schedule->probes[i]->spec, schedule->probes[i]->options))
        i++;
    return i;
}

static WorkerRequest *worker_request_for(const RoundRequest *request, const GpuState *state) {
    const Schedule *schedule = request->setup.schedule;
    WorkerRequest *work = allocate(1, worker_request_size(schedule->probe_count));
    const GuardSettings *guard = &request->config->guard;
    *work = (WorkerRequest){
        .gpu = state->gpu,
        .when = request->setup.when,
        .guard = *guard,
        .settling = job_watch_settling(
            &state->seen.job, request->setup.waives_settling ? 0 : guard->settle_usec, monotonic_usec()),
        .allow_exclusive = schedule->allow_exclusive,
        .explain = request->setup.explains,
        .quarantined = state->stored.quarantined,
        .tolerates_past_errors = findings_tolerate_past_errors(&request->config->health),
        .dram_peak = config_dram_peak(request->config, &state->gpu),
        .launch_wall_usec = request->setup.launch_wall_usec,
        .timeout_usec = schedule->timeout_usec,
    };
    bool retests_gpu = retests_include(&request->retests, state, WHOLE_GPU);
    /* A job keeps its GPU at work, so that retest only asks the driver. */
    size_t for_whole_gpu =
        retests_gpu && state->seen.occupancy.busy != TRISTATE_YES ? first_short_probe(schedule) : SIZE_MAX;
    /* Looks that follow each other at once would all meet the same brief slowdown. */
    work->waits_before_looking = retests_gpu && request->setup.is_prompt;
    for (size_t i = 0; i < schedule->probe_count; i++) {
        const Probe *probe = schedule->probes[i];
        bool is_retest = retests_include(&request->retests, state, probe->name);
        if (request->retests.count > 0 && !is_retest && i != for_whole_gpu)
            continue;
        RequestedProbe *added = &work->probes[work->probe_count++];
        added->kind = index_of_kind(request->environment->judge->snapshot.catalog, probe->spec);
        added->position = (uint32_t)i;
        memcpy(added->options, probe->options, sizeof added->options);
        baseline_values(state, probe, added->baselines, SENT_BASELINES);
        /* Retests can follow each other so closely that one burst of traffic would slow them all. */
        work->waits_before_looking |= is_retest && probe->spec->flags & PROBE_MISTAKES_OTHER_TRAFFIC;
        work->long_usec += probe_long_usec(probe->spec, probe->options);
    }
    work->timeout_usec += work->long_usec;
    return work;
}

/* Why a known GPU gets no worker. If the inventory is incomplete, the GPU's own worker finds out what is
 * wrong. */
static Failure skip_reason_for(const Inventory *inventory, const Gpu *gpu) {
    Failure failure = {0};
    if (inventory_is_complete(inventory) && !inventory_find(inventory, gpu_key(gpu)))
        fail_with(&failure, REASON_GPU_LOST, "the driver no longer lists it");
    else if (!is_error(&inventory->failure) ||
             (!inventory->driver_answered && inventory->failure.reason != REASON_STUCK))
        failure = inventory->failure;
    return failure;
}

static View view_of(const RoundRequest *request) {
    const Schedule *schedule = request->setup.schedule;
    return (View){{&schedule->gpus, &request->gpus},
                  schedule->probes,
                  schedule->probe_count,
                  request->first_round,
                  request->setup.when};
}

static WorkerProcess *start_worker(const RoundRequest *request, WorkerRequest *work, Collector *collector,
                                   void (*ended)(void *), void *data) {
    const RoundEnvironment *environment = request->environment;
    return worker_process_start(&(WorkerProcessSetup){environment->event, environment->runtime,
                                                      request->setup.ignores_holds, work, collector, ended,
                                                      data});
}

static void finish_slot(GpuSlot *slot) {
    RoundRequest *request = slot->request;
    const WorkerRequest *work = slot->work;
    GpuResult *result = &slot->gpu_result;
    worker_process_free(STEAL(slot->worker));
    slot->is_over = true;

    Error error;
    if (result->was_held && selection_add(&request->held, gpu_key(&work->gpu), &error) < 0)
        request->all_held = true;
    const Probe *probes[PROBES_MAX];
    for (size_t i = 0; i < work->probe_count; i++)
        probes[i] = request->setup.schedule->probes[work->probes[i].position];
    apply_gpu_result(request->environment->judge, &request->info, &work->gpu, probes, result, instant_now());
    if (request->environment->results)
        results_add_gpu(request->environment->results, &work->gpu, probes, result);
    gpu_result_clear(result);
}

/* The instances of a card share its lock, and their time must not run while they wait for each other. */
static bool card_is_in_use(const RoundRequest *request, const Gpu *gpu) {
    FOR_EACH(other, request->slots, request->slot_count) {
        if ((*other)->worker && equal((*other)->work->gpu.uuid, gpu->uuid))
            return true;
    }
    return false;
}

static void on_worker_ended(void *data);

/* With a kubelet, a worker starts only upon an answer that has just come. */
static void start_slot(GpuSlot *slot, const KubeletAnswer *answer) {
    RoundRequest *request = slot->request;
    if (request->kubelet && !answer) {
        kubelet_ask(request->kubelet);
        return;
    }
    if (answer && failed(&answer->failure)) {
        slot->skip_reason = answer->failure;
        return;
    }
    if (answer)
        slot->work->pod = allocations_find(answer->allocations, &request->config->monitor_pods,
                                           &request->inventory, &slot->work->gpu);
    slot->worker = start_worker(request, slot->work, &slot->collector, on_worker_ended, slot);
}

static void end_round(RoundRequest *request);

static void advance(RoundRequest *request, const KubeletAnswer *answer) {
    /* A GPU that gets no worker, such as a lost one, needs an answer too: its alert names the job. */
    if (request->kubelet && !request->kubelet_has_answered && request->slot_count > 0 &&
        !request->was_interrupted) {
        kubelet_ask(request->kubelet);
        return;
    }
    bool all_over = true;
    FOR_EACH(entry, request->slots, request->slot_count) {
        GpuSlot *slot = *entry;
        bool is_next = !slot->is_over && !slot->worker;
        if (is_next && !failed(&slot->skip_reason) && !card_is_in_use(request, &slot->work->gpu))
            start_slot(slot, answer);
        if (is_next && failed(&slot->skip_reason)) {
            collector_finish(&slot->collector, &slot->skip_reason, wall_usec());
            finish_slot(slot);
        }
        all_over &= slot->is_over;
    }
    if (all_over)
        end_round(request);
}

static void on_worker_ended(void *data) {
    GpuSlot *slot = data;
    finish_slot(slot);
    advance(slot->request, NULL);
}

/* A kubelet that falls silent stops no worker, since each still watches for processes, but lets none start.
 */
static void on_kubelet_answered(void *data, const KubeletAnswer *answer) {
    RoundRequest *request = data;
    request->kubelet_has_answered = true;
    FOR_EACH(slot, request->slots, request->slot_count) {
        if (answer->allocations && !(*slot)->is_over)
            allocations_list(answer->allocations, &request->inventory, &(*slot)->work->gpu,
                             &(*slot)->gpu_result.containers);
        if (!(*slot)->worker)
            continue;
        Failure why = {0};
        if (!answer->allocations && !(*slot)->gpu_result.had_worker) {
            why = answer->failure;
        } else if (answer->allocations && (*slot)->work->pod.match == POD_NONE) {
            PodAllocation pod = allocations_find(answer->allocations, &request->config->monitor_pods,
                                                 &request->inventory, &(*slot)->work->gpu);
            why = pod_allocation_skip(&pod);
        }
        if (failed(&why))
            worker_process_stop((*slot)->worker, &why);
    }
    advance(request, answer);
}

static void on_wrong_value(void *data, size_t probe_index) {
    const GpuSlot *slot = data;
    const RoundRequest *request = slot->request;
    const WorkerRequest *work = slot->work;
    const Probe *probe = request->setup.schedule->probes[work->probes[probe_index].position];
    /* The run is still going on, so only its wrong values are known. */
    const RunSummary *summary = &slot->gpu_result.results[probe_index].summary;
    Result so_far = {wall_usec(), summary_of(&(Failure){0})};
    so_far.summary.data_errors = summary->data_errors;
    so_far.summary.wrong = summary->wrong;
    so_far.summary.places = summary->places;

    apply_wrong_values(request->environment->judge, &request->info, &work->gpu, probe, &so_far);
    if (request->environment->results)
        results_add_wrong_values(request->environment->results, &work->gpu, probe, &so_far);
    request->environment->judged(request->environment->data);
}

/* Takes the work, which is from malloc. */
static void add_slot(RoundRequest *request, WorkerRequest *work) {
    GpuSlot *slot = NEW(GpuSlot);
    *ARRAY_APPEND(request->slots, request->slot_count) = slot;
    *slot = (GpuSlot){request, work, .skip_reason = skip_reason_for(&request->inventory, &work->gpu)};
    gpu_result_start(&slot->gpu_result, work->probe_count);
    slot->gpu_result.was_held = slot->skip_reason.reason == REASON_HELD;
    slot->collector = (Collector){.request = work,
                                  .catalog = request->environment->judge->snapshot.catalog,
                                  .gpu_result = &slot->gpu_result,
                                  .wrong_value_seen = on_wrong_value,
                                  .data = slot};
}

static void choose_gpus(RoundRequest *request) {
    const Inventory *inventory = &request->inventory;
    const Snapshot *snapshot = &request->environment->judge->snapshot;
    bool is_prompt = request->setup.is_prompt;
    discovery_apply(request->environment->judge, inventory, monotonic_usec());
    if (request->environment->results)
        results_note_inventory(request->environment->results, inventory);
    request->environment->listed(request->environment->monitor, inventory);
    request->all_held |= inventory->failure.reason == REASON_HELD;
    View view = view_of(request);
    if (is_prompt && inventory_is_complete(inventory))
        request->is_misnamed = view_check_names(&view, snapshot, &request->gpus, &request->misnamed) < 0;
    for (size_t i = 0; i < snapshot->gpu_count && !request->is_misnamed; i++) {
        const GpuState *state = snapshot->gpus[i];
        if (!view_shows_gpu(&view, state) ||
            (!is_prompt && monotonic_usec() < state->scheduled.backed_off_until_usec))
            continue;
        AUTO_FREE WorkerRequest *work = worker_request_for(request, state);
        if (work->probe_count > 0 || retests_include(&request->retests, state, WHOLE_GPU))
            add_slot(request, STEAL(work));
    }
}

static void on_listing_ended(void *data);

static void start_listing(RoundRequest *request) {
    request->listing_work->timeout_usec =
        MIN(request->setup.schedule->timeout_usec, LISTING_TIMEOUT_MAX_USEC);
    request->listing = (Collector){.request = request->listing_work, .inventory = &request->inventory};
    request->listing_worker =
        start_worker(request, request->listing_work, &request->listing, on_listing_ended, request);
}

/* A card that hung or crashed the worker has hidden those after it: list again, from the next one. */
static bool list_the_rest(RoundRequest *request) {
    const Inventory *inventory = &request->inventory;
    Reason reason = inventory->failure.reason;
    if (request->was_interrupted || inventory->broken_count == 0 || !is_error(&inventory->failure) ||
        reason == REASON_STUCK)
        return false;
    const BrokenCard *last = &inventory->broken[inventory->broken_count - 1];
    if (last->index != request->listing.open_index || last->failure.reason != reason ||
        request->listing_work->skipped_cards[last->index])
        return false;

    memset(request->listing_work->skipped_cards, true, last->index + 1);
    start_listing(request);
    return true;
}

static void on_listing_ended(void *data) {
    RoundRequest *request = data;
    worker_process_free(STEAL(request->listing_worker));
    if (list_the_rest(request))
        return;

    /* If this fails, `hold` holds every GPU. */
    if (!failed(&request->inventory.failure))
        inventory_cache_save(request->environment->runtime, &request->inventory);
    if (!request->was_interrupted)
        choose_gpus(request);
    advance(request, NULL);
}

static void start_round(RoundRequest *request) {
    RoundEnvironment *environment = request->environment;
    const Schedule *schedule = request->setup.schedule;
    request->info = (RoundInfo){++environment->round_count, schedule->name,
                                request->setup.when,        cadence_period_usec(&schedule->cadence),
                                request->setup.is_prompt,   wall_usec(),
                                environment->terms};
    request->round_count++;
    request->listing_work = allocate(1, worker_request_size(0));
    *request->listing_work =
        (WorkerRequest){.lists_gpus = true, .asks_cuda = environment->judge->policy.honours_visible_devices};
    const char *kubelet_socket = request->config->pod_resources;
    if (kubelet_socket[0])
        request->kubelet = kubelet_new(environment->event, kubelet_socket, on_kubelet_answered, request);
    start_listing(request);
}

static void clear_round(RoundRequest *request) {
    FOR_EACH(entry, request->slots, request->slot_count) {
        worker_process_free((*entry)->worker);
        gpu_result_clear(&(*entry)->gpu_result);
        free((*entry)->work);
        free(*entry);
    }
    free(STEAL(request->slots));
    request->slot_count = 0;
    worker_process_free(STEAL(request->listing_worker));
    kubelet_free(STEAL(request->kubelet));
    request->kubelet_has_answered = false;
    inventory_clear(&request->inventory);
    free(STEAL(request->listing_work));
    retests_clear(&request->retests);
}

static bool start_prompt_retests(RoundRequest *request) {
    const Judge *judge = request->environment->judge;
    /* One rule's suspicion can begin where another's ends, so the rounds need a limit of their own. */
    if (!request->setup.is_prompt || request->was_interrupted ||
        request->round_count >= 2 * judge->policy.settings->confirm)
        return false;
    request->retests = retests_after_round(&judge->snapshot, request->info.number);
    if (request->retests.count == 0)
        return false;
    start_round(request);
    return true;
}

/* It may free the request. */
static void end_round(RoundRequest *request) {
    RoundEnvironment *environment = request->environment;
    clear_round(request);
    apply_round_end(environment->judge, &request->info, instant_now());
    if (environment->results)
        results_end_round(environment->results, &request->info);
    environment->judged(environment->data);
    if (start_prompt_retests(request))
        return;

    RoundRequestEnd end = {view_of(request), request->was_interrupted,
                           request->is_misnamed ? &request->misnamed : NULL, &request->held,
                           request->all_held};
    if (request->setup.ended)
        request->setup.ended(request->setup.data, &end);
    environment->finished(environment->monitor, request);
}

RoundRequest *round_request_start(RoundEnvironment *environment, Config *config,
                                  const RoundRequestSetup *setup, Retests *retests) {
    RoundRequest *request = NEW(RoundRequest);
    *request =
        (RoundRequest){environment, config_ref(config), *setup, .first_round = environment->round_count + 1};
    if (!setup->has_when)
        request->setup.when = setup->schedule->when;
    if (retests) {
        request->retests = *retests;
        *retests = (Retests){0};
    }
    if (setup->gpus)
        request->gpus = selection_copy(setup->gpus);
    start_round(request);
    return request;
}

void round_request_stop(RoundRequest *request, const Gpu *gpu, const char *why) {
    Failure failure = {0};
    fail_with(&failure, REASON_HELD, "%s", why);
    request->was_interrupted |= !gpu;
    if (!gpu && request->listing_worker)
        worker_process_stop(request->listing_worker, &failure);
    else if (!gpu && request->kubelet)
        kubelet_give_up(request->kubelet);
    FOR_EACH(entry, request->slots, request->slot_count) {
        GpuSlot *slot = *entry;
        if (gpu && !equal(gpu_key(gpu), gpu_key(&slot->work->gpu)))
            continue;
        if (slot->worker)
            worker_process_stop(slot->worker, &failure);
        else
            fail_with(&slot->skip_reason, failure.reason, "%s", failure.message);
    }
}

void round_request_abandon(RoundRequest *request) {
    request->setup.ended = NULL;
}

double round_request_progress(const RoundRequest *request) {
    double total = 0;
    FOR_EACH(entry, request->slots, request->slot_count) {
        const GpuSlot *slot = *entry;
        double probes = slot->collector.is_open ? slot->collector.progress : 0;
        FOR_EACH(result, slot->gpu_result.results, slot->gpu_result.result_count) {
            probes += result->wall_usec != 0;
        }
        total += slot->is_over ? 1 : probes / (double)MAX(slot->work->probe_count, 1);
    }
    return request->slot_count ? total / (double)request->slot_count : 0;
}

void round_request_free(RoundRequest *request) {
    clear_round(request);
    selection_clear(&request->gpus);
    selection_clear(&request->held);
    config_unref(request->config);
    free(request);
}
