/* The terms of a verdict: health, findings and their causes. */
#pragma once

#include <jansson.h>

#include "base/clock.h"
#include "model/gpu.h"
#include "model/result.h"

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
    CAUSE_NONE, /* the finding is about neither a speed nor throttling */
    CAUSE_MEMORY_CLOCK,
    CAUSE_MEMORY_HOT,
    CAUSE_THERMAL,
    CAUSE_POWER,
    CAUSE_POWER_BRAKE,
    CAUSE_SM_CLOCK,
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
    ACTION_REBOOT,
    ACTION_REPLACE,
    ACTION_COUNT,
} Action;

typedef struct Advice {
    Action action;
    const char *text; /* "{}" stands for the card's UUID */
} Advice;

/* What a bad sign showed. A number that it does not have is NAN. */
typedef struct Facts {
    double value, threshold;
    Cause cause;
    /* Of a finding about speed: the slow reading, and the speed that it was compared with. */
    bool has_reading;
    Reading reading;
    double speed_ratio;     /* of the speed that is expected, whatever the reading was compared with */
    double reference_level; /* see speed_level() */
    json_t *details;        /* an object with whatever else the row needs to word it; may be NULL */
} Facts;

#define NO_FACTS ((Facts){NAN, NAN, .speed_ratio = NAN, .reference_level = NAN})

/* How the GPU was tested when it gave a sign. */
typedef struct Test {
    char *method;          /* of the probe; NULL if the sign came from the driver */
    const ProbeSpec *kind; /* NULL then too, and for a method that this version does not have */
    bool beside_job;       /* where a probe takes a smaller buffer */
    bool under_load;       /* from a job that keeps the GPU at work, or from a soak */
} Test;

/* When a rule is asked; a row may name several. */
typedef enum Stage {
    STAGE_GPU = 1 << 0,       /* once for each round on the GPU */
    STAGE_RUN = 1 << 1,       /* for each run of a probe, however it ended */
    STAGE_READINGS = 1 << 2,  /* for each run that ended well */
    STAGE_ROUND_END = 1 << 3, /* for each run, once the round has ended on every GPU */
    STAGE_MACHINE = 1 << 4,   /* once for each GPU that the driver has shown, at that time too */
} Stage;

/* Counts of signs, besides plain numbers. */
#define BY_CONFIRM 0
#define NEVER UINT32_MAX

/* A fault that asks for a reset so often, within this time, asks for a new card. */
#define TIMES_TO_REPLACE 3
#define TIMES_WITHIN_USEC (30 * USEC_PER_DAY)

typedef struct RuleInput RuleInput;
typedef struct Evidence Evidence;
typedef struct Finding Finding;

/* A row of the table of findings. */
typedef struct FindingSpec {
    const char *name;
    Health health; /* HEALTH_HEALTHY for a hint */
    Stage stage;
    void (*judge)(const RuleInput *input, Evidence *evidence);
    /* The facts, in sentences that each end in a space. */
    void (*describe)(const Finding *finding, Text *out);
    Advice advice;
    const Advice *(*advise)(const Finding *finding); /* optional; it gives NULL for `advice` */
    /* Follows the probe's name, or "it", in the verdict on a healthy GPU, while this is suspected or is a
     * hint. */
    const char *note;
    const char *meaning; /* for a vendor, where the facts do not explain the name */

    /* Signs in a row. A finding that one good sign clears follows a flag of the driver's, under any load. */
    unsigned to_raise, to_clear;
    bool only_in_a_row;     /* it is never intermittent */
    bool rests_on_baseline; /* `forget baselines` ends it too */
    bool stops_probing;     /* if it is ignored, a GPU whose only error is in the past is probed again */
    bool fails_acceptance;  /* a hint that only the buyer can excuse */

    const char *fault;            /* people see the findings that share this as one entry */
    bool is_one_per_gpu;          /* metrics and JSON show it once, however many probes have raised it */
    bool is_listed_with_findings; /* of a hint; the alert rules take every other name there as serious */
    bool has_ratio;               /* its value is a share of what it was compared with */
} FindingSpec;

/* Until it is raised, a finding is only a suspicion, which changes no verdict and no metric. */
struct Finding {
    const FindingSpec *spec;
    char probe[NAME_SIZE];
    Test test; /* that raised it, and that alone can clear it */
    Facts facts;
    Action action;
    uint64_t since_wall_usec;     /* the start of the round that gave the first bad sign */
    uint64_t last_wall_usec;      /* of the latest bad sign */
    uint64_t last_good_wall_usec; /* of the latest good sign that counted towards clearing it */
    double lowest_speed_ratio;    /* since it was raised; NAN if it has none */

    uint64_t
        raised_wall_usec[TIMES_TO_REPLACE]; /* the last times that it asked for a reset, the newest first */
    bool was_reset,
        has_survived_reset; /* since it was raised; the second once it has had a bad sign after that */

    bool raised, is_intermittent;
    unsigned bad_streak, good_streak;
    unsigned recent_bad; /* a bit for each recent sign, the newest lowest */

    /* These are not stored. */
    bool is_from_record; /* for a command: the daemon or an earlier command has raised it */
    bool is_unscheduled; /* no schedule runs its method on this GPU */
    bool is_untested;    /* its test ran, but had nothing to judge by */
};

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

/* Whether it has asked for a reset TIMES_TO_REPLACE times in the TIMES_WITHIN_USEC before that time. */
bool finding_keeps_returning(const Finding *finding, uint64_t wall_usec);
const Advice *finding_advice(const Finding *finding);
/* What was seen, what to do, and what clears the finding if the next rounds will not. */
void word_finding_message(const Finding *finding, const Gpu *gpu, Text *out);

Finding finding_copy(const Finding *finding);
void finding_free(Finding *finding);

const char *health_name(Health health);
/* The health that the finding gives, or "hint". */
const char *finding_health_name(const Finding *finding);
const char *action_name(Action action);
/* Empty for CAUSE_NONE. */
const char *cause_name(Cause cause);

/* Faulty is worse than degraded, which is worse than unknown. */
Health health_worse(Health a, Health b);
