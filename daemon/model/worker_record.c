#include "model/worker_record.h"

#include <math.h>

#include "base/hash.h"
#include "base/statistics.h"
#include "base/string.h"

/* Over all but the checksum itself. */
static uint64_t checksum_of(const Record *record) {
    return hash_bytes((const char *)record + sizeof record->checksum,
                      sizeof *record - sizeof record->checksum);
}

void record_start(Record *record, RecordType type, size_t index) {
    memset(record, 0, sizeof *record);
    record->type = type;
    record->index = (uint32_t)index;
}

void record_seal(Record *record) {
    record->checksum = checksum_of(record);
}

static bool is_tristate(Tristate answer) {
    return (unsigned)answer <= TRISTATE_YES;
}

static bool conditions_are_valid(const Conditions *conditions) {
    const double numbers[] = {conditions->sm_clock_hertz, conditions->memory_clock_hertz,
                              conditions->peak_memory_clock_hertz, conditions->gpu_celsius,
                              conditions->memory_celsius};
    for (size_t i = 0; i < THROTTLE_COUNT; i++)
        if (!is_tristate(conditions->throttled[i]))
            return false;
    return is_tristate(conditions->clock_is_set) && none_infinite(numbers, ARRAY_SIZE(numbers));
}

static bool places_are_valid(const WrongValue *first, const WrongPlaces *places) {
    bool are_valid = (unsigned)first->structure < STRUCTURE_COUNT && places->count <= WRONG_PLACES_KEPT;
    for (size_t i = 0; are_valid && i < places->count; i++)
        are_valid = (unsigned)places->items[i].structure < STRUCTURE_COUNT;
    return are_valid;
}

static bool summary_is_valid(const RunSummary *summary) {
    return failure_is_valid(&summary->failure) && IS_PRINTABLE(summary->remark) &&
           (unsigned)summary->load < LOAD_COUNT && places_are_valid(&summary->wrong, &summary->places) &&
           conditions_are_valid(&summary->conditions);
}

bool record_is_valid(const Record *record, size_t length) {
    if (length != sizeof *record || record->checksum != checksum_of(record))
        return false;

    switch (record->type) {
    case RECORD_DRIVER:
        return IS_PRINTABLE(record->driver_version);
    case RECORD_VISIBLE:
        return IS_PRINTABLE(record->visible_uuid);
    case RECORD_CARD_BEGIN:
    case RECORD_BEGIN:
    case RECORD_FOUND:
        return true;
    case RECORD_RESET_REQUEST:
        return failure_is_valid(&record->reset_request.failure) &&
               record->reset_request.failure.reason == REASON_FAULTY &&
               record->reset_request.counter <= COUNTER_COUNT;
    case RECORD_WRONG_VALUES:
        return record->wrong_values.count > 0 &&
               places_are_valid(&record->wrong_values.first, &record->wrong_values.places);
    case RECORD_GPU:
        return gpu_is_valid(&record->gpu);
    case RECORD_GUARD:
        return is_tristate(record->guard.occupancy.busy) && is_tristate(record->guard.wear.ecc_enabled) &&
               is_tristate(record->guard.wear.needs_reset);
    case RECORD_CONDITIONS:
        return conditions_are_valid(&record->without_context.conditions) &&
               is_tristate(record->without_context.has_running_job);
    case RECORD_BUS:
        return isfinite(record->bus.peak) && record->bus.peak > 0;
    case RECORD_READING:
        return reading_is_sound(&record->reading) && isnan(record->reading.baseline_ratio) &&
               record->reading.has_confirmed_baseline == 0;
    case RECORD_ROW:
        return none_infinite(record->row.cells, COLUMNS_MAX);
    case RECORD_PROGRESS:
        return record->progress >= 0 && record->progress <= 1;
    case RECORD_END:
        return summary_is_valid(&record->summary);
    case RECORD_CARD_END:
    case RECORD_DONE:
        return failure_is_valid(&record->failure);
    }
    return false;
}
