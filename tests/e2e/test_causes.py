"""The cause that a finding about speed names, and the clocks that must raise none."""
import pytest

from harness import reading
from harness.reports import finding, findings, learn, on_demand, trigger

# NVML's bits.
POWER_CAP, SLOWDOWN, SOFTWARE_THERMAL, HARDWARE_THERMAL, POWER_BRAKE = 0x4, 0x8, 0x20, 0x40, 0x80
IDLE, SET_CLOCK = 0x1, 0x2

CASES = [
    ({"dram": 1, "memory_clock_mhz": 1593, "memory_celsius": 95}, "memory_clock", "1593 MHz, not 2619 MHz"),
    ({"memory_celsius": 95, "throttle": SOFTWARE_THERMAL}, "memory_hot", "at 95 C"),
    ({"throttle": SOFTWARE_THERMAL | POWER_CAP, "gpu_celsius": 88}, "thermal", "for heat, at 88 C"),
    ({"throttle": HARDWARE_THERMAL | SLOWDOWN}, "thermal", "Check the cooling"),
    ({"throttle": POWER_CAP, "sm_clock_mhz": 990}, "power", "for power, to 990 MHz"),
    ({"throttle": POWER_BRAKE}, "power", "nvidia-smi -q -d POWER"),
    ({"throttle": SET_CLOCK, "sm_clock_mhz": 600}, "sm_clock", "600 MHz, not 1980 MHz"),
    ({"sm_clock_mhz": 800}, "unexplained", "no reason"),
    ({"ecc_corrected_per_launch": 1}, "ecc", "ECC corrected"),
    ({"throttle": IDLE, "memory_celsius": 85}, "unexplained", "Drain the GPU and reset it"),
    ({"sentinels": True}, "unexplained", "no reason"),
]


def test_each_cause_is_named_with_its_numbers_and_goes_with_its_finding(machine):
    machine.simulate(*({"dram": 0.7, **gpu} for gpu, _, _ in CASES))
    health = {"confirm": 1, "ignore": "below_peers", "floor": "80%"}
    daemon = machine.serve(on_demand("dram", health=health))
    report = trigger(machine, "dram", status=1)
    scrape = daemon.scrape()
    for gpu, (_, cause, words) in zip(report["gpus"], CASES, strict=True):
        found = finding(gpu, "below_floor")
        assert found["cause"] == cause
        assert words in found["message"] and f"{found['value']:.1%} of the pins' peak" in found["message"]
        assert scrape.value("gpu_finding_cause", gpu=gpu["index"], finding="below_floor", cause=cause) == 1

    machine.simulate({"count": len(CASES)})
    trigger(machine, "dram", status=0)
    assert not daemon.scrape().find("gpu_finding_cause")


def test_a_loss_at_a_lower_sm_clock_than_the_baselines_never_asks_for_a_new_card(machine):
    machine.serve(on_demand("dram"))
    learn(machine)
    machine.simulate({"dram": 0.85, "sm_clock_mhz": 600})
    trigger(machine, "dram", status=1)
    machine.run("mark-reset", "--gpu", 0)
    found = finding(trigger(machine, "dram", status=1)["gpus"][0], "below_baseline")
    assert (found["cause"], found["action"]) == ("sm_clock", "inspect")


def test_a_set_clock_explains_no_loss_if_the_card_has_been_faster_at_that_clock(machine):
    set_low = {"preset": "a100", "throttle": SET_CLOCK, "sm_clock_mhz": 900}
    machine.simulate(set_low, {**set_low, "dram": 0.9})
    machine.serve(on_demand("dram", health={"ignore": "below_peers"}))
    learn(machine)
    machine.configure(on_demand("dram"))
    machine.daemons[-1].reload()
    machine.simulate({**set_low, "dram": 0.96}, {**set_low, "dram": 0.9})
    fallen, always_slow = trigger(machine, "dram", status=1)["gpus"]
    assert finding(fallen, "below_baseline")["cause"] == "unexplained"
    assert finding(always_slow, "below_peers")["cause"] == "sm_clock"


def test_a_new_cause_is_no_new_finding(machine):
    machine.simulate({"dram": 0.7})
    daemon = machine.serve(on_demand("dram", health={"confirm": 1, "ignore": "throttled"}))
    before = finding(trigger(machine, "dram")["gpus"][0], "below_floor")
    series = daemon.scrape().find("gpu_finding")

    machine.simulate({"dram": 0.7, "throttle": SOFTWARE_THERMAL})
    after = finding(trigger(machine, "dram")["gpus"][0], "below_floor")
    assert (before["cause"], after["cause"], after["since"]) == ("unexplained", "thermal", before["since"])
    assert daemon.scrape().find("gpu_finding") == series
    assert daemon.log().count("is degraded") == 1


def test_a_fall_with_a_new_driver_is_put_down_to_it_across_the_restart(machine):
    machine.simulate({}, {}, driver_version="570.1")
    daemon = machine.serve(on_demand("dram"))
    learn(machine)
    daemon.stop()

    machine.simulate({"dram": 0.97}, {}, driver_version="580.2")
    machine.serve()
    report = trigger(machine, "dram", status=1)
    assert findings(report) == [{"below_baseline"}, set()]
    found = finding(report["gpus"][0], "below_baseline")
    assert found["cause"] == "driver_changed" and "from 570.1 to 580.2" in found["message"]

    machine.simulate({}, {}, driver_version="570.1")
    trigger(machine, "dram", "--gpu", 0, times=3, status=0)


@pytest.mark.slow
def test_a_change_of_boost_clock_raises_nothing(machine):
    machine.simulate({"sm_clock_mhz": 1980}, {"sm_clock_mhz": 1200})
    machine.serve({"schedules": [{"name": "chip", "probes": ["l1", "l2", "shared", "latency", "dram"]}],
                   "health": {"confirm": 1}})
    before = learn(machine, "chip")["gpus"][0]

    machine.simulate({"sm_clock_mhz": 1200}, {"sm_clock_mhz": 1980})
    after = trigger(machine, "chip", status=0)["gpus"][0]
    for memory in ("l1", "l2", "shared"):
        old, new = (reading(gpu, "bandwidth_bytes_per_second", memory=memory) for gpu in (before, after))
        assert new["value"] / old["value"] == pytest.approx(1200 / 1980, abs=0.01)
        assert new["baseline_ratio"] == pytest.approx(1, abs=0.01)
