#!/usr/bin/env python3
"""Times one search over several rank counts and streamed from its file, and compares the bytes."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

DIMENSION = 96
BLOCK = 100_000


def write_gaussian(path: Path, rows: int, seed: int) -> None:
    points = np.empty((rows, DIMENSION), np.float32)

    def fill(first: int) -> None:
        random = np.random.default_rng([seed, first])
        random.standard_normal(dtype=np.float32, out=points[first : first + BLOCK])

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, rows, BLOCK)))
    np.save(path, points)


def search(kith: Path, folder: Path, name: str, ranks: int, options: str) -> dict[str, float]:
    """Prints a row of the table, and returns the report's seconds."""
    launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {ranks}"
    files = "--ref r.npy --query q.npy --out i.npy --distances d.npy --report report.json"
    command = [str(kith), "search", "--quiet", *files.split(), *options.split()]
    subprocess.run((launcher.split() if ranks > 1 else []) + command, cwd=folder, check=True)

    report = json.loads((folder / "report.json").read_text())
    seconds: dict[str, float] = report["seconds"]
    result = (folder / "i.npy").read_bytes() + (folder / "d.npy").read_bytes()
    first = folder / "first"
    if not first.exists():
        first.write_bytes(result)
    print(
        f"| {name} | {seconds['read']:.3f} | {seconds['build']:.3f} | {seconds['search']:.3f} "
        f"| {seconds['exchange'] / seconds['search']:.1%} | {report['peak_host_bytes'] / 1e6:.0f} "
        f"| {hashlib.sha256(result).hexdigest()[:8]} |",
        flush=True,
    )
    if result != first.read_bytes():
        sys.exit("The bytes differ from the first run's.")
    return seconds


def print_model(pairs_per_second: float, bytes_per_second: float, k: int) -> None:
    """The model of docs/clusters.md, for a million queries, from one GPU's measured rates."""
    queries, row = 1e6, 4 * DIMENSION
    network, message, file_system = 12.5e9, 2e-6, 1e12  # Assumed, not measured.
    print(f"\nA model, in seconds, from {pairs_per_second:.3g} pairs and", end=" ")
    print(f"{bytes_per_second:.3g} bytes read a second. * is streamed.\n")
    print("| GPUs | 10^9 references | 10^10 | 10^11 |\n|---|---|---|---|")
    for gpus in (1, 4, 16, 64, 256, 1024, 4096):
        cells = []
        for references in (1e9, 1e10, 1e11):
            held = references / gpus
            scan = held * queries / pairs_per_second
            read = held * row / min(bytes_per_second, file_system / gpus)
            streamed = held * row * 1.5 > 56e9  # With the fp16 copy, on a card of 80 GB.
            batch = queries if streamed else min(max(1e14 / (DIMENSION + 16) / held, 2048), 65536)
            exchange = queries * (row + 16 * k) / network + queries / batch * 2 * gpus * message
            total = (max(scan, read) if streamed else scan + read) + (exchange if gpus > 1 else 0)
            cells.append(f"{total:,.0f}" + (" *" if streamed else ""))
        print(f"| {gpus:,} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kith", type=Path, help="the program")
    parser.add_argument("--references", type=int, default=10_000_000)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--cores", type=int, default=min(16, len(os.sched_getaffinity(0))))
    given = parser.parse_args()
    kith, cores = given.kith.resolve(), given.cores
    on_cpu = "the CPU" in subprocess.check_output([kith, "info"], text=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_gaussian(folder / "r.npy", given.references, 1)
        write_gaussian(folder / "q.npy", given.queries, 2)
        print(f"{given.references} x {given.queries} x {DIMENSION}, k = {given.k}, {cores} cores\n")
        print("| Run | Read, s | Build, s | Search, s | Exchange | Peak host MB a rank | SHA-256 |")
        print("|---|---|---|---|---|---|---|")

        def run(label: str, ranks: int, options: str = "") -> dict[str, float]:
            threads = max(1, cores // ranks)
            return search(kith, folder, label, ranks, f"-k {given.k} --threads {threads} {options}")

        alone = run("1 rank", 1)
        for ranks in [cores] if on_cpu else [2, 4]:
            many = run(f"{ranks} ranks", ranks)
        budget = given.references * DIMENSION * 4 // 10
        streamed = run(f"1 rank, streamed in {budget / 1e6:.0f} MB", 1, f"--memory {budget}")

    slower = streamed["search"] / max(alone["search"], alone["read"])
    print(f"\n{ranks} ranks have {alone['search'] / many['search']:.0%} of one rank's speed.")
    print(f"Streaming takes {slower:.2f} times the longer of the resident search and the read.")
    if not on_cpu:
        pairs, size = given.references * given.queries, given.references * DIMENSION * 4
        print_model(pairs / alone["search"], size / alone["read"], given.k)


if __name__ == "__main__":
    main()
