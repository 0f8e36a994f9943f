/* A finding or a field that this version does not know is kept. A result that its probes can't place is
 * dropped, because the next round brings a new one. Anything else that is out of shape makes the whole file
 * damaged. */
#include "store/decode.h"

#include <jansson.h>
#include <math.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/string.h"
#include "health/cause.h"
#include "health/edit.h"
#include "health/finding_table.h"
#include "model/gpu_model.h"
#include "store/encode.h"
#include "store/field_reader.h"
#include "store/format.h"
#include "store/unknown_fields.h"

#define ITEMS_MAX 4096

typedef struct Decoder {
    FieldReader fields;
    const Catalog *catalog;
    bool same_boot;
    /* Of the GPU that is being read. */
    json_t *unknown_findings;
    SpeedReferences judged_by;
} Decoder;

static void decode_series_name(FieldReader *fields, const json_t *object, SeriesName *name) {
    GET_STRING(fields, object, "metric", name->metric);
    get_labels(fields, object, name->labels);
}

static Recovery decode_recovery(FieldReader *fields, const json_t *object) {
    Recovery recovery = {.slow_level = 0};
    if (!json_is_object(object))
        return recovery;
    decode_series_name(fields, object, &recovery.series);
    GET_STRING(fields, object, "mig_profile", recovery.mig_profile);
    recovery.had_standard_pattern = get_tristate(fields, object, "standard_pattern") == TRISTATE_YES;
    recovery.slow_level = get_number(fields, object, "slow_level");
    recovery.good_level = get_number(fields, object, "good_level");
    recovery.place = fmax(0, get_optional_number(fields, object, "place"));
    return recovery;
}

/* Release 0.1.0 wrote none of these fields. */
static void decode_later_fields(FieldReader *fields, const json_t *object, Finding *finding) {
    const Advice *advice = cause_advice(finding->cause);
    finding->action = advice ? advice->action : rule_of(finding)->advice.action;
    if (!json_object_get(object, "action"))
        return;
    const char *action = as_string(fields, json_object_get(object, "action"), "action", NAME_SIZE);
    for (Action known = 0; known < ACTION_COUNT; known++)
        finding->action = equal(action_name(known), action) ? known : finding->action;
    GET_STRING(fields, object, "probe_kind", finding->probe_kind);
    finding->recent_bad = get_count(fields, object, "recent_bad", INT64_MAX);
    finding->is_intermittent = get_tristate(fields, object, "intermittent") == TRISTATE_YES;
    if (json_object_get(object, "spared_gpu"))
        GET_STRING(fields, object, "spared_gpu", finding->spared_gpu);
    finding->recovery = decode_recovery(fields, json_object_get(object, "recovery"));
}

static void decode_finding(Decoder *decoder, json_t *object, GpuState *state) {
    char kind[NAME_SIZE], cause[NAME_SIZE];
    GET_STRING(&decoder->fields, object, "finding", kind);
    const FindingRule *rule = finding_rule_named(kind);
    if (!rule) {
        decoder->fields.out_of_memory |= json_array_append(decoder->unknown_findings, object) < 0;
        return;
    }
    GET_STRING(&decoder->fields, object, "cause", cause);
    Finding finding = {
        .spec = &rule->spec,
        .raised = get_tristate(&decoder->fields, object, "raised") == TRISTATE_YES,
        .bad_streak = (unsigned)get_count(&decoder->fields, object, "bad_streak", INT32_MAX),
        .good_streak = (unsigned)get_count(&decoder->fields, object, "good_streak", INT32_MAX),
        .since_wall_usec = get_count(&decoder->fields, object, "since_usec", INT64_MAX),
        .last_wall_usec = get_count(&decoder->fields, object, "last_usec", INT64_MAX),
        .value = get_number(&decoder->fields, object, "value"),
        .threshold = get_number(&decoder->fields, object, "threshold"),
        .baseline_ratio = get_optional_number(&decoder->fields, object, "baseline_ratio"),
    };
    finding.is_on_record = finding.raised;
    GET_STRING(&decoder->fields, object, "probe", finding.probe);
    GET_STRING(&decoder->fields, object, "message", finding.message);
    while (finding.cause < CAUSE_UNEXPLAINED && !equal(cause_name(finding.cause), cause))
        finding.cause++;
    decode_later_fields(&decoder->fields, object, &finding);
    FOR_EACH(earlier, state->stored.findings, state->stored.finding_count) {
        demand(&decoder->fields, earlier->spec != finding.spec || !equal(earlier->probe, finding.probe),
               "findings");
    }

    Finding *added =
        allocated(&decoder->fields, ARRAY_APPEND(state->stored.findings, state->stored.finding_count));
    if (added)
        *added = finding;
}

static void decode_series(Decoder *decoder, const json_t *object, BaselineSeries *series) {
    decode_series_name(&decoder->fields, object, &series->name);
    series->is_trusted = !json_is_false(json_object_get(object, "trusted"));
    series->rise_ratio = get_optional_number(&decoder->fields, object, "rise_ratio");
    if (series->rise_ratio > 0)
        series->rise_count = (unsigned)get_count(&decoder->fields, object, "rise_count", UINT16_MAX);
    const json_t *values = get_array(&decoder->fields, object, "values", BASELINE_SAMPLES);
    const json_t *clocks = get_array(&decoder->fields, object, "clocks_hertz", BASELINE_SAMPLES);
    series->count = (unsigned)json_array_size(values);
    for (size_t i = 0; i < series->count; i++) {
        series->values[i] = as_number(&decoder->fields, json_array_get(values, i), "values");
        series->clocks_hertz[i] = as_number(&decoder->fields, json_array_get(clocks, i), "clocks_hertz");
        demand(&decoder->fields, series->values[i] > 0 && !(series->clocks_hertz[i] <= 0), "values");
    }
    demand(&decoder->fields, series->count > 0, "values");
}

static void decode_baseline(Decoder *decoder, json_t *object, GpuState *state) {
    AUTO_FREE char *method =
        allocated(&decoder->fields,
                  strdup(as_string(&decoder->fields, json_object_get(object, "method"), "method", 8 * KIB)));
    Baseline *baseline =
        method
            ? allocated(&decoder->fields, ARRAY_APPEND(state->stored.baselines, state->stored.baseline_count))
            : NULL;
    if (!baseline)
        return;
    baseline->method = STEAL(method);
    baseline->ecc_enabled = get_tristate(&decoder->fields, object, "ecc");
    baseline->memory_clock_hertz = get_optional_number(&decoder->fields, object, "memory_clock_hertz");
    baseline->since_wall_usec = get_count(&decoder->fields, object, "since_usec", INT64_MAX);
    GET_STRING(&decoder->fields, object, "probe", baseline->probe);
    GET_STRING(&decoder->fields, object, "mig_profile", baseline->mig_profile);
    GET_STRING(&decoder->fields, object, "driver_version", baseline->driver_version);

    const json_t *all = get_array(&decoder->fields, object, "series", READINGS_MAX);
    for (size_t i = 0; i < json_array_size(all); i++) {
        BaselineSeries *series =
            allocated(&decoder->fields, ARRAY_APPEND(baseline->series, baseline->series_count));
        if (series)
            decode_series(decoder, json_array_get(all, i), series);
    }
}

/* Finds the reading's spec by its words, and keeps only the labels that the spec leaves open. */
static bool place_reading(const ProbeSpec *probe, const char *metric, Reading *reading) {
    for (reading->spec = 0; reading->spec < probe->reading_count; reading->spec++) {
        const ReadingSpec *spec = &probe->readings[reading->spec];
        bool matches = equal(spec->metric->name, metric);
        for (size_t i = 0; i < LABELS_MAX; i++)
            matches &= !spec->labels[i] || equal(spec->labels[i], reading->labels[i]);
        for (size_t i = 0; matches && i < LABELS_MAX; i++)
            if (spec->labels[i])
                reading->labels[i][0] = '\0';
        if (matches)
            return reading_fits(probe, reading);
    }
    return false;
}

static void decode_reading(Decoder *decoder, const json_t *object, const ProbeSpec *probe, Result *result) {
    char metric[METRIC_NAME_SIZE];
    Reading reading = reading_of(0, get_number(&decoder->fields, object, "value"));
    reading.reference = get_number(&decoder->fields, object, "reference");
    reading.clock_hertz = get_number(&decoder->fields, object, "clock_hertz");
    reading.baseline_ratio = get_number(&decoder->fields, object, "baseline_ratio");
    GET_STRING(&decoder->fields, object, "metric", metric);
    get_labels(&decoder->fields, object, reading.labels);
    if (!place_reading(probe, metric, &reading))
        return;

    const Field *facts = probe->readings[reading.spec].facts;
    for (size_t i = 0; i < FACTS_MAX && facts[i].name; i++) {
        const json_t *fact = json_object_get(json_object_get(object, "facts"), facts[i].name);
        reading.facts[i] = json_is_number(fact) ? json_number_value(fact) : NAN;
    }
    FOR_EACH(earlier, result->readings, result->reading_count) {
        demand(&decoder->fields, !reading_same_series(earlier, &reading), "readings");
    }
    Reading *added = demand(&decoder->fields, reading_is_sound(&reading), "readings")
                         ? allocated(&decoder->fields, ARRAY_APPEND(result->readings, result->reading_count))
                         : NULL;
    if (added)
        *added = reading;
}

static SpeedReferences reference_if(Decoder *decoder, const json_t *object, const char *field,
                                    SpeedReferences reference) {
    return get_tristate(&decoder->fields, object, field) == TRISTATE_YES ? reference : 0;
}

static SpeedReferences decode_references(Decoder *decoder, const json_t *object, const ProbeState *probe,
                                         const Result *result) {
    /* Release 0.1.0 stored these only for the GPU as a whole, and they were about the readings that it plots.
     */
    if (!json_object_get(object, "floor"))
        return (probe->has_standard_pattern && probe->probe.spec->readings[0].is_plotted ? decoder->judged_by
                                                                                         : 0) |
               (result_has_baseline(result) ? JUDGED_BY_BASELINE : 0);

    SpeedReferences references = reference_if(decoder, object, "judged_by_baseline", JUDGED_BY_BASELINE) |
                                 reference_if(decoder, object, "judged_by_peers", JUDGED_BY_PEERS);
    const char *floor = as_string(&decoder->fields, json_object_get(object, "floor"), "floor", NAME_SIZE);
    for (SpeedReferences kind = 1; kind & JUDGED_BY_FLOOR; kind <<= 1)
        references |= equal(floor, floor_kind_name(kind)) ? kind : 0;
    return references;
}

/* NULL if this version has no such method. */
static ProbeState *decode_probe(Decoder *decoder, const json_t *object, GpuState *state) {
    Probe probe;
    Error error;
    if (!probe_from_method(decoder->catalog,
                           as_string(&decoder->fields, json_object_get(object, "method"), "method", 8 * KIB),
                           &probe))
        return NULL;
    GET_STRING(&decoder->fields, object, "probe", probe.name);
    return demand(&decoder->fields, check_name(probe.name, &error) == 0, "probe")
               ? allocated(&decoder->fields, gpu_admit_probe(state, &probe))
               : NULL;
}

/* That another build has run its kernels says nothing about this build's. */
static void decode_ran_well(Decoder *decoder, json_t *object, GpuState *state) {
    const char *version =
        as_string(&decoder->fields, json_object_get(object, "version"), "version", NAME_SIZE);
    ProbeState *probe = equal(version, MEMSONDE_VERSION) ? decode_probe(decoder, object, state) : NULL;
    if (!probe)
        return;
    probe->stored.has_run_well = true;
    GET_STRING(&decoder->fields, object, "driver_version", probe->stored.ran_well_with_driver);
}

static void decode_failing(Decoder *decoder, json_t *object, GpuState *state) {
    ProbeState *probe = decode_probe(decoder, object, state);
    if (probe)
        probe->stored.errors_in_a_row =
            (unsigned)get_count(&decoder->fields, object, "errors_in_a_row", INT32_MAX);
}

static void decode_result(Decoder *decoder, json_t *object, GpuState *state) {
    ProbeState *known = decode_probe(decoder, object, state);
    if (!known)
        return;

    char load_word[NAME_SIZE];
    GET_STRING(&decoder->fields, object, "load", load_word);
    Load load = equal(load_word, load_name(LOAD_BUSY)) ? LOAD_BUSY : LOAD_IDLE;
    Result *result = &known->stored.good[load];
    demand(&decoder->fields, equal(load_word, load_name(load)) && !result->wall_usec, "load");
    result->wall_usec = get_count(&decoder->fields, object, "time_usec", INT64_MAX);
    result->summary = summary_of(&(Failure){0});
    result->summary.load = load;
    result->summary.found_quiet_moment = load == LOAD_BUSY && json_is_true(json_object_get(object, "quiet"));
    result->summary.conditions.memory_clock_hertz =
        get_optional_number(&decoder->fields, object, "memory_clock_hertz");
    result->summary.duration_usec = get_count(&decoder->fields, object, "duration_usec", INT64_MAX);

    const json_t *readings = get_array(&decoder->fields, object, "readings", READINGS_MAX);
    for (size_t i = 0; i < json_array_size(readings); i++)
        decode_reading(decoder, json_array_get(readings, i), known->probe.spec, result);
    result->judged_by = decode_references(decoder, object, known, result);
    if (result->reading_count == 0 || result->wall_usec == 0)
        result_clear(result);
    /* Release 0.1.0 did not store that time. */
    if (load == LOAD_IDLE && probe_spec_proves_speed(known->probe.spec))
        state->stored.quiet_wall_usec = MAX(state->stored.quiet_wall_usec, result->wall_usec);
}

static Gpu decode_identity(Decoder *decoder, const json_t *object) {
    Gpu gpu = {.mig_instance_id =
                   (uint32_t)get_count(&decoder->fields, object, "mig_instance_id", UINT32_MAX),
               .index = (uint32_t)get_count(&decoder->fields, object, "index", GPUS_MAX),
               .minor = (uint32_t)get_count(&decoder->fields, object, "minor", UINT32_MAX)};
    GET_STRING(&decoder->fields, object, "uuid", gpu.uuid);
    GET_STRING(&decoder->fields, object, "model", gpu.model);
    GET_STRING(&decoder->fields, object, "pci_bus_id", gpu.pci_bus_id);
    GET_STRING(&decoder->fields, object, "serial", gpu.serial);
    GET_STRING(&decoder->fields, object, "vbios", gpu.vbios);
    if (json_object_get(object, "part_number"))
        GET_STRING(&decoder->fields, object, "part_number", gpu.part_number);
    GET_STRING(&decoder->fields, object, "mig_uuid", gpu.mig_uuid);
    GET_STRING(&decoder->fields, object, "mig_profile", gpu.mig_profile);
    return gpu;
}

static void decode_each(Decoder *decoder, const json_t *object, const char *field, GpuState *state,
                        void (*decode)(Decoder *, json_t *, GpuState *)) {
    const json_t *array = get_array(&decoder->fields, object, field, ITEMS_MAX);
    for (size_t i = 0; i < json_array_size(array) && !decoder->fields.bad_field; i++)
        decode(decoder, json_array_get(array, i), state);
}

static void decode_findings(Decoder *decoder, const json_t *object, GpuState *state) {
    static const char *const lists[] = {"findings", "later_findings"};
    json_auto_t *unknown = json_object();
    size_t list_count = json_object_get(object, lists[1]) ? 2 : 1;
    FOR_EACH(list, lists, list_count) {
        json_auto_t *unknown_in_list = decoder->unknown_findings = json_array();
        decode_each(decoder, object, *list, state, decode_finding);
        if (json_array_size(unknown_in_list) > 0)
            decoder->fields.out_of_memory |= json_object_set(unknown, *list, unknown_in_list) < 0;
    }
    if (json_object_size(unknown) > 0)
        state->stored.unknown_findings = allocated(&decoder->fields, json_dumps(unknown, JSON_COMPACT));
}

static void decode_wear(FieldReader *fields, const json_t *wear, GpuStored *stored) {
    stored->wear_wall_usec = get_optional_count(fields, wear, "time_usec", INT64_MAX);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const char *name = counter_specs[counter].json_field;
        if (name && json_object_get(wear, name))
            stored->wear_counts[counter] = get_count(fields, wear, name, INT64_MAX);
    }
}

static bool is_new(const Snapshot *snapshot, const Gpu *gpu) {
    FOR_EACH(state, snapshot->gpus, snapshot->gpu_count) {
        if (gpus_clash(&(*state)->gpu, gpu))
            return false;
    }
    return true;
}

static GpuState *decode_gpu(Decoder *decoder, json_t *object, Snapshot *snapshot) {
    Gpu gpu = decode_identity(decoder, json_object_get(object, "gpu"));
    GpuState *state = demand(&decoder->fields, gpu_is_valid(&gpu) && is_new(snapshot, &gpu), "uuid")
                          ? allocated(&decoder->fields, snapshot_admit(snapshot, &gpu))
                          : NULL;
    if (!state)
        return NULL;
    state->stored.best_link.generation =
        (unsigned)get_optional_count(&decoder->fields, object, "best_link_generation", LINK_WIDTH_MAX);
    state->stored.best_link.width =
        (unsigned)get_optional_count(&decoder->fields, object, "best_link_width", LINK_WIDTH_MAX);
    state->stored.bus.peak = get_number(&decoder->fields, object, "dram_peak");
    state->stored.bus.bus_bits = (uint32_t)get_count(&decoder->fields, object, "bus_bits", UINT32_MAX);
    state->stored.ecc_enabled = get_tristate(&decoder->fields, object, "ecc");
    /* A reboot resets the GPU. */
    state->stored.quarantined =
        get_tristate(&decoder->fields, object, "left_alone") == TRISTATE_YES && decoder->same_boot;
    decoder->judged_by =
        reference_if(decoder, object, "judged_by_floor",
                     gpu_model_find(gpu.model)->floor_is_measured ? JUDGED_BY_MEASURED_FLOOR
                                                                  : JUDGED_BY_GENERIC_FLOOR) |
        reference_if(decoder, object, "judged_by_peers", JUDGED_BY_PEERS);
    state->stored.measured_wall_usec = get_count(&decoder->fields, object, "measured_usec", INT64_MAX);
    state->stored.quiet_wall_usec = get_optional_count(&decoder->fields, object, "quiet_usec", INT64_MAX);
    state->stored.daily_reading_wall_usec =
        get_optional_count(&decoder->fields, object, "daily_reading_usec", INT64_MAX);
    state->stored.shareable_loss_wall_usec =
        get_optional_count(&decoder->fields, object, "shareable_loss_usec", INT64_MAX);
    decode_wear(&decoder->fields, json_object_get(object, "wear"), &state->stored);
    decode_findings(decoder, object, state);
    decode_each(decoder, object, "baselines", state, decode_baseline);
    decode_each(decoder, object, "results", state, decode_result);
    if (json_object_get(object, "ran_well"))
        decode_each(decoder, object, "ran_well", state, decode_ran_well);
    if (json_object_get(object, "failing"))
        decode_each(decoder, object, "failing", state, decode_failing);

    json_auto_t *known = encode_gpu(state);
    decoder->fields.out_of_memory |= !unknown_fields_find(object, known, &state->stored.unknown_fields);
    return state;
}

int state_decode(const char *text, size_t length, const char *boot_id, Snapshot *snapshot, Error *error) {
    json_error_t syntax;
    json_auto_t *root = json_loadb(text, length, 0, &syntax);
    if (!root)
        return FAIL(error, json_error_code(&syntax) == json_error_out_of_memory ? -ENOMEM : -EBADMSG,
                    "line %d: %s", syntax.line, syntax.text);

    Decoder decoder = {.catalog = snapshot->catalog};
    uint64_t format = get_count(&decoder.fields, root, "format", INT64_MAX);
    if (format > STATE_FORMAT)
        return FAIL(error, -EPROTONOSUPPORT, "it has format %llu, and this version knows %d",
                    (unsigned long long)format, STATE_FORMAT);
    demand(&decoder.fields, format > 0, "format");
    decoder.same_boot =
        equal(as_string(&decoder.fields, json_object_get(root, "boot_id"), "boot_id", BOOT_ID_SIZE), boot_id);

    if (json_object_get(root, "driver_version"))
        GET_STRING(&decoder.fields, root, "driver_version", snapshot->stored_driver_version);
    if (json_is_integer(json_object_get(root, "card_count")))
        snapshot->stored_card_count = get_count(&decoder.fields, root, "card_count", UINT32_MAX);

    const json_t *retired = json_object_get(root, "retired_gpus")
                                ? get_array(&decoder.fields, root, "retired_gpus", ITEMS_MAX)
                                : NULL;
    for (size_t i = 0; i < json_array_size(retired) && !decoder.fields.bad_field; i++) {
        GpuState *state = decode_gpu(&decoder, json_array_get(retired, i), snapshot);
        if (state)
            snapshot_retire(snapshot, state);
    }
    const json_t *gpus = get_array(&decoder.fields, root, "gpus", ITEMS_MAX);
    for (size_t i = 0; i < json_array_size(gpus) && !decoder.fields.bad_field; i++)
        decode_gpu(&decoder, json_array_get(gpus, i), snapshot);
    json_object_del(root, "gpus");
    json_object_del(root, "retired_gpus");
    json_auto_t *known = encode_top_level(snapshot, boot_id);
    decoder.fields.out_of_memory |= !unknown_fields_find(root, known, &snapshot->unknown_fields);
    if (!decoder.fields.bad_field && !decoder.fields.out_of_memory)
        return 0;
    snapshot_clear(snapshot);
    return decoder.fields.out_of_memory
               ? FAIL(error, -ENOMEM, "out of memory")
               : FAIL(error, -EBADMSG, "the field \"%s\" is missing or wrong", decoder.fields.bad_field);
}
