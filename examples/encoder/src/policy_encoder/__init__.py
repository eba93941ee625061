"""A policy that puts a trained head on a pretrained sentence encoder."""

import io
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tenon_sdk import Call, Manifest, policy, serve

from . import features, pretrained, slots
from .encoder import WIDTH, Encoder
from .head import Head
from .scope import Scope

_FORMAT = "encoder-1"
# The shares of a training that are done after the download, the embedding and the head.
_FETCHED, _EMBEDDED, _FITTED = 0.1, 0.8, 0.98


@dataclass(frozen=True)
class Model(policy.Model):
    schema: policy.Schema
    encoder: Encoder
    labels: Head
    tagger: Head
    scope: Scope

    def score(self, call: Call, query: policy.Query) -> policy.Scores:
        return self.score_batch(call, [query])[0]

    def score_batch(self, call: Call, queries: Sequence[policy.Query]) -> Sequence[policy.Scores]:
        vectors = self.encoder.embed(call, [features.prose(query) for query in queries])
        answers = []
        for query, vector in zip(queries, vectors, strict=True):
            scores = self.labels.score(features.of(query), vector).tolist()
            found = slots.fill(self.tagger, self.schema, query.best(scores), query.text)
            # Without a text, it is the fields that carry the decision.
            none = self.scope.none(vector, scores, self.encoder.legible(query.text)) if query.text else None
            answers.append(policy.Scores(scores, none, found))
        return answers


class EncoderPolicy(policy.Policy):
    """A model carries the encoder's files, so deciding needs nothing outside it."""

    formats = (_FORMAT,)

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # Every model has the same encoder, so a training's folds share one, and its vectors.
        self._encoder: Encoder | None = None

    def train(self, call: Call, training: policy.Training) -> policy.Weights:
        cost = float(training.options["cost"])
        if not 0.01 <= cost <= 100:
            raise ValueError(f"the option cost is {cost:g}, and must be from 0.01 to 100")

        def phase(start: float, end: float) -> pretrained.Progress:
            def report(done: float) -> None:
                call.check()
                training.progress(start + (end - start) * done)

            return report

        if folder := training.options.get("folder"):
            encoder = self._share(pretrained.read(folder))
        else:
            encoder = self._encoder or self._share(pretrained.fetch(phase(0, _FETCHED), training.activity))
        examples = [*training.examples, *_stand_ins(training)]
        vectors = encoder.memorise(call, [features.prose(example) for example in examples], phase(_FETCHED, _EMBEDDED))
        answers, count = [example.label for example in examples], len(training.schema.labels)
        labels = Head.fit([*map(features.of, examples)], vectors, answers, count, cost, phase(_EMBEDDED, _FITTED))
        tagger = slots.train(training.schema, training.examples, phase(_FITTED, 1))
        arrays: dict[str, Any] = {name: np.frombuffer(data, np.uint8) for name, data in encoder.files.items()}
        arrays |= labels.arrays("labels") | tagger.arrays("slots") | Scope.fit(vectors, answers, count).arrays()
        out = io.BytesIO()
        np.savez(out, **arrays)
        return policy.Weights(_FORMAT, out.getvalue())

    def load(self, call: Call, stored: policy.Stored) -> Model:
        try:
            with np.load(io.BytesIO(stored.weights.data), allow_pickle=False) as arrays:
                files = {name: arrays[name].tobytes() for name in pretrained.FILES}
                labels = Head.restore(arrays, "labels", WIDTH, len(stored.schema.labels))
                tagger = Head.restore(arrays, "slots", 0, len(stored.schema.slots))
                scope = Scope.restore(arrays, len(stored.schema.labels))
        except Exception as error:  # numpy and zipfile have many ways to say so
            raise ValueError(f"the model is damaged ({type(error).__name__}); train the gate again") from None
        pretrained.verify(files, "the gate's model", "train the gate again")
        return Model(stored.schema, self._share(files), labels, tagger, scope)

    def _share(self, files: Mapping[str, bytes]) -> Encoder:
        with self._lock:
            self._encoder = self._encoder or Encoder(files)
            return self._encoder


def _stand_ins(training: policy.Training) -> list[policy.Example]:
    """Lets a label's name and description be its example, if it has no other."""
    taught = {example.label for example in training.examples}
    return [
        policy.Example(f"{label.name.replace('_', ' ')}. {label.description}", index)
        for index, label in enumerate(training.schema.labels)
        if index not in taught
    ]


plugin = policy.plugin(Manifest.find(__file__), EncoderPolicy())


def main() -> None:
    serve(plugin)
