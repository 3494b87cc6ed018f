"""The points of a sweep, and what each should cost on an H100."""

import itertools
import math
import random
from dataclasses import dataclass, replace

RANGES = {"n": (10**3, 10**8), "m": (1, 10**6), "d": (1, 4096), "k": (1, 10_000)}
TYPE_BYTES = {"float16": 2, "float32": 4, "float64": 8, "int8": 1, "uint8": 1}
METRICS = ("euclidean", "cosine", "inner_product", "correlation")

FLOP_PER_MS = 790e9
BYTES_PER_MS = 3e9
LAUNCH_MS = 0.01
RESULT_BYTES = 12  # An index and a distance.


@dataclass(frozen=True)
class Point:
    """n references and m queries of d coordinates, and k neighbours."""

    n: int
    m: int
    d: int
    k: int
    type: str = "float32"
    metric: str = "euclidean"

    def __str__(self) -> str:
        """Return the point as kith-benchmark takes it."""
        return f"{self.n},{self.m},{self.d},{self.k}:{self.type}:{self.metric}"

    def floor_ms(self) -> float:
        """Return the largest of the times that a scan in fp16 cannot avoid."""
        survivor_bytes = self.d * TYPE_BYTES[self.type] + RESULT_BYTES
        return max(
            2 * self.n * self.m * self.d / FLOP_PER_MS,
            2 * self.n * self.d / BYTES_PER_MS,
            self.m * self.k * survivor_bytes / BYTES_PER_MS,
            LAUNCH_MS,
        )

    def kith_estimate_ms(self) -> float:
        """Add to the floor the test of each score and the ordering of each neighbour."""
        return 2 * self.floor_ms() + self.n * self.m / 4e9 + self.m * self.k / 1e6

    def torch_estimate_ms(self) -> float:
        """Return the time of float32 products, of topk on each score, and of the last sort."""
        return self.m * (self.n * (self.d / 25e9 + 1 / 70e6) + self.k / 2e6)

    def memory_bytes(self) -> int:
        """Return the data, the index's copy, its prepared copy with padded rows, and the result."""
        row = self.d * TYPE_BYTES[self.type]
        return self.n * (2 * row + 2 * self.d + 128) + self.m * (row + self.k * RESULT_BYTES)


def point_named(word: str) -> Point:
    """Return the point of n,m,d,k or n,m,d,k:type or n,m,d,k:type:metric."""
    sizes, *kind = word.split(":")
    n, m, d, k = map(int, sizes.split(","))
    point = Point(n, m, d, k, *kind[:2])
    if min(n, m, d, k) < 1 or k > n or point.type not in TYPE_BYTES or len(kind) > 2:
        raise ValueError(word)
    return point


@dataclass(frozen=True)
class Limits:
    """What one point may take."""

    milliseconds: float
    gigabytes: float

    def allow(self, point: Point) -> bool:
        """Return whether the point can be searched within the limits."""
        return (
            point.k <= point.n
            and point.kith_estimate_ms() <= self.milliseconds
            and point.memory_bytes() <= 1e9 * self.gigabytes
        )

    def shrink(self, point: Point) -> Point:
        """Move the sizes towards the low ends of their ranges together, until they are allowed."""
        for percent in range(100, -1, -1):
            n, m, d, k = (
                round(low * (getattr(point, name) / low) ** (percent / 100))
                for name, (low, _) in RANGES.items()
            )
            if self.allow(smaller := replace(point, n=n, m=m, d=d, k=min(k, n))):
                return smaller
        raise ValueError("the limits leave no room for even the smallest point")


def corners(limits: Limits) -> list[Point]:
    """Return the sixteen corners of the ranges, or the nearest that the limits allow."""
    points = (Point(n, m, d, k) for n, m, d, k in itertools.product(*RANGES.values()))
    return list(dict.fromkeys(map(limits.shrink, points)))


def drawn(count: int, seed: int, limits: Limits) -> list[Point]:
    """Return log-uniform points. Any twenty in a row have every type with every metric."""
    generator = random.Random(seed)
    kinds = list(itertools.product(TYPE_BYTES, METRICS))
    generator.shuffle(kinds)
    points = []
    for kind in itertools.islice(itertools.cycle(kinds), count):
        for _ in range(100):
            n, m, d, k = (
                round(math.exp(generator.uniform(math.log(low), math.log(high))))
                for low, high in RANGES.values()
            )
            if limits.allow(point := Point(n, m, d, k, *kind)):
                break
        points.append(limits.shrink(point))
    return points
