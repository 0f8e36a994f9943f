"""A sound card at its own power limit raises nothing, and its time under that limit is the driver's."""
import re
import subprocess
import time

import pytest

from bench import jobs, tenant

SECONDS = 300


def capped_seconds(card):
    said = subprocess.check_output(["nvidia-smi", "-q", "-d", "PERFORMANCE", "-i", card.uuid], text=True)
    return int(re.search(r"SW Power Capping +: (\d+) us", said)[1]) / 1e6


def test_five_minutes_at_the_power_limit_raise_nothing(card, machine):
    daemon = machine.serve({"gpus": {"include": [card.uuid]}, "under_load": "10s", "guard": {"settle": "5s"},
                            "schedules": [{"name": "look", "every": "5s", "probes": "dram"}]})

    def checked_capped_seconds():
        """The exported time must lie between nvidia-smi's from just before the round, and just after it."""
        before = capped_seconds(card)
        machine.run("trigger", "look", status=None)
        exported = daemon.scrape().value("gpu_throttled_seconds_total", reason="power_cap")
        after = capped_seconds(card)
        print(f"exported {exported} s; nvidia-smi {before} to {after} s")
        assert before - 0.5 <= exported <= after + 0.5
        return exported

    first = checked_capped_seconds()
    with tenant.running(jobs.matmul) as job:
        time.sleep(SECONDS)
        [gpu] = machine.report("status")["gpus"]
        scrape = daemon.scrape()
        rounds = scrape.total("probe_runs_total", outcome="ok")
        print(gpu["health"], gpu["findings"], gpu["conditions"], f"{rounds:.0f} rounds")
        assert checked_capped_seconds() - first > SECONDS / 2
        assert job.ask("report")["wrong"] == 0
    assert (gpu["health"], gpu["findings"]) == ("healthy", []) and rounds > SECONDS / 20
    assert [each["event"] for each in machine.report("history")["entries"] if "finding" in each] == []
    query = ["nvidia-smi", "--query-gpu=enforced.power.limit", "--format=csv,noheader,nounits"]
    watts = float(subprocess.check_output([*query, "-i", card.uuid]))
    assert scrape.value("gpu_power_limit_watts") == pytest.approx(watts)
