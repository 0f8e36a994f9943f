#include "serve/features_file.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "output/kubernetes_node.h"

static int write_file(const char *path, const Text *labels, uint64_t expiry_wall_usec) {
    const char *name = strrchr(path, '/') + 1;
    AUTO_FREE char *folder_path = copy_string(path);
    folder_path[name - path] = '\0';
    AUTO(text_clear) Text text = {0};
    /* The expiry applies to the lines that follow it. */
    if (expiry_wall_usec != USEC_NEVER)
        text_printf(&text, "# +expiry-time=%.19sZ\n", format_timestamp(expiry_wall_usec).text);
    text_add(&text, text_string(labels));
    AUTO_CLOSE int folder = open(folder_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? last_errno() : file_replace(folder, name, text.data, text.length, FILE_FAST);
}

void features_file_update(FeaturesFile *file, const Monitor *monitor) {
    const Config *config = monitor_config(monitor);
    const char *path = config->node_labels_file;
    if (!path[0])
        return;
    AUTO(text_clear) Text labels = {0};
    AUTO(report_clear) Report report = report_of(monitor_snapshot(monitor), (View){0}, wall_usec());
    report_node_labels(&report, &labels);
    uint64_t hash = hash_bytes(labels.data, labels.length) ^ hash_bytes(path, strlen(path));
    uint64_t life_usec = config->node_labels_expiry_usec, expiry_wall_usec = wall_usec() + life_usec;
    /* After a step back of the clock, the difference wraps and the file is written too. */
    bool is_fresh = expiry_wall_usec - file->expiry_wall_usec < life_usec / 4;
    if (hash == file->written_hash && is_fresh && file_exists(AT_FDCWD, path))
        return;

    /* A fault may be what ends the daemon, and must keep jobs away even then. */
    int r = write_file(path, &labels, report.health == HEALTH_FAULTY ? USEC_NEVER : expiry_wall_usec);
    if (r < 0 && !file->is_failing)
        log_error("can't write the node's labels to %s: %s", path, strerror(-r));
    if (r == 0 && file->is_failing)
        log_info("the node's labels are being written again");
    file->is_failing = r < 0;
    file->written_hash = r < 0 ? 0 : hash;
    file->expiry_wall_usec = expiry_wall_usec;
}
