#include "run/round_request.h"

#include "base/memory.h"
#include "judge/apply_result.h"
#include "judge/baselines.h"
#include "judge/discovery.h"
#include "judge/findings.h"
#include "run/round.h"

/* Listing takes only a moment even on a cold driver, so a schedule's long timeout need not apply. */
#define LISTING_TIMEOUT_MAX_USEC USEC_PER_MINUTE

struct RoundRequest {
    RoundEnvironment *environment;
    Config *config; /* it owns the schedule */
    RoundRequestSetup setup;
    Selection gpus, held;
    bool all_held, was_interrupted, is_misnamed;
    Error misnamed;

    Round *round;
    RoundInfo info;
    Retests retests; /* empty if the round runs all of the schedule's probes */
    uint64_t first_round;
    unsigned round_count;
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

static void on_listed(void *data, const Inventory *inventory) {
    RoundRequest *request = data;
    const Snapshot *snapshot = &request->environment->judge->snapshot;
    bool is_prompt = request->setup.is_prompt;
    if (request->was_interrupted)
        return;
    discovery_apply(request->environment->judge, inventory, monotonic_usec());
    if (request->environment->results)
        results_note_inventory(request->environment->results, inventory);
    request->environment->listed(request->environment->data, inventory);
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
        Failure skip_reason = skip_reason_for(inventory, &state->gpu);
        if (work->probe_count > 0 || retests_include(&request->retests, state, WHOLE_GPU))
            round_add_gpu(request->round, STEAL(work), &skip_reason);
    }
}

static void on_gpu_ended(void *data, const WorkerRequest *work, const GpuResult *result) {
    RoundRequest *request = data;
    Error error;
    if (result->was_held && selection_add(&request->held, gpu_key(&work->gpu), &error) < 0)
        request->all_held = true;
    const Probe *probes[PROBES_MAX];
    for (size_t i = 0; i < work->probe_count; i++)
        probes[i] = request->setup.schedule->probes[work->probes[i].position];
    apply_gpu_result(request->environment->judge, &request->info, &work->gpu, probes, result, instant_now());
    if (request->environment->results)
        results_add_gpu(request->environment->results, &work->gpu, probes, result);
}

static void on_wrong_value(void *data, const WorkerRequest *work, size_t probe_index,
                           const RunSummary *summary) {
    const RoundRequest *request = data;
    const Probe *probe = request->setup.schedule->probes[work->probes[probe_index].position];
    Result so_far = {wall_usec(), summary_of(&(Failure){0})};
    so_far.summary.data_errors = summary->data_errors;
    so_far.summary.wrong = summary->wrong;
    so_far.summary.places = summary->places;

    apply_wrong_values(request->environment->judge, &request->info, &work->gpu, probe, &so_far);
    if (request->environment->results)
        results_add_wrong_values(request->environment->results, &work->gpu, probe, &so_far);
    request->environment->judged(request->environment->data);
}

static void on_round_ended(void *data);

static void start_round(RoundRequest *request) {
    RoundEnvironment *environment = request->environment;
    const Schedule *schedule = request->setup.schedule;
    request->info = (RoundInfo){++environment->round_count, schedule->name,
                                request->setup.when,        cadence_period_usec(&schedule->cadence),
                                request->setup.is_prompt,   wall_usec(),
                                environment->terms};
    request->round_count++;
    RoundSetup setup = {
        .event = environment->event,
        .runtime = environment->runtime,
        .catalog = environment->judge->snapshot.catalog,
        .ignores_holds = request->setup.ignores_holds,
        .asks_cuda = environment->judge->policy.honours_visible_devices,
        .listing_timeout_usec = MIN(schedule->timeout_usec, LISTING_TIMEOUT_MAX_USEC),
        .kubelet_socket = request->config->pod_resources,
        .monitor_pods = &request->config->monitor_pods,
        .data = request,
        .listed = on_listed,
        .gpu_ended = on_gpu_ended,
        .wrong_value_seen = on_wrong_value,
        .ended = on_round_ended,
    };
    request->round = round_start(&setup);
}

static bool start_prompt_retests(RoundRequest *request) {
    const Judge *judge = request->environment->judge;
    /* One rule's suspicion can begin where another's ends, so the rounds need a limit of their own. */
    if (!request->setup.is_prompt || request->was_interrupted ||
        request->round_count >= 2 * judge->policy.settings->confirm)
        return false;
    retests_clear(&request->retests);
    request->retests = retests_after_round(&judge->snapshot, request->info.number);
    if (request->retests.count == 0)
        return false;
    start_round(request);
    return true;
}

static void on_round_ended(void *data) {
    RoundRequest *request = data;
    RoundEnvironment *environment = request->environment;
    round_free(STEAL(request->round));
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
    environment->finished(environment->data, request);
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
    if (request->round)
        round_stop(request->round, gpu, &failure);
}

void round_request_abandon(RoundRequest *request) {
    request->setup.ended = NULL;
}

double round_request_progress(const RoundRequest *request) {
    return round_progress(request->round);
}

void round_request_free(RoundRequest *request) {
    round_free(request->round);
    retests_clear(&request->retests);
    selection_clear(&request->gpus);
    selection_clear(&request->held);
    config_unref(request->config);
    free(request);
}
