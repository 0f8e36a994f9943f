/* The meter's rate on a host that takes the worker's CPU away. The clock and the driver are fakes. */
#include "unit.h"

#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "driver/link_traffic.h"
#include "driver/nvml_library.h"

#define BYTES_PER_USEC_EACH_WAY 20000
#define BYTES_PER_SECOND (2e6 * BYTES_PER_USEC_EACH_WAY)

/* The time that one call takes before and after it reads the counters. */
typedef struct Call {
    uint64_t before_usec, after_usec;
} Call;

static const Call usual = {10, 10};
static Call next_call;
static unsigned unusual_calls;
static uint64_t now_usec;

int clock_gettime(UNUSED clockid_t clock_id, struct timespec *tp) {
    *tp = (struct timespec){(time_t)(now_usec / USEC_PER_SEC), (long)(now_usec % USEC_PER_SEC) * 1000};
    return 0;
}

int usleep(useconds_t useconds) {
    now_usec += useconds;
    return 0;
}

static nvmlReturn_t answer(UNUSED nvmlDevice_t device, int count, nvmlFieldValue_t *fields) {
    Call call = unusual_calls ? next_call : usual;
    unusual_calls -= unusual_calls > 0;
    now_usec += call.before_usec;
    FOR_EACH(field, fields, count) {
        field->nvmlReturn = NVML_SUCCESS;
        field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
        field->value.uiVal = (unsigned)(now_usec * BYTES_PER_USEC_EACH_WAY);
    }
    now_usec += call.after_usec;
    return NVML_SUCCESS;
}

static Failure failure;
static Nvml nvml = {.nvmlDeviceGetFieldValues = answer, .failure = &failure};

static TrafficMeter started_meter(void) {
    unusual_calls = 0;
    TrafficMeter meter = traffic_meter_start(&nvml);
    meter.has_nvlink = false;
    return meter;
}

static void assert_true_rate_after(TrafficMeter *meter, uint64_t usec) {
    now_usec += usec;
    LinkTraffic traffic = traffic_meter_read(meter);
    assert_int_equal(traffic.counted, LINKS_ALL_COUNTED);
    assert_in_range((uint64_t)traffic.bytes_per_second, 0.95 * BYTES_PER_SECOND, 1.05 * BYTES_PER_SECOND);
}

TEST(a_stall_in_a_call_changes_neither_that_look_nor_the_next) {
    static const Call stalled[] = {{12000, 10}, {10, 12000}, {500, 10}, {10, 500}, {200000, 10}};
    FOR_EACH(call, stalled, ARRAY_SIZE(stalled)) {
        TrafficMeter meter = started_meter();
        next_call = *call;
        unusual_calls = 2;
        assert_true_rate_after(&meter, 2000);
        assert_true_rate_after(&meter, 2000);
    }
}

TEST(a_late_worker_still_looks_for_long_enough) {
    TrafficMeter meter = started_meter();
    next_call = (Call){70, 10};
    unusual_calls = 1;
    assert_true_rate_after(&meter, 0);
    assert_true_rate_after(&meter, 0);
}

TEST(a_driver_that_stays_slow_is_not_asked_without_end) {
    TrafficMeter meter = started_meter();
    next_call = (Call){500, 500};
    unusual_calls = 100;
    assert_true_rate_after(&meter, 2000);
    assert_in_range(100 - unusual_calls, 1, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_in_a_call_changes_neither_that_look_nor_the_next),
        cmocka_unit_test(a_late_worker_still_looks_for_long_enough),
        cmocka_unit_test(a_driver_that_stays_slow_is_not_asked_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
