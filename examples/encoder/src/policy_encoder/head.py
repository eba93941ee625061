"""Linear classifiers, each class against the rest, on a vector and named features."""

import threading
import warnings
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .encoder import Floats
from .pretrained import Progress

Array = NDArray[Any]

# With these, two heads, the scope and the encoder fit in one model.
_MAX_FEATURES = 300_000
_MAX_WEIGHTS = 1_500_000
# A class is first fitted against this many of the rows that are nearest to it.
_RIVALS = 250
# liblinear has one random generator for the whole process.
_SOLVER = threading.Lock()


@dataclass(frozen=True)
class Group:
    """Features that are weighted by rarity, and together scaled to a length."""

    names: Sequence[str]
    length: float
    recurring: bool = False
    """Ignores a feature unless two rows had it. That keeps out ids."""

    def keys(self) -> Array:
        return np.array(sorted({zlib.crc32(name.encode()) for name in self.names}), np.uint32)


@dataclass(frozen=True)
class Head:
    keys: Array
    """The features' hashes, in rising order."""
    rarity: Array
    """One for each feature, then that of an unseen one."""
    dense: Array
    bias: Array
    starts: Array
    """Feature f has the weights from starts[f] to starts[f + 1], for the classes at the same places."""
    classes: Array
    weights: Array

    @classmethod
    def fit(
        cls,
        rows: Sequence[Sequence[Group]],
        vectors: Floats,
        answers: Sequence[int],
        count: int,
        cost: float,
        progress: Progress,
    ) -> Self:
        """Learns count classes. A row whose answer is negative counts against them all."""
        from scipy import sparse  # slow to import, and deciding does without it

        keys, rarity = _vocabulary(rows)
        columns, values = zip(*(_weigh(keys, rarity, row) for row in [*rows, []]), strict=True)
        starts = np.cumsum([0, *map(len, columns[:-1])])
        named = sparse.csr_matrix((np.concatenate(values), np.concatenate(columns), starts), (len(rows), len(keys)))
        width, wanted = vectors.shape[1], np.array(answers)
        dense, bias = np.zeros((count, width), np.float16), np.zeros(count, np.float32)
        kept = [sparse.csr_matrix((0, len(keys)), dtype=np.float32)]
        for index in range(count):
            solution, bias[index] = _separate(vectors, named, wanted == index, cost)
            dense[index], rest = solution[:width], solution[width:]
            rest[np.argsort(-abs(rest), kind="stable")[_MAX_WEIGHTS // count :]] = 0
            kept.append(sparse.csr_matrix(rest))
            progress((index + 1) / count)
        table = sparse.vstack(kept).tocsc()
        return cls(
            keys, rarity, dense, bias, table.indptr, table.indices.astype(np.uint16), table.data.astype(np.float16)
        )

    def score(self, row: Sequence[Group], vector: Floats | None = None) -> Array:
        """Returns each class's margin."""
        columns, values = _weigh(self.keys, self.rarity, row)
        first, sizes = self.starts[columns], self.starts[columns + 1] - self.starts[columns]
        places = np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())
        named = np.bincount(self.classes[places], self.weights[places] * np.repeat(values, sizes), len(self.bias))
        scores: Array = self.bias + named + (0 if vector is None else np.einsum("cw,w->c", self.dense, vector))
        return scores

    def arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}/{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], prefix: str, width: int, count: int) -> Self:
        head = cls(*(arrays[f"{prefix}/{field.name}"] for field in fields(cls)))
        if not (
            (head.dense.shape, head.bias.shape) == ((count, width), (count,))
            and head.rarity.shape == head.starts.shape == (len(head.keys) + 1,)
            and head.classes.shape == head.weights.shape == (head.starts[-1],)
            and (np.diff(head.starts, prepend=0) >= 0).all()
            and (head.classes < count).all()
        ):
            raise ValueError("the head's arrays disagree")
        return head


def _vocabulary(rows: Sequence[Sequence[Group]]) -> tuple[Array, Array]:
    def tally(recurring: bool) -> tuple[Array, Array]:
        found = [group.keys() for row in rows for group in row if group.recurring == recurring]
        keys, counts = np.unique(np.concatenate([np.empty(0, np.uint32), *found]), return_counts=True)
        return keys[counts > recurring], counts[counts > recurring]

    keys, counts = map(np.concatenate, zip(tally(False), tally(True), strict=True))
    commonest = np.argsort(-counts, kind="stable")[:_MAX_FEATURES]
    keys, places = np.unique(keys[commonest], return_index=True)
    return keys, (1 + np.log((1 + len(rows)) / (1 + np.append(counts[commonest][places], 0)))).astype(np.float32)


def _weigh(keys: Array, rarity: Array, row: Sequence[Group]) -> tuple[Array, Array]:
    """Returns the places and values of a row's known features."""
    columns, values = [np.empty(0, np.intp)], [np.empty(0, np.float32)]
    for group in row:
        if not group.names:
            continue
        wanted = group.keys()
        places = np.searchsorted(keys, wanted)
        known = places[places < np.searchsorted(keys, wanted, "right")]
        # Unseen wording dilutes the rest, so that unfamiliar text scores low.
        unseen = 0 if group.recurring else len(wanted) - len(known)
        if norm := np.sqrt(np.square(rarity[known]).sum() + unseen * rarity[-1] ** 2):
            columns.append(known)
            values.append(rarity[known] * (group.length / norm))
    return np.concatenate(columns), np.concatenate(values)


def _separate(vectors: Floats, named: Any, wanted: Array, cost: float) -> tuple[Floats, float]:
    """Fits a support vector machine, and returns its weights and bias.

    Only rows inside the margin matter to it. So it starts from the nearest
    rows, and then takes in any others that turn out to be inside.
    """
    from scipy import sparse
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    width = vectors.shape[1]
    if wanted.all() or not wanted.any():
        return np.zeros(width + named.shape[1], np.float32), 1.0 if wanted.any() else -1.0
    nearness = np.where(wanted, -np.inf, vectors @ vectors[wanted].mean(axis=0))
    used = wanted.copy()
    used[np.argsort(-nearness, kind="stable")[:_RIVALS]] = True
    while True:
        matrix = sparse.hstack([sparse.csr_matrix(vectors[used]), named[used]], "csr", np.float64)
        with _SOLVER, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine = LinearSVC(C=cost, dual=True, tol=0.1, random_state=0).fit(matrix, wanted[used])
        weights, bias = machine.coef_[0].astype(np.float32), float(machine.intercept_[0])
        missed = ~used & (vectors @ weights[:width] + named @ weights[width:] + bias > -0.95)
        if not missed.any():
            return weights, bias
        used |= missed
