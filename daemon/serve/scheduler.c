#include "serve/scheduler.h"

#include <sys/timerfd.h>

#include "base/memory.h"
#include "base/random.h"
#include "run/process_setup.h"

/* A change of time zone is noticed at most this late. */
#define SLEEP_MAX_USEC (10 * USEC_PER_MINUTE)

typedef struct ScheduleState {
    Scheduler *scheduler;
    const Schedule *schedule;
    char name[NAME_SIZE];
    Timetable timetable;
    RoundRequest *request; /* a schedule has one round at a time */
    bool is_overdue;
    Selection postponed;
    bool all_postponed;
} ScheduleState;

struct Scheduler {
    const Runtime *runtime;
    Monitor *monitor;
    Config *config; /* it owns the entries' schedules */
    ScheduleState **entries;
    size_t entry_count;
    sd_event_source *timer, *clock_watch;
};

static void on_request_ended(void *data, const RoundRequestEnd *end) {
    ScheduleState *entry = data;
    entry->request = NULL;
    /* An aligned round that ran alone would stall a job once more. */
    if (entry->schedule->cadence.aligned)
        return;
    Error error;
    entry->all_postponed |= end->all_held;
    FOR_EACH(id, end->held->ids, end->held->count) {
        entry->all_postponed |= selection_add(&entry->postponed, id->text, &error) < 0;
    }
}

static void request_round(ScheduleState *entry, const Selection *gpus, uint64_t launch_wall_usec) {
    RoundRequestSetup setup = {.schedule = entry->schedule,
                               .gpus = gpus,
                               .launch_wall_usec = launch_wall_usec,
                               .ended = on_request_ended,
                               .data = entry};
    monitor_request_round(entry->scheduler->monitor, &setup, &entry->request);
    if (!gpus) {
        selection_clear(&entry->postponed);
        entry->all_postponed = entry->is_overdue = false;
    }
}

static void run_postponed(ScheduleState *entry, const Snapshot *snapshot) {
    if (entry->all_postponed) {
        if (!holds_find(&snapshot->daemon.holds, NULL))
            request_round(entry, NULL, 0);
        return;
    }
    AUTO(selection_clear) Selection released = {0};
    for (size_t i = entry->postponed.count; i-- > 0;) {
        const char *key = entry->postponed.ids[i].text;
        const GpuState *state = snapshot_find(snapshot, key);
        Error error;
        if (!state ||
            (!holds_find(&snapshot->daemon.holds, &state->gpu) && selection_add(&released, key, &error) == 0))
            ARRAY_REMOVE(entry->postponed.ids, entry->postponed.count, i);
    }
    if (released.count > 0)
        request_round(entry, &released, 0);
}

/* Gives how long until it may have more to do. */
static uint64_t start_due_rounds(ScheduleState *entry, const Snapshot *snapshot, Instant now) {
    uint64_t launch_wall_usec = 0;
    bool is_due = timetable_take(&entry->timetable, now, &launch_wall_usec);
    entry->is_overdue |= is_due && !launch_wall_usec;
    if (!entry->request && (is_due || entry->is_overdue))
        request_round(entry, NULL, launch_wall_usec);
    /* Without the runtime folder, the round would be postponed again at once. */
    if (!entry->request && runtime_is_intact(entry->scheduler->runtime))
        run_postponed(entry, snapshot);

    uint64_t wait_usec = timetable_wait_usec(&entry->timetable, now);
    uint64_t retest_usec =
        monitor_run_retests(entry->scheduler->monitor, entry->schedule, now.monotonic_usec);
    return MIN(wait_usec, retest_usec - now.monotonic_usec);
}

static void publish_next_rounds(const Scheduler *scheduler, Instant now) {
    NextRound *next_rounds = allocate(scheduler->entry_count, sizeof *next_rounds);
    size_t count = scheduler->entry_count;
    for (size_t i = 0; i < count; i++) {
        COPY_PRINTABLE(next_rounds[i].schedule, scheduler->entries[i]->name);
        next_rounds[i].wall_usec = timetable_next_wall_usec(&scheduler->entries[i]->timetable, now);
    }
    monitor_set_next_rounds(scheduler->monitor, next_rounds, count);
}

static int on_timer(sd_event_source *timer, UNUSED uint64_t usec, void *data) {
    Scheduler *scheduler = data;
    tzset();
    monitor_refresh_holds(scheduler->monitor);
    const Snapshot *snapshot = monitor_snapshot(scheduler->monitor);
    Instant now = instant_now();

    uint64_t wait_usec = SLEEP_MAX_USEC;
    uint64_t ageing_wall_usec = monitor_apply_ageing(scheduler->monitor, now.wall_usec);
    wait_usec = MIN(wait_usec, ageing_wall_usec - now.wall_usec);
    FOR_EACH(entry, scheduler->entries, scheduler->entry_count) {
        uint64_t own_usec = start_due_rounds(*entry, snapshot, now);
        wait_usec = MIN(wait_usec, own_usec);
    }
    FOR_EACH(hold, snapshot->daemon.holds.items, snapshot->daemon.holds.count) {
        /* Without the folder, a hold that has expired stays in the list. */
        if (hold->until_wall_usec && runtime_is_intact(scheduler->runtime))
            wait_usec = MIN(wait_usec, hold->until_wall_usec - MIN(hold->until_wall_usec, now.wall_usec));
    }
    publish_next_rounds(scheduler, now);
    sd_event_source_set_time(timer, now.monotonic_usec + wait_usec);
    return 0;
}

void scheduler_wake(const Scheduler *scheduler) {
    sd_event_source_set_time(scheduler->timer, 0);
}

/* A timer that never expires, but is cancelled whenever the wall clock is set. */
static int arm_clock_watch(int fd) {
    const struct itimerspec never = {.it_value.tv_sec = (time_t)INT32_MAX * 4};
    return timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL) < 0 ? last_errno()
                                                                                              : 0;
}

static int on_clock_step(UNUSED sd_event_source *source, int fd, UNUSED uint32_t events, void *scheduler) {
    uint64_t expirations;
    UNUSED ssize_t length = read(fd, &expirations, sizeof expirations);
    arm_clock_watch(fd);
    scheduler_wake(scheduler);
    return 0;
}

static void watch_clock(Scheduler *scheduler, sd_event *event) {
    AUTO_CLOSE int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (fd >= 0 && arm_clock_watch(fd) == 0 &&
        sd_event_add_io(event, &scheduler->clock_watch, fd, EPOLLIN, on_clock_step, scheduler) >= 0) {
        sd_event_source_set_io_fd_own(scheduler->clock_watch, true);
        steal_fd(&fd);
    }
}

static void entry_free(ScheduleState *entry) {
    if (!entry)
        return;
    if (entry->request)
        round_request_abandon(entry->request);
    selection_clear(&entry->postponed);
    free(entry);
}

static ScheduleState *take_entry(Scheduler *scheduler, const char *name) {
    FOR_EACH(entry, scheduler->entries, scheduler->entry_count) {
        if (*entry && equal((*entry)->name, name))
            return STEAL(*entry);
    }
    return NULL;
}

static void drop_entries(Scheduler *scheduler) {
    FOR_EACH(entry, scheduler->entries, scheduler->entry_count) {
        entry_free(*entry);
    }
    free(scheduler->entries);
    config_unref(scheduler->config);
}

void scheduler_reconfigure(Scheduler *scheduler) {
    Config *config = monitor_config(scheduler->monitor);
    ScheduleState **entries = allocate(config->schedule_count, sizeof(ScheduleState *));

    size_t count = 0;
    FOR_EACH(schedule, config->schedules, config->schedule_count) {
        ScheduleState *entry = take_entry(scheduler, schedule->name);
        bool keeps_place = entry && cadence_equal(&entry->timetable.cadence, &schedule->cadence);
        entry = entry ? entry : NEW(ScheduleState);
        entry->scheduler = scheduler;
        entry->schedule = schedule;
        COPY_PRINTABLE(entry->name, schedule->name);
        if (!keeps_place) {
            entry->timetable = timetable_start(&schedule->cadence, instant_now(), random_seed());
            entry->is_overdue = false;
        }
        entries[count++] = entry;
    }
    config_ref(config);
    drop_entries(scheduler);
    scheduler->config = config;
    scheduler->entries = entries;
    scheduler->entry_count = count;
    scheduler_wake(scheduler);
}

Scheduler *scheduler_new(sd_event *event, const Runtime *runtime, Monitor *monitor) {
    Scheduler *scheduler = NEW(Scheduler);
    *scheduler = (Scheduler){.runtime = runtime, .monitor = monitor};
    watch_clock(scheduler, event);
    scheduler->timer = timer_new(event, 0, USEC_PER_MSEC, on_timer, scheduler);
    scheduler_reconfigure(scheduler);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler) {
    if (!scheduler)
        return;
    drop_entries(scheduler);
    sd_event_source_disable_unref(scheduler->timer);
    sd_event_source_disable_unref(scheduler->clock_watch);
    free(scheduler);
}
