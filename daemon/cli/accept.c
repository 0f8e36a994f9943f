#include "base/log.h"
#include "base/memory.h"
#include "cli/commands.h"
#include "cli/measurement.h"
#include "config/arguments.h"
#include "delivery/acceptance.h"
#include "model/json_fields.h"
#include "output/csv.h"
#include "probes/list.h"
#include "store/history_entries.h"

#define DEFAULT_DURATION_USEC (10 * USEC_PER_MINUTE)
/* Long enough to heat a card. Short enough that a daemon's round, which waits for the card, does not time
 * out.
 */
#define HEATING_MAX_USEC (30 * USEC_PER_SEC)
/* So that a short test still has rounds enough to learn a baseline, and to judge some by it. */
#define ROUNDS_WANTED 8
/* More would make the line too long for a Slurm reason. */
#define BRIEF_GPUS_MAX 2
/* Lines of progress in a test, where there is no terminal. A fleet's lines all come to one screen. */
#define PROGRESS_LINES 10
#define PROGRESS_MIN_USEC (10 * USEC_PER_SEC)

typedef struct Accept {
    Measurement measurement;
    Acceptance acceptance;
    uint64_t begun_usec;
    uint64_t round_wall_usec; /* when the latest round was asked for */
    uint64_t due_wall_usec;   /* when the last round ended that began within the wanted time */
} Accept;

static void accept_clear(Accept *accept) {
    acceptance_clear(&accept->acceptance);
    measurement_clear(&accept->measurement);
}

static void keep_raised_finding(void *data, const Event *event) {
    Accept *accept = data;
    const Measurement *measurement = &accept->measurement;
    if (event->kind == EVENT_FINDING_RAISED)
        json_array_append_new(accept->acceptance.raised_findings,
                              history_entry_of((EntryOrigin){measurement->results.source, wall_usec()},
                                               &measurement->copy.snapshot, event));
}

static void note_recording(Accept *accept) {
    const Measurement *measurement = &accept->measurement;
    Error *error = &accept->acceptance.why_not_recorded;
    if (!measurement->environment.results) {
        error_format(error, "--no-record was given");
    } else if (measurement->why_not_recorded.message[0] && !error->message[0]) {
        *error = measurement->why_not_recorded;
        log_warning("the test is not recorded: %s", error->message);
    }
}

/* So that nobody waits ten minutes to hear that a job is on the GPU. */
static void announce(Acceptance *acceptance, const GpuView *gpu) {
    bool is_lost = acceptance_obstacle(acceptance, gpu);
    /* Good runs may yet clear a finding from before the test. */
    FOR_EACH(finding, gpu->state->stored.findings, gpu->state->stored.finding_count) {
        is_lost |=
            finding_fails_acceptance(finding) && finding->last_wall_usec >= acceptance->begun_wall_usec;
    }
    FOR_EACH(tested, acceptance->gpus, acceptance->gpu_count) {
        if (!is_lost || tested->is_announced || !equal(tested->key, gpu_key(&gpu->state->gpu)))
            continue;
        AUTO(text_clear) Text why = {0};
        word_why_not_passed(acceptance, gpu, &why);
        log_warning("%s will not pass: %s", gpu_title(&gpu->state->gpu).text, text_string(&why));
        tested->is_announced = true;
    }
}

static void finish(Accept *accept, View view) {
    const Acceptance *acceptance = &accept->acceptance;
    Style style = accept->measurement.invocation->style;
    AUTO(report_clear)
    Report report = report_of(monitor_snapshot(accept->measurement.monitor), view, wall_usec());
    acceptance_judge(acceptance, &report);
    Results *results = accept->measurement.environment.results;
    FOR_EACH(gpu, report.gpus, report.gpu_count) {
        if (results && gpu->state->gpu.uuid[0])
            results_add_entry(results, acceptance_entry(acceptance, &report, gpu, results->source));
    }
    measurement_record(&accept->measurement);
    note_recording(accept);
    AUTO(text_clear) Text text = {0};
    if (style.format == FORMAT_JSON)
        acceptance_json(acceptance, &report, &text);
    else if (style.format == FORMAT_BRIEF)
        acceptance_brief(acceptance, &report, BRIEF_GPUS_MAX, &text);
    else if (style.format == FORMAT_CSV)
        report_csv(&report, &text);
    else
        acceptance_table(acceptance, &report, style.colour, &text);
    int status = (int)report.health;
    bool is_unrecorded = accept->measurement.why_not_recorded.message[0];
    measurement_end(&accept->measurement, print(&text, status == 0 && is_unrecorded ? EX_CANTCREAT : status));
}

/* A repaired card must not fail because the test ended a few good signs too soon, nor a slow link pass
 * because it ended a few bad ones too soon. A later suspicion does not count, or the test might never end. */
static bool is_settling_a_finding(const Accept *accept) {
    const Snapshot *snapshot = &accept->measurement.copy.snapshot;
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            if (finding->raised
                    ? finding->good_streak > 0 && finding->last_good_wall_usec >= accept->round_wall_usec
                    : finding->spec->fails_acceptance && finding->bad_streak > 0 &&
                          finding->last_wall_usec >= accept->round_wall_usec &&
                          finding->since_wall_usec <= accept->due_wall_usec)
                return true;
        }
    }
    return false;
}

static void on_ended(void *data, const RoundRequestEnd *end) {
    Accept *accept = data;
    Acceptance *acceptance = &accept->acceptance;
    AUTO(report_clear)
    Report report = report_of(monitor_snapshot(accept->measurement.monitor), end->view, wall_usec());
    bool has_measured_any = acceptance_note_round(acceptance, &report, end->was_interrupted);
    if (acceptance->elapsed_usec < acceptance->wanted_usec)
        accept->due_wall_usec = wall_usec();
    acceptance->elapsed_usec = monotonic_usec() - accept->begun_usec;
    acceptance->was_interrupted = end->was_interrupted;
    if (has_measured_any &&
        (acceptance->elapsed_usec < acceptance->wanted_usec || is_settling_a_finding(accept))) {
        FOR_EACH(gpu, report.gpus, report.gpu_count) {
            announce(acceptance, gpu);
        }
        note_recording(accept);
        accept->round_wall_usec = wall_usec();
        if (measurement_request_round(&accept->measurement) == 0)
            return;
    }
    View all_rounds = end->view;
    all_rounds.first_round = 1;
    all_rounds.shows_earlier_runs = end->was_interrupted;
    finish(accept, all_rounds);
}

static void describe_progress(void *data, double *share, Text *note) {
    const Accept *accept = data;
    const Acceptance *acceptance = &accept->acceptance;
    uint64_t elapsed_usec = monotonic_usec() - accept->begun_usec;
    *share = fmin(0.99, (double)elapsed_usec / (double)acceptance->wanted_usec);
    text_printf(note, "  round %u, ", acceptance->rounds + 1);
    if (elapsed_usec < acceptance->wanted_usec)
        text_printf(note, "%s left",
                    format_duration(ROUND_UP(acceptance->wanted_usec - elapsed_usec, USEC_PER_SEC)).text);
    else
        text_add(note, "the last");
}

typedef struct Probes {
    Probe *items;
    size_t count;
} Probes;

static void probes_clear(Probes *probes) {
    free(probes->items);
}

/* Only the method that raised a finding can clear it. */
static void add_method_of(const Finding *finding, Probes *probes) {
    Probe probe;
    if (!finding->raised || !finding->test.kind || finding->spec->to_clear == NEVER ||
        probes->count == PROBES_MAX || !probe_from_method(&probe_catalog, finding->test.method, &probe))
        return;
    COPY_PRINTABLE(probe.name, finding->probe);
    FOR_EACH(other, probes->items, probes->count) {
        if (probe_measures_same(other, &probe))
            return;
        if (equal(other->name, probe.name))
            snprintf(probe.name, sizeof probe.name, "%.40s-%zu", finding->probe, probes->count);
    }
    *ARRAY_APPEND(probes->items, probes->count) = probe;
}

/* The long probes come first: the short ones then find the card hot, and their retests follow at once. */
static void choose_probes(const Accept *accept, Probes *probes) {
    const Measurement *measurement = &accept->measurement;
    Probe stress[STRESS_PROBE_COUNT];
    stress_probes(MIN(ROUND_UP(DIVIDE_UP(accept->acceptance.wanted_usec, ROUNDS_WANTED), USEC_PER_SEC),
                      HEATING_MAX_USEC),
                  stress);
    FOR_EACH(probe, stress, STRESS_PROBE_COUNT) {
        *ARRAY_APPEND(probes->items, probes->count) = *probe;
    }

    AUTO(probes_clear) Probes full = {0};
    Error error;
    probes_from_arguments(measurement->config, NULL, 0, &full.items, &full.count, &error);
    FOR_EACH(probe, full.items, full.count) {
        *ARRAY_APPEND(probes->items, probes->count) = *probe;
    }

    FOR_EACH(state, measurement->copy.snapshot.gpus, measurement->copy.snapshot.gpu_count) {
        FOR_EACH(finding, (*state)->stored.findings, (*state)->stored.finding_count) {
            if (selection_allows(&measurement->invocation->gpus, &(*state)->gpu))
                add_method_of(finding, probes);
        }
    }
}

static int run(const Invocation *invocation) {
    AUTO(accept_clear)
    Accept accept = {.acceptance = {DEFAULT_DURATION_USEC, .begun_wall_usec = wall_usec(),
                                    .raised_findings = json_array()},
                     .begun_usec = monotonic_usec()};
    Measurement *measurement = &accept.measurement;
    int status;
    if ((status = measurement_prepare(measurement, invocation)) ||
        (status = duration_flag(invocation, FLAG_FOR, &accept.acceptance.wanted_usec)))
        return status;
    AUTO(probes_clear) Probes probes = {0};
    choose_probes(&accept, &probes);
    if ((status = measurement_set_probes(measurement, probes.items, probes.count)))
        return status;

    accept.round_wall_usec = measurement->environment.terms.acceptance_wall_usec =
        accept.acceptance.begun_wall_usec;
    measurement->environment.terms.learns = measurement->results.keeps_rounds = true;
    measurement->copy.on_event = keep_raised_finding;
    measurement->copy.data = &accept;
    measurement->ended = on_ended;
    measurement->data = &accept;
    measurement->progress = (Progress){
        describe_progress, &accept, MAX(accept.acceptance.wanted_usec / PROGRESS_LINES, PROGRESS_MIN_USEC)};
    accept.acceptance.policy = &measurement->copy.policy;
    accept.acceptance.forced_floor = measurement->environment.terms.forced_floor;
    return measurement_run(measurement);
}

const Command accept_command = {
    .name = "accept",
    .words = "",
    .summary = "Test a new or repaired machine, and pass or fail each GPU",
    .details =
        "It heats the memory, tests all of it, and runs the full round, on all GPUs at once, again and "
        "again\n"
        "for 10 minutes. A finding at any moment fails the GPU, and so does one from before that the test\n"
        "does not clear. A narrow link, ECC that is off and the like fail it until the config excuses them.\n"
        "A GPU that was skipped does not pass. It needs no config and no daemon.\n"
        "Findings and the result go to the state and the history. Ctrl-C reports what was seen until "
        "then.\n\n"
        "  memsonde accept --expect-gpus 8\n  memsonde accept --for 8h --json > "
        "\"$(hostname).json\"\n\n" VERDICT_EXIT_HELP
        "\nIf the runtime folder can't be opened, or a pass can't be recorded, 73.",
    .flags = TAKES_MEASUREMENT_FLAGS | TAKES(FOR),
    .presets = {[FLAG_TIMEOUT] = "1m a round, plus long probes", [FLAG_FOR] = "10m"},
    .run = run,
};
