#include "run/worker_process.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/string.h"
#include "model/worker_request.h"
#include "run/holds.h"
#include "run/lock.h"
#include "run/process_setup.h"

#define INHERITED_FDS (WORKER_FD_END - WORKER_SOCKET_FD)

/* The caller's CUDA settings are for the caller's own jobs. A profiler's hook is the exception. */
static bool passes_on(const char *variable, const WorkerRequest *request) {
    if (after_prefix(variable, "CUDA_VISIBLE_DEVICES=") || after_prefix(variable, "CUDA_DEVICE_ORDER="))
        return request->asks_cuda;
    return after_prefix(variable, "CUDA_INJECTION64_PATH=") ||
           !(after_prefix(variable, "CUDA_") || after_prefix(variable, "NOTIFY_SOCKET="));
}

static char **worker_environment(const WorkerRequest *request, char *visible_devices) {
    /* cuInit would join MPS by itself, and could then block or displace a job's server. */
    static char no_mps[] = "CUDA_MPS_PIPE_DIRECTORY=/dev/null";
    /* We use one stream, and every further connection makes the context slower to make and to destroy. */
    static char one_connection[] = "CUDA_DEVICE_MAX_CONNECTIONS=1";
    static char lazy_loading[] = "CUDA_MODULE_LOADING=LAZY";
    char *const ours[] = {no_mps, one_connection, lazy_loading, request->lists_gpus ? NULL : visible_devices,
                          NULL};

    size_t count = 0, kept = 0;
    while (environ[count])
        count++;
    char **environment = allocate(count + ARRAY_SIZE(ours), sizeof *environment);
    for (size_t i = 0; i < count; i++)
        if (passes_on(environ[i], request))
            environment[kept++] = environ[i];
    memcpy(environment + kept, ours, sizeof ours);
    return environment;
}

static void close_all(int (*fds)[INHERITED_FDS]) {
    for (size_t i = 0; i < INHERITED_FDS; i++)
        close_fd(&(*fds)[i]);
}

static int spawn(const int fds[INHERITED_FDS], char **environment, pid_t *ret_pid) {
    static char name[] = "memsonde", role[] = WORKER_COMMAND;
    AUTO(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    AUTO(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);

    /* Copies above the target numbers, so that placing one can't overwrite another. */
    AUTO(close_all) int copies[INHERITED_FDS];
    int r = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    for (int i = 0; i < INHERITED_FDS; i++) {
        copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, WORKER_FD_END);
        if (r == 0)
            r = copies[i] < 0 ? errno
                              : posix_spawn_file_actions_adddup2(&actions, copies[i], WORKER_SOCKET_FD + i);
    }
    if (r == 0)
        r = posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO);

    /* Its own group keeps a terminal's Ctrl-C from killing it in mid-kernel. That makes it a background
     * process, which a write to the terminal could stop. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigaddset(&blocked, SIGTTOU);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    return -(r ? r
               : posix_spawn(ret_pid, "/proc/self/exe", &actions, &attributes, (char *[]){name, role, NULL},
                             environment));
}

/* Gives our end of its socket. The worker leads a process group of its own, and is this same binary, even if
 * an upgrade has replaced it on disk. */
static int spawn_worker(const WorkerRequest *request, const WorkerLock *lock, int solo_fd, pid_t *ret_pid) {
    char visible_devices[sizeof "CUDA_VISIBLE_DEVICES=" + UUID_SIZE];
    snprintf(visible_devices, sizeof visible_devices, "CUDA_VISIBLE_DEVICES=%s", gpu_key(&request->gpu));
    AUTO_FREE char **environment = worker_environment(request, visible_devices);

    AUTO_CLOSE int request_fd = memfd_create("request", MFD_CLOEXEC);
    int r = request_fd < 0 ? last_errno()
                           : write_all(request_fd, request, worker_request_size(request->probe_count));
    if (r < 0)
        return r;

    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return last_errno();
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    r = spawn((int[]){theirs, request_fd, lock->fd, lock->path_fd, solo_fd}, environment, ret_pid);
    return r < 0 ? r : steal_fd(&ours);
}

/* The holds and the lock are polled: a worker lives briefly, and polling needs no resource that can run out.
 */
#define TICK_USEC (10 * USEC_PER_MSEC)
/* A kill in mid-kernel can leave an Xid in the log, so it comes only after asking. Both fit in a hold's 1 s.
 */
#define STOP_GRACE_USEC (600 * USEC_PER_MSEC)
#define KILL_GRACE_USEC USEC_PER_SEC
/* A worker that is silent for this long, or for a quarter of its timeout, loses its solo turn. */
#define SOLO_SILENCE_USEC (10 * USEC_PER_SEC)
#define RECORDS_PER_WAKE 256

typedef enum WorkerState {
    WORKER_WAITING,
    WORKER_RUNNING,
    WORKER_STOPPING,
    WORKER_KILLED
} WorkerState;

struct WorkerProcess {
    WorkerProcessSetup setup; /* `ended` is NULL once the owner has let go */
    char lock_name[UUID_SIZE];
    WorkerState state;
    uint64_t until_usec; /* when the state runs out */
    uint64_t overdue_deadline_usec;
    uint64_t heard_usec;
    Failure stop; /* why we ended it early */
    bool garbled;

    pid_t pid; /* 0 once it is reaped */
    WorkerLock lock;
    int solo_fd, socket_fd;
    sd_event_source *tick, *records, *child;
};

static const Gpu *gpu_of(const WorkerProcess *worker) {
    return worker->setup.request->lists_gpus ? NULL : &worker->setup.request->gpu;
}

/* A hung worker moves no data, and must not keep the other GPUs waiting. Its lock is ours too. */
static void end_solo_turn(const WorkerProcess *worker) {
    if (worker->solo_fd >= 0)
        flock(worker->solo_fd, LOCK_UN);
}

static void stop_listening(WorkerProcess *worker) {
    end_solo_turn(worker);
    close_fd(&worker->solo_fd);
    worker->tick = sd_event_source_disable_unref(worker->tick);
    worker->records = sd_event_source_disable_unref(worker->records);
    close_fd(&worker->socket_fd);
}

/* Our copy of the lock goes only now: a dying worker may drop its own before the driver has let go. */
static void destroy(void *data) {
    WorkerProcess *worker = data;
    worker_lock_close(&worker->lock);
    free(worker);
}

void worker_process_free(WorkerProcess *worker) {
    if (!worker)
        return;
    stop_listening(worker);
    worker->setup.ended = NULL;
    if (!worker->pid) {
        sd_event_source_disable_unref(worker->child);
        destroy(worker);
        return;
    }
    kill(-worker->pid, SIGKILL);
    sd_event_source_set_destroy_callback(worker->child, destroy);
    sd_event_source_set_floating(worker->child, true);
    sd_event_source_unref(worker->child);
}

static void end(WorkerProcess *worker, const Failure *failure) {
    stop_listening(worker);
    if (!worker->pid)
        worker_lock_release(worker->setup.runtime, worker->lock_name, &worker->lock);
    collector_finish(worker->setup.collector, failure, wall_usec());
    worker->setup.ended(worker->setup.data);
}

static void enter(WorkerProcess *worker, WorkerState state, uint64_t for_usec) {
    worker->state = state;
    worker->until_usec = monotonic_usec() + for_usec;
}

void worker_process_stop(WorkerProcess *worker, const Failure *why) {
    fail_with(&worker->stop, why->reason, "%s", why->message);
    if (worker->state != WORKER_RUNNING)
        return;
    shutdown(worker->socket_fd, SHUT_WR);
    enter(worker, WORKER_STOPPING, STOP_GRACE_USEC);
    lock_set_deadline(worker->lock.fd, worker->until_usec + KILL_GRACE_USEC);
}

/* Gives whether more may be waiting. */
static bool read_records(WorkerProcess *worker) {
    for (int i = 0; i < RECORDS_PER_WAKE; i++) {
        Record record;
        ssize_t length = recv(worker->socket_fd, &record, sizeof record, MSG_DONTWAIT | MSG_TRUNC);
        if (length == 0)
            worker->records = sd_event_source_disable_unref(worker->records);
        if (length <= 0)
            return false;
        worker->heard_usec = monotonic_usec();
        if (worker->garbled || (record_is_valid(&record, (size_t)length) &&
                                collect(worker->setup.collector, &record, wall_usec())))
            continue;

        Failure why = {0};
        fail_with(&why, REASON_BAD_READING, "the worker sent a garbled result");
        worker->garbled = true;
        worker_process_stop(worker, &why);
    }
    return true;
}

static int on_records(UNUSED sd_event_source *source, UNUSED int fd, UNUSED uint32_t events, void *worker) {
    read_records(worker);
    return 0;
}

static Failure cause_of_exit(const WorkerProcess *worker, const siginfo_t *exit) {
    const Collector *collector = worker->setup.collector;
    bool clean = exit->si_code == CLD_EXITED && exit->si_status == 0;
    if (collector->is_done && collector->done.reason != REASON_HELD && !worker->garbled &&
        (clean || failed(&collector->done)))
        return collector->done;

    Failure cause = worker->stop;
    if (collector->is_done && collector->done.reason == REASON_HELD)
        fail_with(&cause, REASON_CRASH, "the worker was told to end by SIGTERM");
    if (exit->si_code != CLD_EXITED)
        fail_with(&cause, REASON_CRASH, "the worker died of signal %d (%s)", exit->si_status,
                  strsignal(exit->si_status));
    if (exit->si_status == WORKER_EXIT_UNHEARD)
        fail_with(&cause, REASON_TIMEOUT, "the worker left the GPU, since memsonde had stopped listening");
    if (!clean)
        fail_with(&cause, REASON_CRASH, "the worker exited with status %d", exit->si_status);
    fail_with(&cause, REASON_BAD_READING, "the worker's result was cut short");
    return cause;
}

static int on_exit_of_worker(sd_event_source *source, const siginfo_t *exit, void *data) {
    WorkerProcess *worker = data;
    worker->pid = 0;
    if (!worker->setup.ended) {
        sd_event_source_ref(source);
        sd_event_source_set_floating(source, false);
        sd_event_source_unref(source);
        return 0;
    }
    if (worker->socket_fd < 0)
        return 0; /* it has been given up as stuck, and its owner has yet to free it */

    while (read_records(worker))
        continue;
    Failure cause = cause_of_exit(worker, exit);
    end(worker, &cause);
    return 0;
}

/* Fails if a hold keeps this worker off its GPU. A worker that is there already leaves for any new hold on
 * its card, even one that is for another MIG instance or lets it come back: `hold` is waiting for the lock.
 */
static Failure check_holds(WorkerProcess *worker) {
    Failure failure = {0};
    AUTO(holds_clear) Holds holds = {0};
    int r = worker->setup.ignores_holds ? 0 : holds_load(worker->setup.runtime, wall_usec(), &holds);
    if (worker_lock_is_lost(worker->setup.runtime, worker->lock_name, &worker->lock))
        fail_with(&failure, REASON_HELD, "the runtime folder, or a lock in it, was deleted or moved");
    if (r < 0)
        fail_with(&failure, REASON_HELD, "the holds can't be read: %s", strerror(-r));

    WorkerRequest *request = worker->setup.request;
    const Hold *hold = holds_find(&holds, gpu_of(worker));
    if (worker->state == WORKER_WAITING)
        COPY_PRINTABLE(request->held_for_job, hold ? hold->name : "");
    bool must_leave = worker->state != WORKER_WAITING && lock_is_asked_for(worker->lock.fd);
    if (hold && hold->scope == HOLD_ALL)
        fail_with(&failure, REASON_HELD, "it is held by \"%s\" (`memsonde release %s` ends that hold)",
                  hold->name, hold->name);
    else if (hold && (!request->held_for_job[0] || must_leave))
        fail_with(&failure, REASON_BUSY, "it is held for the job \"%s\"", hold->name);
    else if (must_leave)
        fail_with(&failure, REASON_HELD, "the round gave way to a new hold");

    /* Under a job's hold, the worker of a `when: idle` schedule only asks the driver. */
    if (worker->setup.collector->gpu_result && (failed(&failure) || (hold && request->when == WHEN_IDLE)))
        worker->setup.collector->gpu_result->was_held = true;
    return failure;
}

static int launch(WorkerProcess *worker) {
    WorkerRequest *request = worker->setup.request;
    uint64_t now = wall_usec(), lead_usec = request->launch_wall_usec > now
                                                ? MIN(request->launch_wall_usec - now, LAUNCH_WAIT_MAX_USEC)
                                                : 0;
    request->timeout_usec += lead_usec;
    lock_set_deadline(worker->lock.fd,
                      monotonic_usec() + request->timeout_usec + STOP_GRACE_USEC + KILL_GRACE_USEC);

    pid_t pid = 0;
    worker->solo_fd = lock_open_solo(worker->setup.runtime);
    worker->socket_fd =
        worker->solo_fd < 0 ? worker->solo_fd : spawn_worker(request, &worker->lock, worker->solo_fd, &pid);
    if (worker->socket_fd < 0)
        return worker->socket_fd;

    int r = sd_event_add_io(worker->setup.event, &worker->records, worker->socket_fd, EPOLLIN, on_records,
                            worker);
    if (r >= 0)
        r = sd_event_add_child(worker->setup.event, &worker->child, pid, WEXITED, on_exit_of_worker, worker);
    if (r < 0) {
        /* It is too young to be in the driver, so this wait is short. */
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
        return r;
    }
    worker->pid = pid;
    if (worker->setup.collector->gpu_result)
        worker->setup.collector->gpu_result->had_worker = true;
    enter(worker, WORKER_RUNNING, request->timeout_usec);
    worker->heard_usec = monotonic_usec();
    return 0;
}

static void wait_for_holder(WorkerProcess *worker, Failure *failure) {
    uint64_t now = monotonic_usec(), deadline_usec = lock_deadline(worker->setup.runtime, worker->lock_name);
    /* Seen twice, since a new holder may not yet have replaced the deadline of a killed one. */
    if (deadline_usec < now && deadline_usec == worker->overdue_deadline_usec)
        fail_with(failure, REASON_STUCK,
                  "an earlier worker is still in the driver, past its deadline and its kill");
    worker->overdue_deadline_usec = deadline_usec < now ? deadline_usec : 0;

    /* A holder whose own end is near is waited for, so that a stuck one is never called busy. */
    bool end_is_near =
        deadline_usec < now + STOP_GRACE_USEC + KILL_GRACE_USEC + worker->setup.request->timeout_usec;
    if (now >= worker->until_usec && !end_is_near)
        fail_with(failure, REASON_BUSY, "another round of memsonde's has had it for longer than the timeout");
}

static Failure try_to_begin(WorkerProcess *worker) {
    if (failed(&worker->stop))
        return worker->stop;

    /* The lock first: `hold` writes its file and then waits for the lock, so one of us sees the other. */
    int locked = worker_lock_try(worker->setup.runtime, worker->lock_name, &worker->lock);
    Failure failure = check_holds(worker);
    if (failed(&failure))
        return failure;

    if (locked == 0 && lock_is_asked_for(worker->lock.fd)) {
        worker_lock_close(&worker->lock);
        if (monotonic_usec() >= worker->until_usec)
            fail_with(&failure, REASON_HELD,
                      "a `memsonde hold` has been waiting for longer than the timeout");
        return failure;
    }

    int r = locked < 0 ? locked : launch(worker);
    if (locked == -EWOULDBLOCK)
        wait_for_holder(worker, &failure);
    else if (r < 0)
        fail_with(&failure, REASON_CRASH, "can't %s: %s", locked < 0 ? "take the lock" : "start a worker",
                  strerror(-r));
    return failure;
}

static Formatted format_roughly(uint64_t usec) {
    return format_duration(usec / USEC_PER_MSEC * USEC_PER_MSEC);
}

static void supervise(WorkerProcess *worker, uint64_t now_usec) {
    const WorkerRequest *request = worker->setup.request;
    uint64_t silent_usec = now_usec - worker->heard_usec,
             patience_usec = request->timeout_usec - request->long_usec;
    if (silent_usec > MIN(patience_usec / 4, SOLO_SILENCE_USEC))
        end_solo_turn(worker);

    Failure why = check_holds(worker);
    if (now_usec >= worker->until_usec)
        fail_with(&why, REASON_TIMEOUT, "the worker did not finish within %s",
                  format_roughly(request->timeout_usec).text);
    else if (silent_usec > patience_usec)
        fail_with(&why, REASON_TIMEOUT, "the worker made no progress for %s",
                  format_roughly(patience_usec).text);
    if (failed(&why))
        worker_process_stop(worker, &why);
}

static int on_tick(sd_event_source *source, UNUSED uint64_t usec, void *data) {
    WorkerProcess *worker = data;
    uint64_t now = monotonic_usec();
    bool ran_out = now >= worker->until_usec;
    sd_event_source_set_time(source, now + TICK_USEC);

    Failure failure = {0};
    if (worker->state == WORKER_WAITING) {
        failure = try_to_begin(worker);
    } else if (worker->state == WORKER_RUNNING) {
        supervise(worker, now);
    } else if (worker->state == WORKER_STOPPING && ran_out) {
        kill(-worker->pid, SIGKILL);
        enter(worker, WORKER_KILLED, KILL_GRACE_USEC);
    } else if (worker->state == WORKER_KILLED && ran_out) {
        fail_with(&failure, REASON_STUCK,
                  "the worker, process %d, is blocked in the driver and can't be killed", worker->pid);
    }
    if (failed(&failure))
        end(worker, &failure);
    return 0;
}

WorkerProcess *worker_process_start(const WorkerProcessSetup *setup) {
    WorkerProcess *worker = NEW(WorkerProcess);
    *worker = (WorkerProcess){.setup = *setup, .lock = WORKER_LOCK_NONE, .solo_fd = -1, .socket_fd = -1};
    COPY_PRINTABLE(worker->lock_name, gpu_of(worker) ? gpu_of(worker)->uuid : INVENTORY_LOCK);
    enter(worker, WORKER_WAITING, setup->request->timeout_usec);
    worker->tick = timer_new(setup->event, 0, USEC_PER_MSEC, on_tick, worker);
    return worker;
}
