/* The terms of a verdict: health, findings and their causes. */
#pragma once

#include "model/gpu.h"
#include "model/series_name.h"

/* The most rows that the table of findings may have. */
#define FINDING_SPECS_MAX 32

/* In place of a probe's name. */
#define WHOLE_GPU ""

/* In the order of monitoring plug-ins' exit codes. */
typedef enum Health {
    HEALTH_HEALTHY,
    HEALTH_DEGRADED,
    HEALTH_FAULTY,
    HEALTH_UNKNOWN,
    HEALTH_COUNT,
} Health;

typedef enum Cause {
    CAUSE_NONE, /* the finding is not about a speed */
    CAUSE_MEMORY_CLOCK,
    CAUSE_MEMORY_HOT,
    CAUSE_THERMAL,
    CAUSE_POWER,
    CAUSE_ECC,
    CAUSE_DRIVER_CHANGED,
    CAUSE_UNEXPLAINED,
    CAUSE_COUNT,
} Cause;

/* What an operator should do, from the weakest to the strongest. */
typedef enum Action {
    ACTION_NONE,
    ACTION_WATCH,
    ACTION_INSPECT, /* the cooling, the power, the slot or the settings */
    ACTION_RESET,
    ACTION_REPLACE,
    ACTION_COUNT,
} Action;

typedef struct Advice {
    Action action;
    const char *text; /* "{}" stands for the GPU's UUID */
} Advice;

/* A test finds each use of this, and holds the runbook to its words. */
#define ADVICE(action, text)                                                                                 \
    { (action), (text) }

/* What a finding about speed needs in order to end without its rule; see health/recovery.h. */
typedef struct Recovery {
    SeriesName series; /* of the slow reading; empty if there is none */
    char mig_profile[sizeof((Gpu *)0)->mig_profile];
    bool had_standard_pattern;
    double slow_level, good_level;
    double place; /* the offset in a sweep, or the second of a soak, that a run must reach; else 0 */
} Recovery;

/* What reports need to know of a kind of finding. It is part of a row of the table in health/. */
typedef struct FindingSpec {
    const char *name;
    Health health; /* HEALTH_HEALTHY for a hint */
    /* Follows the probe's name, or "it", in the verdict on a healthy GPU, while this is suspected or is a
     * hint. */
    const char *note;
    bool is_one_per_gpu; /* reports show it once, however many probes have raised it */
    /* Of a hint. The released alert rules treat every other name among the findings as serious. */
    bool is_listed_with_findings;
    bool has_ratio; /* its value is a speed or a clock, as a share of what it was compared with */
} FindingSpec;

/* Until it is raised, a finding is only a suspicion, which changes no verdict and no metric. */
typedef struct Finding {
    const FindingSpec *spec;
    char probe[NAME_SIZE]; /* empty if it is about the GPU as a whole */
    char probe_kind[16];   /* release 0.1.0 stored none */
    bool raised;
    bool was_raised;     /* as of its last event */
    bool is_on_record;   /* it was raised before this process knew of it, so the history has it already */
    bool is_unscheduled; /* readings could clear it, but no schedule runs its kind of probe on this GPU */
    bool is_untested;    /* the latest run could neither confirm it nor count towards clearing it */
    unsigned bad_streak, good_streak;

    /* For a card that is slow only some of the time. */
    uint64_t recent_bad; /* a bit for each recent reading, the newest lowest */
    bool is_intermittent;
    bool follows_doubt; /* the last reading that was not bad was not good either */

    /* For model/shared_loss.h. */
    double baseline_ratio;      /* the lowest in the run of its latest evidence; NAN if there was none */
    char spared_gpu[UUID_SIZE]; /* the key of another GPU that has stayed fast since it began; or empty */

    Cause cause;
    Action action;
    uint64_t since_wall_usec, last_wall_usec; /* the first and the latest evidence for it */
    double value, threshold;                  /* NAN where it has none */
    Recovery recovery;
    char message[480]; /* release 0.1.0 reads no longer one */
} Finding;

static inline bool finding_is_hint(const Finding *finding) {
    return finding->spec->health == HEALTH_HEALTHY;
}

static inline bool finding_is_raised_or_suspected(const Finding *finding) {
    return finding->raised || finding->bad_streak > 0;
}

/* Whether reports list it among the hints, and not among the findings. */
static inline bool finding_is_listed_as_hint(const Finding *finding) {
    return finding_is_hint(finding) && !finding->spec->is_listed_with_findings;
}

/* Whether it is raised, and does not repeat an earlier one. `first` is the start of its array. */
bool finding_is_shown(const Finding *finding, const Finding *first);

const char *health_name(Health health);
/* The health that the finding gives, or "hint". */
const char *finding_health_name(const Finding *finding);
const char *action_name(Action action);
/* Empty for CAUSE_NONE. */
const char *cause_name(Cause cause);

/* Faulty is worse than degraded, which is worse than unknown. */
Health health_worse(Health a, Health b);
