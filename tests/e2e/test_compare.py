"""`compare`: what it finds in a fleet. test_compare_input.py has the ways in which reports reach it."""
import html.parser
import json
import re
import statistics

import pytest

from harness import ROOT
from harness.fleet import LATER, PEAK, READ, bandwidth, dram, gpu, operations, report, run, text_of
from harness.reports import findings, on_demand, trigger

H100 = "NVIDIA H100 80GB HBM3"
HOSTILE = "<script>alert('&')</script>\x1b[2J\n\u202e\"`<img src=//x>`"


def write(machine, *reports):
    path = machine.folder / "reports.json"
    path.write_text(text_of(*reports))
    return path


def compare(machine, *reports, status=0, flags=()):
    return machine.report("compare", write(machine, *reports), *flags, status=status)


def printed(machine, *reports, status, flags=()):
    """With each run of blanks and line ends as one blank."""
    return " ".join(machine.run("compare", write(machine, *reports), *flags, status=status).stdout.split())


def serials(gpus):
    return [each["serial"] for each in gpus]


def troubles(answer):
    return {each["hostname"]: each["trouble"] for each in answer["machines_in_trouble"]}


def results(answer):
    return [(each["hostname"], each["result"]) for each in answer["machines"]]


def finding(name, probe="dram", action="reset", message="Words."):
    return {"finding": name, "probe": probe, "action": action, "message": message}


def skipped(reason="busy"):
    return gpu(health="unknown", obstacle={"reason": reason, "message": "no"})


def normal_speeds(spread, count=64):
    return [statistics.NormalDist(1, spread).inv_cdf((i + 0.5) / count) for i in range(count)]


def test_real_reports_of_check_and_status_show_a_card_that_its_peers_pass(machine, plain_build):
    machine.simulate({"count": 2}, {"dram": 0.97, "vbios": "96.00.00.00.02", "link": {"width": 8}})
    checked = machine.report("check", "dram", "latency", "pcie", status=0)
    assert findings(checked) == [set(), set(), set()]
    machine.simulate({"uuid": "GPU-00000000-0000-0000-0000-0000000000aa", "serial": "77"})
    machine.serve(on_demand("dram"))
    trigger(machine, "dram", status=0)
    answer = compare(machine, checked, {**machine.report("status"), "hostname": "other", "gpus_expected": 1},
                     status=1)

    [group], [outlier] = answer["groups"], answer["outliers"]
    assert [(each["method"], each["gpus"]) for each in group["readings"]] == (
        3 * [("dram/1", 4)] + 3 * [("latency/1", 3)] + 2 * [("pcie/1", 3)])
    assert (outlier["hostname"], outlier["serial"]) == (checked["hostname"], checked["gpus"][2]["serial"])
    assert [each["ratio"] for each in outlier["readings"]] == pytest.approx(3 * [0.97], abs=0.003)
    assert outlier["differences"] == {"vbios": {"value": "96.00.00.00.02", "usual": "96.00.00.00.01"},
                                      "link": {"value": "PCIe 5 x8", "usual": "PCIe 5 x16"}}
    assert answer["with_findings"][0]["hints"][0]["hint"] == "narrow_link"


def test_a_report_of_the_first_release_is_the_before_of_a_new_one(machine):
    old = json.loads((ROOT / "tests/fuzz/corpus/compare/release-0.1.0.json").read_text())
    assert {each["method"] for each in compare(machine, old)["groups"][0]["readings"]} == {
        "dram/1", "l1/1", "latency/1", "pcie/1"}
    machine.simulate({"dram": 0.96})
    new = {**machine.report("check", "dram"), "time": "2100-01-01T00:00:00.000Z"}
    [change] = compare(machine, new, old, status=1)["changes"]
    assert change["slowed"] and change["readings"][0]["ratio"] == pytest.approx(0.96, abs=0.003)
    assert change["differences"]["version"] == {"before": "0.1.0", "after": new["version"]}


def test_two_cards_are_enough_and_the_limit_is_two_percent(machine):
    compare(machine, report("a", 1), report("b", 0.981))
    [outlier] = compare(machine, report("a", 1), report("b", 0.979), status=1)["outliers"]
    assert (outlier["serial"], outlier["loss"]) == ("b-0", pytest.approx(0.021))


def test_a_large_fleet_is_not_measured_by_its_luckiest_card(machine):
    answer = compare(machine, report("a", 1.03, *normal_speeds(0.003, 200)), report("b", 0.975), status=1,
                     flags=["--expect-gpus=1"])
    assert serials(answer["outliers"]) == ["b-0"]
    assert answer["groups"][0]["readings"][0]["spread"] == pytest.approx(0.003, rel=0.15)


def test_neither_a_card_without_ecc_nor_a_reading_above_its_baseline_is_the_reference(machine):
    lucky = run("dram/1", {**bandwidth("dram", 1.03 * READ), "baseline_ratio": 1.03})
    compare(machine, report("a", 1, 1, gpu(dram(1.2), ecc={"enabled": False}), gpu(lucky)))


def test_the_loss_is_that_of_the_least_affected_operation_or_of_one_that_is_far_out(machine):
    fast_reader, fast_copier = (0.975, 0.979, 0.887), (0.959, 0.978, 0.891)
    cards = [fast_reader, fast_copier, (0.945, 0.978, 0.891), [0.97 * share for share in fast_reader],
             [0.97 * share for share in fast_copier], (0.975, 0.93, 0.887)]
    answer = compare(machine, report("a", *(gpu(operations(*card)) for card in cards)), status=1)
    assert [(each["serial"], round(each["loss"], 3), [slow["labels"]["op"] for slow in each["readings"]])
            for each in answer["outliers"]] == [
        ("a-3", 0.03, ["read", "write", "copy"]), ("a-4", 0.03, ["read", "write", "copy"]),
        ("a-5", 0.05, ["write"])]


def test_one_slow_machine_of_two_is_named_as_a_whole(machine):
    speeds = normal_speeds(0.001, 8)
    fleet = report("good", *speeds), report("bad", *(0.967 * each for each in speeds), driver_version="570.1")
    answer = compare(machine, *fleet, status=1)
    assert answer["slow_machines"] == [{
        "hostname": "bad", "model": "H100", "gpus": 8, "outliers": 8,
        "differences": {"driver_version": {"value": "570.1", "usual": "580.95"}}}]
    said = printed(machine, *fleet, status=1)
    assert "bad: 8 of its 8 GPUs are slow" in said and "driver 570.1 (usual: 580.95)" in said
    assert "serial bad-7" in said and said.endswith("degraded: 1 slow machine; 8 GPUs healthy")


def supplied(nvlinks=18, watts=700, generation=5, width=16):
    return gpu(dram(), run("pcie/1", bandwidth("host", 54e9, link_generation=generation, link_width=width)),
               wear={"nvlinks_active": nvlinks, "power_limit_milliwatts": watts * 1000})


@pytest.mark.parametrize("lack, name, words", [
    ({"nvlinks": 12}, "few_nvlinks", "It has 12, where most cards of its model have 18."),
    ({"nvlinks": 0}, "few_nvlinks", "has 0,"), ({"watts": 500}, "low_power_limit", "has 500 W,"),
    ({"generation": 4}, "narrow_link", "PCIe 4 x16,"), ({"width": 8}, "narrow_link", "PCIe 5 x8,")])
def test_a_machine_whose_cards_all_have_less_than_three_quarters_of_the_fleet_fails(
        machine, lack, name, words):
    usual, poor = [report(f"n{number}", supplied(), supplied()) for number in range(3)], supplied(**lack)
    answer = compare(machine, *usual, report("poor", poor, poor), status=1)
    assert [each["reason"] for each in answer["machines"] if each["result"] != "pass"] == [
        f"GPU 0 has {name}."]
    assert [words in each["findings"][0]["message"] for each in answer["with_findings"]] == [True, True]
    compare(machine, *usual[:2], report("poor", poor, poor))
    compare(machine, *usual, report("poor", poor, poor, acceptance={"ignored": ["worn", name]}))
    compare(machine, *usual, report("uneven", supplied(), poor))


def test_more_than_is_usual_or_an_unknown_amount_fails_nothing(machine):
    compare(machine, *(report(f"n{number}", supplied(watts=500)) for number in range(9)),
            report("rich", supplied()), report("silent", supplied(nvlinks=None, watts=495)))


def test_a_real_report_shows_what_a_machine_gives_its_cards(machine, plain_build):
    def checked(name, **fields):
        machine.simulate({"nvlink": "counted", "uuid": f"GPU-{name * 8}-0000-0000-0000-000000000000",
                          **fields})
        return {**machine.report("check", "dram", "pcie"), "hostname": name}
    poor = checked("d", nvlinks_down=2, power_limit_watts=500, link={"generation": 4})
    [found] = compare(machine, *map(checked, "abc"), poor, status=1)["with_findings"]
    assert [each["finding"] for each in found["findings"]] == [
        "few_nvlinks", "low_power_limit", "narrow_link"]


def test_a_slow_majority_is_named(machine, plain_build):
    machine.simulate({"count": 2, "name": H100}, {"count": 3, "name": H100, "dram": 0.97})
    checked = machine.report("check", "dram")
    answer = compare(machine, checked, status=1)
    assert [each["index"] for each in answer["outliers"]] == [2, 3, 4] and answer["floor_config"] is None
    answer = compare(machine, report("good", *8 * [1]), *(report(f"n{i}", *8 * [0.97]) for i in range(35)),
                     status=1)
    assert len(answer["slow_machines"]) == 35


@pytest.mark.parametrize("card, floor", [
    (gpu(dram(), model=H100), 0.945),
    (gpu(dram(0.97), model=H100), None),
    (gpu(dram(), model=H100, floor_kind="configured"), None),
    (gpu(dram(0.9), model="with HBM"), 0.85),
    (gpu(dram(0.84), model="with HBM"), None),
    (gpu(dram(0.84 / 4, peak_mhz=9000), model="with GDDR", dram_peak_bytes_per_second=PEAK / 4), 0.79)])
def test_no_suggestion_lowers_a_floor(machine, card, floor):
    assert compare(machine, report("a", *3 * [card]))["groups"][0]["suggested_floor"] == floor


def test_only_rare_differences_set_an_outlier_apart(machine):
    slow = gpu(dram(0.9, memory_mhz=2350, sm_mhz=1965), ecc={"enabled": False}, vbios="96.00.02")
    answer = compare(machine, report("a", 1, 1, 1, gpu(dram(), vbios="96.00.02"), slow), status=1)
    assert answer["outliers"][0]["differences"] == {
        "memory_clock": {"value": "2350 MHz", "usual": "2619 MHz"},
        "ecc_mode": {"value": "off", "usual": "on"}}


def test_only_like_gpus_and_like_readings_are_compared(machine):
    def instance(number, speed):
        return gpu(dram(speed), uuid="GPU-cut", index=6,
                   mig={"uuid": f"MIG-{number}", "instance_id": number, "profile": "1g.10gb"})
    answer = compare(machine, report(
        "a", 1, gpu(dram(1, "dram/1 passes=3")), gpu(dram(), dram(0.3, "dram/1 order=scattered")),
        gpu(dram(0.5, "dram/2")), gpu(dram(0.6), model="A100"),
        gpu(dram(0.7, quiet=False, load="busy", time=LATER), dram()),
        instance(1, 0.12), instance(2, 0.12), instance(3, 0.06)))
    assert [(group["model"], group["mig_profile"], each["method"], each["gpus"], each["limit"])
            for group in answer["groups"] for each in group["readings"]] == [
        ("H100", None, "dram/1", 4, 0.02), ("H100", None, "dram/1 order=scattered", 1, None),
        ("H100", None, "dram/2", 1, None), ("A100", None, "dram/1", 1, None),
        ("H100", "1g.10gb", "dram/1", 3, None)]


def test_cards_of_one_name_are_grouped_by_their_peak_clock_and_not_by_their_peak(machine):
    faster = gpu(dram(1.05, peak_mhz=2800), dram_peak_bytes_per_second=PEAK * 2800 / 2619)
    answer = compare(machine, report("fast", faster, faster), report("a", 1, 1), report("b", 1, 1))
    assert [(each["peak_memory_clock_hertz"], each["gpus"], each["suggested_floor"])
            for each in answer["groups"]] == [(2800e6, 2, 0.935), (2619e6, 4, None)]
    other_driver = gpu(dram(0.97), dram_peak_bytes_per_second=PEAK * 7680 / 8192)
    answer = compare(machine, report("fast", faster), report("a", 1, 1), report("b", 1, other_driver),
                     report("c", gpu(dram(peak_mhz=None)), gpu(dram(0.97, peak_mhz=None))), status=2)
    assert serials(answer["outliers"]) == ["b-1", "c-1"] and troubles(answer) == {"fast": "fewer_than_usual"}


@pytest.mark.parametrize("others", ["a", "abc"])
def test_a_card_with_a_lower_peak_clock_than_most_is_judged_with_them(machine, others):
    slower = gpu(dram(0.84, peak_mhz=2200), dram_peak_bytes_per_second=PEAK * 2200 / 2619)
    answer = compare(machine, report("0", slower), *(report(name, 1) for name in others), status=1)
    assert serials(answer["outliers"]) == ["0-0"]


def test_caches_and_links_may_differ_as_much_as_peers_may_and_by_their_clock(machine):
    def card(l2=1, host=1, l1=1, clock=1, latency=1):
        return gpu(run("l2/1", bandwidth("l2", 8e12 * l2 * clock), sm_mhz=1980 * clock),
                   run("l1/1", bandwidth("l1", 33e12 * l1 * clock, bytes_per_cycle_per_sm=127 * l1)),
                   run("latency/1", {"metric": "latency_seconds", "labels": {"memory": "dram"},
                                     "value": 354e-9 * latency, "details": {"cycles": 700 * latency}}),
                   run("pcie/1", bandwidth("host", 54e9 * host)))
    healthy = card(l2=0.94, host=0.45), card(clock=0.7), card(latency=0.9)
    slow = card(l2=0.8), card(host=0.25), card(l1=0.9), card(latency=1.5)
    answer = compare(machine, report("a", *slow, *healthy, *20 * [card()]), status=1)
    assert [(each["serial"], *(reading["method"] for reading in each["readings"]))
            for each in answer["outliers"]] == [("a-0", "l2/1"), ("a-1", "pcie/1"), ("a-2", "l1/1"),
                                                ("a-3", "latency/1")]


@pytest.mark.parametrize("unmeasured, cause", [
    (gpu(health="unknown", obstacle={"reason": "busy", "message": "it has a job"}), "it has a job (busy)"),
    (gpu(), "has no speed"),
    (gpu(run("l2/1", bandwidth("l2", 8e12))), "no speed of the DRAM"),
    (gpu(dram(), health="a later word"), "health is unknown"),
    (gpu(uuid=None, serial="a-3", model=None, health="unknown"), "has no speed")])
def test_a_gpu_that_was_not_measured_does_not_pass(machine, unmeasured, cause):
    [found] = compare(machine, report("a", 1, 1, 1, unmeasured), status=3)["not_measured"]
    assert found["serial"] == "a-3" and cause in found["message"]


@pytest.mark.parametrize("fields", [{"quiet": False}, {}], ids=["with quiet", "of 0.1.0"])
def test_a_healthy_gpu_beside_steady_traffic_is_only_left_out(machine, fields):
    beside_job = {key: value for key, value in dram(0.9, load="busy").items() if key != "quiet"}
    said = printed(machine, report("a", 1, 1, gpu({**beside_job, **fields})), status=0, flags=["--brief"])
    assert said == "healthy: 3 GPUs, but 1 of them not compared with others"


def test_a_gpu_that_was_skipped_is_listed_with_its_reason(machine):
    assert "a GPU 0, serial a-0: no (busy) a GPU 1, serial a-1: no (held)" in printed(
        machine, report("a", skipped("busy"), skipped("held")), status=3)


def test_findings_fail_as_in_check_and_hints_do_not(machine):
    worn = gpu(dram(), hints=[{"hint": "worn", "action": "watch", "message": "12 rows."}])
    wrong = gpu(dram(), health="faulty",
                findings=[{"finding": "data_errors", "probe": "sweep", "message": "Bad."}])
    assert "Hint worn: 12 rows. Action: watch." in printed(machine, report("a", worn), status=0)
    assert "a GPU 2, serial a-2: faulty data_errors in sweep: Bad." in printed(
        machine, report("a", 1, 0.9, wrong), status=2)


def test_a_finding_or_an_action_of_a_later_version_is_serious_text(machine):
    later = gpu(dram(), findings=[finding("ecc_corrections", action="watch"),
                                  finding("newly_known", None, "call_the_vendor")])
    said = printed(machine, report("a", gpu(dram(), findings=later["findings"][1:])), report("b", later),
                   status=1)
    assert "a fail GPU 0 has newly_known. b fail GPU 0 has newly_known." in said
    assert "newly_known: Words. Action: call_the_vendor." in said


def test_a_slow_card_is_one_entry(machine):
    slow = gpu(dram(0.9), health="degraded", findings=[
        finding(name, probe) for name in ("below_floor", "below_peers") for probe in ("dram", "sweep")])
    said = printed(machine, report("a", 1, 1, 1), report("a", 1, 1, slow, time=LATER), status=1)
    assert said.count("serial a-2") == said.count("Words.") == 1
    assert "also shows as below_floor in sweep, below_peers in dram, below_peers in sweep." in said
    assert said.endswith("degraded: 1 outlier; 2 GPUs healthy")


def test_wrong_data_in_several_probes_is_one_fault(machine):
    wrong = gpu(dram(), health="faulty", findings=[finding("data_errors", probe) for probe in ("hot", "l2")])
    said = printed(machine, report("a", wrong), status=2)
    assert said.count("Words.") == 1 and "This fault also shows as data_errors in l2." in said


WRONG_DATA = gpu(dram(0.95), health="faulty",
                 findings=[finding("below_peers"), finding("data_errors", "sweep")])
DELIVERY = [report("n1", 1, 1), report("n2", 1, 0.97), report("n3", 1, skipped()), report("n4", 1, 0.9),
            report("n5", 1, skipped("crash")), report("n7", 1, WRONG_DATA), report("n8", 0.96, 0.96),
            report("n9", 1, gpu(dram(), health="degraded", findings=[finding("ecc_corrections")])),
            report("n10", 1, gpus_listed=2)]


def test_the_output_starts_with_the_machines_worst_first(machine):
    path = machine.folder / "fleet.html"
    said = machine.run("compare", write(machine, *DELIVERY), "--expect-hosts=n[1-10]", "--html", path,
                       status=2).stdout
    assert said.startswith("""\
machine  result    reason
n7       fail      GPU 1 has data_errors in sweep.
n9       fail      GPU 1 has ecc_corrections in dram.
n4       fail      GPU 1 is 10.0% slow in DRAM read.
n8       fail      2 of its 2 GPUs are about 4.0% slow.
n2       fail      GPU 1 is 3.0% slow in DRAM read.
n5       fail      GPU 1 was not measured: no (crash).
n6       fail      It did not answer.
n3       untested  GPU 1 was not measured: no (busy).
n10      untested  Its reports have only 1 of its 2 cards.""")
    assert "\nn1       pass      2 GPUs are healthy.\n" in said
    for text in said, Page(path.read_text()).text:
        places = [text.index(words) for words in (
            "It did not answer", "data_errors in sweep:", "below_peers in dram:", "serial n9-1",
            "serial n8-0", "serial n4-1", "serial n2-1")]
        assert places == sorted(places)


def test_the_failed_hosts_leave_out_machines_that_were_only_skipped(machine):
    def failed(*reports, status, flags=()):
        return machine.run("compare", write(machine, *reports), "--failed-hosts", *flags, status=status)
    assert failed(*DELIVERY, status=2, flags=["--expect-hosts=n[1-10]"]).stdout == "n7,n9,n4,n8,n2,n5,n6\n"
    assert failed(DELIVERY[0], DELIVERY[2], status=3).stdout == ""
    odd = failed(DELIVERY[0], {**DELIVERY[1], "hostname": "n2 state=down"}, status=1)
    assert odd.stdout == "" and "no host name" in odd.stderr
    assert "choose one of" in failed(*DELIVERY, status=64, flags=["--json"]).stderr


def test_a_long_table_only_counts_the_last_machines_that_passed(machine):
    fleet = [report(f"n{number}", 1 if number < 30 else 0.9) for number in range(100)]
    assert "n99 fail GPU 0 is 10.0% slow in DRAM read. 30 more machines passed." in printed(
        machine, *fleet, status=1)


@pytest.mark.parametrize("hosts, silent", [
    ("gpu[08-10]", ["gpu09"]), ("gpu08 gpu10\nlogin,", ["login"]),
    ("r[1-2]n[1,3-4],gpu[08,10]", ["r1n1", "r1n3", "r1n4", "r2n1", "r2n3", "r2n4"])])
def test_a_list_of_hosts_names_those_that_did_not_answer(machine, hosts, silent):
    answer = compare(machine, {**report("a", 1), "hostname": "gpu08.example.org"}, report("gpu10", 1),
                     status=3, flags=["--expect-hosts", hosts])
    assert results(answer) == [(name, "fail") for name in silent] + [("gpu08", "pass"), ("gpu10", "pass")]
    assert troubles(answer) == dict.fromkeys(silent, "no_report")


def test_a_count_of_hosts_finds_one_that_did_not_answer(machine):
    fleet = [report(f"node{number:02}", 1) for number in range(1, 37) if number != 9]
    assert compare(machine, *fleet, flags=["--expect-hosts=35"])["unnamed_machine_count"] == 0
    assert compare(machine, *fleet, flags=["--expect-hosts=36"], status=3)["unnamed_machine_count"] == 1
    assert "1 of the 36 machines did not answer. To name them, give --expect-hosts the list" in printed(
        machine, *fleet, flags=["--expect-hosts=36"], status=3)


@pytest.mark.parametrize("hosts",
                         ["0", "65537", ",", "n[1-", "n[3-1]", "n[a]", "n[]", "a/b", "n[1-999][1-999]"])
def test_hosts_that_make_no_sense_are_refused(machine, hosts):
    assert "--expect-hosts: " in machine.run("compare", "-", "--expect-hosts", hosts, status=64).stderr


def test_machines_that_are_short_of_cards(machine):
    whole = [report(f"whole{number}", 1, 1, 1, 1) for number in range(5)]
    small = report("small", 1, 1, gpus_expected=2)
    dead = report("dead", gpus_listed=None, health="unknown",
                  driver_error={"reason": "no_driver", "message": "x"})
    fleet = *whole, small, dead, report("short", 1, 1, 1), report("narrowed", 1, gpus_listed=4)
    assert troubles(compare(machine, *fleet, report("told", 1, 1, 1, 1, gpus_expected=8), status=2)) == {
        "dead": "driver_error", "narrowed": "not_reported", "short": "fewer_than_usual",
        "told": "fewer_than_expected"}
    assert troubles(compare(machine, *fleet, flags=["--expect-gpus=2"], status=3)) == {
        "dead": "driver_error", "narrowed": "not_reported"}
    assert troubles(compare(machine, whole[0], flags=["--expect-gpus=5"], status=2))


def test_a_daemon_that_has_not_counted_its_cards_yet_is_not_short_of_them(machine):
    restarted = [report(f"new{number}", 1, 1, gpus_listed=None, gpus_expected=2) for number in range(4)]
    assert troubles(compare(machine, *restarted)) == {}
    fleet = *restarted, report("a", 1, 1), report("b", 1, 1), report("half", 1, gpus_listed=None)
    assert troubles(compare(machine, *fleet, status=3)) == {"half": "not_reported"}
    emptied = report("emptied", 1, 1, gpus_listed=0, gpus_expected=2)
    assert troubles(compare(machine, emptied, status=2)) == {"emptied": "fewer_than_expected"}


@pytest.mark.parametrize("usual, status, expected", [
    (1, 0, {}), (2, 2, {"single": "fewer_than_usual"})])
def test_machines_that_have_not_counted_their_cards_count_towards_the_usual_number(
        machine, usual, status, expected):
    restarted = [report(f"new{number}", *[1] * usual, gpus_listed=None) for number in range(7)]
    counted = [report(f"pair{number}", 1, 1) for number in range(2 if usual == 1 else 0)]
    assert troubles(compare(machine, *restarted, *counted, report("single", 1), status=status)) == expected


def test_machines_that_share_a_name_do_not_add_up_to_the_usual_number(machine):
    namesakes = [{**report(f"n{number}", 1, 1, gpus_listed=None), "hostname": "localhost"}
                 for number in range(3)]
    assert troubles(compare(machine, *namesakes, report("a", 1, 1), status=0)) == {}


def test_a_report_for_each_gpu_of_one_machine_does_not_hide_a_machine_that_is_short(machine):
    whole = report("split", 1, 1, 1, gpus_listed=None)
    parts = [{**whole, "gpus": [each]} for each in whole["gpus"]]
    fleet = *parts, report("a", 1, 1, 1), report("b", 1, 1, 1), report("short", 1, 1)
    assert troubles(compare(machine, *fleet, status=2)) == {"short": "fewer_than_usual"}


def test_a_machine_whose_gpus_have_all_moved_does_not_pass(machine):
    before = report("a", 1, gpus_listed=None)
    after = {**report("a", 1, 1, time=LATER), "hostname": "b"}
    assert "a untested Its GPUs are now in other machines." in printed(machine, before, after, status=3)


def test_a_report_that_fails_for_a_reason_of_its_own_does_not_pass(machine):
    assert troubles(compare(machine, report("a", 1, health="degraded"), status=1)) == {"a": "own_verdict"}


def test_a_report_for_each_gpu_makes_one_whole_machine(machine):
    whole = report("a", 1, 1, 1)
    answer = compare(machine, *({**whole, "gpus": [each]} for each in whole["gpus"]))
    assert (answer["machine_count"], answer["gpu_count"]) == (1, 3)


def test_machines_of_one_name_hide_nothing(machine):
    first = {**report("a", 1, 1, 0.9, gpus_expected=4), "hostname": "localhost"}
    answer = compare(machine, first, {**report("b", 1, 1, 1, time=LATER), "hostname": "localhost"}, status=2)
    assert serials(answer["outliers"]) == ["a-2"] and troubles(answer) == {"localhost": "fewer_than_expected"}


def test_the_newest_report_counts_and_the_oldest_is_the_before(machine):
    before = report("a", 1, 1, 0.9, gpus_expected=4, health="faulty")
    after = report("a", 1, 1, 1, 1, time=LATER, driver_version="590.1")
    answer = compare(machine, after, before, after)
    assert (answer["gpu_count"], answer["outliers"]) == (4, [])
    assert serials(answer["changes"]) == ["a-0", "a-1", "a-2"]
    assert answer["changes"][2]["readings"][0]["before"] == pytest.approx(0.9 * READ)
    said = printed(machine, after, before, status=0)
    assert "was 2911 GB/s, and is now 3235 GB/s (+11.1% in speed)" in said
    assert "driver from 580.95 to 590.1" in said


def test_a_missing_card_stays_missing_after_a_test_of_another(machine):
    def later(*gpus, **fields):
        return report("a", *gpus, time=LATER, **fields)
    lacking = report("a", 1, 1, health="faulty", acceptance={"missing_cards": ["00000000:3B:00.0"]})
    rebooting = report("a", time="2026-12-01T12:00:00Z", gpus_listed=None)
    for reports in [lacking], [later(1, gpus_listed=2), lacking], [lacking, rebooting, later(1, 1)]:
        [found] = compare(machine, *reports, status=2)["machines"]
        assert found["reason"] == (
            "It has 2 cards. The PCI bus has a GPU that the driver lacks, at 00000000:3B:00.0.")
    for mended in later(1, 1, 1), later(1, 1, acceptance={"missing_cards": []}), later(1, 1, gpus_expected=2):
        compare(machine, lacking, mended)
    short = report("a", 1, 1, health="faulty", gpus_expected=3)
    for earlier in lacking, short:
        compare(machine, earlier, later(gpu(dram(), uuid="GPU-new", index=2), gpus_listed=3))
    assert troubles(compare(machine, short, later(1, gpus_listed=2), status=2)) == {
        "a": "fewer_than_expected"}


def test_a_card_is_retired_when_another_has_its_address(machine):
    def card(uuid, slot, **fields):
        return gpu(dram(), uuid=f"GPU-{uuid}", index=slot, pci_bus_id=f"00000000:1{slot}:00.0", **fields)
    old = report("a", card("bad", 0, health="faulty"), card("good", 1), health="faulty")
    for new in (report("a", card("new", 0), card("good", 1), time=LATER),
                report("a", card("new", 0), time=LATER, gpus_listed=2)):
        retest = report("a", card("bad", 0, health="faulty"), time="2026-12-01T12:00:00Z", gpus_listed=2)
        assert compare(machine, new, old)["gpu_count"] == compare(machine, old, retest, new)["gpu_count"] == 2
    compare(machine, old, report("a", card("good", 1), time=LATER, gpus_listed=2), status=2)
    compare(machine, old, report("b", card("new", 0), time=LATER, gpus_listed=2), status=2)
    # These may be two machines with one host name, until the name is known to be one machine's.
    all_new = report("a", card("new", 0), card("newer", 1), time=LATER)
    compare(machine, old, all_new, status=2)
    compare(machine, old, all_new, flags=["--expect-hosts=a"])


def test_a_fleet_that_has_slowed_as_a_whole_does_not_pass(machine):
    said = printed(machine, report("a", *12 * [1]), report("a", 0.99, *11 * [0.975], time=LATER), status=1)
    assert "Slow GPUs a GPU 1, serial a-1: degraded DRAM read was" in said
    assert "degraded: 11 GPUs slower than before;" in said


def test_many_gpus_that_have_not_changed_are_only_counted(machine):
    said = printed(machine, report("a", *9 * [1]), report("a", *9 * [0.99], time=LATER), status=0)
    assert "9 GPUs: the same speed and verdict as before" in said and "serial" not in said


def test_the_suggested_floors_pass_the_healthy_cards_and_fail_a_slow_one(machine, plain_build):
    machine.simulate({"count": 3, "name": 'Odd: "H100" \\ #1'})
    others = [report(f"other{number}", *3 * [gpu(dram(), model=model)])
              for number, model in enumerate(["Default", "<<", "h100", "H100", "\ufffe"])]
    reports = write(machine, machine.report("check", "dram"), *others)
    config = machine.run("compare", reports, "--floors").stdout
    assert config.endswith('    "Odd: \\"H100\\" \\\\ #1": 94.5%\n    "h100": 94.5%\n')
    assert config.endswith(machine.report("compare", reports)["floor_config"])

    machine.configure(config)
    machine.simulate({"name": 'Odd: "H100" \\ #1'}, {"name": 'Odd: "H100" \\ #1', "dram": 0.97})
    assert findings(machine.report("check", "dram", status=1)) == [set(), {"below_floor"}]


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_page_has_each_groups_distribution(machine):
    path = machine.folder / "fleet.html"
    compare(machine, report("a", *normal_speeds(0.002), 0.95, *3 * [gpu(dram(), model="A100")]), status=1,
            flags=["--html", path])
    page = Page(path.read_text())
    assert [tag for tag, _ in page.tags].count("svg") == 2 and "a GPU 64, serial a-64" in page.text
    assert sum(tag == "rect" and given["class"] == "faulty" for tag, given in page.tags) == 1
    assert sum(map(int, re.findall(r"(\d+) GPUs? at ", page.text))) == 68


def test_the_page_overwrites_only_a_page(machine):
    reports, path = write(machine, report("a", 1)), machine.folder / "fleet.html"
    for _ in range(2):
        machine.run("compare", "--html", path, reports)
    assert "not an HTML page" in machine.run("compare", "--html", reports, reports, status=64).stderr
    assert "can't write" in machine.run("compare", "--html", path / "below", reports, status=73).stderr


def test_outside_text_stays_text(machine):
    sick = gpu(dram(0.5), dram(1, "dram/1 <script>"), serial="<script>", model="<script>",
               vbios="<img src=x>", health="faulty",
               findings=[dict.fromkeys(["finding", "probe", "action", "message"], HOSTILE)])
    path, reports = machine.folder / "fleet.html", machine.folder / HOSTILE.replace("/", "")
    reports.write_text(text_of(
        {**report("a", sick, *3 * [gpu(dram(), model="<script>", uuid=None)]), "hostname": HOSTILE},
        report("b", *3 * [gpu(dram(), model="<script>")]),
        report("c", gpu(dram(), serial=HOSTILE))) + HOSTILE)
    said = machine.run("compare", reports, "--html", path, status=2).stdout
    assert said.count("<script>alert") > 5 and all(line.isprintable() for line in said.split("\n"))
    page = Page(path.read_text())
    assert page.text.count("<script>alert('&')") > 5 and not {"script", "img"} & {tag for tag, _ in page.tags}
    assert [given["href"] for _, given in page.tags if {"href", "src"} & set(given)] == ["data:,"]
