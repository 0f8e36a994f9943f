/* All that is known of the machine's GPUs. Only judge/ changes it, except for `daemon`. Every report is made
 * from a const snapshot and nothing else. */
#pragma once

#include "model/gpu_state.h"
#include "model/hold.h"

typedef struct NextRound {
    char schedule[NAME_SIZE];
    uint64_t wall_usec; /* USEC_NEVER if only a trigger runs it */
} NextRound;

typedef enum StateTrouble {
    STATE_DAMAGED,
    STATE_TOO_NEW,
    STATE_UNREADABLE,
    STATE_UNWRITABLE,
    STATE_FOREIGN,
    STATE_TROUBLE_COUNT,
} StateTrouble;

/* An entry of the history, in short. */
typedef struct RecentEvent {
    uint64_t wall_usec;
    char gpu[24]; /* its title; empty for the whole machine */
    char summary[320];
    char serial[sizeof ", serial " + sizeof((Gpu *)NULL)->serial]; /* the words that name it in a summary */
} RecentEvent;

/* A key of the config with entries that match no GPU of the machine. */
typedef struct UnmatchedKey {
    char key[NAME_SIZE + sizeof "gpus of the schedule "];
    size_t entry_count;
    char message[512];
    bool was_logged;
} UnmatchedKey;

/* What reports show of the daemon itself. The monitor owns it, and no verdict depends on it. */
typedef struct DaemonStatus {
    Holds holds;
    NextRound *next_rounds;
    size_t next_round_count;
    RecentEvent *recent_events; /* the oldest first */
    size_t recent_event_count;
    UnmatchedKey *unmatched_keys;
    size_t unmatched_key_count;
    bool reload_failed;
    uint64_t state_troubles[STATE_TROUBLE_COUNT];
} DaemonStatus;

typedef struct Snapshot {
    uint64_t generation; /* rises with each change that the metrics could show */
    const Catalog *catalog;
    bool was_rebooted; /* since its state file was written */
    bool is_copy;      /* a command's, and not the record itself */

    Tristate driver_up;
    Failure driver; /* why the last inventory failed or was skipped */
    char driver_version[DRIVER_VERSION_SIZE];
    char stored_driver_version[DRIVER_VERSION_SIZE]; /* the last that any process has seen */
    /* By the last good inventory of any process, so a missing card stays missing while the driver is down.
     * UNKNOWN_COUNT if there has been none. */
    uint64_t card_count;
    unsigned expected_cards;

    GpuState **gpus; /* by index */
    size_t gpu_count;
    /* Cards that the driver counts but has never described. They have an index and no UUID. */
    GpuState **unidentified_cards;
    size_t unidentified_count;

    /* Cards that were replaced, the oldest first. Their records wait here, in case they are put back. */
    GpuState **retired_cards;
    size_t retired_count;

    /* Every GPU that is added gets `has_lost_findings`, until an inventory has named them all. */
    bool has_lost_findings;
    Failure state_error; /* why the stored findings can't be read, which no `forget` mends */
    Failure save_error;  /* why its owner can't save it at present */
    DaemonStatus daemon;
} Snapshot;

const GpuState *snapshot_find(const Snapshot *snapshot, const char *key);
/* Whether it is a whole card that is listed as its MIG instances. */
bool snapshot_has_instances_of(const Snapshot *snapshot, const Gpu *gpu);
/* How many fewer cards there are than expected. */
unsigned snapshot_missing_cards(const Snapshot *snapshot);

const char *state_trouble_name(StateTrouble trouble);
