import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from manual import PAGES, ROOT, blocks
from oracle import run_script

# What a page may use without making it.
GIVEN = """
import numpy, kith
references, queries = numpy.split(numpy.random.default_rng(0).random((1100, 8), "f4"), [1000])
"""


def run_example(name: str, *arguments: Path | str) -> str:
    return run_script((ROOT / "examples" / name).read_text("utf-8"), *map(str, arguments))


def number(label: str, output: str) -> float:
    return float(re.findall(rf"{label} ?= ?([0-9.]+)", output)[0])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_code_in_the_manual_runs(page: str) -> None:
    assert run_script(GIVEN + "".join(blocks(page, "python")) + "print('end')").endswith("end\n")


def test_recall(tmp_path: Path) -> None:
    assert 0.3 < number("recall@10", run_example("recall.py")) < 1
    # Query 0 has three references at its second distance, and query 1 gets one wrong.
    arrays = [[0], [1], [1], [1], [9]], [[0], [9]], [[0, 3], [4, 0]]
    paths = [tmp_path / f"{i}.npy" for i in range(3)]
    for path, array in zip(paths, arrays, strict=True):
        np.save(path, array)
    assert number("recall@2", run_example("recall.py", *paths)) == 0.75
    # The products of query 0 all tie, and query 1 should have found 4 and one of 1 to 3.
    np.save(paths[2], [[4, 1], [4, 0]])
    assert number("recall@2", run_example("recall.py", *paths)) == 0.5
    assert number("recall@2", run_example("recall.py", *paths, "ip")) == 0.75


def test_density() -> None:
    output = run_example("density.py")
    assert number("median density", output) == pytest.approx(10, rel=0.05)
    assert number("peak density", output) == pytest.approx(500 / (2 * np.pi * 0.04) ** 1.5, rel=0.4)


def test_halo_statistics() -> None:
    output = run_example("halo_statistics.py")
    assert number("haloes", output) == pytest.approx(number("planted", output), rel=0.03)
    assert number("largest", output) == pytest.approx(number("heaviest", output), rel=0.03)
    correlation = [float(value) for value in re.findall(r"xi.* = (.*)", output)]
    assert correlation[0] > 1000 > 1 > abs(correlation[-1])


def test_halo_statistics_of_a_snapshot(tmp_path: Path) -> None:
    h5py = pytest.importorskip("h5py")
    sides, paths = [10.0, 20.0, 40.0], [tmp_path / f"s.{i}.hdf5" for i in range(2)]

    def save(kind: str) -> None:
        for seed, path in enumerate(paths):
            with h5py.File(path, "w") as file:
                file.create_group("Header").attrs.update(BoxSize=sides, NumFilesPerSnapshot=2)
                file[f"{kind}/Coordinates"] = np.random.default_rng(seed).random((9000, 3)) * sides

    def refusal(*given: Path) -> str:
        command = [sys.executable, ROOT / "examples/halo_statistics.py", *given]
        outcome = subprocess.run(command, capture_output=True, text=True)
        assert (outcome.returncode, outcome.stdout) == (1, "")
        return outcome.stderr

    save("PartType1")
    output = run_example("halo_statistics.py", *paths)
    assert abs(float(re.findall(r"xi.* = (.*)", output)[-1])) < 0.02
    assert "NumFilesPerSnapshot is 2" in refusal(paths[0])
    assert "once" in refusal(paths[0], paths[0])
    save("PartType0")
    assert "no dark matter" in refusal(*paths)


def test_choose_k() -> None:
    output = run_example("choose_k.py")
    assert number("best k", output) > 5
    assert number("k=65 accuracy", output) == pytest.approx(86.6, abs=2)  # The Bayes rate.
