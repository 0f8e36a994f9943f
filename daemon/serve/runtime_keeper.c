#include "serve/runtime_keeper.h"

#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/string.h"
#include "run/control_message.h"
#include "run/lock.h"
#include "run/process_setup.h"

/* `forget` takes the daemon's lock for a moment when no daemon runs. */
#define LOCK_PATIENCE_USEC (500 * USEC_PER_MSEC)
/* The watch does not see a parent folder that is moved, or a mount. */
#define PERIOD_USEC (5 * USEC_PER_SEC)
/* `rm -r` deletes the files one by one, and a hold's file that goes with them is no release. */
#define SETTLE_USEC (100 * USEC_PER_MSEC)
/* A `hold` that follows the loss finds the right folder only while the daemon runs; see runtime_find(). */
#define RESTART_AFTER_USEC (2 * USEC_PER_SEC)
#define DRIVER_DEVICE "/dev/nvidiactl"

static int try_lock(Runtime *runtime) {
    /* The other daemon may have lost its lock's file. */
    if (path_lock_is_taken(runtime->path, DAEMON_LOCK))
        return -EWOULDBLOCK;
    return runtime->daemon_lock_fd = lock_daemon(runtime);
}

int runtime_keeper_lock(RuntimeKeeper *keeper, Error *error) {
    uint64_t until_usec = monotonic_usec() + LOCK_PATIENCE_USEC;
    int r;
    while ((r = try_lock(keeper->runtime)) == -EWOULDBLOCK && monotonic_usec() < until_usec)
        sleep_usec(10 * USEC_PER_MSEC);
    if (r == -EWOULDBLOCK)
        return FAIL(error, r, "a daemon is running from %s already", keeper->runtime->path);
    return r < 0 ? FAIL(error, r, "can't write to the runtime folder %s: %s; --runtime-dir chooses another",
                        keeper->runtime->path, strerror(-r))
                 : 0;
}

static void look_after(const RuntimeKeeper *keeper, uint64_t usec) {
    /* A loose timer can share a wake-up with others, but a released GPU is waiting for a short one. */
    sd_event_source_set_time_accuracy(keeper->timer, usec < PERIOD_USEC ? USEC_PER_MSEC : 0);
    sd_event_source_set_time(keeper->timer, monotonic_usec() + usec);
}

static int on_folder_changed(UNUSED sd_event_source *source, const struct inotify_event *event, void *data) {
    RuntimeKeeper *keeper = data;
    bool is_temporary = event->len > 0 && event->name[0] == '.';
    if (event->mask & IN_MOVED_TO) {
        keeper->changed(keeper->data);
    } else if (!is_temporary && !keeper->is_settling) {
        keeper->is_settling = true;
        look_after(keeper, SETTLE_USEC);
    }
    return 0;
}

static const Hold *find_lasting_hold(const Holds *holds) {
    FOR_EACH(hold, holds->items, holds->count) {
        if (!hold_has_expired(hold, wall_usec()))
            return hold;
    }
    return NULL;
}

static void wait_for_restart(RuntimeKeeper *keeper) {
    /* If only the socket has gone, the next daemon finds the holds. */
    const Hold *hold = runtime_is_intact(keeper->runtime) ? NULL : find_lasting_hold(keeper->holds);
    if (!keeper->lost_since_usec) {
        keeper->lost_since_usec = monotonic_usec();
        log_error("the runtime folder %s, or a file in it, was deleted or moved; the daemon must restart",
                  keeper->runtime->path);
        if (hold)
            log_error(
                "a restart would lose holds such as \"%s\", so no round runs and the daemon waits until "
                "they expire. `release` can't end them; restart the daemon when they are not needed",
                hold->name);
    }
    look_after(keeper, RESTART_AFTER_USEC / 2);
    if (!hold && monotonic_usec() - keeper->lost_since_usec >= RESTART_AFTER_USEC)
        keeper->needs_restart(keeper->data, "make the runtime folder again");
}

/* `systemctl daemon-reload` on the host can take a container's devices, and only a new container has them
 * again. The cgroup then refuses with EPERM. access() does not enter the driver, so it can't hang. A process
 * that never had the devices stays, or else its restarts would have no end. */
static bool has_lost_devices(RuntimeKeeper *keeper) {
    bool has_devices = access(DRIVER_DEVICE, R_OK | W_OK) == 0;
    keeper->had_devices |= has_devices;
    return keeper->had_devices && !has_devices && errno == EPERM;
}

static int on_timer(UNUSED sd_event_source *timer, UNUSED uint64_t usec, void *data) {
    RuntimeKeeper *keeper = data;
    bool may_have_changed = keeper->is_settling || keeper->lost_since_usec || !keeper->watch;
    keeper->is_settling = false;
    if (!runtime_is_intact(keeper->runtime) || !file_exists(keeper->runtime->fd, CONTROL_SOCKET)) {
        wait_for_restart(keeper);
        return 0;
    }
    keeper->lost_since_usec = 0;
    look_after(keeper, PERIOD_USEC);
    if (has_lost_devices(keeper))
        keeper->needs_restart(keeper->data,
                              "give back " DRIVER_DEVICE ", which its cgroup no longer permits");
    if (may_have_changed)
        keeper->changed(keeper->data);
    return 0;
}

int runtime_keeper_start(RuntimeKeeper *keeper, sd_event *event, const Holds *holds, Error *error) {
    const Runtime *runtime = keeper->runtime;
    keeper->holds = holds;
    keeper->had_devices = access(DRIVER_DEVICE, R_OK | W_OK) == 0;
    keeper->timer = timer_new(event, monotonic_usec() + PERIOD_USEC, 0, on_timer, keeper);

    char folder[32];
    snprintf(folder, sizeof folder, "/proc/self/fd/%d", runtime->fd);
    /* Without a watch, the timer notices everything. */
    sd_event_add_inotify(event, &keeper->watch, folder,
                         IN_MOVED_TO | IN_MOVED_FROM | IN_DELETE | IN_MOVE_SELF, on_folder_changed, keeper);

    int r = control_listen(runtime);
    if (r < 0 || (r = listener_adopt(keeper->control, r)) < 0)
        return FAIL(error, r, "can't make the control socket in %s: %s", runtime->path, strerror(-r));
    keeper->path_lock_fd = path_lock_take(runtime->path, DAEMON_LOCK);
    return 0;
}

void runtime_keeper_stop(RuntimeKeeper *keeper) {
    close_fd(&keeper->path_lock_fd);
    listener_close(keeper->control);
    if (keeper->runtime->daemon_lock_fd >= 0 && runtime_is_intact(keeper->runtime))
        control_unlink(keeper->runtime);
    sd_event_source_disable_unref(keeper->watch);
    sd_event_source_disable_unref(keeper->timer);
}
