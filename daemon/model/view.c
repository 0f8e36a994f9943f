#include "model/view.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/json_fields.h"

/* A loss is worth a drain from 5%, or from 10% if the whole machine shares it. */
#define SLIGHT_SPEED_RATIO 0.95
#define MILD_SPEED_RATIO 0.9

static bool has_shareable_cause(const Finding *finding) {
    return !finding_is_hint(finding) &&
           (finding->facts.cause == CAUSE_POWER || finding->facts.cause == CAUSE_DRIVER_CHANGED);
}

static bool is_mild(const Finding *finding) {
    return fmin(finding->facts.speed_ratio, number_in(finding->facts.details, "baseline_ratio")) >=
           MILD_SPEED_RATIO;
}

/* A deep loss that began later is a fault of its own. */
static bool has_had_the_loss(const GpuState *other, const Finding *loss) {
    FOR_EACH(own, other->stored.findings, other->stored.finding_count) {
        if (has_shareable_cause(own) && equal(own->probe, loss->probe) &&
            (is_mild(own) || own->since_wall_usec <= loss->since_wall_usec) &&
            (own->raised || own->last_good_wall_usec >= loss->since_wall_usec))
            return true;
    }
    return false;
}

/* A finding keeps the peer that it was compared with, so this outlasts that peer's reading. */
static bool was_faster_meanwhile(const GpuState *other, const GpuState *state, const Finding *loss) {
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        const json_t *details = finding->facts.details;
        if (finding->raised && equal(string_in(details, "peer"), gpu_key(&other->gpu)) &&
            time_in(details, "peer_time") / USEC_PER_MSEC >= loss->since_wall_usec / USEC_PER_MSEC)
            return true;
    }
    return false;
}

static bool is_fast_now(const GpuState *other, const Finding *loss) {
    const ProbeState *probe = gpu_find_probe(other, loss->probe);
    /* Once the slow GPU is fast again, another fast one shows nothing. */
    if (!probe || other->seen.hidden || loss->good_streak > 0)
        return false;
    FOR_EACH(result, probe->stored.good, LOAD_COUNT) {
        if (result->wall_usec >= loss->since_wall_usec && gpu_kept_baseline_in(other, result))
            return true;
    }
    return false;
}

static bool is_shared(const Snapshot *snapshot, const GpuState *state, const Finding *loss) {
    FOR_EACH(other, snapshot->gpus, snapshot->gpu_count) {
        if (!has_had_the_loss(*other, loss) &&
            (was_faster_meanwhile(*other, state, loss) || is_fast_now(*other, loss)))
            return false;
    }
    return has_shareable_cause(loss) && is_mild(loss);
}

static Cause gpu_shared_loss(const Snapshot *snapshot, const GpuState *state) {
    Cause cause = CAUSE_NONE;
    FOR_EACH(finding, state->stored.findings, state->stored.finding_count) {
        if (!finding->raised || finding_is_hint(finding))
            continue;
        if (!is_shared(snapshot, state, finding))
            return CAUSE_NONE;
        cause = cause ? cause : finding->facts.cause;
    }
    return cause;
}

bool view_shows_gpu(const View *view, const GpuState *state) {
    FOR_EACH(selection, view->gpus, ARRAY_SIZE(view->gpus)) {
        if (*selection && !selection_allows(*selection, &state->gpu))
            return false;
    }
    return !state->seen.hidden;
}

bool view_shows_probe(const View *view, const ProbeState *probe) {
    FOR_EACH(wanted, view->probes, view->probe_count) {
        if (equal((*wanted)->name, probe->probe.name))
            return probe->seen.newest_round >= view->first_round;
    }
    return view->probe_count == 0;
}

static bool view_is_whole(const View *view) {
    return !(view->gpus[0] && view->gpus[0]->count) && !(view->gpus[1] && view->gpus[1]->count);
}

int view_check_names(const View *view, const Snapshot *snapshot, const Selection *names, Error *error) {
    FOR_EACH(id, names->ids, names->count) {
        bool known = false, shown = false;
        FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
            known |= gpu_id_matches(id, &(*state)->gpu);
            shown |= gpu_id_matches(id, &(*state)->gpu) && view_shows_gpu(view, *state);
        }
        /* A card that could not be listed may have any name. */
        if (!shown && (known || snapshot->unidentified_count == 0))
            return FAIL(error, -ENODEV,
                        known ? "the GPU %s is left out by the config, the schedule or CUDA_VISIBLE_DEVICES"
                              : "this machine has no GPU named %s; `nvidia-smi -L` lists them",
                        id->text);
    }
    return 0;
}

static bool was_measured(const View *view, const GpuState *state) {
    size_t good = 0, excused = 0;
    bool asks_for_proof = false;
    FOR_EACH(probe, state->probes, state->probe_count) {
        Reason reason = (*probe)->seen.latest.failure.reason;
        if (!view_shows_probe(view, *probe))
            continue;
        good += reason == REASON_NONE;
        asks_for_proof |= reason == REASON_NONE && probe_spec_proves_speed((*probe)->probe.spec);
        /* Whoever asks for readings beside a job knows that some probes can't give them. */
        excused += reason == REASON_BUSY && view->when == WHEN_ALWAYS;
    }
    return good > 0 && good + excused == view->probe_count && (gpu_is_proved(state) || !asks_for_proof);
}

static Health health_of(const View *view, const GpuState *state) {
    if (view->probe_count == 0)
        return gpu_health(state);
    return health_worse(gpu_health_by_findings(state),
                        was_measured(view, state) && !state->stored.has_lost_findings ? HEALTH_HEALTHY
                                                                                      : HEALTH_UNKNOWN);
}

/* Without the slow reading, which an earlier release may not have stored, the probe's first stands for it. */
static const char *memory_of(const Finding *finding) {
    const Facts *facts = &finding->facts;
    if (!finding->test.kind || facts->cause == CAUSE_NONE)
        return "";
    return reading_memory(&finding->test.kind->readings[facts->has_reading ? facts->reading.spec : 0],
                          &facts->reading);
}

static const char *fault_name(const Finding *finding) {
    return finding->spec->fault ? finding->spec->fault : finding->spec->name;
}

static Fault *find_or_start_fault(GpuView *gpu, const Finding *finding) {
    FOR_EACH(fault, gpu->faults, gpu->fault_count) {
        if (equal(fault_name(fault->oldest), fault_name(finding)) && equal(fault->memory, memory_of(finding)))
            return fault;
    }
    Fault *fault = ARRAY_APPEND(gpu->faults, gpu->fault_count);
    *fault = (Fault){memory_of(finding), .strongest = finding, .oldest = finding};
    return fault;
}

static void show_finding(GpuView *gpu, const Finding *finding) {
    *ARRAY_APPEND(gpu->findings, gpu->finding_count) = finding;
    const json_t *details = finding->facts.details;
    double generation = number_in(details, "generation"), width = number_in(details, "width");
    if (generation > 0 && width > 0)
        gpu->narrow_link =
            (LinkSize){(unsigned)fmin(generation, LINK_WIDTH_MAX), (unsigned)fmin(width, LINK_WIDTH_MAX)};

    Fault *fault = find_or_start_fault(gpu, finding);
    *ARRAY_APPEND(fault->findings, fault->finding_count) = finding;
    fault->is_worth_a_drain |=
        !finding_is_hint(finding) && !gpu->shared_loss && !(finding->lowest_speed_ratio > SLIGHT_SPEED_RATIO);
    if (finding->action > fault->strongest->action)
        fault->strongest = finding;
    if (finding->since_wall_usec < fault->oldest->since_wall_usec)
        fault->oldest = finding;
}

static void add_findings(GpuView *gpu) {
    const GpuStored *stored = &gpu->state->stored;
    FOR_EACH(finding, stored->findings, stored->finding_count) {
        if (finding_is_shown(finding, stored->findings))
            show_finding(gpu, finding);
        if (finding->spec->note && finding_is_raised_or_suspected(finding) &&
            (!gpu->doubt || (gpu->doubt->raised && !finding->raised)))
            gpu->doubt = finding;
    }
}

static void add_good_run(GpuView *gpu, const ProbeState *probe, const Result *result) {
    if (result->wall_usec)
        *ARRAY_APPEND(gpu->runs, gpu->run_count) = (Run){probe, &result->summary, result->wall_usec, result};
}

static void add_runs(GpuView *gpu, const View *view, const ProbeState *probe) {
    const ProbeSeen *seen = &probe->seen;
    const Result *latest = NULL;
    if (seen->latest_wall_usec && failed(&seen->latest.failure)) {
        *ARRAY_APPEND(gpu->runs, gpu->run_count) = (Run){probe, &seen->latest, seen->latest_wall_usec};
    } else if (seen->latest_wall_usec) {
        latest = &probe->stored.good[seen->latest.load];
        add_good_run(gpu, probe, latest);
    }
    FOR_EACH(kept, probe->stored.good, LOAD_COUNT) {
        bool is_own = view->shows_earlier_runs && seen->runs[REASON_NONE] > 0 && kept == probe->stored.good;
        if ((view->probe_count == 0 || is_own) && kept != latest)
            add_good_run(gpu, probe, kept);
    }
}

static void note_references(GpuView *gpu, const ProbeState *probe) {
    SpeedReferences judged_by = 0;
    bool has_speeds = false;
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        if (run->probe != probe || !run->result)
            continue;
        judged_by |= run->result->judged_by;
        has_speeds = probe->probe.spec->idle_tolerance > 0;
    }
    gpu->judged_by |= judged_by;
    if (has_speeds && !judged_by)
        *ARRAY_APPEND(gpu->not_judged, gpu->not_judged_count) = probe->probe.name;
}

static const Failure *find_obstacle(const Snapshot *snapshot, const View *view, const GpuView *gpu) {
    static const Failure no_round = {REASON_NO_ROUND, "no round has measured it lately"};
    static const Failure lost = {
        REASON_FINDINGS_LOST, "the state file was damaged, and the history can't tell which findings stood"};
    if (!gpu->state->gpu.uuid[0])
        return &gpu->state->seen.listing;
    if (gpu->state->stored.has_lost_findings)
        return failed(&snapshot->state_error) ? &snapshot->state_error : &lost;
    if (failed(&snapshot->save_error))
        return &snapshot->save_error;
    const Failure *worst = NULL;
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        const Failure *failure = &run->summary->failure;
        if (failed(failure) && (!worst || (is_error(failure) && !is_error(worst))))
            worst = failure;
    }
    if (gpu->health != HEALTH_UNKNOWN || (worst && (worst->reason != REASON_BUSY || view->probe_count > 0)))
        return worst;
    /* That the rounds for idle GPUs skip a busy one does not explain why the other rounds prove nothing. */
    const Failure *why = &gpu->state->seen.why_unproved;
    return failed(why) && why->reason != REASON_HELD ? why : worst ? worst : &no_round;
}

static const Reading *find_dram_read(const Run *run) {
    FOR_EACH(reading, run->result->readings, run->result->reading_count) {
        if (run->probe->probe.spec->readings[reading->spec].rules & RULE_FLOOR)
            return reading;
    }
    return NULL;
}

static bool is_plotted(Headline headline) {
    return headline.run->probe->probe.spec->readings[headline.reading->spec].is_plotted;
}

/* So that the headlines of several GPUs can be compared. Even a lower bound displaces an older reading, which
 * may be from before a loss. */
static bool is_better_headline(Headline one, Headline other) {
    if (!one.reading != !other.reading)
        return one.reading;
    if (one.reading && one.run->probe->has_standard_pattern != other.run->probe->has_standard_pattern)
        return one.run->probe->has_standard_pattern;
    if (one.reading && is_plotted(one) != is_plotted(other))
        return is_plotted(one);
    return one.run->wall_usec > other.run->wall_usec;
}

/* A command that records can find a loss while the daemon's own readings are still those from before it. */
static bool is_from_before_a_loss(const GpuView *gpu, const Run *run) {
    FOR_EACH(fault, gpu->faults, gpu->fault_count) {
        if (equal(fault->memory, "dram") && run->wall_usec < fault->oldest->since_wall_usec)
            return true;
    }
    return false;
}

static Headline find_headline(const GpuView *gpu) {
    Headline best = {0};
    FOR_EACH(run, gpu->runs, gpu->run_count) {
        if (!run->result)
            continue;
        Headline headline = {run, is_from_before_a_loss(gpu, run) ? NULL : find_dram_read(run)};
        if (!best.run || is_better_headline(headline, best))
            best = headline;
    }
    return best;
}

static bool has_job(const GpuView *gpu, const char *hpc_job) {
    FOR_EACH(job, gpu->jobs, gpu->job_count) {
        if (job->hpc_job && equal(job->hpc_job, hpc_job))
            return true;
    }
    return false;
}

static void note_occupants(GpuView *gpu, const Holds *holds) {
    const GpuState *state = gpu->state;
    gpu->busy = state->seen.occupancy.busy;
    gpu->hold = holds_find(holds, &state->gpu);
    FOR_EACH(container, state->seen.containers.items, state->seen.containers.count) {
        ARRAY_APPEND(gpu->jobs, gpu->job_count)->container = container;
    }
    FOR_EACH(hold, holds->items, holds->count) {
        if (!hold_covers(hold, &state->gpu))
            continue;
        if (hold->scope == HOLD_JOB)
            gpu->busy = TRISTATE_YES;
        if (hold->job[0] && !has_job(gpu, hold->job))
            ARRAY_APPEND(gpu->jobs, gpu->job_count)->hpc_job = hold->job;
    }
}

GpuView gpu_view_of(const Snapshot *snapshot, const View *view, const GpuState *state) {
    GpuView gpu = {state, health_of(view, state), gpu_action(state), gpu_shared_loss(snapshot, state)};
    /* A finding that could not be saved is gone after a restart. */
    if (failed(&snapshot->save_error))
        gpu.health = health_worse(gpu.health, HEALTH_UNKNOWN);
    add_findings(&gpu);
    FOR_EACH(probe, state->probes, state->probe_count) {
        if (!view_shows_probe(view, *probe))
            continue;
        add_runs(&gpu, view, *probe);
        note_references(&gpu, *probe);
    }
    gpu.obstacle = find_obstacle(snapshot, view, &gpu);
    gpu.headline = find_headline(&gpu);
    gpu.hides_remapped_rows =
        gpu_is_mig(&state->gpu) && state->seen.wear.counts[COUNTER_ROWS_REMAPPED_CORRECTED] == UNKNOWN_COUNT;
    note_occupants(&gpu, &snapshot->daemon.holds);
    return gpu;
}

void gpu_view_clear(GpuView *gpu) {
    FOR_EACH(fault, gpu->faults, gpu->fault_count) {
        free((void *)fault->findings);
    }
    free(gpu->faults);
    free((void *)gpu->findings);
    free(gpu->runs);
    free((void *)gpu->not_judged);
    free(gpu->jobs);
}

static void add_gpu(Report *report, const GpuState *state) {
    if (!view_shows_gpu(&report->view, state))
        return;
    GpuView *gpu = ARRAY_APPEND(report->gpus, report->gpu_count);
    *gpu = gpu_view_of(report->snapshot, &report->view, state);
    report->health = health_worse(report->health, gpu->health);
    /* A cluster may taint by the action, and a hint must never keep jobs off a node. */
    FOR_EACH(finding, gpu->findings, gpu->finding_count) {
        Action action = finding_is_hint(*finding) ? ACTION_WATCH : (*finding)->action;
        report->action = MAX(report->action, action);
    }
}

Report report_of(const Snapshot *snapshot, View view, uint64_t now_wall_usec) {
    Report report = {snapshot, view, now_wall_usec,
                     .lacks_cards = view_is_whole(&view) && snapshot_missing_cards(snapshot) > 0};
    size_t next = 0;
    FOR_EACH(card, snapshot->unidentified_cards, snapshot->unidentified_count) {
        while (next < snapshot->gpu_count && snapshot->gpus[next]->gpu.index <= (*card)->gpu.index)
            add_gpu(&report, snapshot->gpus[next++]);
        add_gpu(&report, *card);
    }
    while (next < snapshot->gpu_count)
        add_gpu(&report, snapshot->gpus[next++]);

    if (report.lacks_cards) {
        report.health = HEALTH_FAULTY;
        report.action = MAX(report.action, ACTION_INSPECT);
    }
    if (report.gpu_count == 0)
        report.health = health_worse(report.health, HEALTH_UNKNOWN);
    return report;
}

void report_clear(Report *report) {
    FOR_EACH(gpu, report->gpus, report->gpu_count) {
        gpu_view_clear(gpu);
    }
    free(report->gpus);
}
