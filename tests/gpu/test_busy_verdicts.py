"""Beside real jobs, a sound card is proved healthy and raises nothing, and a slow one is found."""
import json
import shutil
import statistics

import pytest

from bench import jobs, tenant
from bench.product import Round
from harness import Machine, wait_for

ALL_JOBS = (*jobs.WITH_QUIET_MOMENTS, *jobs.WITHOUT_QUIET_MOMENTS)


def config_for(card, settle="0s"):
    return {"gpus": {"include": [card.uuid]}, "guard": {"settle": settle},
            "schedules": [{"name": "any", "when": "always", "probes": ["dram"]}]}


def trigger(machine):
    return Round(machine.report("trigger", "any", status=None)["gpus"][0], "", 0)


def raised(result):
    return {each.get("finding") or each["hint"] for each in result.gpu["findings"] + result.gpu["hints"]}


@pytest.fixture(scope="module")
def learnt(card, tmp_path_factory):
    """The state folder of a daemon that has learnt the idle card, and its median rates."""
    with Machine(tmp_path_factory.mktemp("idle"), simulated=False, sanitized=False) as machine:
        machine.serve(config_for(card))
        rounds = [trigger(machine) for _ in range(5)]
    assert {each.gpu["probes"][0]["load"] for each in rounds} == {"idle"}
    return machine.state_dir, {op: statistics.median(each.bandwidth(op) for each in rounds)
                               for op in ("read", "copy")}


def restart_with_baselines_times(card, machine, factor):
    """And with the speeds that its findings must reach."""
    machine.daemons[-1].stop()
    path = machine.state_dir / "state.json"
    state = json.loads(path.read_text())
    for series in (each for baseline in state["gpus"][0]["baselines"] for each in baseline["series"]):
        for sample in series["samples"]:
            sample["value"] *= factor
    for finding in state["gpus"][0]["findings"]:
        if finding["evidence"]["reference_level"]:
            finding["evidence"]["reference_level"] *= factor
    path.write_text(json.dumps(state))
    machine.serve(config_for(card))


def rounds_until(machine, condition):
    """A trigger's own retests count as rounds."""
    for _ in range(10):
        if condition(result := trigger(machine)):
            return machine.daemons[-1].scrape().total("probe_runs_total", probe="dram")
    pytest.fail(json.dumps(result.gpu))


@pytest.mark.parametrize("job", ALL_JOBS, ids=lambda job: job.__name__)
def test_verdicts_beside_a_job(card, machine, learnt, job):
    shutil.copytree(learnt[0], machine.state_dir)
    with tenant.running(job) as running:
        machine.serve(config_for(card, settle="1s"))
        wait_for(lambda: trigger(machine).gpu["probes"][0]["outcome"] == "ok", "the job to settle")
        rounds = [trigger(machine) for _ in range(30)]
        runs = [each.gpu["probes"][0] for each in rounds]
        assert {(run["outcome"], run["load"]) for run in runs} == {("ok", "busy")}
        quiet = [each for each in rounds if each.gpu["probes"][0]["quiet"]]
        errors = {op: sorted(each.bandwidth(op) / idle - 1 for each in quiet or rounds)
                  for op, idle in learnt[1].items()}
        kernels = sorted(each.kernel_seconds for each in rounds)
        proved = [each for each in rounds if each.gpu["last_proved"] == each.gpu["probes"][0]["time"]]
        copies = [each.reading("bandwidth_bytes_per_second", op="copy")["details"] for each in rounds]
        counted = [round(each["link_bytes_per_second"] / 1e9) for each in copies
                   if each["link_bytes_per_second"]]
        print(f"\n{job.__name__}: {len(quiet)} quiet; {len(proved)} proved; counted GB/s {counted};",
              *(f"{op} {each[0]:+.2%} to {each[-1]:+.2%};" for op, each in errors.items()),
              f"kernels {1e3 * kernels[0]:.2f}, {1e3 * kernels[15]:.2f}, {1e3 * kernels[-1]:.2f} ms")
        assert not any(map(raised, rounds))
        assert {each.gpu["health"] for each in rounds} == {"healthy"} and len(proved) >= 24
        assert kernels[-1] <= 0.015
        assert not quiet or max(map(abs, errors["read"] + errors["copy"])) <= 0.01

        # On a host with a slow link, the transfers of this job fill its whole step.
        is_endless = job is jobs.offloading and len(quiet) < 24
        has_quiet_moments = job in jobs.WITH_QUIET_MOMENTS and not is_endless
        assert not has_quiet_moments or (len(quiet) >= 24 and kernels[0] <= 0.002)
        factor = 1.03 if has_quiet_moments else 1.08
        restart_with_baselines_times(card, machine, factor)
        found = rounds_until(machine, lambda result: "below_baseline" in raised(result))
        restart_with_baselines_times(card, machine, 1 / factor)
        cleared = rounds_until(machine, lambda result: not raised(result))
        print(f"degraded after {found:.0f} rounds, and clear after {cleared:.0f}")
        assert found <= 5 and running.ask("report")["wrong"] == 0
