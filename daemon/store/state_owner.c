#include "store/state_owner.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/suggest.h"
#include "judge/discovery.h"
#include "judge/upkeep.h"
#include "model/snapshot_editing.h"
#include "store/event_log.h"
#include "store/handed_in_results.h"
#include "store/standing_findings.h"

/* A command has the lock for only a moment, and so has a daemon that has just been killed. */
#define DAEMON_PATIENCE_USEC (500 * USEC_PER_MSEC)
/* Many commands can end at once, and each must get its turn. */
#define COMMAND_PATIENCE_USEC (3 * USEC_PER_SEC)

static void on_event(void *data, const Event *event) {
    StateOwner *owner = data;
    if (owner->is_daemon)
        log_event(&owner->judge.snapshot, event);
    store_note_event(&owner->store, &owner->judge.snapshot, event);
    keeper_note_event(&owner->history, event);
}

static void publish_troubles(StateOwner *owner) {
    Snapshot *snapshot = &owner->judge.snapshot;
    if (memcmp(snapshot->daemon.state_troubles, owner->store.troubles, sizeof owner->store.troubles) == 0 &&
        snapshot->save_error.reason == owner->store.failure.reason)
        return;
    snapshot->save_error = owner->store.failure;
    memcpy(snapshot->daemon.state_troubles, owner->store.troubles, sizeof owner->store.troubles);
    if (failed(&owner->store.refusal))
        snapshot_lose_findings(snapshot, &owner->store.refusal);
    snapshot->generation++;
}

void state_peek(Store *store, Snapshot *snapshot) {
    Failure failure = {0};
    if (store_read(store, snapshot, &failure) == -EBADMSG)
        standing_findings_read(store->path, snapshot);
    if (failed(&failure))
        snapshot_lose_findings(snapshot, &failure);
}

static void recover_findings(StateOwner *owner) {
    if (standing_findings_read(owner->store.path, &owner->judge.snapshot)) {
        log_warning("the findings that stood are taken from the history");
        return;
    }
    snapshot_lose_findings(&owner->judge.snapshot, &(Failure){0});
    /* Or the entries to come would pass for a whole history, if the state file stays damaged or is so again.
     */
    keeper_note_event(&owner->history,
                      &(Event){EVENT_FACT_CHANGED,
                               .change = {FINDINGS_LOST_FACT, "The stored findings", "known", "unknown"}});
    log_error(
        "the history can't tell which findings stood, so no GPU is healthy until `memsonde forget findings "
        "--gpu all`");
}

/* The history may have been deleted, or be younger than a finding. It must have each one to be of use once
 * the state file is damaged. */
static void announce_findings(StateOwner *owner, bool logs_them) {
    const Snapshot *snapshot = &owner->judge.snapshot;
    AUTO(snapshot_clear) Snapshot standing = snapshot_new(snapshot->catalog);
    standing_findings_read(owner->store.path, &standing);
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            Event event = {EVENT_FINDING_RAISED, *state, .finding = finding};
            if (finding->raised && logs_them)
                log_event(snapshot, &event);
            if (finding->raised && !standing_findings_include(&standing, &(*state)->gpu, finding))
                keeper_note_event(&owner->history, &event);
        }
    }
}

/* Gives whether a foreign file has brought any. */
static bool take_foreign_findings(StateOwner *owner) {
    Snapshot *foreign = &owner->store.foreign;
    if (foreign->gpu_count == 0)
        return false;
    /* With the driver down, no GPU may be on record yet. */
    bool has_gpus = owner->judge.snapshot.gpu_count > 0;
    for (size_t i = 0; !has_gpus && i < foreign->gpu_count; i++)
        snapshot_admit(&owner->judge.snapshot, &foreign->gpus[i]->gpu);
    judge_adopt_findings(&owner->judge, foreign, 0);
    snapshot_clear(foreign);
    *foreign = (Snapshot){0};
    owner->judge.snapshot.generation++;
    owner->store.must_sync = true;
    return true;
}

/* The folder may have been replaced since the last save, or the history deleted. */
static int flush_history(StateOwner *owner) {
    int folder = store_folder(&owner->store, owner->judge.snapshot.catalog);
    bool has_lost_history = owner->had_history && folder >= 0 && !file_exists(folder, HISTORY_FILE);
    if (take_foreign_findings(owner) || has_lost_history)
        announce_findings(owner, false);
    int r = keeper_flush(&owner->history, folder);
    owner->had_history = folder >= 0 ? file_exists(folder, HISTORY_FILE) : owner->had_history;
    return r;
}

int owner_open(StateOwner *owner, const char *path, const Catalog *catalog, const char *source,
               bool create_folder, Error *error) {
    Snapshot *snapshot = &owner->judge.snapshot;
    *owner = (StateOwner){{snapshot_new(catalog), .on_event = on_event, .data = owner},
                          .history = {source, snapshot},
                          .is_daemon = equal(source, DAEMON_SOURCE)};
    store_start(&owner->store, path);
    if (store_lock(&owner->store, create_folder,
                   owner->is_daemon ? DAEMON_PATIENCE_USEC : COMMAND_PATIENCE_USEC) < 0)
        return FAIL(error, -EWOULDBLOCK, "another memsonde is using the state folder %s; %s", path,
                    owner->is_daemon ? "--state-dir chooses another"
                                     : "if that is a daemon, name its runtime folder with --runtime-dir");

    if (store_load(&owner->store, snapshot) == -EBADMSG)
        recover_findings(owner);
    if (owner->is_daemon)
        keeper_load_recent_events(&owner->history, path);
    announce_findings(owner, owner->is_daemon);
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        if (snapshot->was_rebooted && gpu_note_reset(*state))
            on_event(owner, &(Event){EVENT_RESET_TRIED, *state, .change.what = "reboot"});
    }
    publish_troubles(owner);
    return 0;
}

void owner_close(StateOwner *owner) {
    history_writer_clear(&owner->history.writer);
    snapshot_clear(&owner->judge.snapshot);
    store_close(&owner->store);
}

int owner_save(StateOwner *owner, Error *error) {
    Store *store = &owner->store;
    /* The history first: after a kill between the two, an entry may come twice, but none is missing. */
    int of_history = flush_history(owner);
    int r = store_save(store, &owner->judge.snapshot);
    publish_troubles(owner);
    if (failed(&store->refusal))
        return FAIL(error, -EIO, "%s", store->refusal.message);
    if (r < 0 || of_history < 0)
        return FAIL(error, -EIO, "can't write to %s: %s", store->path,
                    store_describe_error(r < 0 ? r : of_history));
    return 0;
}

int owner_save_changes(StateOwner *owner) {
    flush_history(owner);
    int r = store_save_changes(&owner->store, &owner->judge.snapshot);
    publish_troubles(owner);
    return r;
}

int owner_take_results(StateOwner *owner, const Text *results, Instant now, Error *error) {
    /* Without the state, a command would take every card for a new one. */
    if (failed(&owner->store.refusal) && !owner->is_daemon)
        return FAIL(error, -EIO, "%s", owner->store.refusal.message);
    int r = results_apply(results, &owner->judge, &owner->history, now, error);
    owner->store.must_sync |= r == 0;
    return r < 0 ? r : owner_save(owner, error);
}

int forget_check_subject(const char *what, Error *error) {
    Suggestion suggestion = {.typed = what};
    for (int i = 0; i < FORGET_SCOPE_COUNT; i++) {
        if (equal_folded(what, forget_scope_names[i]))
            return i;
        suggestion_offer(&suggestion, forget_scope_names[i]);
    }
    return suggestion_fail(&suggestion, "thing to forget", error);
}

static int check_names(const Snapshot *snapshot, const Selection *gpus, Error *error) {
    if (gpus->count == 0 && !gpus->is_all)
        return FAIL(error, -EINVAL, "say which GPUs with --gpu");

    FOR_EACH(id, gpus->ids, gpus->count) {
        const char *card = NULL;
        FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
            const Gpu *gpu = &(*state)->gpu;
            if (!gpu_id_matches(id, gpu))
                continue;
            /* When a card goes, another takes its index. */
            if (card && !equal(card, gpu->uuid))
                return FAIL(error, -EINVAL, "%s could mean %s or %s; name it by its whole UUID", id->text,
                            card, gpu->uuid);
            card = gpu->uuid;
        }
        if (!card)
            return FAIL(error, -ENODEV, "no GPU that is on record is named %s", id->text);
    }
    return 0;
}

int owner_forget(StateOwner *owner, const char *what, const Selection *gpus, Text *out, Error *error) {
    const Snapshot *snapshot = &owner->judge.snapshot;
    if (failed(&owner->store.refusal))
        return FAIL(error, -EIO, "%s; nothing was forgotten", owner->store.refusal.message);
    int scope = forget_check_subject(what, error), r = scope < 0 ? scope : check_names(snapshot, gpus, error);
    if (r < 0)
        return r;

    /* All of them first, so that a failure changes nothing. */
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        const Gpu *gpu = &(*state)->gpu;
        if (!selection_allows(gpus, gpu))
            continue;
        if (store_archive(&owner->store, snapshot, *state, forget_scope_names[scope], error) < 0)
            return FAIL(error, -EIO, "%s; nothing was forgotten", error->message);
        text_printf(out, "%s (%s): forgot %s%s; the old record is archived\n", gpu_title(gpu).text,
                    gpu_key(gpu), scope == FORGET_GPU ? "it" : "its ",
                    scope == FORGET_GPU ? "" : forget_scope_names[scope]);
    }
    judge_forget(&owner->judge, (ForgetScope)scope, gpus);

    if (owner->is_daemon) {
        AUTO(text_clear) Text names = {0};
        selection_format(gpus, &names);
        log_info("forgot the %s of %s, as asked", scope == FORGET_GPU ? "whole record" : what,
                 text_string(&names));
        discovery_update_hidden(&owner->judge);
    }
    if (owner_save(owner, error) < 0)
        return FAIL(error, -EIO, "%s; %s", error->message,
                    owner->is_daemon ? "the daemon has forgotten, but a restart would undo that"
                                     : "try again");
    return 0;
}

int owner_mark_reset(StateOwner *owner, const Selection *gpus, Text *out, Error *error) {
    Snapshot *snapshot = &owner->judge.snapshot;
    if (failed(&owner->store.refusal))
        return FAIL(error, -EIO, "%s", owner->store.refusal.message);
    int r = check_names(snapshot, gpus, error);
    if (r < 0)
        return r;
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        if (!selection_allows(gpus, &(*state)->gpu))
            continue;
        text_printf(out, "%s: the reset is on record%s\n", gpu_title(&(*state)->gpu).text,
                    gpu_note_reset(*state) ? "; if its fault is measured again, the action is replace" : "");
        on_event(owner, &(Event){EVENT_RESET_TRIED, *state, .change.what = "reset"});
    }
    snapshot->generation++;
    return owner_save(owner, error);
}
