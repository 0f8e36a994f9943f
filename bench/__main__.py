"""Measures memsonde on the first visible GPU, which must be idle, and prints Markdown tables."""
import argparse
import collections
import functools
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterable

from bench import MIB, beside_jobs, compare, footprint, growing_job, jobs, peers, reference, tenant
from bench.driver import Card
from bench.product import Round, check, peak_memory_bytes

OPS = ("read", "write", "copy")
PROCESSES = 20
UNITS = {
    "bytes_per_second": (1e-9, "GB/s"),
    "bytes": (1 / 1024, "KiB"),
    "seconds": (1e9, "ns"),
    "cycles": (1, "cycles"),
    "ratio": (100, "%")}


def table(title: str, header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    cells = [list(row) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n## {title}\n")
    for row in cells:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |", flush=True)


def spread(values: list[float]) -> str:
    return f"{statistics.stdev(values) / statistics.mean(values):.2%}" if any(values) else ""


def milliseconds(seconds: Iterable[float]) -> str:
    return f"{1e3 * statistics.median(seconds):.1f} ms"


def print_readings(rounds: list[Round]) -> None:
    series = collections.defaultdict(list)
    for reading in (reading for each in rounds for reading in each.readings()):
        series[reading["probe"], reading["metric"],
               " ".join(reading["labels"].values())].append(reading["value"])
    rows = []
    for (probe, metric, labels), values in series.items():
        if not metric.endswith("efficiency_ratio"):
            scale, unit = next((UNITS[ending] for ending in UNITS if metric.endswith(ending)), (1, ""))
            shares = series.get((probe, "bandwidth_efficiency_ratio", labels)) if unit == "GB/s" else None
            rows.append((probe, metric, labels, f"{scale * statistics.median(values):.5g} {unit}",
                         f"{statistics.median(shares):.2%}" if shares else "", spread(values)))
    table(f"Readings: median and standard deviation of {len(rounds)} processes",
          ("probe", "metric", "labels", "median", "of peak", "spread"), rows)


def timed_memcpy() -> dict[str, float]:
    begun = time.monotonic()
    return {**reference.measure("memcpy"), "wall_seconds": time.monotonic() - begun}


def print_costs(card: Card, quick: list[Round], full: list[Round], copies: list[dict[str, float]]) -> None:
    def memory(work: Callable[[], object]) -> str:
        return f"{max(peak_memory_bytes(card, work) for _ in range(2)) / MIB:.0f} MiB"

    kinds: list[tuple[str, list[Round], list[str]]] = [("dram", quick, ["dram"]), ("full", full, [])]
    rows = [(name, milliseconds(each.wall_seconds for each in rounds),
             f"{1e3 * statistics.median(each.kernel_seconds for each in rounds):.2f} ms",
             memory(functools.partial(check, card, *probes)))
            for name, rounds, probes in kinds]
    rows.append(("cuMemcpyDtoD, from Python", milliseconds(each["wall_seconds"] for each in copies),
                 milliseconds(each["kernel_seconds"] for each in copies), memory(timed_memcpy)))
    table("A round", ("round", "start to exit", "kernels", "GPU memory"), rows)


def by_events(each: Round, op: str) -> float:
    details = each.reading("bandwidth_bytes_per_second", memory="dram", op=op)["details"]
    return float(details["bytes_per_pass"] / details["event_seconds"])


def print_comparisons(quick: list[Round], full: list[Round], copies: list[float],
                      options: argparse.Namespace) -> None:
    peak = quick[0].gpu["dram_peak_bytes_per_second"]
    slopes = {op: statistics.median(each.bandwidth(op) for each in quick) for op in OPS}
    events = {op: statistics.median(by_events(each, op) for each in quick) for op in OPS}
    for op in OPS[:2]:
        events[f"host_{op}"] = statistics.median(each.bandwidth(op, "host") for each in full)
    others = {"memsonde, by slope": slopes, "memsonde, by events": events,
              "plain kernels over 4 GiB": reference.measure("plain"),
              f"cuMemcpyDtoD (spread {spread(copies)})": {"copy": statistics.median(copies)}}
    if options.babelstream:
        others["BabelStream"] = peers.babelstream(options.babelstream)
    if options.nvbandwidth:
        others["nvbandwidth"] = peers.nvbandwidth(options.nvbandwidth)
    table("Against other methods", ("method", "op", "GB/s", "of peak", "memsonde by events over this"),
          [(method, op, f"{rate / 1e9:.1f}", f"{rate / peak:.2%}" if op in OPS else "",
            f"{events[op] / rate:.3f}") for method, rates in others.items() for op, rate in rates.items()])


def row_beside(job: Callable[[], jobs.Step], card: Card, idle: dict[str, float]) -> tuple[str, ...]:
    with tenant.running(job) as running:
        costs = beside_jobs.costs(card, running)
        running.ask("pause")  # or memory that the job takes meanwhile would count as ours
        held, peak = beside_jobs.memory_bytes(card)
    rounds = costs.rounds
    # A step of the others is too long and too uneven to show a loss of a few milliseconds.
    is_timed = job in (jobs.matmul, jobs.decoding)
    return (job.__name__, f"{sum(each.gpu['probes'][0]['quiet'] for each in rounds)} of {len(rounds)}",
            *(f"{statistics.median(each.bandwidth(op) for each in rounds) / idle[op] - 1:+.2%}"
              for op in idle),
            milliseconds(each.kernel_seconds for each in rounds), f"{held / MIB:.0f} ({peak / MIB:.0f}) MiB",
            *(milliseconds([seconds]) if is_timed else ""
              for seconds in (costs.lost_seconds, costs.lost_beyond_context_seconds)),
            str(costs.harms[-1].wrong_results))


def print_beside_jobs(card: Card, quick: list[Round]) -> None:
    if not importlib.util.find_spec("torch"):
        print("\nThe figures beside a job need PyTorch: set GPU_PYTHON to a Python that has it.")
        return
    idle = {op: statistics.median(each.bandwidth(op) for each in quick) for op in ("read", "copy")}
    table("Beside jobs: medians, and readings against idle ones",
          ("job", "quiet", *idle, "kernels", "memory (peak)", "the job lost", "beyond a context",
           "wrong results"),
          [row_beside(job, card, idle) for job in (*jobs.WITH_QUIET_MOMENTS, *jobs.WITHOUT_QUIET_MOMENTS)])


def print_growing_job(card: Card) -> None:
    trials = growing_job.measure(card)
    table("A job that grows by a gigabyte a second, beside a round every second",
          ("trials", "the job was refused memory", "rounds that ran", "of those, while it grew"),
          [map(str, (growing_job.TRIALS, trials.refusals, trials.rounds, trials.rounds_while_growing))])


def print_gpu(card: Card, options: argparse.Namespace) -> None:
    quick = [check(card, "dram") for _ in range(PROCESSES)]
    if not quick[0].readings():
        raise SystemExit(f"{card.uuid} was not measured; `memsonde check dram` says why")
    print(f"# {card.model()}, driver {quick[0].driver_version}")
    full = [check(card) for _ in range(PROCESSES)]
    copies = [timed_memcpy() for _ in range(5)]
    print_readings(full)
    print_costs(card, quick, full, copies)
    print_comparisons(quick, full, [each["copy"] for each in copies], options)
    print_beside_jobs(card, quick)
    print_growing_job(card)


def print_daemon() -> None:
    costs = {gpus: footprint.measure(gpus) for gpus in (8, 80)}
    table("The daemon, on simulated GPUs",
          ("GPUs", "resident", "of it private", "CPU at rest", "a scrape", "median", "p99"), [
              (str(gpus), f"{cost.resident_bytes / MIB:.1f} MiB", f"{cost.own_bytes / MIB:.1f} MiB",
               f"{cost.cpu_share_at_rest:.4%}", f"{cost.scrape_bytes / 1024:.0f} KiB",
               f"{1e3 * cost.scrape_median_seconds:.2f} ms", f"{1e3 * cost.scrape_p99_seconds:.2f} ms")
              for gpus, cost in costs.items()])


def print_compare() -> None:
    costs = compare.measure()
    # Through a pipe, the wall clock would time the Python that makes the reports.
    table("compare, on a synthetic fleet",
          ("GPUs", "from", "input", "time", "CPU time", "resident", "outliers"), [
              (str(cost.gpus), cost.source, f"{cost.input_bytes / MIB:.0f} MiB",
               f"{cost.wall_seconds:.1f} s" if cost.source == "folder" else "", f"{cost.cpu_seconds:.2f} s",
               f"{cost.resident_bytes / MIB:.0f} MiB", str(cost.outliers)) for cost in costs])
    for miss in compare.misses(costs):
        print(f"\nMissed: {miss}.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--babelstream", metavar="PATH", help="BabelStream's cuda-stream")
    parser.add_argument("--nvbandwidth", metavar="PATH")
    parser.add_argument("--compare-only", action="store_true", help="measure only `memsonde compare`")
    options = parser.parse_args()
    if options.compare_only:
        print_compare()
        return
    try:
        card = Card()
    except (OSError, RuntimeError) as error:
        print(f"# No GPU ({error}), so only the daemon and `compare` are measured")
    else:
        print_gpu(card, options)
    print_daemon()
    print_compare()


main()
