/* How a run ended, and why. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/macro.h"

typedef enum Outcome {
    OUTCOME_OK,
    OUTCOME_SKIPPED, /* we chose not to */
    OUTCOME_ERROR,   /* we could not */
} Outcome;

typedef enum Reason {
    REASON_NONE,
    REASON_BUSY,
    REASON_HELD,
    REASON_UNSETTLED,
    REASON_EXCLUSIVE_MODE,
    REASON_LOW_MEMORY,
    REASON_UNSUPPORTED,
    REASON_FAULTY,
    REASON_NO_KUBELET,
    REASON_INCOMPLETE,
    REASON_INCONCLUSIVE, /* these two say why health is not proved, and end no run */
    REASON_NO_ROUND,
    REASON_TIMEOUT, /* the first of the errors */
    REASON_STUCK,
    REASON_CRASH,
    REASON_GPU_LOST,
    REASON_NO_DRIVER,
    REASON_DRIVER_MISMATCH,
    REASON_DRIVER_ERROR,
    REASON_BAD_READING,
    REASON_STATE_ERROR, /* these three are about the record, and end no run */
    REASON_FINDINGS_LOST,
    REASON_STATE_UNWRITABLE,
    REASON_COUNT,
} Reason;

/* A skip or an error, with its particulars. All zeros mean that nothing went wrong. */
typedef struct Failure {
    Reason reason;
    char message[252];
} Failure;

/* The driver has said that the GPU needs a reset. All zeros mean that it has not. */
typedef struct ResetRequest {
    Failure failure;
    uint32_t counter; /* the Counter that shows it, or COUNTER_COUNT if only a call has failed */
} ResetRequest;

Outcome reason_outcome(Reason reason);
const char *outcome_name(Outcome outcome);
/* Empty for REASON_NONE. */
const char *reason_name(Reason reason);
/* What an operator can do about it. */
const char *reason_advice(Reason reason);

static inline bool failed(const Failure *failure) {
    return failure->reason != REASON_NONE;
}

static inline bool is_error(const Failure *failure) {
    return reason_outcome(failure->reason) == OUTCOME_ERROR;
}

/* The findings can't be read or stored. No run has failed for that. */
static inline bool is_about_record(const Failure *failure) {
    return failure->reason >= REASON_STATE_ERROR;
}

static inline bool is_about_proof(const Failure *failure) {
    return failure->reason == REASON_INCONCLUSIVE || failure->reason == REASON_NO_ROUND;
}

/* The first failure stands: later ones are usually its consequences. */
void fail_with(Failure *failure, Reason reason, const char *format, ...) PRINTF(3, 4);

bool failure_is_valid(const Failure *failure);
