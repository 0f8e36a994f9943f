"""The state file outlasts kills, damage and full disks, and is never overwritten unread."""
import itertools
import json
import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from harness import ROOT, wait_for
from harness.reports import findings, on_demand, trigger
from harness.small_disk import SmallDisk


def state_errors(daemon):
    return {s.labels["reason"]: s.value for s in daemon.scrape().find("state_errors_total") if s.value}


def samples_on_disk(path):
    """How many readings each GPU's baseline has been learnt from."""
    return [len(gpu["baselines"][0]["series"][0]["samples"]) for gpu in json.loads(path.read_text())["gpus"]]


@pytest.fixture
def state_file(machine):
    machine.state_dir.mkdir()
    return machine.state_dir / "state.json"


def test_a_kill_at_any_moment_loses_at_most_the_last_round(machine, state_file, plain_build):
    machine.simulate({"flipped_bits": 1})
    daemon = machine.serve(on_demand("dram", probes={"dram": {"passes": 1}}))
    trigger(machine, "dram", status=2)
    machine.simulate({})
    begun = time.monotonic()
    trigger(machine, "dram", status=2)
    round_seconds = time.monotonic() - begun

    def last_measured():
        return json.loads(state_file.read_text())["gpus"][0]["last_measured"]

    for share in random.Random(0).sample(range(120), 20):
        before = last_measured()
        with subprocess.Popen(machine.command("trigger", "dram"), env=machine.env,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as caller:
            # Whatever a reader sees meanwhile is what a kill at that moment would leave.
            until = time.monotonic() + round_seconds * share / 100
            while time.monotonic() < until:
                assert last_measured() >= before
            daemon.stop(signal.SIGKILL)
        if caller.returncode == 2:
            assert last_measured() > before
        daemon = machine.serve()
        assert (state_errors(daemon), daemon.scrape().findings()) == ({}, {"data_errors"})
    assert {path.name for path in machine.state_dir.iterdir()} - {"plot.jsonl"} == {
        "state.json", "history.jsonl"}


@pytest.mark.parametrize("damage, words", [
    (lambda text: text[:len(text) // 2], "line "),
    (lambda text: "", "line "),
    (lambda text: "\0" * len(text), "line "),
    (lambda text: text.replace('"baselines"', '"base_lines"'), 'the field "baselines"'),
], ids=["cut short", "empty", "zeros", "a field is gone"])
def test_a_damaged_file_is_set_aside(machine, state_file, damage, words):
    damaged = damage((ROOT / "tests/state/format-1.json").read_text())
    state_file.write_text(damaged)
    assert f"is damaged: {words}" in machine.run("check", "pcie", status=3).stderr
    assert "is damaged" in machine.run("forget", "gpu", "--gpu", 0, status=65).stderr
    assert state_file.read_text() == damaged

    daemon = machine.serve(on_demand("pcie"))
    trigger(machine, "pcie", status=3)
    [kept] = machine.state_dir.glob("state.json.damaged-*")
    assert kept.read_text() == damaged and samples_on_disk(state_file) == [1]
    assert state_errors(daemon) == {"damaged": 1}
    assert f"is damaged ({words}" in daemon.log() and kept.name in daemon.log()


@pytest.mark.parametrize("change, words", [
    (('"format":2', '"format":3'), "it has format 3, and this version knows 2"),
    (('"finding":"', '"finding":"later_'), 'it has the finding "later_')], ids=["format", "finding"])
def test_a_newer_versions_file_is_left_alone(machine, state_file, change, words):
    newer = (ROOT / "tests/state/format-2.json").read_text().replace(*change)
    state_file.write_text(newer)
    machine.simulate({"link": {"generation": 5, "width": 8}})
    daemon = machine.serve(on_demand("pcie", health={"confirm": 1}, gpus={"link": {"width": 16}}))
    assert findings(trigger(machine, "pcie", status=1)) == [{"pcie_link"}]
    assert "nothing was forgotten" in machine.run("forget", "findings", "--gpu", 0, status=73).stderr
    assert state_errors(daemon) == {"too_new": 1}
    daemon.stop()
    assert daemon.log().count(words) == 1
    assert state_file.read_text() == newer


def test_a_file_that_cant_be_read_is_left_alone(machine, state_file):
    state_file.mkdir()
    daemon = machine.serve(on_demand("pcie"))
    trigger(machine, "pcie", status=3)
    assert state_errors(daemon) == {"unreadable": 1}
    assert "Is a directory. It is left alone" in daemon.log()


@pytest.mark.parametrize("set_broken, words", [(SmallDisk.set_full, "No space left on device"),
                                               (SmallDisk.set_read_only, "Read-only file system")],
                         ids=["full", "read-only"])
def test_no_gpu_is_healthy_while_the_disk_takes_no_more(machine, state_file, set_broken, words):
    disk = SmallDisk(machine, on_demand("pcie"))
    trigger(machine, "pcie", status=0)
    set_broken(disk, True)
    assert trigger(machine, "pcie", times=2, status=3)["gpus"][0]["obstacle"]["reason"] == "state_unwritable"
    assert words in " ".join(machine.run("status", status=3).stdout.split())
    assert machine.run("status", "--brief", status=3).stdout == (
        "unknown: GPU 0 findings not stored (state_unwritable)\n")
    assert state_errors(disk.daemon) == {"unwritable": 2}
    assert disk.daemon.log().count(f"can't save the state in {machine.state_dir}: {words}") == 1
    assert samples_on_disk(disk.folder / "state.json") == [1]
    assert not list(disk.folder.glob(".*"))

    set_broken(disk, False)
    trigger(machine, "pcie", status=0)
    assert samples_on_disk(disk.folder / "state.json") == [4]
    wait_for(lambda: "the state is being saved again" in disk.daemon.log())


@pytest.mark.slow
@pytest.mark.parametrize("old", ["format 1", "damaged"])
def test_a_kill_at_any_moment_of_replacing_an_old_file_loses_nothing(machine, state_file, old, plain_build):
    machine.simulate({"flipped_bits": 1})
    machine.run("check", "dram", status=2)
    history = (machine.state_dir / "history.jsonl").read_text()
    text = (ROOT / "tests/compat/0.2.0/states/faults.json").read_text() if old == "format 1" else "{"
    machine.simulate()

    def standing():
        return findings(machine.report("check", "dram", "--no-record", status=2))

    def install():
        shutil.rmtree(machine.state_dir)
        machine.state_dir.mkdir()
        state_file.write_text(text)
        (machine.state_dir / "history.jsonl").write_text(history)

    install()
    expected, kills = standing(), 0
    assert any("data_errors" in each for each in expected)
    for call in "write", "fdatasync", "renameat":
        for nth in itertools.count(1):
            install()
            killer = ["strace", "-o", os.devnull, "-e", f"inject={call}:signal=KILL:when={nth}"]
            done = subprocess.run([*killer, *machine.command("forget", "baselines", "--gpu", 0)],
                                  env=machine.env,
                                  capture_output=True)
            assert standing() == expected
            assert text in [path.read_text() for path in machine.state_dir.glob("state.json*")]
            if done.returncode != -signal.SIGKILL:
                break
            kills += 1
        assert done.returncode == 0 and json.loads(state_file.read_text())["format"] == 2
    assert kills >= 9
