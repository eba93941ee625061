"""Tells whether a text is about anything that the examples are about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .encoder import WIDTH, Floats
from .head import Array

# Cosines to the nearest label's centre: below the first a text is off the
# topic, and from the second it is on it, whatever its words.
_FAR, _NEAR = 0.25, 0.3
# The margin at which a label's classifier firmly says no.
_REJECTED = -1.0


@dataclass(frozen=True)
class Scope:
    centres: Floats
    """The direction of each label's examples."""
    far: float

    @classmethod
    def fit(cls, vectors: Floats, answers: Sequence[int], count: int) -> Self:
        labels = np.array(answers, np.intp)
        vectors, labels = vectors[labels >= 0], labels[labels >= 0]
        sums = np.zeros((count, WIDTH), np.float32)
        np.add.at(sums, labels, vectors)
        # Where a label such as "urgent" has no one topic, its own examples lie far out, and so may others.
        own = np.einsum("rw,rw->r", vectors, _unit(sums[labels] - vectors))[np.bincount(labels)[labels] > 1]
        far = min(_FAR, 0.75 * float(np.quantile(own, 0.02, method="lower"))) if len(own) else 0.0
        return cls(_unit(sums), far)

    def none(self, vector: Floats, scores: Sequence[float], legible: bool) -> float | None:
        """Returns the score of "none of these", or None to leave the text to the host's check of its letters."""
        nearest = float(np.einsum("cw,w->c", self.centres, vector).max())
        if nearest < self.far:
            return max(scores) + self.far - nearest
        # The encoder takes all gibberish, and all of a language that it lacks, for much the same thing.
        return _REJECTED if nearest >= _NEAR and legible else None

    def arrays(self) -> dict[str, Array]:
        return {"scope/centres": self.centres.astype(np.float16), "scope/far": np.array(self.far)}

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], count: int) -> Self:
        return cls(arrays["scope/centres"].astype(np.float32).reshape(count, WIDTH), float(arrays["scope/far"]))


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    return scaled
