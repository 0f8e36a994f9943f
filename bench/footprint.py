"""What the daemon itself costs, on simulated GPUs: it never loads a driver."""
import dataclasses
import gzip
import http.client
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

from bench import ROOT
from bench.product import BINARY

REST_SECONDS = 20
SCRAPES = 2000
# The built-in full round, with time for a CPU to play 80 GPUs. No other round may start during the rest.
CONFIG = """under_load: off
schedules:
  - {name: full, every: 1h, timeout: 10m,
     probes: [dram, l2, l1, shared, banks, coalescing, latency, multiply, pcie, sram]}
"""


@dataclasses.dataclass
class Footprint:
    resident_bytes: int
    own_bytes: int  # resident, less the pages of libraries and of the program, which are shared
    cpu_share_at_rest: float
    scrape_bytes: int
    scrape_median_seconds: float
    scrape_p99_seconds: float


def cpu_seconds(pid: int) -> float:
    threads = pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def memory_bytes(pid: int, field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", pathlib.Path(f"/proc/{pid}/status").read_text())[0])


def scrape(connection: http.client.HTTPConnection) -> tuple[bytes, float]:
    begun = time.perf_counter()
    connection.request("GET", "/metrics", headers={"Accept-Encoding": "gzip"})  # as Prometheus does
    return connection.getresponse().read(), time.perf_counter() - begun


def observe(pid: int, port: int, gpus: int) -> Footprint:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    children = pathlib.Path(f"/proc/{pid}/task/{pid}/children")
    deadline = time.monotonic() + 600
    last_probe = re.compile(rb'probe_last_success_timestamp_seconds\{.*probe="pcie"')
    while len(last_probe.findall(
            text := gzip.decompress(scrape(connection)[0]))) < gpus or children.read_text():
        if time.monotonic() > deadline:
            raise TimeoutError("the daemon's first rounds did not end")
        time.sleep(0.2)
    seconds = [scrape(connection)[1] for _ in range(SCRAPES)]
    connection.close()

    time.sleep(0.2)
    if not (before := cpu_seconds(pid)):
        raise RuntimeError("this kernel keeps no scheduler statistics")
    time.sleep(REST_SECONDS)
    return Footprint(memory_bytes(pid, "VmRSS"), memory_bytes(pid, "RssAnon"),
                     (cpu_seconds(pid) - before) / REST_SECONDS, len(text), statistics.median(seconds),
                     statistics.quantiles(seconds, n=100)[-1])


def measure(gpus: int) -> Footprint:
    with tempfile.TemporaryDirectory() as name:
        scenario, config, log = (pathlib.Path(name, file)
                                 for file in ("scenario.yaml", "memsonde.yaml", "log"))
        scenario.write_text(f"gpus: [{{preset: h100, count: {gpus}}}]\n")
        config.write_text(CONFIG)
        command = [
            str(word)
            for word in (ROOT / "tests/sim/with", scenario, BINARY, "serve", "--config", config,
                         "--web.listen-address", "127.0.0.1:0", "--state-dir", name, "--runtime-dir", name)]
        with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as daemon:
            try:
                while not (ports := re.findall(r"listening on \S+:(\d+)/", log.read_text())):
                    if daemon.poll() is not None:
                        raise RuntimeError(f"the daemon did not start: {log.read_text()}")
                    time.sleep(0.05)
                return observe(daemon.pid, int(ports[0]), gpus)
            finally:
                daemon.terminate()
