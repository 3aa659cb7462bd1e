"""Makes every source of random numbers in a worker follow from one seed."""

import random
from typing import Any

import numpy as np


class Seeds:
    """Takes the place of the system's entropy, from which generators without a seed of their own start."""

    def __init__(self) -> None:
        self._seed = 0
        self._drawn = 0
        np.random.bit_generator.randbits = self._entropy  # type: ignore[attr-defined]
        seed = random.Random.seed

        def seed_repeatably(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, self._entropy(64) if a is None else a, version)

        random.Random.seed = seed_repeatably  # type: ignore[method-assign, assignment]
        random.seed = random._inst.seed
        self._seeders = (random.seed, np.random.seed)

    def _entropy(self, bits: int) -> int:
        self._drawn += 1
        return self._drawn << 32 | self._seed

    def plant(self, seed: int) -> None:
        self._seed, self._drawn = seed % (1 << 32), 0
        for seeder in self._seeders:
            seeder(self._seed)
