/* What a process must change about itself before it starts workers, and its loop of signals and timers. */
#pragma once

#include <stdbool.h>
#include <systemd/sd-event.h>

/* Blocks SIGCHLD, ignores the terminal's stop signals, and raises the limit on open files. */
void process_prepare_for_workers(void);

int event_loop_new(sd_event **ret);

/* For a loop from event_loop_new(), where it can fail only for lack of memory, and then aborts. The time is
 * on the monotonic clock. The timer stays on, so its handler must set the next time. An accuracy of 0 lets it
 * slip by a quarter of a second. */
sd_event_source *timer_new(sd_event *event, uint64_t at_usec, uint64_t accuracy_usec,
                           sd_event_time_handler_t handler, void *data);

/* Blocks the signal, and has it handled for as long as the loop lives. */
int watch_signal(sd_event *event, int number, sd_event_signal_handler_t handler, void *data);

/* As under nohup. Once watched, it would arrive even so. */
bool signal_is_ignored(int number);

/* Ends the process as the signal would have, so that a calling script stops too. */
int die_of(int number);
