"""Every way in which a card feeds its job slowly has a finding, and a reset that did not help is noticed."""
import json

import pytest

from harness import reading
from harness.history import story
from harness.reports import finding, findings, healths, hints, on_demand, serve_learnt, trigger

pytestmark = pytest.mark.usefixtures("plain_build")
JOB = {"processes": 1, "used_mib": 70000, "utilization": 100}
LINKED = {"nvlink": "counted"}
H100 = {"name": "NVIDIA H100 80GB HBM3"}
AT_ONCE = {"health": {"confirm": 1}}


def beside_jobs(machine, status):
    machine.configure(AT_ONCE)
    return machine.report("check", "dram", "--when", "always", "--record", status=status)


def faults(daemon):
    return [(each.labels["gpu"], each.labels["fault"], each.labels["urgency"])
            for each in daemon.scrape().find("gpu_fault")]


def reboot(machine, daemon):
    daemon.stop()
    path = machine.state_dir / "state.json"
    path.write_text(json.dumps({**json.loads(path.read_text()), "boot_id": "an earlier boot"}))
    return machine.serve()


@pytest.mark.parametrize("throttle, cause, words", [
    (0x20, "thermal", "Heat slows the GPU, to 510 MHz, at 88 C."),
    (0x48, "thermal", "Heat slows the GPU, to 510 MHz"),
    (0x88, "power_brake", "The power brake slows the GPU, to 510 MHz")])
def test_a_slowdown_is_named_with_its_cause_and_its_clock(machine, throttle, cause, words):
    machine.simulate({**JOB, "throttle": throttle, "sm_clock_mhz": 510, "gpu_celsius": 88})
    report = beside_jobs(machine, status=1)
    assert (findings(report), hints(report)) == ([{"throttled"}], [set()])
    found = finding(report["gpus"][0], "throttled")
    assert found["cause"] == cause and found["message"].startswith(words)


def test_a_spell_of_heat_between_two_looks_is_not_missed(machine):
    daemon = machine.serve(on_demand("dram", **AT_ONCE))
    for thermal_ms, status in (5000, 0), (5000, 0), (5600, 0), (11000, 1):
        machine.simulate({"thermal_ms": thermal_ms, "power_capped_ms": 100 * thermal_ms})
        [gpu] = trigger(machine, "dram", status=status)["gpus"]
    assert "Heat slowed the GPU for 10.0% of the time" in finding(gpu, "throttled")["message"]
    seconds = {each.labels["reason"]: each.value
               for each in daemon.scrape().find("gpu_throttled_seconds_total")}
    assert seconds == {"thermal": 11, "power_cap": 1100}


def test_a_long_spell_of_heat_that_has_ended_needs_no_retest(machine):
    machine.simulate(JOB)
    machine.serve(on_demand("dram"))
    trigger(machine, "dram")
    machine.simulate({**JOB, "thermal_ms": 40000})
    assert findings(trigger(machine, "dram", status=1)) == [{"throttled"}]


def test_a_clock_that_is_stuck_under_a_job_is_found_and_one_at_its_power_limit_is_not(machine):
    machine.simulate(JOB, {**JOB, "sm_clock_mhz": 1100}, {**JOB, "sm_clock_mhz": 1478, "throttle": 4},
                     {**JOB, "sm_clock_mhz": 600, "throttle": 4}, {"sm_clock_mhz": 800},
                     {**JOB, "sm_clock_mhz": 800, "utilization": 10}, {**JOB, "sm_clock_mhz": 1410})
    beside_jobs(machine, status=None)
    report = beside_jobs(machine, status=1)
    assert findings(report) == [set(), {"sm_clock_low"}, *[set()] * 5]
    assert "1100 MHz, which is 55.6% of the usual 1980 MHz" in report["gpus"][1]["findings"][0]["message"]


@pytest.mark.parametrize("throttle, words", [
    (0, "The driver showed no reason."), (2, "Somebody has set the clock."), (4, "blames the power limit")])
def test_a_lone_card_that_was_always_stuck_is_found_and_needs_load_to_clear(machine, throttle, words):
    machine.simulate({**JOB, "sm_clock_mhz": 345, "throttle": throttle})
    assert words in finding(beside_jobs(machine, status=1)["gpus"][0], "sm_clock_low")["message"]
    machine.simulate({})
    machine.run("check", "dram", "--record", status=1)
    machine.simulate(JOB)
    beside_jobs(machine, status=0)


def test_a_low_clock_does_not_make_a_reading_seem_fast(machine):
    machine.serve(on_demand("latency"))
    trigger(machine, "latency", times=2)
    machine.simulate({"sm_clock_mhz": 345})
    [gpu] = trigger(machine, "latency")["gpus"]
    ratios = [each["baseline_ratio"] for each in gpu["probes"][0]["readings"] if "baseline_ratio" in each]
    assert ratios and max(ratios) < 1.02


@pytest.mark.slow
def test_a_lower_power_limit_than_the_peers_is_a_hint_that_fails_accept(machine):
    small = {"memory_mib": 300, "clearing_ms": 0}
    machine.simulate({**small, "power_limit_watts": 400}, small, {"preset": "a100", "power_limit_watts": 300})
    report = machine.report("check", "dram")
    assert hints(report) == [{"low_power_limit"}, set(), set()]
    assert "400 W, and a card of the same model here has 700 W" in report["gpus"][0]["hints"][0]["message"]
    machine.run("check", "dram", "--record")
    assert "low_power_limit" in machine.run("accept", "--for", "1ms", "--gpu", 0, status=1).stdout


@pytest.mark.parametrize("fault, name, words", [
    ({"nvlinks_down": 1}, "nvlink_down", "is 17, and this card has had 18"),
    ({"nvlink": "none"}, "nvlink_down", "is 0, and this card has had 18"),
    ({"nvlink_megabytes_per_second": 20000}, "nvlink_down", "runs at 20.0 GB/s"),
    ({"nvlink_recoveries": 1}, "nvlink_errors", "An NVLink failed"),
    ({"nvlink_crc_errors": 7000}, "nvlink_errors", "7000 CRC errors"),
    ({"fabric_failed": True}, "fabric_failed", "could not join")], ids=str)
def test_nvlinks_that_get_worse_are_found(machine, fault, name, words):
    machine.simulate(LINKED, LINKED)
    machine.serve(on_demand("dram", **AT_ONCE))
    trigger(machine, "dram", status=0)
    machine.simulate({**LINKED, "nvlink_crc_errors": 5000}, {**LINKED, **fault})
    report = trigger(machine, "dram", status=1)
    assert (findings(report), hints(report)) == ([set(), {name}], [set(), set()])
    assert words in finding(report["gpus"][1], name)["message"]
    machine.simulate({**LINKED, "nvlink_crc_errors": 5000},
                     {**LINKED, **fault, **JOB} if name == "nvlink_errors" else LINKED)
    assert findings(trigger(machine, "dram")) == [set(), set()]


def test_a_driver_that_counts_the_speed_of_a_link_in_another_way_raises_nothing(machine):
    machine.simulate({**LINKED, "nvlink_megabytes_per_second": 26562})
    machine.run("check", "dram", "--record", status=0)
    machine.simulate({**LINKED, "nvlink_megabytes_per_second": 25000})
    machine.run("check", "dram", status=0)


@pytest.mark.parametrize("instances", [[], ["7g.40gb"]], ids=str)
@pytest.mark.parametrize("fabric, found", [({"faults": {"nvmlDeviceGetGpuFabricInfo": 3}}, set()),
                                           ({}, {"nvlink_down"})], ids=["bridge", "switch"])
def test_a_card_under_mig_takes_down_the_links_of_its_partner_unless_they_meet_at_a_switch(
        machine, instances, fabric, found):
    card = {**LINKED, "preset": "a100", **fabric}
    machine.simulate(card, card)
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    machine.simulate({**card, "nvlinks_down": 18}, {**card, "nvlinks_down": 18, "mig": instances})
    assert findings(trigger(machine, "dram")) == [found, set()]


def test_links_that_were_never_used_leave_a_card_healthy(machine):
    machine.simulate({**LINKED, "nvlinks_down": 6, "count": 2}, {"preset": "a100"},
                     {**LINKED, "nvlinks_down": 18})
    assert hints(machine.report("check", "dram", status=0)) == [set(), set(), set(), {"few_nvlinks"}]


@pytest.mark.parametrize("value, name, health, action", [
    (1, "reset", "faulty", "reset"), (2, "reboot", "faulty", "reboot"),
    (3, "drain_peer_traffic", "healthy", "inspect"), (4, "drain_and_reset", "faulty", "reset"),
    (5, "recover_imex_domain", "healthy", "inspect"), (9, "unknown", "faulty", "reset")])
def test_the_drivers_recovery_action_is_named(machine, value, name, health, action):
    machine.simulate({"recovery_action": value})
    daemon = machine.serve(on_demand("dram"))
    [gpu] = trigger(machine, "dram")["gpus"]
    assert (gpu["recovery_action"], gpu["health"], gpu["action"]) == (name, health, action)
    [said] = gpu["findings"] + gpu["hints"]
    assert name in said["message"] and daemon.scrape().value("gpu_recovery_action", action=name) == 1


def test_the_third_time_in_30_days_asks_for_a_new_card(machine):
    daemon = machine.serve(on_demand("dram"))
    actions = []
    for time in range(1, 5):
        machine.simulate({"ecc_uncorrected": 2, "remap_pending": True, "rows_remapped_uncorrected": time})
        actions.append(trigger(machine, "dram", status=2)["gpus"][0]["action"])
        machine.simulate({"rows_remapped_uncorrected": time})
        daemon = reboot(machine, daemon)
        report = trigger(machine, "dram", status=0)
        actions.append(report["gpus"][0]["action"])
    assert actions == ["reset", "none"] * 2 + ["replace"] * 4
    assert hints(report) == [{"worn", "recurring_fault"}]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["reboot", "mark-reset", "mark-reset with no daemon"])
def test_a_fault_that_is_measured_again_after_a_reset_asks_for_a_new_card(machine, how):
    daemon = serve_learnt(machine, {})
    machine.simulate({"dram": 0.9})
    assert trigger(machine, "dram", times=2, status=1)["gpus"][0]["action"] == "reset"
    if how == "reboot":
        reboot(machine, daemon)
    elif how == "mark-reset":
        machine.run("mark-reset", "--gpu", 0)
    else:
        daemon.stop()
        machine.run("mark-reset", "--gpu", 0)
        machine.serve()
    assert machine.report("status", status=1)["gpus"][0]["action"] == "reset"
    [gpu] = trigger(machine, "dram", status=1)["gpus"]
    assert gpu["action"] == "replace" and "A reset did not repair this." in gpu["findings"][0]["message"]
    assert [event for event, _ in story(machine)].count("reset_tried") == 1

    machine.simulate({})
    trigger(machine, "dram", times=3, status=0)
    machine.simulate({"dram": 0.9})
    assert trigger(machine, "dram", status=1)["gpus"][0]["action"] == "reset"


@pytest.mark.slow
def test_a_fault_of_the_whole_machine_never_asks_for_a_new_card(machine):
    machine.simulate(LINKED)
    daemon = machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    for _ in range(3):
        for fault, action in (({"nvlinks_down": 4}, "inspect"), ({"recovery_action": 2}, "reboot"),
                              ({}, "none")):
            machine.simulate({**LINKED, **fault})
            daemon = reboot(machine, daemon)
            assert trigger(machine, "dram")["gpus"][0]["action"] == action


@pytest.mark.slow
@pytest.mark.parametrize("traffic", [0, 20, 40])
def test_the_power_cap_of_a_training_job_does_not_excuse_one_slow_card(machine, traffic):
    machine.simulate({**H100, **LINKED, "count": 2})
    daemon = machine.serve(on_demand("dram", guard={"settle": 0}))
    trigger(machine, "dram", times=2, status=0)
    training = {**H100, **JOB, **LINKED, "throttle": 4, "sm_clock_mhz": 1700,
                "dma": {"to_gpu": traffic, "from_gpu": traffic}}
    machine.simulate(training, {**training, "dram": 0.92})
    found = finding(trigger(machine, "dram", "--when", "always", status=1)["gpus"][1], "below_baseline")
    assert (found["cause"], found["action"]) == ("unexplained", "reset")
    assert found["speed_ratio"] == pytest.approx(0.92, abs=0.01)
    assert faults(daemon) == [("1", "slow DRAM", "page")]


def test_a_generic_floor_alone_never_asks_for_a_new_card(machine):
    machine.simulate({"dram": 0.5})
    daemon = machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=1)
    reboot(machine, daemon)
    assert trigger(machine, "dram", status=1)["gpus"][0]["action"] == "inspect"


def test_only_a_loss_that_is_worth_a_drain_is_a_page(machine):
    daemon = serve_learnt(machine, {**H100, "count": 4})
    machine.simulate(H100, {**H100, "dram": 0.975}, {**H100, "dram": 0.92}, {**H100, "throttle": 0x88})
    trigger(machine, "dram", status=1)
    assert faults(daemon) == [
        ("1", "slow DRAM", "ticket"), ("2", "slow DRAM", "page"), ("3", "throttled", "page")]
    assert daemon.scrape().value("gpu_fault_speed_ratio", gpu=2) == pytest.approx(0.92, abs=0.002)


def test_a_cap_that_all_cards_have_had_from_the_first_day_is_a_ticket(machine):
    machine.simulate({**H100, "dram": 0.94, "throttle": 4, "count": 2})
    daemon = machine.serve(on_demand("dram"))
    assert healths(trigger(machine, "dram")) == ["degraded"] * 2
    assert faults(daemon) == [("0", "slow DRAM", "ticket"), ("1", "slow DRAM", "ticket")]


def test_a_loss_has_one_figure_whatever_it_was_compared_with(machine):
    machine.simulate({**H100, **JOB, "dram": 0.92, "nvlink": "uncounted"})
    daemon = machine.serve({"schedules": [{"name": "dram", "probes": "dram", "when": "always"}],
                            "guard": {"settle": 0}})
    [gpu] = trigger(machine, "dram", times=3)["gpus"]
    found = finding(gpu, "slow_under_load")
    assert found["speed_ratio"] == pytest.approx(0.92, abs=0.006)
    assert f"That is {found['speed_ratio']:.1%} of the expected speed." in found["message"]
    assert daemon.scrape().value("gpu_fault_speed_ratio") == pytest.approx(found["speed_ratio"], rel=1e-4)
    assert reading(gpu, "bandwidth_efficiency_ratio", op="read")["value"] < 0.9
