/* The state folder: the state file, the archive and the points of the plots. */
#pragma once

#include <limits.h>

#include "base/text.h"
#include "model/event.h"
#include "model/snapshot.h"
#include "store/state_file.h"

#define SAMPLES_FILE "plot.jsonl"

/* Gives each probe of the snapshot its points. A line that fits no probe, or is damaged, is passed over. */
void samples_decode(const char *text, size_t length, Snapshot *snapshot);

/* A file that has yet to be written. */
typedef struct PendingRecord {
    char name[NAME_MAX];
    Text text;
} PendingRecord;

typedef struct Store {
    char path[PATH_MAX];
    char boot_id[BOOT_ID_SIZE];
    int folder_fd;               /* open only while we have its lock */
    Failure refusal;             /* why the file must not be replaced; nothing is saved then */
    PendingRecord old_file;      /* a copy to keep before the file is next replaced */
    Failure failure;             /* of the last write; the log has said so */
    bool must_sync;              /* a baseline or a finding has changed since the last save */
    uint64_t file_hash;          /* of what we last read or wrote */
    uint64_t encoded_generation; /* the snapshot's, when it was last saved or compared with the file */
    uint64_t samples_generation; /* the same for the samples */
    Snapshot foreign;            /* of a file that has turned up, for the owner to take its findings from */
    uint64_t troubles[STATE_TROUBLE_COUNT];
} Store;

void store_start(Store *store, const char *path);
void store_close(Store *store);

/* A writer calls this before it reads. It fails, with -EWOULDBLOCK, only if another writer has the folder.
 * After any other trouble, each write tries for the lock again. */
int store_lock(Store *store, bool create_folder, uint64_t patience_usec);

/* The locked folder, or why there is none. It goes by the path each time, so that a disk that was mounted or
 * mended later is used. The store keeps the descriptor. */
int store_folder(Store *store, const Catalog *catalog);

/* It changes nothing on disk. A missing file gives an empty snapshot, and a damaged one -EBADMSG. */
int store_read(Store *store, Snapshot *snapshot, Failure *failure);
/* The same for the writer, with the points of the plots. It logs and counts every trouble. */
int store_load(Store *store, Snapshot *snapshot);
const char *store_describe_error(int r);

/* Notes what the next save must sync, and archives the record of a card that was replaced. */
void store_note_event(Store *store, const Snapshot *snapshot, const Event *event);
int store_save(Store *store, const Snapshot *snapshot);
/* Saves if the last save failed, the file has gone, or the snapshot differs from the file. Gives 0 if it had
 * no reason to compare them. */
int store_save_changes(Store *store, const Snapshot *snapshot);
/* The points of the plots, if they may have changed. A failure costs only those, and is not reported. */
void store_save_samples(Store *store, const Snapshot *snapshot);
/* Keeps a copy of one GPU's record under archive/, before that is changed by hand or retired. */
int store_archive(Store *store, const Snapshot *snapshot, const GpuState *state, const char *why,
                  Error *error);
