#include "store/migration.h"

#include "base/cleanup.h"
#include "base/memory.h"
#include "base/statistics.h"
#include "judge/baselines.h"
#include "judge/references.h"
#include "judge/rule.h"
#include "model/codec.h"
#include "model/gpu_model.h"
#include "model/snapshot_editing.h"

#define ITEMS_MAX 4096
/* What `accept` ran by default. */
#define ACCEPT_SOAK_SECONDS 30
#define ACCEPT_LEAVE_FREE "256MiB"

void migrate_identity(Codec codec, Gpu *gpu) {
    CODE_STRING(codec, "uuid", gpu->uuid);
    CODE_STRING(codec, "model", gpu->model);
    CODE_STRING(codec, "pci_bus_id", gpu->pci_bus_id);
    CODE_STRING(codec, "serial", gpu->serial);
    CODE_STRING(codec, "vbios", gpu->vbios);
    CODE_STRING(codec, "part_number", gpu->part_number);
    CODE_STRING(codec, "mig_uuid", gpu->mig_uuid);
    CODE_STRING(codec, "mig_profile", gpu->mig_profile);
    code_unsigned(codec, "mig_instance_id", &gpu->mig_instance_id, UINT32_MAX);
    code_unsigned(codec, "index", &gpu->index, GPUS_MAX);
    code_unsigned(codec, "minor", &gpu->minor, UINT32_MAX);
}

static bool is_true(Codec codec, const char *field) {
    return json_is_true(json_object_get(codec.object, field));
}

/* 0 if it is missing, as many fields of 0.2.0 are in a file of 0.1.0. */
static uint64_t count_in(Codec codec, const char *field) {
    uint64_t value = 0;
    code_count(codec, field, &value);
    return value;
}

static double number_at(Codec codec, const char *field, size_t index) {
    const json_t *number = json_array_get(json_object_get(codec.object, field), index);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

static SeriesName read_series_name(Codec codec) {
    SeriesName name = {""};
    CODE_STRING(codec, "metric", name.metric);
    size_t count = code_array(codec, "labels", 0, LABELS_MAX);
    for (size_t i = 0; i < count; i++) {
        const char *label = json_string_value(json_array_get(json_object_get(codec.object, "labels"), i));
        COPY_PRINTABLE(name.labels[i], demand(codec, label, "labels") ? label : "");
    }
    return name;
}

static bool place_series(Codec codec, const ProbeSpec *probe, Reading *reading) {
    SeriesName name = read_series_name(codec);
    memcpy(reading->labels, name.labels, sizeof name.labels);
    return place_reading(probe, name.metric, reading) && demand(codec, reading_is_sound(reading), "readings");
}

static void read_series(Codec codec, BaselineSeries *series) {
    double values[BASELINE_SAMPLES];
    series->name = read_series_name(codec);
    series->count = (unsigned)code_array(codec, "values", 0, BASELINE_SAMPLES);
    for (size_t i = 0; i < series->count; i++) {
        series->samples[i] =
            (BaselineSample){number_at(codec, "values", i), number_at(codec, "clocks_hertz", i)};
        values[i] = series->samples[i].value;
        demand(codec, values[i] > 0 && !(series->samples[i].clock_hertz <= 0), "values");
    }
    /* Release 0.1.0 judged by a baseline from its first sample. Two samples that agree keep it in use. */
    if (demand(codec, series->count > 0, "values") && series->count < BASELINE_SAMPLES &&
        !json_is_false(json_object_get(codec.object, "trusted"))) {
        series->samples[0].value = median(values, series->count);
        series->samples[1] = series->samples[0];
        series->count = 2;
    }
}

/* Format 1 had a baseline for each probe's name, options and clocks. */
static void read_baseline(Codec codec, const Catalog *catalog, GpuState *state) {
    AUTO(baseline_clear) Baseline baseline = {.memory_clock_hertz = NAN};
    code_method(codec, &baseline.pattern);
    code_tristate(codec, "ecc", &baseline.ecc_enabled);
    CODE_STRING(codec, "mig_profile", baseline.mig_profile);
    CODE_STRING(codec, "driver_version", baseline.driver_version);
    code_number(codec, "memory_clock_hertz", &baseline.memory_clock_hertz);
    code_count(codec, "since_usec", &baseline.since_wall_usec);
    size_t count = code_array(codec, "series", 0, READINGS_MAX);
    for (size_t i = 0; i < count; i++)
        read_series(code_item(codec, "series", i), ARRAY_APPEND(baseline.series, baseline.series_count));
    if (!demand(codec, baseline.pattern, "method") || *codec.bad_field)
        return;

    Probe probe;
    if (probe_from_method(catalog, baseline.pattern, &probe)) {
        free(baseline.pattern);
        baseline.pattern = probe_pattern(&probe);
    }
    baseline_keep_fastest(state, &baseline, catalog);
}

static void read_reading(Codec codec, const ProbeSpec *probe, Result *result) {
    Reading reading = reading_of(0, number_in(codec.object, "value"));
    code_number(codec, "reference", &reading.reference);
    code_number(codec, "clock_hertz", &reading.clock_hertz);
    code_number(codec, "baseline_ratio", &reading.baseline_ratio);
    if (!place_series(codec, probe, &reading))
        return;
    const Field *facts = probe->readings[reading.spec].facts;
    for (size_t i = 0; i < FACTS_MAX && facts[i].name; i++)
        reading.facts[i] = number_in(json_object_get(codec.object, "facts"), facts[i].name);
    FOR_EACH(earlier, result->readings, result->reading_count) {
        demand(codec, !reading_same_series(earlier, &reading), "readings");
    }
    *ARRAY_APPEND(result->readings, result->reading_count) = reading;
}

static SpeedReferences read_references(Codec codec, Codec gpu, const GpuState *state, const ProbeState *probe,
                                       const Result *result) {
    SpeedReferences references = 0;
    if (json_object_get(codec.object, "floor")) {
        for (SpeedReferences kind = 1; kind & JUDGED_BY_FLOOR; kind <<= 1)
            references |= equal(string_in(codec.object, "floor"), floor_kind_name(kind)) ? kind : 0;
        return references | (is_true(codec, "judged_by_baseline") ? JUDGED_BY_BASELINE : 0) |
               (is_true(codec, "judged_by_peers") ? JUDGED_BY_PEERS : 0);
    }

    /* Release 0.1.0 stored these only for the GPU as a whole, and they were about the readings that it plots.
     */
    if (probe->has_standard_pattern && probe->probe.spec->readings[0].is_plotted) {
        if (is_true(gpu, "judged_by_floor"))
            references = gpu_model_find(state->gpu.model)->floor_is_measured ? JUDGED_BY_MEASURED_FLOOR
                                                                             : JUDGED_BY_GENERIC_FLOOR;
        references |= is_true(gpu, "judged_by_peers") ? JUDGED_BY_PEERS : 0;
    }
    return references | (isnan(result_lowest_baseline_ratio(result)) ? 0 : JUDGED_BY_BASELINE);
}

/* Release 0.1.0 stored no best link. A baseline above this link's rate was learnt on the best that the card
 * allows. */
static void recall_best_link(GpuState *state, const ProbeSpec *probe, const Result *result) {
    FOR_EACH(reading, result->readings, result->reading_count) {
        const ReadingSpec *spec = &probe->readings[reading->spec];
        double generation = reading_fact(spec, reading, "best_link_generation"),
               width = reading_fact(spec, reading, "best_link_width");
        if (reading->value / reading->baseline_ratio > reading->reference && generation >= 1 && width >= 1)
            state->stored.best_link =
                (LinkSize){(unsigned)fmin(generation, LINK_WIDTH_MAX), (unsigned)fmin(width, LINK_WIDTH_MAX)};
    }
    link_remember(state, probe, result);
}

static void read_result(Codec codec, Codec gpu, GpuState *state, ProbeState *probe) {
    AUTO(result_clear) Result result = {count_in(codec, "time_usec"), summary_of(&(Failure){0})};
    RunSummary *summary = &result.summary;
    CODE_CHOICE(codec, "load", summary->load, load_name, LOAD_COUNT);
    summary->found_quiet_moment = summary->load == LOAD_BUSY && is_true(codec, "quiet");
    summary->duration_usec = count_in(codec, "duration_usec");
    code_number(codec, "memory_clock_hertz", &summary->conditions.memory_clock_hertz);
    size_t count = code_array(codec, "readings", 0, READINGS_MAX);
    for (size_t i = 0; i < count; i++)
        read_reading(code_item(codec, "readings", i), probe->probe.spec, &result);
    if (result.reading_count == 0 || result.wall_usec == 0)
        return;

    result.judged_by = read_references(codec, gpu, state, probe, &result);
    result_replace(&probe->stored.good[summary->load], &result);
    if (summary->load == LOAD_IDLE && probe_spec_proves_speed(probe->probe.spec))
        state->stored.quiet_wall_usec = MAX(state->stored.quiet_wall_usec, result.wall_usec);
    if (summary_is_quiet(summary))
        state->stored.proved_wall_usec = MAX(state->stored.proved_wall_usec, result.wall_usec);
    FOR_EACH(reading, result.readings, result.reading_count) {
        if (probe->probe.spec->readings[reading->spec].rules & RULE_SLOW_REGION)
            state->stored.swept_wall_usec = MAX(state->stored.swept_wall_usec, result.wall_usec);
    }
    if (!json_object_get(gpu.object, "best_link_width"))
        recall_best_link(state, probe->probe.spec, &result);
}

static void read_failing(Codec codec, UNUSED Codec gpu, UNUSED GpuState *state, ProbeState *probe) {
    code_unsigned(codec, "errors_in_a_row", &probe->stored.errors_in_a_row, INT32_MAX);
}

static void read_for_probes(Codec gpu, const char *field, const Catalog *catalog, GpuState *state,
                            void (*read)(Codec codec, Codec gpu, GpuState *state, ProbeState *probe)) {
    size_t count = json_object_get(gpu.object, field) ? code_array(gpu, field, 0, ITEMS_MAX) : 0;
    for (size_t i = 0; i < count; i++) {
        Probe probe;
        if (read_probe(code_item(gpu, field, i), catalog, &probe))
            read(code_item(gpu, field, i), gpu, state, gpu_admit_probe(state, &probe));
    }
}

void migrate_record(Codec codec, const Catalog *catalog, GpuState *state) {
    GpuStored *stored = &state->stored;
    code_number(codec, "dram_peak", &stored->bus.peak);
    code_unsigned(codec, "bus_bits", &stored->bus.bus_bits, UINT32_MAX);
    code_tristate(codec, "ecc", &stored->ecc_enabled);
    code_bool(codec, "left_alone", &stored->quarantined);
    stored->best_link = (LinkSize){(unsigned)MIN(count_in(codec, "best_link_generation"), LINK_WIDTH_MAX),
                                   (unsigned)MIN(count_in(codec, "best_link_width"), LINK_WIDTH_MAX)};
    code_count(codec, "measured_usec", &stored->measured_wall_usec);
    code_count(codec, "quiet_usec", &stored->quiet_wall_usec);
    code_count(codec, "daily_reading_usec", &stored->daily_reading_wall_usec);

    Codec wear = code_object(codec, "wear");
    code_count(wear, "time_usec", &stored->wear_wall_usec);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_specs[counter].json_field)
            code_count(wear, counter_specs[counter].json_field, &stored->wear_counts[counter]);

    size_t count = code_array(codec, "baselines", 0, ITEMS_MAX);
    for (size_t i = 0; i < count; i++)
        read_baseline(code_item(codec, "baselines", i), catalog, state);
    read_for_probes(codec, "results", catalog, state, read_result);
    read_for_probes(codec, "failing", catalog, state, read_failing);
}

/* The message was the only record of the counter or the measure that had raised a finding. */
static json_t *details_in_message(const char *message) {
    static const char *const measures[][2] = {{"remapped_rows", "Rows remapped for corrected errors:"},
                                              {"low_banks", "Banks that are low on spare rows:"},
                                              {"retired_pages", "Retired pages:"}};
    json_t *details = OBJECT({"reported_as", words(message)});
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (counter_specs[counter].reset_reason && strstr(message, counter_specs[counter].reset_reason))
            ADD_MEMBERS(details, {"counter", words(counter_name(counter))});
    FOR_EACH(measure, measures, ARRAY_SIZE(measures)) {
        if (strstr(message, (*measure)[1]))
            ADD_MEMBERS(details, {(*measure)[0], json_object()});
    }
    return details;
}

/* What the state file and the history have alike. */
static void read_finding_facts(Codec codec, Finding *finding) {
    Facts *facts = &finding->facts;
    CODE_STRING(codec, "probe", finding->probe);
    CODE_CHOICE(codec, "cause", facts->cause, cause_name, CAUSE_COUNT);
    code_number(codec, "value", &facts->value);
    code_number(codec, "threshold", &facts->threshold);
    facts->details = details_in_message(string_in(codec.object, "message"));
    finding->action = finding_advice(finding)->action;
    CODE_CHOICE(codec, "action", finding->action, action_name, ACTION_COUNT);
}

static void set_method(Test *test, const Catalog *catalog, const char *method) {
    Probe probe;
    test->kind = probe_from_method(catalog, method, &probe) ? probe.spec : NULL;
    test->method = test->kind ? probe_method(&probe) : copy_string(method);
}

/* Format 1 kept the method only of a scheduled probe. A command's finding gets a method that comes to the
 * offset or the second that was slow. */
static void recall_method(Codec codec, const Catalog *catalog, const ProbeState *probe, Finding *finding) {
    const json_t *recovery = json_object_get(codec.object, "recovery");
    const char *kind = string_in(codec.object, "probe_kind");
    bool is_of_soak = equal(string_in(recovery, "metric"), "sustained_bandwidth_ratio");
    double place = fmin(fmax(number_in(recovery, "place"), 0), 24 * 3600 - 3);
    if (probe && (!kind[0] || equal(kind, probe->probe.spec->kind)) &&
        (!is_of_soak || probe->probe.long_usec)) {
        set_method(&finding->test, catalog, probe->method);
        return;
    }

    AUTO(text_clear) Text method = {0};
    /* Without a kind, it gets a method that no version has, so that the probe of its name stands for it. */
    text_printf(&method, "%s/%d", kind[0] ? kind : finding->probe, kind[0] != '\0');
    if (is_of_soak)
        text_printf(&method, " soak=%.0fs", fmax(place + 3, ACCEPT_SOAK_SECONDS));
    else if (place > 0)
        text_add(&method, " leave_free=" ACCEPT_LEAVE_FREE);
    set_method(&finding->test, catalog, text_string(&method));
    finding->test.under_load = is_of_soak;
}

/* Release 0.1.0 stored no speed to reach. The slow reading is then the one of the last run that was furthest
 * under its baseline, or else the first. */
static void recall_speed(Codec codec, const GpuState *state, const Result *last_run, Finding *finding) {
    Facts *facts = &finding->facts;
    Codec recovery = code_object(codec, "recovery");
    double slow_level = number_in(recovery.object, "slow_level");
    double baseline_ratio = number_in(codec.object, "baseline_ratio");
    facts->reading = reading_of(0, 0);
    facts->has_reading =
        json_is_object(recovery.object) && place_series(recovery, finding->test.kind, &facts->reading);

    if (!facts->has_reading && last_run) {
        facts->has_reading = true;
        facts->reading = last_run->readings[0];
        FOR_EACH(reading, last_run->readings, last_run->reading_count) {
            facts->reading =
                reading->baseline_ratio < facts->reading.baseline_ratio ? *reading : facts->reading;
        }
        slow_level = speed_level(state, &finding->test.kind->readings[facts->reading.spec], &facts->reading);
        baseline_ratio = facts->reading.baseline_ratio;
    }
    if (isnan(baseline_ratio) && finding->spec->rests_on_baseline)
        baseline_ratio = facts->value;
    ADD_MEMBERS(facts->details, {"baseline_ratio", real(baseline_ratio)});

    bool is_ratio = finding->test.kind->readings[facts->reading.spec].metric->unit == UNIT_RATIO;
    if (facts->has_reading && !is_ratio && finding->spec->fault && isnormal(slow_level / facts->value))
        facts->reference_level = slow_level / facts->value;
}

void migrate_finding(Codec codec, const Catalog *catalog, const GpuState *state, Finding *finding) {
    read_finding_facts(codec, finding);
    code_bool(codec, "raised", &finding->raised);
    code_unsigned(codec, "bad_streak", &finding->bad_streak, INT32_MAX);
    code_unsigned(codec, "good_streak", &finding->good_streak, INT32_MAX);
    code_count(codec, "since_usec", &finding->since_wall_usec);
    code_count(codec, "last_usec", &finding->last_wall_usec);
    finding->is_intermittent = is_true(codec, "intermittent");
    finding->recent_bad = (unsigned)count_in(codec, "recent_bad") | (finding->bad_streak > 0);
    if (!finding->probe[0])
        return;

    const ProbeState *probe = gpu_find_probe(state, finding->probe);
    recall_method(codec, catalog, probe, finding);
    const Result *last_run = NULL;
    for (Load load = 0; probe && probe->probe.spec == finding->test.kind && load < LOAD_COUNT; load++)
        if (probe->stored.good[load].wall_usec == finding->last_wall_usec && finding->last_wall_usec)
            last_run = &probe->stored.good[load];
    /* Whether a job was at work is not known, so the idle GPU can clear the finding too, as it could then. */
    finding->test.beside_job = (last_run && last_run->summary.load == LOAD_BUSY) ||
                               finding_is_hint(finding) ||
                               strstr(string_in(codec.object, "message"), "Beside a job");
    if (finding->facts.cause != CAUSE_NONE && finding->test.kind)
        recall_speed(codec, state, last_run, finding);
}

void migrate_raised_entry(Codec codec, const Catalog *catalog, Finding *finding) {
    const json_t *run = json_object_get(codec.object, "run");
    read_finding_facts(codec, finding);
    code_time(codec, "since", &finding->since_wall_usec);
    code_time(codec, "time", &finding->last_wall_usec);
    finding->raised = true;
    finding->test.beside_job = equal(string_in(run, "load"), load_name(LOAD_BUSY));
    if (string_in(run, "method")[0])
        set_method(&finding->test, catalog, string_in(run, "method"));
    else if (finding->probe[0])
        recall_method(codec, catalog, NULL, finding);
}
