#include "run/process_setup.h"

#include <signal.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/macro.h"

#define FILES_WANTED 4096

void process_prepare_for_workers(void) {
    /* An ignored SIGCHLD is inherited from the parent, and would hide the workers' exits. */
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &children, NULL);

    /* Ctrl-Z, or a write from the background, would suspend the process. It would then keep the GPUs' locks
     * and ignore holds. */
    signal(SIGTSTP, SIG_IGN);
    signal(SIGTTOU, SIG_IGN);

    /* Each worker takes four descriptors, and there may be hundreds of workers. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < FILES_WANTED)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){MIN(FILES_WANTED, files.rlim_max), files.rlim_max});
}

int event_loop_new(sd_event **ret) {
    AUTO(sd_event_unrefp) sd_event *event = NULL;
    AUTO(sd_event_source_unrefp) sd_event_source *first_timer = NULL;
    int r = sd_event_new(&event);
    /* The first timer opens the descriptor that all later ones share. */
    if (r < 0 || (r = sd_event_add_time(event, &first_timer, CLOCK_MONOTONIC, USEC_NEVER, 0, NULL, NULL)) < 0)
        return r;
    *ret = STEAL(event);
    return 0;
}

sd_event_source *timer_new(sd_event *event, uint64_t at_usec, uint64_t accuracy_usec,
                           sd_event_time_handler_t handler, void *data) {
    sd_event_source *timer = NULL;
    int r = sd_event_add_time(event, &timer, CLOCK_MONOTONIC, at_usec, accuracy_usec, handler, data);
    if (r < 0 || (r = sd_event_source_set_enabled(timer, SD_EVENT_ON)) < 0) {
        log_error("can't make a timer: %s", strerror(-r));
        abort();
    }
    return timer;
}

static void change_mask(int how, int number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(how, &only, NULL);
}

int watch_signal(sd_event *event, int number, sd_event_signal_handler_t handler, void *data) {
    change_mask(SIG_BLOCK, number);
    return sd_event_add_signal(event, NULL, number, handler, data);
}

bool signal_is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int die_of(int number) {
    signal(number, SIG_DFL);
    change_mask(SIG_UNBLOCK, number);
    raise(number);
    /* The first process of a container is spared. */
    return 128 + number;
}
