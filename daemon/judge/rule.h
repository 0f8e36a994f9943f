/* What the rule of a finding takes and gives. Its row is a FindingSpec. */
#pragma once

#include "judge/judge.h"
#include "model/json_fields.h"
#include "model/result.h"

struct RuleInput {
    const Judge *judge;
    const RoundInfo *round;
    const GpuState *gpu;
    uint64_t wall_usec;
    bool under_load, had_soak;
    bool is_too_soon; /* after the last bad sign, to count as another */
    bool is_outdated; /* a later look at the GPU has been judged already */
    /* The finding that this rule has raised and that this sign is about, or NULL. */
    const Finding *standing;

    /* For STAGE_GPU. */
    const GpuResult *gpu_result;
    uint64_t monotonic_usec;
    const Wear *earlier_wear; /* at the look before this one */

    /* For the other stages, which are about the probe's latest run. */
    const ProbeState *probe;
    const RunSummary *summary;
    const Result *result; /* NULL if the run failed */
    bool run_goes_on;
};

/* In rising order, so that the worst of several is their maximum. */
typedef enum Sign {
    SIGN_NONE,           /* the input says nothing about this finding */
    SIGN_NOT_APPLICABLE, /* the rule has nothing to judge by, so a retest could not settle a suspicion */
    SIGN_GOOD,
    SIGN_DOUBTFUL, /* between the limit that raises and the one that clears */
    SIGN_BAD,
} Sign;

/* For a speed as a share of its reference. */
typedef struct Limits {
    double bad_under, good_from;
} Limits;

struct Evidence {
    Sign sign;
    bool is_proof;               /* it needs no more signs like it, whatever the row says */
    bool is_from_between_rounds; /* when a job may have come and gone */
    Facts facts;                 /* of a bad sign */

    /* From a rule about speed, whatever its sign. */
    SpeedReferences judged_by;
    Limits limits;
    bool doubts_health; /* the reading is slow, or may be */
};

/* The rows of one file. The last has no name. */
typedef const FindingSpec FindingFamily[];
extern FindingFamily speed_findings, link_findings, error_findings, condition_findings, wear_findings,
    presence_findings, nvlink_findings;

/* Two rounds can follow each other within a second, and one error in a second is no storm. So a rate is taken
 * over at least this long. */
#define RATE_WINDOW_MIN_USEC USEC_PER_MINUTE

/* Above this, DRAM refreshes twice as often. */
#define HOT_MEMORY_CELSIUS 85

/* For the rules that share them. */
void judge_counter_rise(const RuleInput *input, Counter counter, unsigned limit_per_hour, Evidence *evidence);
/* `what` begins the sentence, with "{}" for the count. */
void describe_counter_rise(const Finding *finding, const char *what, Text *out);
/* A number of the finding's details, in words. */
Formatted format_detail(const Finding *finding, const char *field, Unit unit);

/* The facts of the finding that stands; none if there is none. Its reference is among them, and that must
 * outlast a peer that goes and a state file that is lost. */
Facts standing_facts(const RuleInput *input);

/* Of all that the driver showed in one round. */
Conditions conditions_at_worst(const GpuResult *result);
/* Remembers the best link that a result shows, which is what this card's slot can give. */
void link_remember(GpuState *state, const ProbeSpec *probe, const Result *result);
/* The same for its NVLinks, and for its SM clock while kernels ran. */
void nvlinks_remember(GpuState *state, const Wear *wear);
void sm_clock_remember(GpuState *state, const GpuResult *result);

static inline bool is_same_model(const GpuState *other, const GpuState *state) {
    return !other->seen.is_no_peer && equal(other->gpu.model, state->gpu.model);
}
