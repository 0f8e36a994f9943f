"""A card's wear is exported in every round, and says whether to watch, reset or replace the card."""
import re

import pytest

from harness.reports import finding, findings, healths, hints, on_demand, trigger
from harness.rounds import JOB, touched

pytestmark = pytest.mark.usefixtures("plain_build")
NEWER_CALLS = ["nvmlDeviceGet" + name for name in (
    "MemoryErrorCounter", "RowRemapperHistogram", "SramEccErrorStatus", "RepairStatus",
    "UnrepairableMemoryFlag", "TemperatureThreshold", "BoardPartNumber")]


def actions(report):
    return [gpu["action"] for gpu in report["gpus"]]


@pytest.mark.parametrize("load", [{}, JOB], ids=["idle", "busy"])
def test_each_figure_is_in_the_metrics_and_in_the_json(machine, load):
    machine.simulate({**load, "ecc_corrected": 7, "ecc_corrected_before": 100, "ecc_sram_corrected": 3,
                      "rows_remapped_corrected": 4, "banks_low_on_spares": 2, "pcie_replays": 9,
                      "part_number": 'a"b\\c'}, {**load, "retired_pages": 5})
    daemon = machine.serve(on_demand("dram"))
    new, old = trigger(machine, "dram")["gpus"]
    scrape = daemon.scrape()
    for field, metric, labels, value in (
            ("dram_corrected", "ecc_errors_total", {"place": "dram", "kind": "corrected"}, 7),
            ("sram_corrected", "ecc_errors_total", {"place": "sram", "kind": "corrected"}, 3),
            ("dram_uncorrected", "ecc_errors_total", {"place": "dram", "kind": "uncorrected"}, 0),
            ("lifetime_dram_corrected", "lifetime_ecc_errors_total", {"place": "dram", "kind": "corrected"},
             107),
            ("rows_remapped_corrected", "remapped_rows", {"kind": "corrected"}, 4),
            ("banks_low_spares", "memory_banks", {"spare_rows": "low"}, 2),
            ("banks_max_spares", "memory_banks", {"spare_rows": "max"}, 2558),
            ("pages_retired_corrected", "retired_pages", {"kind": "corrected"}, None),
            ("pcie_replays", "pcie_replays_total", {}, 9),
            ("memory_limit_celsius", "memory_temperature_limit_celsius", {}, 95)):
        assert new["wear"][field] == scrape.value("gpu_" + metric, gpu=0, **labels) == value, field
    assert new["wear"]["unrepairable"] is False and new["ecc"]["corrected_errors"] == 10
    assert (old["wear"]["pages_retired_corrected"], old["wear"]["banks_max_spares"]) == (5, None)
    assert scrape.value("gpu_board_info", part_number=new["part_number"]) and new["part_number"] == 'a"b\\c'
    assert not scrape.find("gpu_memory_flag")


@pytest.mark.parametrize("error", [3, 13, 25, 999])
def test_a_query_that_the_driver_lacks_gives_no_series_and_no_error(machine, error):
    machine.simulate({"faults": dict.fromkeys(NEWER_CALLS, error)})
    daemon = machine.serve(on_demand("dram"))
    [gpu] = trigger(machine, "dram", status=0)["gpus"]
    scrape = daemon.scrape()
    for metric in "ecc_errors_total", "memory_banks", "memory_temperature_limit_celsius", "board_info":
        assert not scrape.find("gpu_" + metric)
    assert (gpu["wear"]["unrepairable"], gpu["wear"]["remap_failed"]) == (None, False)


@pytest.mark.parametrize("flag", ["remap_failed", "sram_threshold_exceeded", "unrepairable"])
def test_lasting_damage_needs_replacement_and_a_reset_stands_beside_it(machine, flag):
    machine.simulate({flag: True, "remap_pending": True}, {**JOB, flag: True})
    daemon = machine.serve(on_demand("dram"))
    report = trigger(machine, "dram", status=2)
    assert findings(report) == [{"needs_replacement", "needs_reset"}] * 2 and not touched(machine)
    assert {each["action"] for gpu in report["gpus"] for each in gpu["findings"]} == {"replace"}
    assert daemon.scrape().total("gpu_memory_flag", flag=flag) == 2

    daemon.stop()
    machine.simulate({"mig": ["7g.80gb"], "ecc": False}, {})
    machine.serve()
    assert findings(trigger(machine, "dram")) == [{"needs_replacement", "needs_reset"}, set()]


def test_no_reset_is_advised_while_the_flag_of_lasting_damage_is_hidden(machine):
    machine.simulate({"remap_failed": True})
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=2)
    machine.simulate({"mig": ["7g.80gb"], "ecc_uncorrected": 1})
    [gpu] = trigger(machine, "dram", status=2)["gpus"]
    assert {each["finding"]: each["action"] for each in gpu["findings"]} == {
        "needs_reset": "replace", "needs_replacement": "replace"}


@pytest.mark.parametrize("flag", ["channel_repair_pending", "tpc_repair_pending"])
def test_a_pending_repair_needs_a_reset(machine, flag):
    machine.simulate({flag: True})
    machine.serve(on_demand("dram"))
    report = trigger(machine, "dram", status=2)
    assert (findings(report), actions(report)) == ([{"needs_reset"}], ["reset"])
    assert report["gpus"][0]["wear"][flag] is True
    machine.simulate({})
    trigger(machine, "dram", status=0)


def test_wear_is_a_hint_to_watch_the_card(machine):
    cards = [{"rows_remapped_corrected": 11}, {"banks_low_on_spares": 1}, {"retired_pages": 51},
             {"rows_remapped_corrected": 10}, {"retired_pages": 50}]
    machine.simulate(*cards)
    daemon = machine.serve(on_demand("dram"))
    report = trigger(machine, "dram", status=0)
    assert (hints(report), actions(report)) == ([{"worn"}] * 3 + [set()] * 2, ["watch"] * 3 + ["none"] * 2)
    assert "corrected errors: 11; the limit is 10" in report["gpus"][0]["hints"][0]["message"]
    assert not daemon.scrape().find("gpu_finding")

    machine.simulate(cards[0], {"faults": {"nvmlDeviceGetRowRemapperHistogram": 999}}, *cards[2:])
    machine.configure(on_demand("dram", health={"remapped_rows": 20, "retired_pages": 60}))
    daemon.reload()
    assert hints(trigger(machine, "dram")) == [set(), {"worn"}, set(), set(), set()]


def test_ecc_that_is_off_is_a_hint_only_with_hbm(machine):
    machine.simulate({"ecc": False}, {**JOB, "ecc": False}, {"ecc": False, "mig": ["1g.10gb"]},
                     {"preset": "l40s", "ecc": False}, {"preset": "gb10"})
    machine.serve(on_demand("dram"))
    report = trigger(machine, "dram")
    assert (hints(report), actions(report)[0]) == ([{"ecc_off"}] * 3 + [set()] * 2, "inspect")
    machine.simulate({}, JOB, {"mig": ["1g.10gb"]}, {"preset": "l40s"}, {"preset": "gb10"})
    assert not any(hints(trigger(machine, "dram")))


def test_a_storm_of_replays_is_a_finding_about_the_link(machine):
    def counts(*each, **job):
        machine.simulate(*({"pcie_replays": count, **job} for count in each))
        return trigger(machine, "dram")

    machine.serve(on_demand("dram"))
    assert healths(counts(10**5, 10**5, 10**5)) == ["healthy"] * 3
    report = counts(10**5 + 5000, 10**5 + 20, 800)
    assert (findings(report), actions(report)[0]) == ([{"pcie_link"}, set(), set()], "inspect")
    message = finding(report["gpus"][0], "pcie_link")["message"]
    assert "5000 packets" in message and "health.pcie_replays_per_hour" in message
    assert "gpus.link" not in message
    assert [bool(findings(counts(0, 0, 0, processes=1, utilization=100))[0])
            for _ in range(4)] == [True] * 3 + [False]


@pytest.mark.slow
def test_a_storm_of_replays_does_not_stop_the_learning(machine):
    machine.serve({"schedules": [{"name": "both", "probes": ["dram", "pcie"]}]})
    for count in range(0, 20000, 5000):
        machine.simulate({"pcie_replays": count})
        trigger(machine, "both")
    machine.simulate({"pcie_replays": 20000, "dram": 0.9, "pcie": 0.5})
    [gpu] = trigger(machine, "both")["gpus"]
    assert [each["probe"] for each in gpu["findings"] if each["finding"] == "below_baseline"] == [
        "dram", "pcie"]


def test_the_time_of_a_long_round_counts_towards_a_rate(machine):
    machine.simulate({"faults": {"cuCtxCreate": "delay 2000ms"}})
    machine.serve(on_demand("dram"))
    trigger(machine, "dram")
    machine.simulate({"pcie_replays": 5000})
    message = finding(trigger(machine, "dram")["gpus"][0], "pcie_link")["message"]
    assert int(re.search(r"again in (\d+)s;", message)[1]) > 2


def test_a_gpu_has_at_most_200_series(machine):
    daemon = machine.serve({})
    trigger(machine, "full", status=0)
    assert 150 < len([sample for sample in daemon.scrape().samples if "UUID" in sample.labels]) <= 230


def test_a_sign_of_wear_that_can_no_longer_be_read_is_not_forgotten_behind_another(machine, plain_build):
    machine.serve(on_demand("dram"))
    unreadable = {"faults": {"nvmlDeviceGetRowRemapperHistogram": 3}}
    for gpu in ({"rows_remapped_corrected": 11, "banks_low_on_spares": 1},
                {"rows_remapped_corrected": 11, **unreadable}, unreadable):
        machine.simulate(gpu)
        assert hints(trigger(machine, "dram")) == [{"worn"}]
    machine.simulate({})
    assert hints(trigger(machine, "dram")) == [set()]
