#include "serve/service.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-event.h>

#include "base/clock.h"
#include "base/log.h"
#include "config/load.h"
#include "output/brief.h"
#include "run/process_setup.h"
#include "serve/control_server.h"
#include "serve/features_file.h"
#include "serve/http.h"
#include "serve/listener.h"
#include "serve/runtime_keeper.h"
#include "serve/scheduler.h"
#include "store/state_owner.h"

#define TICK_USEC (5 * USEC_PER_SEC)
/* The plots' points are many, and a kill costs little by losing the last few. */
#define TICKS_PER_SAMPLES 12

typedef struct Service {
    ServiceSetup setup;
    sd_event *event;
    RuntimeKeeper keeper;
    StateOwner owner;
    Monitor *monitor;
    sd_event_source *tick;
    unsigned tick_count;
    FeaturesFile features_file;
    Scheduler *scheduler;
    WebWatch web_watch;
    Pages pages;
    Http *http;
    ControlServer control_server;
    Listener web, control;
    bool address_is_fixed; /* by the command line or by systemd */
    bool config_has_failed;
} Service;

static void tell_status(void *data) {
    const Service *service = data;
    AUTO(text_clear) Text line = {0};
    AUTO(report_clear) Report report = report_of(monitor_snapshot(service->monitor), (View){0}, wall_usec());
    word_brief(&report, BRIEF_MAX, false, &line);
    sd_notifyf(false, "STATUS=%.1000s", text_string(&line));
}

static void on_request_ended(void *data) {
    Service *service = data;
    scheduler_wake(service->scheduler);
    tell_status(service);
    features_file_update(&service->features_file, service->monitor);
    /* Saving the state takes several times its size, which the heap would otherwise keep. */
    malloc_trim(0);
}

static int on_tick(sd_event_source *tick, UNUSED uint64_t usec, void *data) {
    Service *service = data;
    StateOwner *owner = &service->owner;
    features_file_update(&service->features_file, service->monitor);
    /* The first tick comes at the start, and is only for the labels. */
    if (service->tick_count > 0) {
        bool saves_samples = service->tick_count % TICKS_PER_SAMPLES == 1;
        if (saves_samples)
            store_save_samples(&owner->store, &owner->judge.snapshot);
        if (owner_save_changes(owner) != 0 || saves_samples)
            malloc_trim(0); /* as after a round */
    }
    service->tick_count++;
    sd_event_source_set_time(tick, monotonic_usec() + TICK_USEC);
    return 0;
}

static void announce(const Service *service) {
    listener_announce(&service->web, web_watch_has_tls(&service->web_watch) ? "https" : "http");
}

/* After a try at either config. The new generation also renews the cached pages' headers. */
static void note_reload(void *data) {
    const Service *service = data;
    monitor_set_reload_failed(service->monitor, service->config_has_failed || service->web_watch.has_failed);
}

/* The old sockets go first, since the new address may overlap them. */
static int move_to(Service *service, const Address *old, const Address *new, Error *error) {
    if (service->address_is_fixed ||
        (service->web.socket_count > 0 && old->port == new->port &&equal(old->host, new->host)))
        return 0;
    listener_close(&service->web);
    Error again;
    int r = listener_open(&service->web, new, error);
    if (r < 0 && listener_open(&service->web, old, &again) < 0)
        log_error("%s", again.message);
    announce(service);
    return r;
}

static int reload(Service *service) {
    AUTO(config_unref_at) Config *config = NULL;
    AUTO(text_clear) Text errors = {0};
    int r = config_load(service->setup.config_path, service->setup.catalog, &config, &errors);
    if (r < 0) {
        log_lines(LOG_ERR, text_string(&errors));
        return r;
    }
    Error error;
    if ((r = move_to(service, &monitor_config(service->monitor)->listen, &config->listen, &error)) < 0) {
        log_error("%s", error.message);
        return r;
    }
    monitor_reconfigure(service->monitor, config);
    log_info("reloaded %s", config->path ? config->path : "the built-in config");
    scheduler_reconfigure(service->scheduler);
    return 0;
}

static int on_hangup(UNUSED sd_event_source *source, UNUSED const struct signalfd_siginfo *signal,
                     void *data) {
    Service *service = data;
    if (service->pages.is_stopping)
        return 0;
    sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRIu64, monotonic_usec());
    web_watch_reload(&service->web_watch);
    service->config_has_failed = reload(service) < 0;
    if (service->config_has_failed)
        log_error("the reload failed; the config from before it stays in use");
    note_reload(service);
    sd_notify(false, "READY=1");
    tell_status(service);
    return 0;
}

static void shut_down(Service *service, int exit_status) {
    sd_notify(false, "STOPPING=1");
    service->pages.is_stopping = true;
    monitor_shut_down(service->monitor, exit_status);
}

static int on_termination(UNUSED sd_event_source *source, UNUSED const struct signalfd_siginfo *signal,
                          void *service) {
    shut_down(service, EXIT_SUCCESS);
    return 0;
}

static void on_holds_changed(void *data) {
    const Service *service = data;
    scheduler_wake(service->scheduler);
}

static void on_restart_needed(void *data, const char *purpose) {
    Service *service = data;
    if (service->pages.is_stopping)
        return;
    log_error("the daemon exits, so that a restart can %s", purpose);
    shut_down(service, EX_OSERR);
}

/* The store has logged a failure, and tries again by itself. */
static void save(void *data) {
    Service *service = data;
    Error error;
    owner_save(&service->owner, &error);
}

static int start_monitor(Service *service, Config *config, Error *error) {
    const ServiceSetup *setup = &service->setup;
    StateOwner *owner = &service->owner;
    int r = owner_open(owner, setup->state_path, setup->catalog, DAEMON_SOURCE, true, error);
    if (r < 0)
        return r;
    RoundEnvironment environment = {service->event,   setup->runtime, &owner->judge,
                                    {.learns = true}, save,           service};
    service->monitor = monitor_new(
        &environment, &(MonitorSetup){.is_daemon = true, .request_ended = on_request_ended}, config);
    if (owner->store.must_sync)
        save(service);
    return 0;
}

static int start_parts(Service *service) {
    const ServiceSetup *setup = &service->setup;
    service->pages = (Pages){service->monitor, &service->web_watch};
    service->control_server = (ControlServer){service->event, service->monitor, &service->owner};
    service->control = (Listener){service->event, control_server_take_connection, &service->control_server};

    int r = http_new(service->event, &service->pages, &service->web_watch, &service->http);
    if (r < 0)
        return r;
    service->web.data = service->http;
    service->tick = timer_new(service->event, monotonic_usec(), 0, on_tick, service);
    service->scheduler = scheduler_new(service->event, setup->runtime, service->monitor);

    r = watch_signal(service->event, SIGHUP, on_hangup, service);
    if (r >= 0)
        r = watch_signal(service->event, SIGTERM, on_termination, service);
    if (r >= 0)
        r = watch_signal(service->event, SIGINT, on_termination, service);
    return r < 0 ? r : sd_event_set_watchdog(service->event, true);
}

static int start(Service *service, Config *config, Error *error) {
    int r = event_loop_new(&service->event);
    if (r < 0)
        return FAIL(error, r, "can't make an event loop: %s", strerror(-r));
    service->web = (Listener){service->event, http_take_connection};
    if ((r = runtime_keeper_lock(&service->keeper, error)) < 0 ||
        (r = start_monitor(service, config, error)) < 0 || (r = listener_inherit(&service->web, error)) < 0)
        return r;
    service->address_is_fixed = r > 0 || service->setup.listen;
    if (r == 0 &&
        (r = listener_open(&service->web, service->setup.listen ? service->setup.listen : &config->listen,
                           error)) < 0)
        return r;
    r = start_parts(service);
    return r < 0 ? FAIL(error, r, "can't start: %s", strerror(-r))
                 : runtime_keeper_start(&service->keeper, service->event,
                                        &monitor_snapshot(service->monitor)->daemon.holds, error);
}

static void save_at_stop(StateOwner *owner) {
    if (owner_save_changes(owner) < 0)
        log_error("the daemon stops with changes that could not be saved");
    store_save_samples(&owner->store, &owner->judge.snapshot);
}

static void stop(Service *service) {
    listener_close(&service->web);
    runtime_keeper_stop(&service->keeper);
    control_server_close(&service->control_server);
    http_free(service->http);
    pages_clear(&service->pages);
    web_watch_clear(&service->web_watch);
    scheduler_free(service->scheduler);
    if (service->tick) /* or else the start has failed */
        save_at_stop(&service->owner);
    sd_event_source_disable_unref(service->tick);
    monitor_free_at(&service->monitor);
    owner_close(&service->owner);
    sd_event_unref(service->event);
}

int service_run(const ServiceSetup *setup, Config *config) {
    AUTO(stop) Service service = {.setup = *setup, .owner.store.folder_fd = -1};
    service.keeper = (RuntimeKeeper){setup->runtime,    &service.control, on_holds_changed,
                                     on_restart_needed, &service,         .path_lock_fd = -1};
    service.web_watch = (WebWatch){setup->web ? web_settings_ref(setup->web) : NULL, note_reload, &service};
    /* A log that has lost its reader, or a state file that has met a limit, must not end the daemon. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    process_prepare_for_workers();
    Error error;
    if (start(&service, config, &error) < 0) {
        log_error("%s", error.message);
        return EX_OSERR;
    }
    log_info("version " MEMSONDE_VERSION " runs %s", config->path ? config->path : "the built-in config");
    announce(&service);
    sd_notify(false, "READY=1");

    log_drop_when_stalled();
    int r = sd_event_loop(service.event);
    if (r < 0)
        log_error("the event loop failed: %s", strerror(-r));
    return r < 0 ? EX_OSERR : r;
}
