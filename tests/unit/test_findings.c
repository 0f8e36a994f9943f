/* The life of a finding: the counter of evidence, and the tests that may clear it. */
#include "story.h"

#define MAX_AGE_USEC (14 * USEC_PER_DAY)

#define TEN(signs) signs signs signs signs signs signs signs signs signs signs
#define GOOD_29 TEN("gg") "ggggggggg"

/* A letter a sign: good, doubtful, bad, or '-' for not applicable. Each round takes a second. */
static const Finding *weigh(Host *host, GpuState *gpu, const char *signs) {
    static const char letters[] = {[SIGN_NONE] = ' ', [SIGN_NOT_APPLICABLE] = '-',
                                   [SIGN_GOOD] = 'g', [SIGN_DOUBTFUL] = 'd',
                                   [SIGN_BAD] = 'b',  '\0'};
    for (; *signs; signs++) {
        host->round.begun_wall_usec = host->wall_usec;
        host->wall_usec += USEC_PER_SEC;
        RuleInput input = {&host->judge,
                           &host->round,
                           gpu,
                           host->wall_usec,
                           .probe = host_probe(host, gpu, "dram"),
                           .summary = &host->summary};
        Evidence evidence = {(Sign)(strchr(letters, *signs) - letters), .facts = NO_FACTS};
        findings_weigh(gpu, finding_spec_named("below_floor"), &input, &evidence);
    }
    return raised(gpu, "below_floor");
}

TEST(one_counter_raises_and_clears) {
    static const struct {
        const char *signs, *verdict;
        const char *config;
    } cases[] = {
        {"b", "suspected once"},
        {"bb", "suspected twice"},
        {"bbb", "raised"},
        {"bbgb", "suspected once"},
        {"bbdb", "suspected once"},
        {"bb-", "clear"},
        {"bbbgg", "raised"},
        {"bbbggg", "clear"},
        {"bbbggdgg", "raised"},
        {"bbbggbgg", "raised"},
        {"bbbdddd", "raised"},
        {"bbb----", "raised"},
        {"bbbg-g-g", "clear"},
        {"bbbgggb", "suspected once"},
        /* Four runs of bad signs among the last 30. */
        {"bgbgbg", "clear"},
        {"bbgbbgbb", "suspected twice"},
        {"bgbgbgb", "intermittent"},
        {"bgbgb" TEN("gg") "ggggb", "intermittent"},
        {"bgbgb" TEN("gg") "gggggb", "suspected once"},
        {TEN("bggggggggg"), "clear"},
        {"bdbdbdbdb", "suspected once"},
        {"bgbgbgb" GOOD_29, "intermittent"},
        {"bgbgbgb" GOOD_29 "dddd", "intermittent"},
        {"bgbgbgb" GOOD_29 "g", "clear"},
        /* The register outlives a clearing, so a card that flaps comes to rest. */
        {"bbbgggbbbgggbbbggg", "clear"},
        {"bbbgggbbbgggbbbgggbggg", "intermittent"},
        /* A loss that has become steady. */
        {"bgbgbg" TEN("bbb"), "raised"},
        {"bgbgbg" TEN("bbb") "ggg", "clear"},
        {"b", "raised", "health: {confirm: 1}"},
        {"bg", "clear", "health: {confirm: 1}"},
        {"bbbbgbgbgbg", "clear", "health: {confirm: 5}"},
        {"bbbbbgggg", "raised", "health: {confirm: 5}"},
    };
    static const char *const unraised[] = {"clear", "suspected once", "suspected twice"};
    FOR_EACH(each, cases, ARRAY_SIZE(cases)) {
        AUTO(host_clear) Host host = host_with(each->config ? each->config : "");
        GpuState *gpu = host_add_gpu(&host, H100);
        const Finding *finding = weigh(&host, gpu, each->signs);
        const char *verdict = !finding                   ? unraised[MIN(findings_suspicion(gpu, "dram"), 2)]
                              : finding->is_intermittent ? "intermittent"
                                                         : "raised";
        if (!equal(verdict, each->verdict) || findings_suspicion(gpu, "l2") != 0)
            fail_msg("%s is %s, not %s", each->signs, verdict, each->verdict);
    }
}

TEST(it_dates_from_the_start_of_the_first_round_of_its_streak) {
    AUTO(host_clear) Host host = host_with("");
    GpuState *gpu = host_add_gpu(&host, H100);
    const Finding *finding = weigh(&host, gpu, "bdbbbgbg");
    assert_int_equal(finding->since_wall_usec, FIRST_WALL_USEC + 2 * USEC_PER_SEC);
    assert_int_equal(finding->last_wall_usec, FIRST_WALL_USEC + 7 * USEC_PER_SEC);
    assert_int_equal(weigh(&host, gpu, "ggbbb")->since_wall_usec, FIRST_WALL_USEC + 10 * USEC_PER_SEC);
}

TEST(a_suspicion_ages_and_a_finding_does_not) {
    AUTO(host_clear) Host host = host_with("");
    GpuState *degraded = host_add_gpu(&host, H100), *suspected = host_add_gpu(&host, H100);
    host_run_dram(&host, degraded, 0.5, 3);
    host_run_dram(&host, suspected, 0.5, 1);
    judge_drop_old(&host.judge, host.wall_usec + MAX_AGE_USEC);
    assert_int_equal(findings_suspicion(suspected, "dram"), 1);
    assert_int_equal(judge_drop_old(&host.judge, host.wall_usec + MAX_AGE_USEC + 1), USEC_NEVER);
    assert_int_equal(findings_suspicion(suspected, "dram"), 0);
    assert_true(gpu_health(suspected) == HEALTH_UNKNOWN && gpu_health(degraded) == HEALTH_DEGRADED);
}

#define ACCEPT "job=none by=accept run=hot@dram:soak=30s+dram"
#define BRAKE "throttle=power_brake"
#define RELEASED "throttle=none"

static const Story only_the_same_method_clears[] = {
    {"a command's buffer may lie where the daemon's does not",
     "model=h100 1x5 by=check run=dram:size=64MiB 0.8x3 by=daemon 1x35 =below_floor,below_baseline",
     .message = "No schedule runs the test"},
    {"the command's own method clears it, under any name",
     "model=h100 by=check run=dram:size=64MiB 0.8x3 =below_floor by=accept run=other@dram:size=64MiB 1x3 "
     "=none"},
    {"a finding outlives new options",
     "model=h100 0.5x3 run=dram:streams=2 1x5 =below_floor run=dram 1x3 =none"},
    {"it stays with its method when the probe is renamed", "model=h100 0.5x3 run=renamed@dram 1x3 =none"},
    {"a suspicion does not outlive its method", "1x5 0.9x2 run=dram:passes=7 ?suspicion=0 0.9 =none"},
    {"another probe's good runs clear nothing", "run=dram+l2 1x5 0.9x3 run=l2 1x5 =below_baseline"},
    {"a bad sign from other options interrupts the clearing",
     "1x5 0.9x3 1x2 by=check run=dram:passes=7 0.9 by=daemon 1x2 =below_baseline 1 =none"},
    {"the smaller buffer beside a job does not clear an idle finding",
     "1x5 0.9x3 job=quiet 1x35 =below_baseline job=none 1x3 =none"},
    {"the idle GPU clears what was found beside a job that did no work",
     "1x5 job=resting 0.9x3 =below_baseline job=none 1x3 =none"},
};

static const Story only_load_clears_what_load_raised[] = {
    {"draining a throttled card does not repair it",
     "job=skips " BRAKE " 1x3 =throttled job=none " RELEASED " 1x35 job=resting 1x5 =throttled",
     .message = "Only a test under load clears this"},
    {"a job that runs well does", "job=skips " BRAKE " 1x3 " RELEASED " 1x2 =throttled 1 =none"},
    {"so does `accept`", "job=skips " BRAKE " 1x3 " RELEASED " " ACCEPT " 1x2 =throttled 1 =none"},
    {"but not without its soak", "job=skips " BRAKE " 1x3 " RELEASED " job=none by=accept 1x5 =throttled"},
    {"a brake in two looks of three is one finding that stays",
     "job=skips " BRAKE " 1x2 " RELEASED " 1 " BRAKE " 1x2 " RELEASED " 1 " BRAKE " 1x2 " RELEASED " 1 " BRAKE
     " 1 =throttled " RELEASED " 1x29 =throttled",
     .message = "only some of the time"},
    {"one soak raises it, and idle rounds do not clear that",
     ACCEPT " " BRAKE " 1 =throttled " RELEASED " by=daemon 1x5 =throttled"},
    {"an idle card's finding clears under any load",
     BRAKE " 1x3 =throttled " RELEASED " job=skips 1x3 =none"},
    {"a suspicion that began under load keeps that",
     "job=skips " BRAKE " 1 job=none 1x2 =throttled " RELEASED " 1x5 =throttled"},
    {"a low memory clock is like that",
     "job=skips clock=0.5 1x3 =memory_clock_low job=none clock=1 1x5 =memory_clock_low job=skips 1x3 =none"},
    {"so is heat",
     "job=skips throttle=thermal 1x3 =throttled job=none " RELEASED " 1x5 =throttled " ACCEPT " 1x3 =none"},
    {"so is a loss of speed", "1x5 job=quiet 0.9x3 job=none 1x35 =below_baseline job=quiet 1x3 =none"},
    {"the probes that follow a soak are under load", "1x5 job=quiet 0.9x3 " ACCEPT " 1x3 =none"},
    {"those before it are not",
     "1x5 job=quiet 0.9x3 job=none by=accept run=dram+hot@dram:soak=30s 1x5 =below_baseline"},
};

static const Story other_ends[] = {
    {"`accept` clears nothing that it has seen itself, and the next one can",
     "1x5 by=accept 0.9x3 1x35 =below_baseline by=accept 1x3 =none"},
    {"the speed must come back, though the MIG layout has changed",
     "1x5 0.9x3 mig=3g.40gb 0.9x10 =below_baseline ?baseline=none 1x3 =none"},
    {"an instance's lower floor does not clear the card's finding",
     "model=h100 0.8x3 mig=2g.20gb 0.8x5 =below_floor 1x3 =none"},
    {"nor does a floor that can't be applied", "model=h100 0.8x3 peak=nan 0.8x5 =below_floor"},
    {"`forget baselines` ends only what rests on them",
     "model=h100 1x5 0.9x3 forget=baselines =below_floor ?baselines=0"},
    {"an ignored finding is dropped, and is not raised again", "0.5x3 =below_floor reload =none 0.5x3 =none",
     .later_config = "health: {ignore: [below_floor]}"},
};

TEST(the_settings_have_room_for_every_row) {
    assert_null(finding_spec_at(FINDING_SPECS_MAX));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_counter_raises_and_clears),
        cmocka_unit_test(it_dates_from_the_start_of_the_first_round_of_its_streak),
        cmocka_unit_test(a_suspicion_ages_and_a_finding_does_not),
        cmocka_unit_test(the_settings_have_room_for_every_row),
        STORIES(only_the_same_method_clears),
        STORIES(only_load_clears_what_load_raised),
        STORIES(other_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
