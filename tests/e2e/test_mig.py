"""Cards that are cut into MIG instances."""
import pytest

from harness import uuid_of
from harness.rounds import JOB, SLOW, checked, endings, hold, light, quick_round, touched

SLICED = {"preset": "a100-mig"}


def slices(scrape):
    return [(s.labels.get("GPU_I_ID"), s.labels.get("GPU_I_PROFILE")) for s in scrape.find("gpu_info")]


def instance_uuids(report):
    return [gpu["mig"]["uuid"] for gpu in report["gpus"]]


def test_instances_are_probed_one_by_one_and_keep_their_cards_uuid(machine):
    machine.simulate(SLICED)
    daemon = machine.serve(light())
    report = machine.report("trigger", "quick")

    reads = daemon.scrape().find("bandwidth_bytes_per_second", op="read", gpu=0, UUID=uuid_of(0))
    eighth = 1555e9 * 0.93 / 8
    eighths = {(s.labels["GPU_I_ID"], s.labels["GPU_I_PROFILE"]): s.value / eighth for s in reads}
    assert eighths == pytest.approx({("1", "3g.20gb"): 4, ("2", "2g.10gb"): 2, ("3", "1g.5gb"): 1}, rel=0.005)
    assert daemon.scrape().value("gpus") == 1
    assert [(e.uuid, e.event) for e in machine.driver_events() if e.event.startswith("context_")] == [
        (uuid, event) for uuid in instance_uuids(report) for event in ("context_made", "context_gone")]


def test_slicing_anew_loses_no_gpu(machine):
    daemon = machine.serve(light())
    for profiles in (None, ["3g.20gb", "3g.20gb"], ["1g.5gb", "2g.10gb", "1g.5gb"], ["7g.40gb"], None):
        machine.simulate({"preset": "a100", "mig": profiles} if profiles else {"preset": "a100"})
        machine.run("trigger", "quick")
        scrape = daemon.scrape()
        expected = [(str(n), profile) for n, profile in enumerate(profiles or [], 1)] or [(None, None)]
        assert sorted(slices(scrape)) == expected
        assert len(scrape.find("bandwidth_bytes_per_second", op="read")) == len(expected)
        assert not scrape.find("gpu_finding")
    assert "lost" not in daemon.log()


def test_slicing_anew_while_the_daemon_is_down_loses_no_gpu(machine):
    machine.simulate(SLICED)
    daemon = machine.serve(light())
    machine.run("trigger", "quick")
    daemon.stop()
    machine.simulate({**SLICED, "mig": ["7g.40gb"]})
    daemon = machine.serve()
    machine.run("trigger", "quick")
    assert slices(daemon.scrape()) == [("1", "7g.40gb")]


def test_slicing_anew_in_mid_round_loses_no_gpu(machine):
    machine.simulate({**SLICED, "faults": {"cuCtxDestroy": "stall"}})
    daemon = machine.serve(light({"every": "1h"}))
    machine.wait_for_events("fault")
    machine.simulate({**SLICED, "mig": ["7g.40gb"]})
    scrape = daemon.wait_for(lambda s: s.total("probe_runs_total") == 3)
    assert scrape.total("probe_runs_total", reason="unsupported") == 2 and not scrape.find("gpu_finding")
    assert quick_round(machine) == ["ok"]


def test_a_card_with_no_instance_and_busy_instances_get_no_context(machine):
    machine.simulate({**SLICED, "mig": []}, {**SLICED, **JOB})
    assert endings(checked(machine)) == ["unsupported", "busy", "busy", "busy"]
    assert not touched(machine)


def test_a_card_with_no_instance_still_shows_its_faults(machine):
    machine.simulate({**SLICED, "mig": [], "ecc_uncorrected": 2})
    [gpu] = machine.report("check", "dram", status=2)["gpus"]
    assert [each["finding"] for each in gpu["findings"]] == ["needs_reset"] and not touched(machine)


def test_compute_instances_that_share_their_memory_are_probed_once(machine):
    machine.simulate({**SLICED, "mig": ["1c.3g.20gb"] * 3})
    assert [gpu["mig"]["profile"] for gpu in checked(machine)["gpus"]] == ["3g.20gb"]


def test_a_hold_takes_one_instance_or_the_whole_card(machine):
    machine.simulate(SLICED)
    second = instance_uuids(checked(machine))[1]
    hold(machine, "job", "--gpu", second)
    assert endings(checked(machine)) == ["ok", "held", "ok"]
    hold(machine, "job", "--gpu", 0)
    assert endings(checked(machine)) == ["held"] * 3


def test_a_hold_on_one_instance_does_not_wait_out_a_round_on_another(machine):
    machine.simulate({**SLICED, "mig": ["3g.20gb", "3g.20gb"]})
    first, second = instance_uuids(checked(machine))
    machine.simulate({**SLICED, "mig": ["3g.20gb", "3g.20gb"], **SLOW})
    machine.serve(light({"every": "1h", "probes": "endless", "timeout": "1h"}))
    machine.wait_for_events("context_made", 3)

    hold(machine, "job", "--gpu", second)
    assert [event.uuid for event in machine.wait_for_events("context_made", 4)[2:4]] == [first, first]
