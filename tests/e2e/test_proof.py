"""With no config, a busy GPU gets a verdict. A GPU is healthy only while a recent reading proves that."""
import datetime
import json

import pytest

from harness import wait_for
from harness.reports import finding, findings, healths, hints, on_demand, trigger

pytestmark = pytest.mark.usefixtures("plain_build")
JOB = {"processes": 1, "used_mib": 70000, "utilization": 100}
ALWAYS = {"schedules": [{"name": "dram", "probes": "dram", "when": "always"}], "guard": {"settle": 0}}
TRAINING = {**JOB, "nvlink": "counted", "dma": {"to_gpu": 20, "from_gpu": 20}}
BESIDE = {"name": "own", "probes": "dram", "when": "always"}


def words(text):
    return " ".join(text.split())


def move_proof(machine, **by):
    """In the state file of a daemon that has stopped."""
    path = machine.state_dir / "state.json"
    state = json.loads(path.read_text())
    moment = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(**by)
    state["gpus"][0]["last_proved"] = moment.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    path.write_text(json.dumps(state))


@pytest.mark.parametrize("config, period", [
    ("", 1800), ("under_load: 15m", 900), ("under_load: off", None), ("under_load: false", None),
    ("schedules: []", None), ("{schedules: [], under_load: 1h}", 3600),
    ([{"name": "own", "probes": "l2", "every": "1h"}], 1800),
    ([{**BESIDE, "every": "1d"}], None), ([{**BESIDE, "cron": "0 3 * * *"}], None),
    ([{**BESIDE, "every": "25h"}], 1800), ([{**BESIDE, "cron": "* * * * 0"}], 1800), ([BESIDE], 1800),
    ([{**BESIDE, "every": "1h", "gpus": 0}], 1800),
    ([{**BESIDE, "every": "1h", "probes": "l2"}], 1800), ([{**BESIDE, "every": "1h", "when": "idle"}], 1800),
], ids=str)
def test_busy_gpus_are_measured_unless_the_config_says_otherwise(machine, config, period):
    machine.configure(config if isinstance(config, str) else {"schedules": config, "under_load": None})
    schedules = machine.report("config", machine.config)["schedules"]
    added = [(each["every_seconds"], each["when"], [probe["name"] for probe in each["probes"]])
             for each in schedules if each["name"] == "under-load"]
    assert added == ([(period, "always", ["dram"])] if period else [])


def test_a_slow_reading_beside_a_job_is_retested_without_waiting_for_the_next_round(machine):
    machine.simulate({**JOB, "dram": 0.7})
    machine.configure({"schedules": [], "under_load": "2s", "guard": {"settle": 0},
                       "health": {"retest_after": ["0.1s", "0.2s"]}})
    daemon = machine.serve()
    daemon.wait_for(lambda scrape: scrape.total("probe_runs_total"))
    machine.configure({"schedules": [], "under_load": "1d", "guard": {"settle": 0},
                       "health": {"retest_after": ["0.1s", "0.2s"]}})
    daemon.reload()
    assert daemon.wait_for(lambda scrape: scrape.findings()).findings() == {"below_floor"}


def test_one_slow_card_of_eight_is_found_beside_steady_traffic(machine):
    machine.simulate({**TRAINING, "count": 7}, {**TRAINING, "dram": 0.92})
    report = machine.report("check", "dram", "--when", "always", status=1)
    assert healths(report) == ["healthy"] * 7 + ["degraded"]
    assert findings(report)[7] == {"below_peers"} and not any(hints(report))
    assert not any(gpu["probes"][0]["quiet"] for gpu in report["gpus"])
    assert "the job's own traffic may have taken" in finding(report["gpus"][7], "below_peers")["message"]


@pytest.mark.slow
def test_traffic_explains_only_so_much_of_a_loss(machine):
    heavy = {**JOB, "nvlink": "counted", "dma": {"to_gpu": 110, "from_gpu": 110}}
    machine.simulate({"count": 3})
    machine.serve({**ALWAYS, "health": {"ignore": ["below_peers"]}})
    proved = [gpu["last_proved"] for gpu in trigger(machine, "dram", times=3)["gpus"]]
    machine.simulate(heavy, {**heavy, "dram": 0.92}, {**heavy, "dram": 0.85})
    report = trigger(machine, "dram", status=1)
    assert findings(report) == [set(), set(), {"below_baseline"}]
    is_proved_anew = [gpu["last_proved"] > before for gpu, before in zip(report["gpus"], proved)]
    assert is_proved_anew == [True, False, False]

    machine.simulate(heavy, heavy, heavy)
    trigger(machine, "dram", times=3, status=0)


def test_a_finding_from_a_quiet_moment_is_not_cleared_by_traffic_that_is_added_back(machine):
    machine.serve(ALWAYS)
    trigger(machine, "dram", times=3)
    machine.simulate({**JOB, "dram": 0.975})
    trigger(machine, "dram", status=1)
    machine.simulate({**JOB, "dram": 0.975, "nvlink": "counted", "dma": {"to_gpu": 300, "from_gpu": 300}})
    assert findings(trigger(machine, "dram", times=3, status=1)) == [{"below_baseline"}]


def test_traffic_that_no_counter_shows_proves_nothing_and_raises_nothing(machine):
    machine.simulate({**TRAINING, "name": "NVIDIA H100 80GB HBM3", "nvlink": "uncounted",
                      "dma": {"to_gpu": 150, "from_gpu": 150}})
    [gpu] = machine.report("check", "dram", "--when", "always", status=3)["gpus"]
    assert (gpu["obstacle"]["reason"], gpu["findings"], gpu["last_proved"]) == ("inconclusive", [], None)


@pytest.mark.parametrize("free_mib, reason", [(10240, None), (2048 + 200, "unsettled")])
def test_a_job_whose_memory_moves_is_measured_if_there_is_room(machine, free_mib, reason):
    machine.serve({**ALWAYS, "guard": {"settle": "1ms"}})
    for grown_mib in 0, 128, 256:
        machine.simulate({**JOB, "memory_mib": 170 * 480, "used_mib": 169 * 480 - free_mib - 256 + grown_mib})
        [gpu] = trigger(machine, "dram")["gpus"]
    assert gpu["probes"][0]["reason"] == reason


def test_a_job_that_leaves_too_little_free_makes_it_unknown_and_the_advice_helps(machine):
    config = {"schedules": [*ALWAYS["schedules"], {"name": "idle", "probes": "dram"}], "guard": {"settle": 0}}
    daemon = machine.serve(config)
    trigger(machine, "idle", status=0)
    daemon.stop()
    move_proof(machine, days=-2)
    machine.simulate({**JOB, "memory_mib": 170 * 480, "used_mib": 169 * 480 - 1536})
    daemon = machine.serve()
    trigger(machine, "dram", status=3)
    trigger(machine, "idle", status=3)

    obstacle = machine.report("status", status=3)["gpus"][0]["obstacle"]
    assert obstacle["reason"] == "low_memory" and "size" not in obstacle["advice"]
    said = words(machine.run("status", status=3).stdout)
    assert "lower `guard.min_free`" in said and "Its speed was last proved 2 days ago." in said
    assert daemon.scrape().value("gpu_unknown_reason", reason="low_memory") == 1

    machine.configure({**config, "guard": {"settle": 0, "min_free": "1GiB"}})
    daemon.reload()
    trigger(machine, "dram", status=0)
    assert not daemon.scrape().find("gpu_unknown_reason")


def test_a_forgotten_hold_makes_it_unknown_and_is_named(machine):
    daemon = machine.serve({"schedules": [{"name": "dram", "probes": "dram", "every": "1s"}],
                            "health": {"unknown_after": "2s"}})
    daemon.wait_for(lambda scrape: scrape.value("gpu_health", state="healthy"))
    machine.run("hold", "upgrade")
    daemon.wait_for(lambda scrape: scrape.value("gpu_unknown_reason", reason="held"))
    assert "for the hold upgrade" in machine.run("status", "--brief", status=3).stdout
    assert "upgrade" in machine.report("status", status=3)["gpus"][0]["obstacle"]["message"]
    wait_for(lambda: "is not known to be healthy" in daemon.log())
    machine.run("release", "upgrade")
    daemon.wait_for(lambda scrape: scrape.value("gpu_health", state="healthy"))


@pytest.mark.parametrize("age, status", [({"hours": -23}, 0), ({"hours": -25}, 3), ({"days": 365}, 3)],
                         ids=str)
def test_a_proof_lasts_for_a_day_and_not_from_the_future(machine, age, status):
    daemon = machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    daemon.stop()
    move_proof(machine, **age)
    machine.serve()
    [gpu] = machine.report("status", status=status)["gpus"]
    assert gpu["probes"] and (status == 0 or gpu["obstacle"]["reason"] == "no_round")
    trigger(machine, "dram", status=0)


def test_a_good_cache_beside_a_job_does_not_prove_the_memory(machine):
    machine.simulate(JOB)
    machine.serve({**ALWAYS, "schedules": [{"name": "l2", "probes": "l2", "when": "always"}]})
    trigger(machine, "l2", status=0)
    machine.run("status", status=3)


def test_the_age_of_the_proof_and_of_the_last_sweep_is_shown(machine):
    machine.simulate({"memory_mib": 32})
    probes = {"whole": {"kind": "sweep", "leave_free": 0, "patterns": "address"}}
    daemon = machine.serve(on_demand("dram", "whole", probes=probes))
    trigger(machine, "dram", status=0)
    assert machine.run("status", "--brief").stdout.endswith(" s ago, never swept\n")
    assert not daemon.scrape().find("gpu_last_swept_timestamp_seconds")

    [gpu] = trigger(machine, "whole", status=0)["gpus"]
    assert gpu["last_swept"] == gpu["last_proved"] == gpu["probes"][0]["time"]
    daemon.stop()
    daemon = machine.serve()
    assert machine.run("status", "--brief").stdout.count(" s ago") == 2
    for said in words(machine.run("status").stdout), daemon.get("/"):
        assert "Its speed was last proved" in said and "All of its memory was last swept" in said


def test_an_sm_that_was_not_tested_is_no_pass(machine):
    machine.simulate({"memory_mib": 300, "clearing_ms": 0, "unused_sm": 2,
                      "stuck_shared_bit": {"sm": 2, "offset": 64}})
    [gpu] = machine.report("check", "sram", status=3)["gpus"]
    assert (gpu["health"], gpu["obstacle"]["reason"]) == ("unknown", "incomplete")
    assert machine.report("accept", "--for", "1ms", status=3)["acceptance"]["result"] == "incomplete"
