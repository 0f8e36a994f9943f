#include "output/report_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/memory.h"

static void add_list(const char *const *items, size_t count, Text *out) {
    for (size_t i = 0; i < count; i++)
        text_printf(out, "%s%s", i == 0 ? "" : i + 1 == count ? " and " : ", ", items[i]);
}

static void word_references(SpeedReferences references, Text *out) {
    const char *phrases[3];
    size_t count = 0;
    if (references & JUDGED_BY_FLOOR)
        phrases[count++] = references & JUDGED_BY_MEASURED_FLOOR     ? "the floor measured for its model"
                           : references & JUDGED_BY_CONFIGURED_FLOOR ? "the configured floor"
                                                                     : "a generic floor";
    if (references & JUDGED_BY_BASELINE)
        phrases[count++] = "its own baseline";
    if (references & JUDGED_BY_PEERS)
        phrases[count++] = "the like GPUs in this machine";
    add_list(phrases, count, out);
    text_add(out, ".");
}

static void word_not_judged(const GpuView *gpu, Text *out) {
    if (gpu->not_judged_count == 0)
        return;
    text_add(out, " The speed of ");
    add_list(gpu->not_judged, gpu->not_judged_count, out);
    text_add(out, " was not judged: there is no floor, baseline or peer for it.");
}

void word_what_speeds_were_judged_by(const GpuView *gpu, Text *out) {
    if (!gpu->judged_by) {
        text_add(out, "There was no floor, baseline or peer to judge the speeds by.");
        return;
    }
    text_add(out, "Each GPU's speeds were judged by ");
    word_references(gpu->judged_by, out);
    word_not_judged(gpu, out);
}

void word_doubt(const Finding *doubt, Text *out) {
    text_printf(out, "%s %s", doubt->probe[0] ? doubt->probe : "it", doubt->spec->note);
}

static void word_health(const GpuView *gpu, Text *out) {
    if (gpu->doubt) {
        word_doubt(gpu->doubt, out);
    } else if (gpu->judged_by) {
        text_add(out, "nothing is wrong, judged by ");
        word_references(gpu->judged_by, out);
    } else {
        text_add(out, "nothing is wrong, but there is no floor, baseline or peer to judge these speeds by.");
        return;
    }
    word_not_judged(gpu, out);
}

void word_verdict(const Report *report, const GpuView *gpu, Text *out) {
    if (gpu->health == HEALTH_HEALTHY)
        word_health(gpu, out);
    else
        text_add(out, gpu->health == HEALTH_DEGRADED         ? "it works, but not as well as it should."
                      : gpu->health == HEALTH_FAULTY         ? "give it no jobs."
                      : gpu->state->stored.has_lost_findings ? "its stored findings are not known."
                      : report->view.probe_count             ? "it was not measured as asked."
                      : !gpu->headline.run                   ? "it has no recent readings."
                      : gpu_is_proved(gpu->state)            ? "one of its probes keeps failing."
                                                             : "no recent reading proves its health.");
}

bool rests_on_earlier_proof(const Report *report, const GpuView *gpu) {
    return report->view.probe_count == 0 ||
           (gpu->health == HEALTH_HEALTHY && failed(&gpu->state->seen.why_unproved));
}

void word_age_of_verdict(const Report *report, const GpuView *gpu, Text *out) {
    const GpuStored *stored = &gpu->state->stored;
    uint64_t seen_usec = gpu->state->seen.looked_wall_usec, now_usec = report->now_wall_usec;
    if (!rests_on_earlier_proof(report, gpu) || !gpu->state->gpu.uuid[0])
        return;
    if (stored->proved_wall_usec)
        text_printf(out, " Its speed was last proved %s.",
                    format_relative_time(stored->proved_wall_usec, now_usec).text);
    else
        text_add(out, " Its speed has not been proved yet.");
    if (stored->swept_wall_usec)
        text_printf(out, " All of its memory was last swept %s.",
                    format_relative_time(stored->swept_wall_usec, now_usec).text);
    else
        text_add(out, " Its memory has never been swept.");
    if (seen_usec > stored->proved_wall_usec + USEC_PER_MINUTE && report->view.probe_count == 0)
        text_printf(out, " Its clocks, temperatures and error counts were judged %s.",
                    format_relative_time(seen_usec, now_usec).text);
}

Formatted format_obstacle(const Failure *obstacle) {
    Formatted result;
    snprintf(result.text, sizeof result.text, "%s (%s)",
             obstacle->reason == REASON_STATE_UNWRITABLE ? "findings not stored"
             : is_about_record(obstacle)                 ? "stored findings not known"
             : is_about_proof(obstacle)                  ? "not proved"
             : is_error(obstacle)                        ? "a run failed"
                                                         : "skipped",
             reason_name(obstacle->reason));
    return result;
}

void word_obstacle(const GpuView *gpu, Text *out) {
    text_printf(out, "%s.", gpu->obstacle->message);
    if (is_error(gpu->obstacle) || gpu->health == HEALTH_UNKNOWN)
        text_printf(out, " %s", reason_advice(gpu->obstacle->reason));
}

bool findings_explain(const GpuView *gpu, const Failure *obstacle) {
    return (obstacle->reason == REASON_FAULTY || obstacle->reason == REASON_GPU_LOST) &&
           gpu->health == HEALTH_FAULTY;
}

static void word_cause(const Finding *finding, Text *out) {
    if (finding->facts.cause != CAUSE_NONE)
        text_printf(out, " (%s)", cause_name(finding->facts.cause));
}

void word_finding(const Finding *finding, Text *out) {
    text_add(out, finding->spec->name);
    if (finding->probe[0])
        text_printf(out, " in %s", finding->probe);
    word_cause(finding, out);
}

static const char *memory_caption(const char *memory) {
    static const char *const captions[][2] = {{"dram", "DRAM"},
                                              {"l2", "L2 cache"},
                                              {"l1", "L1 cache"},
                                              {"shared", "shared memory"},
                                              {"host", "PCIe link"}};
    FOR_EACH(each, captions, ARRAY_SIZE(captions)) {
        if (equal((*each)[0], memory))
            return (*each)[1];
    }
    return "memory";
}

Formatted format_fault_name(const Fault *fault) {
    const FindingSpec *spec = fault->strongest->spec;
    Formatted name;
    snprintf(name.text, sizeof name.text, "%s%s%s", spec->fault ? spec->fault : spec->name,
             spec->fault ? " " : "", spec->fault ? memory_caption(fault->memory) : "");
    return name;
}

void word_fault(const Fault *fault, Text *out) {
    if (!fault->strongest->spec->fault) {
        word_finding(fault->strongest, out);
        return;
    }
    text_add(out, format_fault_name(fault).text);
    word_cause(fault->strongest, out);
}

typedef struct Names {
    const char **items;
    size_t count;
} Names;

static void names_clear(Names *names) {
    free((void *)names->items);
}

static void names_add_once(Names *names, const char *name) {
    FOR_EACH(known, names->items, names->count) {
        if (equal(*known, name))
            return;
    }
    *ARRAY_APPEND(names->items, names->count) = name;
}

void word_fault_message(const Fault *fault, const GpuView *gpu, Text *out) {
    word_finding_message(fault->strongest, &gpu->state->gpu, out);
    if (!fault->strongest->spec->fault && fault->finding_count == 1)
        return;
    AUTO(names_clear) Names findings = {0}, probes = {0};
    FOR_EACH(finding, fault->findings, fault->finding_count) {
        names_add_once(&findings, (*finding)->spec->name);
        names_add_once(&probes, (*finding)->probe);
    }
    text_add(out, " Found as ");
    add_list(findings.items, findings.count, out);
    text_add(out, " in ");
    add_list(probes.items, probes.count, out);
    text_add(out, ".");
}

void word_machine_trouble(const Report *report, Text *out) {
    const Snapshot *snapshot = report->snapshot;
    const Failure *driver = &snapshot->driver;
    if (report->lacks_cards)
        text_printf(out,
                    "The driver %s %" PRIu64
                    " of the %u GPUs that are expected. Look for Xid errors in `dmesg`.%s",
                    snapshot->driver_up == TRISTATE_YES ? "lists" : "last listed", snapshot->card_count,
                    snapshot->expected_cards, failed(driver) ? " " : "");
    if (failed(driver))
        text_printf(out, "The GPUs can't be listed (%s): %s. %s", reason_name(driver->reason),
                    driver->message, reason_advice(driver->reason));
    else if (report->gpu_count == 0 && !report->lacks_cards)
        text_add(out, snapshot->driver_up == TRISTATE_UNKNOWN ? "The first round has not listed the GPUs yet."
                      : snapshot->card_count == 0
                          ? "The driver lists no GPU."
                          : "The config, the schedule or CUDA_VISIBLE_DEVICES leaves no GPU to probe.");
}

void notices_for_each(const Report *report, void (*each)(const char *notice, Text *out), Text *out) {
    const DaemonStatus *status = &report->snapshot->daemon;
    FOR_EACH(key, status->unmatched_keys, status->unmatched_key_count) {
        /* A command that measures has put it on standard error. */
        if (!report->snapshot->is_copy)
            each(key->message, out);
    }
    bool hides_rows = false;
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        hides_rows |= gpu->hides_remapped_rows;
    }
    if (hides_rows)
        each("Under MIG the driver hides remapped rows, so a pending or failed remap is not seen.", out);
}

void word_hold(const Hold *hold, Text *out) {
    text_printf(out, "scope %s, on %s", hold_scope_name(hold->scope), hold->gpus.count ? "" : "every GPU");
    selection_format(&hold->gpus, out);
    if (hold->job[0])
        text_printf(out, ", for job %s", hold->job);
    if (hold->until_wall_usec)
        text_printf(out, ", until %s", format_local_time(hold->until_wall_usec).text);
}

Formatted format_relative_time(uint64_t wall_usec, uint64_t now_wall_usec) {
    static const struct {
        uint64_t usec;
        const char *name;
    } units[] = {{USEC_PER_DAY, "days"}, {USEC_PER_HOUR, "h"}, {USEC_PER_MINUTE, "min"}, {USEC_PER_SEC, "s"}};
    bool is_ahead = wall_usec > now_wall_usec;
    uint64_t usec = is_ahead ? wall_usec - now_wall_usec : now_wall_usec - wall_usec;
    size_t unit = 0;
    while (unit + 1 < ARRAY_SIZE(units) && usec < 2 * units[unit].usec)
        unit++;

    Formatted result;
    snprintf(result.text, sizeof result.text, "%s%" PRIu64 " %s%s", is_ahead ? "in " : "",
             (usec + units[unit].usec / 2) / units[unit].usec, units[unit].name, is_ahead ? "" : " ago");
    return result;
}

Formatted format_next_round(const Report *report, const NextRound *next) {
    return next->wall_usec == USEC_NEVER ? (Formatted){"when it is triggered"}
                                         : format_relative_time(next->wall_usec, report->now_wall_usec);
}

Hostname hostname(void) {
    Hostname name = {""};
    gethostname(name.text, sizeof name.text - 1);
    COPY_PRINTABLE(name.text, name.text);
    return name;
}
