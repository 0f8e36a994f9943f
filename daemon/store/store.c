#include "store/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/string.h"
#include "model/snapshot_editing.h"
#include "store/migration.h"

/* Makes `*fd` the locked folder that `path` leads to now. Gives 1 if it has only now been locked, 0 if it was
 * already, and -EWOULDBLOCK if another process has it. After any failure `*fd` is closed. */
static int folder_lock(const char *path, bool create, int *fd) {
    if (*fd >= 0 && file_is_at(*fd, AT_FDCWD, path))
        return 0;
    close_fd(fd);

    int made = create ? make_directories(path, 0755) : 0;
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return made < 0 ? made : last_errno();

    /* A process that can't write must not keep out one that can, so it only looks. */
    int denied = faccessat(folder, ".", W_OK, 0) < 0 && (errno == EACCES || errno == EROFS) ? -errno : 0;
    /* A file system that has no locks must still keep the state. */
    if (flock(folder, (denied ? LOCK_SH : LOCK_EX) | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        return -EWOULDBLOCK;
    if (denied)
        return denied;
    *fd = steal_fd(&folder);
    return 1;
}

#define SAMPLES_FORMAT 1

static void encode_probe(const GpuState *state, const ProbeState *probe, Text *out) {
    json_auto_t *head = json_pack("{si ss ss ss}", "format", SAMPLES_FORMAT, "gpu", gpu_key(&state->gpu),
                                  "probe", probe->probe.name, "method", probe->method);
    text_add(out, "{");
    json_dump_callback(head, text_sink, out, JSON_COMPACT | JSON_EMBED);
    const char *lead = ",\"points\":[";
    FOR_EACH(sample, probe->seen.samples, probe->seen.sample_count) {
        text_printf(out, "%s[%" PRIu32 ",%u,%u,%.6g]", lead, sample->wall_seconds, sample->spec, sample->load,
                    sample->value);
        lead = ",";
    }
    text_add(out, "]}\n");
}

/* A line for each probe of each GPU. */
static void samples_encode(const Snapshot *snapshot, Text *out) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(probe, (*state)->probes, (*state)->probe_count) {
            if ((*probe)->seen.sample_count > 0)
                encode_probe(*state, *probe, out);
        }
    }
}

static void decode_point(json_t *point, ProbeState *probe) {
    json_int_t seconds, spec, load;
    double value;
    const ProbeSpec *kind = probe->probe.spec;
    if (json_unpack(point, "[IIIF]", &seconds, &spec, &load, &value) == 0 &&
        (uint64_t)seconds <= UINT32_MAX && (uint64_t)spec < kind->reading_count &&
        kind->readings[spec].is_plotted && (uint64_t)load < LOAD_COUNT && value >= 0 && value <= 1e30)
        probe_add_sample(probe, (Sample){(uint32_t)seconds, (uint16_t)spec, (uint16_t)load, (float)value});
}

static void decode_line(const char *line, size_t length, Snapshot *snapshot) {
    json_auto_t *object = json_loadb(line, length, 0, NULL);
    json_t *points;
    json_int_t format;
    const char *key, *name, *method;
    if (json_unpack(object, "{sI ss ss ss so}", "format", &format, "gpu", &key, "probe", &name, "method",
                    &method, "points", &points) < 0 ||
        format != SAMPLES_FORMAT)
        return;
    GpuState *state = snapshot_edit(snapshot, key);
    for (size_t i = 0; state && i < state->probe_count; i++) {
        ProbeState *probe = state->probes[i];
        if (!equal(probe->probe.name, name) || !equal(probe->method, method))
            continue;
        for (size_t point = 0; point < json_array_size(points); point++)
            decode_point(json_array_get(points, point), probe);
    }
}

void samples_decode(const char *text, size_t length, Snapshot *snapshot) {
    for (const char *end; (end = memchr(text, '\n', length));
         length -= (size_t)(end + 1 - text), text = end + 1)
        decode_line(text, (size_t)(end - text), snapshot);
}

#define FILE_NAME "state.json"
#define ARCHIVE "archive"

typedef struct FilePath {
    char text[PATH_MAX + sizeof FILE_NAME];
} FilePath;

void store_start(Store *store, const char *path) {
    *store = (Store){.folder_fd = -1};
    snprintf(store->path, sizeof store->path, "%s", path);
    AUTO(text_clear) Text id = {0};
    file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", BOOT_ID_SIZE - 1, &id);
    snprintf(store->boot_id, sizeof store->boot_id, "%.*s",
             (int)strspn(text_string(&id), "0123456789abcdef-"), text_string(&id));
}

void store_close(Store *store) {
    snapshot_clear(&store->foreign);
    text_clear(&store->old_file.text);
    close_fd(&store->folder_fd);
}

int store_lock(Store *store, bool create_folder, uint64_t patience_usec) {
    uint64_t until_usec = monotonic_usec() + patience_usec;
    while (folder_lock(store->path, create_folder, &store->folder_fd) == -EWOULDBLOCK) {
        if (monotonic_usec() >= until_usec)
            return -EWOULDBLOCK;
        sleep_usec(10 * USEC_PER_MSEC);
    }
    return 0;
}

static uint64_t hash_of(const Text *text) {
    return hash_bytes(text->data, text->length);
}

static FilePath file_path(const Store *store) {
    FilePath path;
    snprintf(path.text, sizeof path.text, "%s/" FILE_NAME, store->path);
    return path;
}

/* As to a disk that is not mounted. */
static bool is_dangling_link(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && stat(path, &status) < 0;
}

/* Gives the file's format, or 0 if there is no file. */
static int read_state(const Store *store, Snapshot *snapshot, Text *text, Error *error) {
    int r = file_read(AT_FDCWD, file_path(store).text, STATE_MAX_BYTES, text);
    if (r == -ENOENT && (is_dangling_link(file_path(store).text) || is_dangling_link(store->path)))
        return FAIL(error, -EIO, "a link on its path leads nowhere");
    if (r == -ENOENT || r == -ENOTDIR)
        return 0;
    if (r == -EFBIG)
        return FAIL(error, r, "it is larger than %s", format_size(STATE_MAX_BYTES).text);
    if (r < 0)
        return FAIL(error, -EIO, "%s", strerror(-r));
    return state_decode(text_string(text), text->length, store->boot_id, snapshot, error);
}

static void word_failure(const Store *store, int r, const Error *error, Failure *failure) {
    fail_with(failure, REASON_STATE_ERROR, "%s %s: %s", file_path(store).text,
              r == -EBADMSG           ? "is damaged"
              : r == -EPROTONOSUPPORT ? "is of a later version of memsonde"
                                      : "can't be read",
              error->message);
}

int store_read(Store *store, Snapshot *snapshot, Failure *failure) {
    AUTO(text_clear) Text text = {0};
    Error error;
    int r = read_state(store, snapshot, &text, &error);
    if (r < 0)
        word_failure(store, r, &error, failure);
    return MIN(r, 0);
}

/* The file stays in its place until its successor is whole, so a kill at any moment loses nothing. */
static void keep_copy(Store *store, Text *text, const char *suffix) {
    text_clear(&store->old_file.text);
    store->old_file.text = *text;
    *text = (Text){0};
    snprintf(store->old_file.name, sizeof store->old_file.name, FILE_NAME "%s", suffix);
    store->must_sync = true;
}

static void set_aside(Store *store, StateTrouble trouble, Text *text, const char *why) {
    Formatted suffix;
    const char *word = state_trouble_name(trouble);
    snprintf(suffix.text, sizeof suffix.text, ".%s-%" PRIu64, word, wall_usec());
    keep_copy(store, text, suffix.text);
    store->troubles[trouble]++;
    log_error("%s is %s (%s); it is kept as %s", file_path(store).text, word, why, store->old_file.name);
}

/* Decides what becomes of the file that is there. With `is_known`, one that this process has neither loaded
 * nor written is foreign. */
static int take_over_file(Store *store, Snapshot *snapshot, bool is_known) {
    AUTO(text_clear) Text text = {0};
    Error error;
    int r = read_state(store, snapshot, &text, &error);
    bool is_new = hash_of(&text) != store->file_hash || !is_known;
    store->file_hash = r == 0 ? store->file_hash : hash_of(&text);

    if (r < 0 && r != -EBADMSG) {
        store->troubles[r == -EPROTONOSUPPORT ? STATE_TOO_NEW : STATE_UNREADABLE]++;
        word_failure(store, r, &error, &store->refusal);
        log_error("%s. It is left alone, so nothing is saved and no GPU is healthy. %s",
                  store->refusal.message, reason_advice(REASON_STATE_ERROR));
    } else if (r == -EBADMSG && is_new) {
        set_aside(store, STATE_DAMAGED, &text, error.message);
    } else if (r > 0 && is_new && is_known) {
        set_aside(store, STATE_FOREIGN, &text, "this process has neither loaded nor written it");
    } else if (r > 0 && is_new && r < STATE_FORMAT) {
        keep_copy(store, &text, MIGRATED_FILE_SUFFIX);
    }
    return MIN(r, 0);
}

int store_load(Store *store, Snapshot *snapshot) {
    if (store->folder_fd >= 0)
        file_remove_leftovers(store->folder_fd);
    int r = take_over_file(store, snapshot, false);

    AUTO(text_clear) Text samples = {0};
    if (store->folder_fd >= 0 && file_read(store->folder_fd, SAMPLES_FILE, STATE_MAX_BYTES, &samples) == 0)
        samples_decode(text_string(&samples), samples.length, snapshot);
    return r;
}

int store_folder(Store *store, const Catalog *catalog) {
    int r = folder_lock(store->path, true, &store->folder_fd);
    /* A folder that is mounted late can bring a file whose findings we have never seen. */
    if (r > 0 && !failed(&store->refusal)) {
        AUTO(snapshot_clear) Snapshot found = snapshot_new(catalog);
        uint64_t foreign_before = store->troubles[STATE_FOREIGN];
        take_over_file(store, &found, true);
        if (store->troubles[STATE_FOREIGN] > foreign_before) {
            snapshot_clear(&store->foreign);
            store->foreign = found;
            found = snapshot_new(catalog);
        }
    }
    return r < 0 ? r : store->folder_fd;
}

const char *store_describe_error(int r) {
    return r == -EWOULDBLOCK ? "another memsonde is using that folder" : strerror(-r);
}

static int write_state(int folder, const char *name, const Text *text, Durability durability) {
    /* We must be able to read whatever we write. */
    return folder < 0 ? folder
           : text->length > STATE_MAX_BYTES
               ? -EFBIG
               : file_replace(folder, name, text->data, text->length, durability);
}

int store_archive(Store *store, const Snapshot *snapshot, const GpuState *state, const char *why,
                  Error *error) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s-%" PRIu64 "-%s.json", gpu_key(&state->gpu), wall_usec(), why);
    AUTO(text_clear) Text text = {0};
    state_encode(snapshot, state, store->boot_id, &text);
    int folder = store_folder(store, snapshot->catalog);
    AUTO_CLOSE int archive = folder < 0 ? folder : open_subfolder(folder, ARCHIVE);
    int r = write_state(archive, name, &text, FILE_SYNCED);
    return r < 0 ? FAIL(error, r, "can't archive the old record in %s/" ARCHIVE ": %s", store->path,
                        store_describe_error(r))
                 : 0;
}

void store_note_event(Store *store, const Snapshot *snapshot, const Event *event) {
    EventKind kind = event->kind;
    store->must_sync |= kind == EVENT_FINDING_RAISED || kind == EVENT_FINDING_CLEARED ||
                        kind == EVENT_BASELINE_CHANGED || kind == EVENT_GPU_REMOVED ||
                        kind == EVENT_GPU_REPLACED || kind == EVENT_FORGOTTEN || kind == EVENT_RESET_TRIED;
    Error error;
    /* The state file keeps such a record too, among the retired cards. */
    if (kind == EVENT_GPU_REPLACED && store_archive(store, snapshot, event->gpu, "replaced", &error) < 0)
        log_error("%s", error.message);
}

static int save(Store *store, int folder, const Text *text) {
    if (failed(&store->refusal))
        return -EPERM;
    int r = store->old_file.name[0]
                ? write_state(folder, store->old_file.name, &store->old_file.text, FILE_SYNCED)
                : 0;
    if (r == 0) {
        text_clear(&store->old_file.text);
        store->old_file.name[0] = '\0';
        /* A sync can stall the event loop on a slow disk, and new readings alone are not worth that. */
        r = write_state(folder, FILE_NAME, text, store->must_sync ? FILE_SYNCED : FILE_FAST);
    }
    store->must_sync &= r < 0;
    if (r == 0)
        store->file_hash = hash_of(text);
    Failure failure = {0};
    if (r < 0)
        fail_with(&failure, REASON_STATE_UNWRITABLE, "can't save the state in %s: %s", store->path,
                  store_describe_error(r));
    if (r < 0 && !failed(&store->failure))
        log_error("%s. A restart would lose new findings, so no GPU is healthy meanwhile", failure.message);
    if (r == 0 && failed(&store->failure))
        log_info("the state is being saved again");
    store->failure = failure;
    return r;
}

int store_save(Store *store, const Snapshot *snapshot) {
    AUTO(text_clear) Text text = {0};
    state_encode(snapshot, NULL, store->boot_id, &text);
    store->encoded_generation = snapshot->generation;
    int r = save(store, store_folder(store, snapshot->catalog), &text);
    store->troubles[STATE_UNWRITABLE] += r < 0 && !failed(&store->refusal);
    return r;
}

int store_save_changes(Store *store, const Snapshot *snapshot) {
    int folder = store_folder(store, snapshot->catalog);
    if (failed(&store->refusal))
        return 0;

    bool has_file = folder != -EWOULDBLOCK && file_exists(AT_FDCWD, file_path(store).text);
    store->must_sync |= !has_file && snapshot->gpu_count > 0;
    bool is_retry = failed(&store->failure), is_due = is_retry || store->must_sync;
    if (!is_due && !(has_file && snapshot->generation != store->encoded_generation))
        return 0;

    AUTO(text_clear) Text text = {0};
    state_encode(snapshot, NULL, store->boot_id, &text);
    store->encoded_generation = snapshot->generation;
    int r = is_due || hash_of(&text) != store->file_hash ? save(store, folder, &text) : 0;
    store->troubles[STATE_UNWRITABLE] += r < 0 && !is_retry;
    return r < 0 ? r : 1;
}

void store_save_samples(Store *store, const Snapshot *snapshot) {
    if (store->folder_fd < 0 || failed(&store->refusal) || store->samples_generation == snapshot->generation)
        return;
    AUTO(text_clear) Text text = {0};
    samples_encode(snapshot, &text);
    if (text.length == 0 || write_state(store->folder_fd, SAMPLES_FILE, &text, FILE_FAST) == 0)
        store->samples_generation = snapshot->generation;
}
