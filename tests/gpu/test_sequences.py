"""The driver clears freed memory in the background. No reading may show that."""
import collections
import statistics
import subprocess
import sys
import time

import pytest
import yaml

from bench import ROOT
from bench.product import check

PROBES = ["dram", "l2", "l1", "shared", "banks", "coalescing", "latency", "multiply", "pcie"]
SPEEDS = ("bandwidth_bytes_per_second", "coalescing_bandwidth_bytes_per_second", "latency_seconds",
          "bank_access_cycles")
# It leaves as soon as it has freed the memory, so the clearing is under way when it has gone.
FILLING_JOB = """
import os
from bench import GIB
from bench.driver import Context
context, addresses = Context(), []
try:
    while True:
        addresses.append(context.allocate(GIB))
except RuntimeError:
    print(len(addresses), flush=True)
os._exit(0)
"""


def speeds(rounds, probe):
    values = collections.defaultdict(list)
    for each in rounds:
        for reading in each.readings():
            if reading["probe"] == probe and reading["metric"] in SPEEDS:
                values[reading["metric"], *reading["labels"].values()].append(reading["value"])
    return values


@pytest.fixture(scope="module")
def usual_rounds(card):
    return [check(card, *PROBES) for _ in range(30)]


@pytest.mark.parametrize("probe", PROBES)
def test_a_reading_after_a_sweep_is_as_it_is_without_one(card, usual_rounds, probe):
    usual = speeds(usual_rounds, probe)
    after = speeds([check(card, "sweep", "patterns=address", probe) for _ in range(3)], probe)
    assert usual and set(after) == set(usual)
    worst = 0
    for series, values in usual.items():
        middle = statistics.median(values)
        allowed = max(0.01, (max(values) - min(values)) / middle)
        errors = [value / middle - 1 for value in after[series]]
        worst = max(worst, *errors, key=abs)
        assert max(map(abs, errors)) <= allowed, (series, errors, allowed)
    print(f"{probe}: at most {worst:+.2%}")


def test_sram_covers_as_much_after_a_sweep_as_without_one(card):
    """It counts about 6% more of the L1 in a full round than alone, so both kinds of round run it alone."""
    def tested_bytes(memory, rounds):
        return statistics.median(each.reading("sram_tested_bytes", memory=memory)["value"] for each in rounds)

    usual = [check(card, "sram") for _ in range(3)]
    after = [check(card, "sweep", "patterns=address", "sram") for _ in range(3)]
    for memory, allowed in ("shared", 0), ("registers", 0), ("l1", 0.03):
        assert tested_bytes(memory, after) == pytest.approx(tested_bytes(memory, usual), rel=allowed), memory


def test_dram_reads_true_at_once_after_a_job_that_filled_the_memory(card, dram_rounds):
    usual = {op: statistics.median(each.bandwidth(op) for each in dram_rounds)
             for op in ("read", "write", "copy")}
    errors, seconds = [], []
    for _ in range(20):
        filled = subprocess.run([sys.executable, "-c", FILLING_JOB], cwd=ROOT, stdout=subprocess.PIPE,
                                check=True)
        after = check(card, "dram")
        assert int(filled.stdout) > 20
        errors.append(max((after.bandwidth(op) / usual[op] - 1 for op in usual), key=abs))
        seconds.append(after.gpu["probes"][0]["duration_seconds"])
    print(f"at most {max(errors, key=abs):+.2%}; the probe took {min(seconds):.3f} to {max(seconds):.3f} s")
    assert max(map(abs, errors)) <= 0.01


def test_a_round_with_nothing_to_wait_for_does_not_wait(dram_rounds):
    assert max(each.gpu["probes"][0]["duration_seconds"] for each in dram_rounds) < 0.04, "one pause is 40 ms"


def test_five_minutes_of_burn_in_back_to_back_raise_nothing(card, machine):
    config = yaml.safe_load((ROOT / "config/examples/burn-in.yaml").read_text())
    config["gpus"] = {"include": [card.uuid]}
    config["probes"]["hot"]["soak"] = "4s"
    config["schedules"][0]["every"] = "1s"
    daemon = machine.serve(config)
    end = time.monotonic() + 300
    scrape = daemon.wait_for(lambda scrape: scrape.find("gpu_finding") or time.monotonic() > end, seconds=330)
    rounds = scrape.total("probe_runs_total", probe="pcie", outcome="ok")
    print(f"{rounds:.0f} rounds")
    assert "degraded" not in daemon.log() and "faulty" not in daemon.log()
    assert scrape.total("gpu_health", state="healthy") == 1 and rounds >= 20
    assert scrape.total("probe_runs_total") == scrape.total("probe_runs_total", outcome="ok")
