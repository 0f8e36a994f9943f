/* Copies between the GPU and pinned host memory. The data makes a round trip, and is checked on its return.
 */
#include <limits.h>
#include <linux/mempolicy.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/statistics.h"
#include "probes/kind.h"
#include "probes/other_traffic.h"

enum {
    SIZE
};
enum {
    READ,
    WRITE,
    DIRECTION_COUNT
};

#define PASSES 5
#define DEFAULT_BYTES (64 * MIB)
#define NODES_MAX 1024
/* A rate under either share is measured again, since other traffic may have lowered it. */
#define BASELINE_SHARE_MIN 0.9
/* High enough to cover every rate that the floor or the peers would call slow. */
#define LINK_SHARE_MIN (1.0 / 3)

static const OptionSpec option_specs[] = {
    [SIZE] = {"size", "bytes in each copy", OPTION_SIZE, .minimum = 4 * KIB, .maximum = GIB},
};

enum {
    FACT_LINK_GENERATION,
    FACT_LINK_WIDTH,
    FACT_BEST_LINK_GENERATION,
    FACT_BEST_LINK_WIDTH,
    FACT_NUMA_NODE
};

#define LINK_FACTS                                                                                           \
    {                                                                                                        \
        [FACT_LINK_GENERATION] = {"link_generation", UNIT_COUNT, "PCIe {}"},                                 \
        [FACT_LINK_WIDTH] = {"link_width", UNIT_COUNT, "{} lanes"},                                          \
        [FACT_BEST_LINK_GENERATION] = {"best_link_generation", UNIT_COUNT},                                  \
        [FACT_BEST_LINK_WIDTH] = {"best_link_width", UNIT_COUNT}, [FACT_NUMA_NODE] = {                       \
            "numa_node",                                                                                     \
            UNIT_COUNT                                                                                       \
        }                                                                                                    \
    }

/* As at every level, the GPU is the one that reads and writes. */
static const ReadingSpec reading_specs[] = {
    [READ] = {&metric_bandwidth,
              {"host", "read"},
              "host to GPU",
              .rules = RULE_BASELINE | RULE_PEERS | RULE_LINK_FLOOR | RULE_LINK,
              .facts = LINK_FACTS},
    [WRITE] = {&metric_bandwidth,
               {"host", "write"},
               "GPU to host",
               .rules = RULE_BASELINE | RULE_PEERS | RULE_LINK_FLOOR,
               .facts = LINK_FACTS},
};

static uint64_t copy_bytes(const Card *card, const OptionValue *options) {
    uint64_t asked =
        options[SIZE].number ? options[SIZE].number : MIN(DEFAULT_BYTES, dram_default_bytes(card));
    return ROUND_UP(asked, sizeof(Vector));
}

static Plan plan(const Card *card, const OptionValue *options, UNUSED Failure *failure) {
    return (Plan){.arena_bytes = copy_bytes(card, options)};
}

/* What the lanes carry after their line code, packet headers included. */
static double link_bytes_per_second(Link link) {
    static const double lane_gigabits[] = {NAN,
                                           2.5 * 8 / 10,
                                           5.0 * 8 / 10,
                                           8.0 * 128 / 130,
                                           16.0 * 128 / 130,
                                           32.0 * 128 / 130,
                                           64.0 * 242 / 256};
    return link.width && link.generation < ARRAY_SIZE(lane_gigabits)
               ? lane_gigabits[link.generation] * 1e9 / 8 * link.width
               : NAN;
}

/* A container may be refused this; the memory then lies wherever the kernel likes. */
static bool prefer_node(void *host, uint64_t bytes, int node) {
    enum {
        WORD_BITS = sizeof(unsigned long) * CHAR_BIT
    };
    unsigned long nodes[NODES_MAX / WORD_BITS] = {0};
    if (node < 0 || node >= NODES_MAX - 1)
        return false;
    nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    return syscall(SYS_mbind, host, bytes, MPOL_PREFERRED, nodes, NODES_MAX, 0) == 0;
}

static Reading measure(ProbeContext *context, unsigned direction, void *host, uint64_t bytes) {
    double seconds[PASSES];
    Link link = {0};
    /* The first copy is not timed: a link at rest may be slower or narrower, and wakes under load. */
    for (int pass = -1; pass < PASSES; pass++) {
        context->poll(context->worker);
        device_mark_start(context->device);
        if (direction == READ)
            device_upload(context->device, context->arena, host, bytes);
        else
            device_download(context->device, host, context->arena, bytes);
        device_mark_end(context->device);
        if (pass == PASSES - 1)
            link = nvml_link(context->nvml);
        device_wait(context->device);
        seconds[MAX(pass, 0)] = device_timed_seconds(context->device);
    }

    Reading reading = reading_of(direction, (double)bytes / median(seconds, PASSES));
    /* Faster than the link means that the data went another way, as it does on Grace. */
    if (reading.value <= link_bytes_per_second(link)) {
        reading.reference = link_bytes_per_second(link);
        reading.facts[FACT_LINK_GENERATION] = link.generation;
        reading.facts[FACT_LINK_WIDTH] = link.width;
        reading.facts[FACT_BEST_LINK_GENERATION] = link.best_generation;
        reading.facts[FACT_BEST_LINK_WIDTH] = link.best_width;
    }
    return reading;
}

static void measure_round_trip(ProbeContext *context, void *host, uint64_t bytes,
                               Reading ret[static DIRECTION_COUNT]) {
    Check check = context_new_check(context);
    context_fill(context, context->arena, bytes, check);
    ret[WRITE] = measure(context, WRITE, host, bytes);
    context_fill(context, context->arena, bytes, context_new_check(context));
    ret[READ] = measure(context, READ, host, bytes);
    context_verify(context, context->arena, bytes, check);
}

static bool is_slow(const ProbeContext *context, const OptionValue *options, const Reading *reading) {
    /* A small copy is far under the link's rate by nature. */
    return reading->value < BASELINE_SHARE_MIN * context->baselines[reading->spec] ||
           (!options[SIZE].number && reading->value < LINK_SHARE_MIN * reading->reference);
}

/* Other traffic in the host or on the switch only ever lowers a reading, so the best of each is kept. */
static void measure_best(ProbeContext *context, const OptionValue *options, void *host, uint64_t bytes,
                         Reading best[static DIRECTION_COUNT]) {
    measure_round_trip(context, host, bytes, best);
    uint64_t until_usec = monotonic_usec() + OTHER_TRAFFIC_WAIT_USEC;
    while (context_ok(context) && context->summary.data_errors == 0 && monotonic_usec() < until_usec &&
           (is_slow(context, options, &best[READ]) || is_slow(context, options, &best[WRITE]))) {
        context->pause(context->worker, OTHER_TRAFFIC_PAUSE_USEC);
        Reading again[DIRECTION_COUNT];
        measure_round_trip(context, host, bytes, again);
        for (unsigned direction = 0; direction < DIRECTION_COUNT; direction++)
            best[direction] =
                again[direction].value > best[direction].value ? again[direction] : best[direction];
    }
}

static void remark_on_link(ProbeContext *context, const Reading *reading) {
    const double *facts = reading->facts;
    if (facts[FACT_LINK_GENERATION] < facts[FACT_BEST_LINK_GENERATION] ||
        facts[FACT_LINK_WIDTH] < facts[FACT_BEST_LINK_WIDTH])
        context_remark(context, "the link runs at PCIe %.0f x%.0f, and the card can run at PCIe %.0f x%.0f",
                       facts[FACT_LINK_GENERATION], facts[FACT_LINK_WIDTH], facts[FACT_BEST_LINK_GENERATION],
                       facts[FACT_BEST_LINK_WIDTH]);
}

static void run(ProbeContext *context, const OptionValue *options) {
    uint64_t bytes = copy_bytes(&context->card, options);
    void *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED) {
        fail_with(context->failure, REASON_LOW_MEMORY, "the host has no %s to spare",
                  format_size_roughly(bytes).text);
        return;
    }
    int node = nvml_numa_node(context->nvml);
    bool placed = prefer_node(host, bytes, node);
    madvise(host, bytes, MADV_HUGEPAGE); /* fewer pages to pin */

    if (device_pin(context->device, host, bytes)) {
        Reading readings[DIRECTION_COUNT];
        measure_best(context, options, host, bytes, readings);
        FOR_EACH(reading, readings, DIRECTION_COUNT) {
            reading->facts[FACT_NUMA_NODE] = placed ? (double)node : NAN;
            remark_on_link(context, reading);
            context_report(context, *reading);
        }
        device_unpin(context->device, host);
    }
    munmap(host, bytes);
}

/* Not for a busy GPU: copy engines are not time-sliced, so this would take the link from the job. */
const ProbeKind pcie_probe = {
    .spec = {.kind = "pcie",
             .help = "pinned copies to and from the host, against the link's rate",
             .method_version = 1,
             .idle_tolerance = 0.45,
             .busy_tolerance = 0.5,
             .peer_tolerance = 2.0 / 3,
             .flags = PROBE_ONE_GPU_AT_A_TIME | PROBE_IN_FULL | PROBE_MISTAKES_OTHER_TRAFFIC,
             WITH_OPTIONS(option_specs),
             WITH_READINGS(reading_specs)},
    .plan = plan,
    .run = run,
};
