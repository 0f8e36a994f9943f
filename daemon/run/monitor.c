#include "run/monitor.h"

#include <stdio.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/string.h"
#include "judge/upkeep.h"
#include "model/inventory.h"
#include "run/holds.h"
#include "store/event_log.h"

HealthPolicy policy_of_config(const Config *config) {
    HealthPolicy policy = {.settings = &config->health,
                           .include = &config->include,
                           .exclude = &config->exclude,
                           .shortest_period_usec = USEC_NEVER,
                           .settle_usec = config->guard.settle_usec,
                           .expected_cards = config->expected_gpus};
    FOR_EACH(schedule, config->schedules, config->schedule_count) {
        uint64_t period_usec = cadence_period_usec(&schedule->cadence);
        policy.shortest_period_usec = MIN(policy.shortest_period_usec, period_usec);
        policy.schedules[policy.schedule_count++] =
            (ScheduledProbes){&schedule->gpus, schedule->probes, schedule->probe_count};
    }
    return policy;
}

/* A fleet's config may exclude hundreds of cards. */
#define NAMES_SHOWN_MAX 5

/* Looks for the entries of the config that match no GPU. */
typedef struct Walk {
    const Gpu *gpus;
    size_t gpu_count;
    UnmatchedKey *keys;
    size_t key_count;
    /* Those of the present key. */
    Text names;
    size_t name_count;
} Walk;

static void note_entry(Walk *walk, const char *name, bool matches) {
    if (!matches && walk->name_count++ < NAMES_SHOWN_MAX)
        text_printf(&walk->names, "%s\"%s\"", walk->names.length ? ", " : "", name);
}

static void end_key(Walk *walk, const char *key, const char *advice) {
    if (walk->name_count == 0)
        return;
    if (walk->name_count > NAMES_SHOWN_MAX)
        text_printf(&walk->names, " and %zu more", walk->name_count - NAMES_SHOWN_MAX);
    AUTO(text_clear) Text message = {0};
    text_printf(&message, "%s: no GPU of this machine matches %s%s", key, text_string(&walk->names), advice);
    UnmatchedKey *unmatched = ARRAY_APPEND(walk->keys, walk->key_count);
    COPY_PRINTABLE(unmatched->key, key);
    COPY_PRINTABLE(unmatched->message, text_string(&message));
    unmatched->entry_count = walk->name_count;
    text_clear(&walk->names);
    walk->name_count = 0;
}

static void check_selection(Walk *walk, const char *key, const Selection *selection) {
    FOR_EACH(id, selection->ids, selection->count) {
        bool matches = false;
        FOR_EACH(gpu, walk->gpus, walk->gpu_count) {
            matches |= gpu_id_matches(id, gpu);
        }
        note_entry(walk, id->text, matches);
    }
    end_key(walk, key, "");
}

/* NULL if there is none. */
static const Gpu *first_of_model(const Walk *walk, const char *model) {
    FOR_EACH(gpu, walk->gpus, walk->gpu_count) {
        if (equal_folded(gpu->model, model))
            return gpu;
    }
    return NULL;
}

static void check_models(Walk *walk, const Config *config) {
    AUTO(text_clear) Text advice = {0};
    FOR_EACH(gpu, walk->gpus, walk->gpu_count) {
        if (first_of_model(walk, gpu->model) == gpu)
            text_printf(&advice, "%s\"%s\"", advice.length ? ", " : "; the machine has ", gpu->model);
    }
    FOR_EACH(peak, config->dram_peaks, config->dram_peak_count) {
        note_entry(walk, peak->model, first_of_model(walk, peak->model));
    }
    end_key(walk, "gpus.dram_peak", text_string(&advice));
    FOR_EACH(entry, config->health.floors, config->health.floor_count) {
        note_entry(walk, entry->model,
                   equal_folded(entry->model, "default") || first_of_model(walk, entry->model));
    }
    end_key(walk, "health.floor", text_string(&advice));
}

static void check_config(Walk *walk, const Config *config) {
    check_selection(walk, "gpus.include", &config->include);
    check_selection(walk, "gpus.exclude", &config->exclude);
    check_models(walk, config);
    FOR_EACH(schedule, config->schedules, config->schedule_count) {
        char key[sizeof walk->keys->key];
        snprintf(key, sizeof key, "gpus of the schedule %s", schedule->name);
        check_selection(walk, key, &schedule->gpus);
    }
}

struct Monitor {
    RoundEnvironment environment;
    MonitorSetup setup;
    Config *config;
    Gpu *listed_gpus; /* by the last complete inventory that had any */
    size_t listed_count;

    RoundRequest **requests;
    size_t request_count;
    bool is_shutting_down;
    int exit_status;
};

static void find_unmatched_entries(Monitor *monitor, bool is_new_config) {
    Snapshot *snapshot = &monitor->environment.judge->snapshot;
    Walk walk = {monitor->listed_gpus, monitor->listed_count};
    if (walk.gpu_count > 0)
        check_config(&walk, monitor->config);
    FOR_EACH(key, walk.keys, walk.key_count) {
        FOR_EACH(old, snapshot->daemon.unmatched_keys, snapshot->daemon.unmatched_key_count) {
            key->was_logged |= !is_new_config && old->was_logged && equal(old->message, key->message);
        }
    }
    free(snapshot->daemon.unmatched_keys);
    snapshot->daemon.unmatched_keys = walk.keys;
    snapshot->daemon.unmatched_key_count = walk.key_count;
    snapshot->generation++;
}

void monitor_report_unmatched_entries(Monitor *monitor) {
    DaemonStatus *status = &monitor->environment.judge->snapshot.daemon;
    FOR_EACH(key, status->unmatched_keys, status->unmatched_key_count) {
        if (!key->was_logged)
            log_warning("%s", key->message);
        key->was_logged = true;
    }
}

static void on_listed(void *data, const Inventory *inventory) {
    Monitor *monitor = data;
    if (!inventory_is_complete(inventory) || inventory->gpu_count == 0)
        return;
    free(monitor->listed_gpus);
    monitor->listed_gpus = copy_bytes(inventory->gpus, inventory->gpu_count * sizeof(Gpu));
    monitor->listed_count = inventory->gpu_count;
    find_unmatched_entries(monitor, false);
    if (monitor->setup.is_daemon)
        monitor_report_unmatched_entries(monitor);
}

static void on_request_finished(void *data, RoundRequest *request) {
    Monitor *monitor = data;
    for (size_t i = monitor->request_count; i-- > 0;)
        if (monitor->requests[i] == request)
            ARRAY_REMOVE(monitor->requests, monitor->request_count, i);
    round_request_free(request);
    if (monitor->setup.request_ended)
        monitor->setup.request_ended(monitor->environment.data);
    if (monitor->is_shutting_down && monitor->request_count == 0)
        sd_event_exit(monitor->environment.event, monitor->exit_status);
}

Monitor *monitor_new(const RoundEnvironment *environment, const MonitorSetup *setup, Config *config) {
    Monitor *monitor = NEW(Monitor);
    *monitor = (Monitor){*environment, *setup};
    monitor->environment.monitor = monitor;
    monitor->environment.listed = on_listed;
    monitor->environment.finished = on_request_finished;
    monitor_reconfigure(monitor, config);
    monitor_refresh_holds(monitor);
    return monitor;
}

void monitor_free(Monitor *monitor) {
    FOR_EACH(request, monitor->requests, monitor->request_count) {
        round_request_free(*request);
    }
    free(monitor->requests);
    free(monitor->listed_gpus);
    config_unref(monitor->config);
    free(monitor);
}

const Snapshot *monitor_snapshot(const Monitor *monitor) {
    return &monitor->environment.judge->snapshot;
}

Config *monitor_config(const Monitor *monitor) {
    return monitor->config;
}

void monitor_reconfigure(Monitor *monitor, Config *config) {
    AUTO(config_unref_at) UNUSED Config *old = monitor->config;
    monitor->config = config_ref(config);

    const MonitorSetup *setup = &monitor->setup;
    HealthPolicy policy = policy_of_config(config);
    policy.is_daemon = setup->is_daemon;
    policy.honours_visible_devices = setup->honours_visible_devices;
    policy.is_about_some_gpus = setup->is_about_some_gpus;
    policy.expected_cards = setup->expected_cards ? setup->expected_cards : policy.expected_cards;
    judge_configure(monitor->environment.judge, &policy);
    monitor_apply_ageing(monitor, wall_usec());
    find_unmatched_entries(monitor, true);
    monitor_report_unmatched_entries(monitor);

    const Snapshot *snapshot = monitor_snapshot(monitor);
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        for (size_t i = 0; (*state)->seen.hidden && i < monitor->request_count; i++)
            round_request_stop(monitor->requests[i], &(*state)->gpu, "the config no longer covers it");
    }
}

static int start_request(Monitor *monitor, const RoundRequestSetup *setup, Retests *retests,
                         RoundRequest **ret) {
    if (monitor->is_shutting_down)
        return -ESHUTDOWN;
    if (!setup->is_prompt && monotonic_usec() < monitor->environment.judge->listing_backed_off_until_usec)
        return -EAGAIN;
    RoundRequest *request = round_request_start(&monitor->environment, monitor->config, setup, retests);
    *ARRAY_APPEND(monitor->requests, monitor->request_count) = request;
    if (ret)
        *ret = request;
    return 0;
}

int monitor_request_round(Monitor *monitor, const RoundRequestSetup *setup, RoundRequest **ret) {
    return start_request(monitor, setup, NULL, ret);
}

uint64_t monitor_run_retests(Monitor *monitor, const Schedule *schedule, uint64_t now_usec) {
    AUTO(retests_clear) Retests due = retests_take_due(monitor->environment.judge, schedule->name, now_usec);
    if (due.count > 0)
        start_request(monitor, &(RoundRequestSetup){.schedule = schedule}, &due, NULL);
    return retests_next_usec(&monitor->environment.judge->snapshot, schedule->name);
}

uint64_t monitor_apply_ageing(Monitor *monitor, uint64_t now_wall_usec) {
    return judge_drop_old(monitor->environment.judge, now_wall_usec);
}

void monitor_refresh_holds(Monitor *monitor) {
    Snapshot *snapshot = &monitor->environment.judge->snapshot;
    Holds holds;
    if (!runtime_is_intact(monitor->environment.runtime) ||
        holds_load(monitor->environment.runtime, wall_usec(), &holds) < 0)
        return;
    if (monitor->setup.is_daemon)
        log_hold_changes(&snapshot->daemon.holds, &holds);
    snapshot->generation += !holds_equal(&snapshot->daemon.holds, &holds);
    holds_clear(&snapshot->daemon.holds);
    snapshot->daemon.holds = holds;
}

void monitor_set_next_rounds(Monitor *monitor, NextRound *next_rounds, size_t count) {
    DaemonStatus *status = &monitor->environment.judge->snapshot.daemon;
    free(status->next_rounds);
    status->next_rounds = next_rounds;
    status->next_round_count = count;
}

void monitor_set_reload_failed(Monitor *monitor, bool has_failed) {
    monitor->environment.judge->snapshot.daemon.reload_failed = has_failed;
    monitor->environment.judge->snapshot.generation++;
}

void monitor_shut_down(Monitor *monitor, int exit_status) {
    monitor->is_shutting_down = true;
    monitor->exit_status = exit_status;
    FOR_EACH(request, monitor->requests, monitor->request_count) {
        round_request_stop(*request, NULL, "memsonde is stopping");
    }
    if (monitor->request_count == 0)
        sd_event_exit(monitor->environment.event, exit_status);
}
