"""The state folder and the runtime folder fill up, are shared, and are deleted or moved under the daemon."""
import contextlib
import json
import os
import pathlib
import shutil
import signal
import subprocess
import tempfile
import time

import pytest

from harness import ROOT, uuid_of, wait_for
from harness.reports import findings, trigger
from harness.rounds import SLOW, checked, endings, finish, hold, is_alive, light, quick_round
from harness.small_disk import SmallDisk

FAULTY = [{"data_errors"}]
ANY_PORT = ("--web.listen-address", "127.0.0.1:0")
OTHER_USER = 65534
AS_OTHER_USER = ["setpriv", f"--reuid={OTHER_USER}", f"--regid={OTHER_USER}", "--clear-groups"]


def move_away(folder):
    folder.rename(folder.with_name("moved"))


def empty(folder):
    for path in list(folder.iterdir()):
        path.unlink()


each_loss = pytest.mark.parametrize("lose", [shutil.rmtree, move_away, empty],
                                    ids=["deleted", "moved", "emptied"])


def saved_findings(folder):
    with contextlib.suppress(FileNotFoundError):
        return findings(json.loads((folder / "state.json").read_text()))


def find_data_errors(machine):
    machine.simulate({"flipped_bits": 1})
    assert findings(trigger(machine, "quick", status=2)) == FAULTY
    machine.simulate({})


@contextlib.contextmanager
def suspended(daemon):
    """So that the daemon sees several steps as one, or a command gets there first."""
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        status = pathlib.Path(f"/proc/{daemon.process.pid}/stat")
        wait_for(lambda: status.read_text().rpartition(") ")[2][0] == "T")
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def elsewhere(machine):
    return "--runtime-dir", machine.folder / "other-run"


def assert_second_writers_are_refused(machine):
    said = machine.run("forget", "findings", "--gpu", 0, *elsewhere(machine), status=os.EX_CANTCREAT).stderr
    assert f"another memsonde is using the state folder {machine.state_dir}" in said
    said = machine.run("serve", *ANY_PORT, *elsewhere(machine), status=os.EX_OSERR).stderr
    assert f"another memsonde is using the state folder {machine.state_dir}" in said


@pytest.fixture
def other_user(machine, plain_build):
    """Gives the wrapper that runs a command as a user who may write only to the state folder."""
    if os.geteuid() != 0:
        pytest.skip("only root can run a daemon as another user")
    # That user may not enter pytest's folders, and perhaps not the checkout.
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o755)
        machine.binary = shutil.copy(machine.binary, folder)
        shutil.copytree(ROOT / "build/sim", folder / "sim", ignore=shutil.ignore_patterns("obj"))
        machine.state_dir, machine.runtime_dir = folder / "state", folder / "run"
        machine.config, machine.scenario = folder / "memsonde.yaml", folder / "scenario.yaml"
        machine.env.update(LD_LIBRARY_PATH=str(folder / "sim"), MEMSONDE_SIM_SCENARIO=str(machine.scenario))
        machine.simulated = False
        machine.simulate({})
        machine.configure(light())
        (folder / "driver.log").touch()
        (folder / "driver.log").chmod(0o666)
        (machine.folder / "driver.log").symlink_to(folder / "driver.log")
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        for path in (machine.state_dir, machine.runtime_dir):
            path.mkdir()
            os.chown(path, OTHER_USER, OTHER_USER)
        yield AS_OTHER_USER
        assert not any(daemon.stop() for daemon in machine.daemons if not daemon.was_stopped)
        machine.scenario = machine.folder / "scenario.yaml"


def test_a_failed_save_is_tried_again_without_a_round(machine):
    disk = SmallDisk(machine, light())
    disk.set_full(True)
    find_data_errors(machine)
    assert saved_findings(disk.folder) is None
    disk.set_full(False)
    wait_for(lambda: saved_findings(disk.folder) == FAULTY, "the save")
    # The save at the first wrong value and the one at the round's end may be one save or two.
    assert disk.daemon.scrape().value("state_errors_total", reason="unwritable") in (1, 2)


def test_a_failed_save_is_made_good_at_shutdown(machine):
    disk = SmallDisk(machine, light())
    # The disk would otherwise end with its daemon.
    kept_open = os.open(disk.folder, os.O_RDONLY)
    disk.set_full(True)
    find_data_errors(machine)
    disk.set_full(False)
    assert disk.daemon.stop() == 0

    machine.state_dir = f"/proc/{os.getpid()}/fd/{kept_open}"
    restarted = machine.serve()
    assert restarted.scrape().health() == "faulty"
    assert restarted.stop() == 0
    os.close(kept_open)


@pytest.mark.slow
def test_a_change_outside_a_round_is_saved(machine):
    daemon = machine.serve(light())
    find_data_errors(machine)
    machine.configure(light(health={"ignore": ["data_errors"]}))
    daemon.reload()
    wait_for(lambda: saved_findings(machine.state_dir) == [set()], "the save")


def test_one_gpus_finding_is_saved_while_the_round_goes_on(machine):
    machine.simulate({"flipped_bits": 1}, {"faults": {"cuInit": "stall"}})
    machine.serve(light({"every": "1h", "timeout": "1h"}))
    wait_for(lambda: saved_findings(machine.state_dir) == [{"data_errors"}, set()], "the save")


@pytest.mark.slow
def test_a_replaced_card_keeps_its_findings_though_the_archive_cannot_be_written(machine):
    daemon = machine.serve(light())
    find_data_errors(machine)
    archive = machine.state_dir / "archive"
    archive.write_text("a file in the folder's way")
    machine.simulate({"uuid": uuid_of(9)})
    trigger(machine, "quick")
    assert "can't archive" in daemon.log()
    daemon.stop()
    machine.simulate({})
    assert machine.report("check", "dram", status=2)["gpus"][0]["findings"][0]["finding"] == "data_errors"


@pytest.mark.slow
@each_loss
def test_a_lost_state_is_saved_and_locked_again(machine, lose):
    daemon = machine.serve(light())
    find_data_errors(machine)
    with suspended(daemon):
        lose(machine.state_dir)
    wait_for(lambda: saved_findings(machine.state_dir) == FAULTY, "the save")
    assert_second_writers_are_refused(machine)
    assert daemon.scrape().total("state_errors_total") == 0


@pytest.mark.slow
def test_a_second_writer_is_refused_and_a_reader_is_not(machine):
    machine.serve(light())
    assert_second_writers_are_refused(machine)
    find_data_errors(machine)
    assert_second_writers_are_refused(machine)
    assert saved_findings(machine.state_dir) == FAULTY
    assert machine.run("check", "dram", "passes=1", "--no-record", *elsewhere(machine), status=2).stderr == ""


def test_a_killed_daemons_stuck_worker_does_not_keep_the_state_folder(machine):
    machine.simulate({"faults": {"cuCtxSynchronize": "wedge"}})
    daemon = machine.serve(light({"every": "1h", "timeout": "1h"}))
    machine.wait_for_events("fault")
    daemon.stop(signal.SIGKILL)
    machine.serve(light())
    assert_second_writers_are_refused(machine)


@pytest.mark.slow
def test_a_state_folder_that_cant_be_made_at_first_is_locked_later(machine):
    machine.state_dir.write_text("a file in the folder's way")
    machine.serve(light())
    find_data_errors(machine)
    machine.state_dir.unlink()
    wait_for(lambda: saved_findings(machine.state_dir) == FAULTY, "the save")
    assert_second_writers_are_refused(machine)


@pytest.mark.slow
def test_a_daemon_that_lost_its_state_folder_to_another_waits_and_keeps_the_others_file(machine):
    first = machine.serve(light())
    find_data_errors(machine)
    with suspended(first):
        move_away(machine.state_dir)
        second = machine.serve(None, *elsewhere(machine))
    trigger(machine, "quick", *elsewhere(machine), status=0)
    trigger(machine, "quick", status=2)
    assert saved_findings(machine.state_dir) == [set()]
    assert "another memsonde is using that folder" in first.log()

    second.stop()
    wait_for(lambda: saved_findings(machine.state_dir) == FAULTY, "the save")
    [kept] = machine.state_dir.glob("state.json.foreign-*")
    assert findings(json.loads(kept.read_text())) == [set()]
    assert first.scrape().value("state_errors_total", reason="foreign") == 1


@pytest.mark.slow
@pytest.mark.parametrize("text, errors", [(None, []), ('{"format": 3}', ["too_new"])],
                         ids=["a copy", "newer"])
def test_a_folder_that_takes_the_state_folders_place_keeps_its_file(machine, text, errors):
    daemon = machine.serve(light())
    find_data_errors(machine)
    path = machine.state_dir / "state.json"
    with suspended(daemon):
        text = text or path.read_text()
        move_away(machine.state_dir)
        machine.state_dir.mkdir()
        path.write_text(text)
    wait_for(lambda: str(machine.state_dir) in daemon.descriptors(), "the lock")
    assert [s.labels["reason"] for s in daemon.scrape().find("state_errors_total") if s.value] == errors
    assert daemon.stop() == 0
    assert list(machine.state_dir.glob("state.json*")) == [path] and path.read_text() == text


def test_a_daemon_that_cant_write_the_state_keeps_no_other_out(machine, other_user):
    os.chown(machine.state_dir, 0, 0)
    machine.serve(wrapper=other_user)
    assert trigger(machine, "quick", status=3)["gpus"][0]["obstacle"]["reason"] == "state_unwritable"
    machine.runtime_dir = machine.folder / "roots-run"
    machine.serve()
    find_data_errors(machine)
    assert_second_writers_are_refused(machine)


def held_names(machine):
    return [each["name"] for each in machine.report("status", status=None)["holds"]]


def delete_locks(folder):
    for path in folder.glob("*.lock"):
        path.unlink()


def wait_for_exit(daemon):
    wait_for(lambda: daemon.process.poll() is not None, "the exit")
    assert daemon.stop() == os.EX_OSERR and daemon.log().count("the daemon must restart") == 1


@pytest.mark.slow
@each_loss
def test_a_daemon_that_loses_the_runtime_folder_exits_and_the_next_obeys_a_later_hold(machine, lose):
    daemon = machine.serve(light())
    with suspended(daemon):
        lose(machine.runtime_dir)
        assert "the daemon has lost its runtime folder" in machine.run("hold", "job").stderr
        said = machine.run("serve", *ANY_PORT, "--state-dir", machine.folder / "other", status=os.EX_OSERR)
        assert "a daemon is running from" in said.stderr
    wait_for_exit(daemon)
    machine.serve()
    assert machine.report("trigger", "quick", status=3)["driver_error"]["reason"] == "held"
    assert machine.driver_events() == []


def test_a_deleted_socket_ends_the_daemon_and_no_hold(machine):
    daemon = machine.serve(light())
    hold(machine, "job")
    (machine.runtime_dir / "control.sock").unlink()
    wait_for_exit(daemon)
    machine.serve()
    assert held_names(machine) == ["job"]


@pytest.mark.slow
def test_a_parent_folder_that_is_moved_ends_the_daemon(machine):
    machine.runtime_dir /= "inner"
    daemon = machine.serve(light())
    move_away(machine.runtime_dir.parent)
    wait_for_exit(daemon)


@pytest.mark.slow
@each_loss
def test_under_a_lost_hold_no_round_runs_and_the_exit_waits_for_its_end(machine, lose):
    machine.simulate({"count": 2})
    daemon = machine.serve(light({"every": "1s"}))
    daemon.wait_for(lambda s: s.total("probe_runs_total", outcome="ok"))
    until = time.time() + 4
    hold(machine, "job", "--gpu", 0, "--for", "4s")
    assert held_names(machine) == ["job"]
    lose(machine.runtime_dir)
    wait_for(lambda: 'lose holds such as "job"' in daemon.log(), "the complaint")
    # It returns once the last worker has left.
    hold(machine, "later")
    machine.run("release", "later")
    calls = len(machine.driver_events())
    assert daemon.scrape().total("gpu_held") == 1
    wait_for_exit(daemon)
    assert time.time() >= until and len(machine.driver_events()) == calls


def test_a_folder_that_is_moved_back_is_used_again(machine):
    daemon = machine.serve(light())
    hold(machine, "job")
    assert held_names(machine) == ["job"]
    move_away(machine.runtime_dir)
    wait_for(lambda: "no round runs" in daemon.log(), "the complaint")
    machine.runtime_dir.with_name("moved").rename(machine.runtime_dir)
    machine.run("release", "job")
    assert quick_round(machine) == ["ok"]


@pytest.mark.parametrize("lose", [shutil.rmtree, move_away, delete_locks],
                         ids=["deleted", "moved", "no locks"])
@pytest.mark.parametrize("command", [("serve", *ANY_PORT),
                                     ("check", "endless", "--timeout", "1h", "--ignore-holds")],
                         ids=["daemon", "check"])
def test_a_hold_waits_for_a_worker_whose_lock_is_lost(machine, command, lose):
    # It heeds no request to stop, so it stays for 0.6 s, until it is killed.
    machine.simulate({"faults": {"cuCtxSynchronize": "hang"}})
    machine.configure(light({"every": "1h", "timeout": "1h"}))
    machine.start(*command)
    [worker] = machine.wait_for_events("fault")
    lose(machine.runtime_dir)
    hold(machine, "job", "--gpu", 0)
    assert not is_alive(worker.pid)


def test_a_check_that_loses_the_folder_stops_and_is_no_pass(machine):
    machine.simulate(SLOW)
    machine.configure(light())
    check = machine.start("check", "endless", "--timeout", "1h")
    machine.wait_for_events("context_made")
    move_away(machine.runtime_dir)
    status, output = finish(check)
    assert status == 3 and "was deleted or moved" in output


def test_a_stuck_worker_keeps_its_card_without_its_daemon_and_its_folder(machine):
    machine.simulate({"faults": {"cuCtxSynchronize": "wedge"}})
    daemon = machine.serve(light({"every": "1h", "timeout": "1h"}))
    machine.wait_for_events("fault")
    daemon.stop()
    shutil.rmtree(machine.runtime_dir)
    assert "stuck" in machine.run("hold", "reset", status=os.EX_TEMPFAIL).stderr
    machine.run("release", "reset")
    assert endings(checked(machine)) == ["stuck"]
    assert len(machine.driver_events("context_made")) == 1

    machine.simulate({})
    wait_for(lambda: endings(checked(machine)) == ["ok"], "the card to be free")


def test_a_hold_without_flags_finds_the_daemon_that_lost_the_systems_folder(machine):
    def inside(*words):
        return subprocess.run(["nsenter", f"--target={daemon.process.pid}", "--user", "--mount",
                               "--preserve-credentials", *words],
                              env=machine.env, capture_output=True, text=True)

    private_run = [*SmallDisk.UNSHARE, "sh", "-c", 'mount -n -t tmpfs none /run && exec "$@"', "sh"]
    if subprocess.run([*private_run, "true"], capture_output=True).returncode:
        pytest.skip("this user may not mount in a namespace of its own")
    machine.runtime_dir = "/run/memsonde"
    machine.env["XDG_RUNTIME_DIR"] = str(machine.folder)
    daemon = machine.serve(light(), wrapper=private_run)
    with suspended(daemon):
        assert inside("mv", "/run/memsonde", "/run/moved").returncode == 0
        assert inside(machine.binary, "hold", "job").returncode == 0
        assert inside("test", "-f", "/run/memsonde/job.hold").returncode == 0
    wait_for_exit(daemon)
