#!/usr/bin/python3
"""One Prometheus, with the shipped rules, scrapes a synthetic fleet on loopback.

Each machine serves a copy of a real scrape of the daemon on simulated GPUs, with its own UUIDs and speeds.
Every second machine runs a job, and five GPUs are slow. Exits with 1 unless just those five alert, and the
rules take at most a second in all, or with --against, at most 20% more than the other revision's.
Needs `make all sim`. It takes 20 minutes, since the rules' waits are left as they are, and 6 GiB.
Prometheus times its rules by the wall clock, so run it on an idle machine.
"""

import argparse
import contextlib
import gzip
import http.server
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
GPUS_A_MACHINE = 8
PROBES = ["dram", "l2", "l1", "shared", "banks", "coalescing", "latency", "multiply", "pcie", "sram"]
SIMULATED_UUID = "GPU-00000000-"
HEALTHY_SPREAD = 0.0075  # either way
# Slow from their first day, in a way that only the fleet shows: (machine, GPU) to speed.
QUIETLY_SLOW = {(2, 0): 0.95, (3, 5): 0.95, (4, 7): 0.94}
# With a low memory clock, which their daemons find.
DEGRADED = {(0, 3), (5, 3)}
MACHINES_MIN = 6
# Two scrapes and evaluations to fill Prometheus, and the longest wait that should end in an alert.
WARM_UP_SECONDS = 180
WATCH_SECONDS = 17 * 60
LIMIT_SECONDS = 1.0
LIMIT_RATIO = 1.2
RULES = ["config/prometheus/rules/recording.yaml", "config/prometheus/rules/alerts.yaml"]
OTHER = "other_"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
DRAM_READING = re.compile(r'^(memsonde_bandwidth_(?:bytes_per_second|efficiency_ratio)\{gpu="(\d+)"'
                          r'.*probe="dram".*\}) (\S+)$', re.M)


def get(url: str) -> str:
    with DIRECT.open(url, timeout=120) as response:
        return str(response.read().decode())


@contextlib.contextmanager
def running(command: list[str], log: Path, ready: str) -> Iterator[re.Match[str]]:
    """Enters once the log matches `ready`."""
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while not (found := re.search(ready, log.read_text())):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} ended:\n{log.read_text()}")
                time.sleep(0.1)
            yield found
        finally:
            process.kill()


def real_scrape(gpus: list[dict[str, Any]], with_job: bool = False) -> str:
    """After every probe of the built-in config has run on these simulated GPUs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "scenario.yaml").write_text(json.dumps({"gpus": gpus}))
        (folder / "config.yaml").write_text(json.dumps({"guard": {"settle": 0}, "schedules": [
            {"name": "full", "probes": PROBES}, {"name": "beside", "probes": "dram", "when": "always"}]}))
        memsonde = [str(ROOT / "tests/sim/with"), f"{folder}/scenario.yaml", str(ROOT / "build/memsonde")]
        folders = [f"--state-dir={folder}/state", f"--runtime-dir={folder}/run"]
        serve = [*memsonde, "serve", *folders, f"--config={folder}/config.yaml",
                 "--web.listen-address=127.0.0.1:0"]
        with running(serve, folder / "log", r"listening on \S+:(\d+)/") as listening:
            def trigger(schedule: str) -> None:
                done = subprocess.run([*memsonde, "trigger", schedule, "--brief", *folders],
                                      capture_output=True, text=True)
                if done.returncode not in (0, 1):
                    sys.exit(f"the simulated GPUs were not measured:\n{done.stdout}{done.stderr}")

            trigger("full")
            if with_job:
                busy = [{**gpu, "processes": 1} for gpu in gpus]
                (folder / "scenario.yaml").write_text(json.dumps({"gpus": busy}))
                trigger("beside")
            return get(f"http://127.0.0.1:{listening[1]}/metrics")


def page_of(machine: int, scrape: str) -> bytes:
    chance = random.Random(machine)
    speeds = [QUIETLY_SLOW.get((machine, gpu), 1 + chance.uniform(-HEALTHY_SPREAD, HEALTHY_SPREAD))
              for gpu in range(GPUS_A_MACHINE)]
    text = DRAM_READING.sub(lambda line: f"{line[1]} {float(line[3]) * speeds[int(line[2])]}", scrape)
    return gzip.compress(text.replace(SIMULATED_UUID, f"GPU-{machine:08x}-").encode(), compresslevel=1)


def make_pages(machines: int) -> list[bytes]:
    models = [real_scrape([{"preset": preset, "count": GPUS_A_MACHINE}], with_job=preset == "h200")
              for preset in ("h100", "h200")]
    degraded = real_scrape([{"count": 3}, {"memory_clock_mhz": 1593}, {"count": 4}])
    return [page_of(machine, degraded if (machine, 3) in DEGRADED else models[machine % len(models)])
            for machine in range(machines)]


@contextlib.contextmanager
def serving(pages: list[bytes]) -> Iterator[int]:
    """Machine N is the path /N of the port that this yields."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(pages[int(self.path[1:])])

        def log_message(self, format: str, *args: Any) -> None:
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = len(pages)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port


def rules_of(revision: str) -> list[str]:
    """With other names for its groups, series and alerts, so that both sets run in turn on the same data."""
    return [re.sub(r"(?<=name: )(?=memsonde-)|(?<=alert: )|\b(?=\w+:memsonde_|memsonde:links)", OTHER,
                   subprocess.check_output(["git", "-C", ROOT, "show", f"{revision}:{path}"], text=True))
            for path in RULES]


@contextlib.contextmanager
def prometheus(port: int, machines: int, rules: list[str]) -> Iterator[str]:
    """Yields its address."""
    targets = [{"targets": [f"127.0.0.1:{port}"],
                "labels": {"instance": f"node{machine}", "__metrics_path__": f"/{machine}"}}
               for machine in range(machines)]
    config = {"global": {"scrape_interval": "1m", "evaluation_interval": "1m"},
              "rule_files": ["*.rules"],
              "scrape_configs": [{"job_name": "memsonde", "static_configs": targets}]}
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        address = f"127.0.0.1:{placeholder.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        for position, text in enumerate(rules):
            Path(folder, f"{position}.rules").write_text(text)
        command = ["prometheus", f"--config.file={folder}/config.yaml", f"--storage.tsdb.path={folder}/tsdb",
                   f"--web.listen-address={address}"]
        with running(command, Path(folder, "log"), "ready to receive web requests"):
            yield f"http://{address}"


def api(address: str, path: str, **parameters: str) -> Any:
    return json.loads(get(f"{address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"))["data"]


def number(address: str, query: str) -> float:
    return float(api(address, "query", query=query)["result"][0]["value"][1])


def time_rules(address: str) -> dict[str, list[float]]:
    """What each evaluation of each group took for each minute, by Prometheus's own account."""
    evaluations: dict[str, dict[str, float]] = {}
    deadline = time.monotonic() + WATCH_SECONDS
    while time.monotonic() < deadline:
        time.sleep(20)
        for group in api(address, "rules")["groups"]:
            if failed := [rule for rule in group["rules"] if rule["health"] == "err"]:
                sys.exit(f"{failed[0]['name']}: {failed[0]['lastError']}")
            each_minute = group["evaluationTime"] * 60 / group["interval"]
            evaluations.setdefault(group["name"], {})[group["lastEvaluation"]] = each_minute
    return {name: list(seconds.values()) for name, seconds in evaluations.items()}


def report_alerts(address: str) -> bool:
    """Pending ones count too, so that no false alert hides behind a long wait."""
    raised = sorted((alert["labels"]["alertname"], alert["labels"].get("instance", ""),
                     alert["labels"].get("gpu", ""), alert["state"])
                    for alert in api(address, "alerts")["alerts"]
                    if not alert["labels"]["alertname"].startswith(OTHER))
    for alert in raised[:20]:
        print("{} on {}, GPU {}: {}".format(*alert))
    kinds = {"MemsondeGpuBelowFleet": set(QUIETLY_SLOW), "MemsondeGpuDegraded": DEGRADED}
    return raised == sorted((name, f"node{machine}", str(gpu), "firing")
                            for name, gpus in kinds.items() for machine, gpu in gpus)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--machines", type=int, default=1250, help=f"each has {GPUS_A_MACHINE} GPUs")
    parser.add_argument("--against", metavar="REVISION", help="also time the rules of this git revision")
    arguments = parser.parse_args()
    machines = arguments.machines
    if machines < MACHINES_MIN:
        parser.error(f"the slow GPUs need at least {MACHINES_MIN} machines")

    rules = [(ROOT / path).read_text() for path in RULES]
    rules += rules_of(arguments.against) if arguments.against else []
    with serving(make_pages(machines)) as port, prometheus(port, machines, rules) as address:
        time.sleep(WARM_UP_SECONDS)
        timings = time_rules(address)
        compared = number(address, "count(gpu:memsonde_dram_read_efficiency:quiet "
                          "and on (model) model_op:memsonde_dram_bytes_per_second:fast)")
        resident = re.search(r"^process_resident_memory_bytes (\S+)", get(f"{address}/metrics"), re.M)
        print(f"{compared:.0f} synthetic GPUs, {number(address, 'sum(scrape_samples_scraped)'):.0f} series")
        if resident:
            print(f"Prometheus has {float(resident[1]) / 2**30:.1f} GiB resident")
        print(f"{os.cpu_count()} cores, with a load of {os.getloadavg()[2]:.1f} over 15 minutes")
        for name, seconds in timings.items():
            print(f"{name}: median {statistics.median(seconds):.3f} s, from {min(seconds):.3f} to "
                  f"{max(seconds):.3f} s in {len(seconds)} evaluations")
        if not report_alerts(address) or compared != machines * GPUS_A_MACHINE:
            sys.exit("the rules did not find just the five slow GPUs among all the others")
        own, other = (sum(statistics.median(seconds) for name, seconds in timings.items()
                          if name.startswith(prefix)) for prefix in ("memsonde", OTHER))
        print(f"one evaluation of all groups: {own:.3f} s"
              + (f", and {other:.3f} s for {arguments.against}" if other else ""))
        if own > (limit := LIMIT_RATIO * other or LIMIT_SECONDS):
            sys.exit(f"the rules take more than {limit:.3f} s")


if __name__ == "__main__":
    main()
