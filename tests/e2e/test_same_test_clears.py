"""A finding is cleared only by the test that raised it, and the advised command always runs that test."""
import re

import pytest

from harness.history import story
from harness.reports import finding, findings, hints, on_demand, trigger

pytestmark = pytest.mark.usefixtures("plain_build")

SMALL = {"memory_mib": 300, "clearing_ms": 0}
WORKING = {"processes": 1, "used_mib": 70000, "utilization": 100}
OVERHEATED = {**WORKING, "throttle": 0x48}
ALWAYS = {"schedules": [{"name": "dram", "probes": "dram", "when": "always"}], "guard": {"settle": 0}}


def follow_advice(machine, name, status):
    [gpu] = machine.report("status", status=None)["gpus"]
    command = re.findall(r"`memsonde (.*?)`", finding(gpu, name)["message"])[-1].split()
    assert command[0] == "accept"
    return machine.report(*command, "--for", "1ms", status=status)


@pytest.mark.slow
@pytest.mark.parametrize("fault, name", [
    ({"throttle": 0x48}, "throttled"), ({"memory_clock_mhz": 1593}, "memory_clock_low"),
    ({"dram": 0.7}, "below_floor"), ({"memory_celsius": 96}, "memory_hot")])
def test_what_was_found_under_a_job_stands_until_it_is_good_under_a_job(machine, fault, name):
    def stands(report):
        return name in findings(report)[0] | hints(report)[0]

    machine.simulate({**WORKING, **fault})
    daemon = machine.serve(ALWAYS)
    assert stands(trigger(machine, "dram", times=3))
    daemon.stop()
    machine.serve()
    for resting in {}, {**WORKING, "utilization": 0}:
        machine.simulate(resting)
        assert stands(trigger(machine, "dram", times=4))
    machine.simulate(WORKING)
    assert not stands(trigger(machine, "dram", times=3, status=0))


def test_a_drained_card_that_is_still_hot_for_a_moment_needs_load_all_the_same(machine):
    machine.simulate(OVERHEATED)
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=1)
    machine.simulate({"throttle": 0x48})
    trigger(machine, "dram", status=1)
    machine.simulate({})
    trigger(machine, "dram", times=4, status=1)


@pytest.mark.slow
def test_the_soak_of_accept_counts_as_load(machine):
    machine.simulate(OVERHEATED)
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=1)
    machine.simulate(SMALL)
    assert follow_advice(machine, "throttled", status=0)["acceptance"]["rounds"] == 3
    machine.run("status", status=3)
    trigger(machine, "dram", status=0)


@pytest.mark.slow
def test_rounds_whose_buffer_lies_elsewhere_do_not_clear_it_but_accept_runs_its_method(machine):
    card = {**SMALL, "memory_mib": 400, "name": "NVIDIA H100 80GB HBM3"}
    machine.simulate({**card, "slow_region": {"offset_mib": 16, "size_mib": 200, "share": 0.8}})
    machine.serve(on_demand("dram"))
    assert findings(machine.report("check", "dram", "size=64MiB", "--record", status=1)) == [{"below_floor"}]
    assert findings(trigger(machine, "dram", times=4, status=1)) == [{"below_floor"}]

    machine.simulate(card)
    trigger(machine, "dram", times=4, status=1)
    [gpu] = follow_advice(machine, "below_floor", status=0)["gpus"]
    assert {"dram/1", "dram/1 size=64MiB"} <= {run["method"] for run in gpu["probes"]}
    trigger(machine, "dram", status=0)


def test_each_method_of_one_name_must_be_good_again(machine):
    card = {**SMALL, "name": "NVIDIA H100 80GB HBM3"}
    machine.simulate({**card, "dram": 0.8})
    machine.run("check", "dram", "--record", status=1)
    machine.simulate({**card, "slow_region": {"offset_mib": 16, "size_mib": 200, "share": 0.8}})
    [gpu] = machine.report("check", "dram", "size=64MiB", "--record", status=1)["gpus"]
    assert [each["finding"] for each in gpu["findings"]] == ["below_floor"]
    machine.simulate(card)
    for size in "size=auto", "size=64MiB":
        assert [machine.run("check", "dram", size, "--record", status=None).returncode
                for _ in range(3)] == [1, 1, int(size == "size=auto")]


def test_the_smaller_buffer_beside_a_job_does_not_clear_an_idle_finding(machine):
    machine.simulate({"dram": 0.7})
    machine.serve(ALWAYS)
    trigger(machine, "dram", status=1)
    machine.simulate(WORKING)
    [gpu] = trigger(machine, "dram", times=5, status=1)["gpus"]
    assert gpu["probes"][0]["quiet"] and gpu["probes"][0]["load"] == "busy"
    machine.simulate({})
    trigger(machine, "dram", times=3, status=0)
    assert story(machine)[1:] == [("finding_raised", "below_floor"), ("finding_cleared", "below_floor")]


@pytest.mark.slow
def test_a_slowdown_in_two_looks_of_three_is_one_finding_that_stays(machine):
    # Each start of the daemon brings one look. A trigger would look again at once, at the same scenario.
    config = {"health": {"retest_after": []},
              "schedules": [{"name": "dram", "every": "1h", "probes": "dram"}]}
    seen = []
    for look in range(18):
        machine.simulate(WORKING if look % 3 == 2 else OVERHEATED)
        daemon = machine.serve(config)
        seen.append(daemon.wait_for(lambda scrape: scrape.total("probe_runs_total")).findings())
        daemon.stop()
    assert seen == [set()] * 9 + [{"throttled"}] * 9
    assert story(machine)[1:] == [("finding_raised", "throttled")]


@pytest.mark.parametrize("risen, name", [
    ({"thermal_ms": 200000}, "throttled"), ({"nvlink_recoveries": 3}, "nvlink_errors"),
    ({"ecc_corrected": 50000}, "ecc_corrections"), ({"pcie_replays": 50000}, "pcie_link")])
def test_a_fault_whose_job_has_ended_before_the_next_round_needs_load_too(machine, risen, name):
    machine.simulate({"nvlink": "counted"})
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    machine.simulate({"nvlink": "counted", **risen})
    assert findings(trigger(machine, "dram", times=5, status=1)) == [{name}]
    machine.run("forget", "baselines", "--gpu", 0)
    assert findings(trigger(machine, "dram", status=1)) == [{name}]
    machine.simulate({"nvlink": "counted", **risen, **WORKING})
    assert findings(trigger(machine, "dram", times=3)) == [set()]


def test_a_slowdown_that_began_at_rest_and_went_on_under_a_job_needs_load(machine):
    machine.simulate({"throttle": 0x48})
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=1)
    machine.simulate(OVERHEATED)
    trigger(machine, "dram", status=1)
    machine.simulate({})
    assert findings(trigger(machine, "dram", times=4, status=1)) == [{"throttled"}]


def test_a_stuck_clock_clears_at_the_power_limit_only_once_it_has_risen(machine):
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    stuck = {"sm_clock_low"}
    for throttle, megahertz, found in (0, 600, stuck), (4, 600, stuck), (4, 1000, set()):
        machine.simulate({**WORKING, "throttle": throttle, "sm_clock_mhz": megahertz})
        assert findings(trigger(machine, "dram", times=3)) == [found]


@pytest.mark.parametrize("sound, fault, name", [
    ({"nvlink": "counted"}, {"nvlinks_down": 2}, "nvlink_down"),
    ({"nvlink": "counted"}, {"nvlink_megabytes_per_second": 20000}, "nvlink_down"),
    ({}, {"link": {"generation": 5, "width": 8}}, "pcie_link"),
    ({}, {"memory_clock_mhz": 2480}, "memory_clock_low"),
    (WORKING, {"sm_clock_mhz": 900}, "sm_clock_low")])
def test_a_finding_keeps_its_reference_when_the_state_file_is_lost(machine, sound, fault, name):
    machine.simulate(sound)
    daemon = machine.serve(on_demand("dram", "pcie", health={"ignore": "below_baseline"}))
    schedule = "pcie" if name == "pcie_link" else "dram"
    trigger(machine, schedule, times=5)
    machine.simulate({**sound, **fault})
    assert findings(trigger(machine, schedule, status=1)) == [{name}]
    daemon.stop()
    (machine.state_dir / "state.json").write_text("{")
    machine.serve()
    assert findings(trigger(machine, schedule, times=4, status=1)) == [{name}]
    machine.simulate(sound)
    assert findings(trigger(machine, schedule, times=3)) == [set()]


@pytest.mark.parametrize("name", ["pcie_link", "below_baseline"])
def test_a_card_that_was_moved_to_a_narrower_slot_is_well_after_the_advised_command(machine, name):
    machine.serve(on_demand("pcie"))
    trigger(machine, "pcie", times=2, status=0)
    machine.simulate({"link": {"generation": 5, "width": 8}})
    [gpu] = trigger(machine, "pcie", status=1)["gpus"]
    machine.run(*re.findall(r"`memsonde (.*?)`", finding(gpu, name)["message"])[-1].split())
    assert hints(trigger(machine, "pcie", status=0)) == [{"narrow_link"}]
