"""Turns texts into vectors."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from tenon_sdk import Call
from tokenizers import Tokenizer

from .pretrained import GRAPH, TOKENIZER, Progress

Floats = NDArray[np.float32]

WIDTH = 384
_SAMPLE = 200  # characters
_LETTERS_A_TOKEN = 2.5


class Encoder:
    """all-MiniLM-L6-v2, on the first 128 tokens of a text."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files = files
        self._tokenizer = Tokenizer.from_str(files[TOKENIZER].decode()).compile()
        # Its telemetry starts on import, unless this is set first.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(files[GRAPH], options, ["CPUExecutionProvider"])
        self._workers = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
        self._memorised: dict[str, Floats] = {}

    def embed(self, call: Call, texts: Sequence[str]) -> Iterator[Floats]:
        """Yields a unit vector for each text.

        The texts run side by side, not as one tensor: the 8-bit graph scales a
        whole tensor at once, so a text's vector would depend on its neighbours.
        """

        def one(text: str) -> Floats:
            call.check()
            known = self._memorised.get(text)
            return self._run(text) if known is None else known

        return self._workers.map(one, texts) if len(texts) > 1 else map(one, texts)

    def memorise(self, call: Call, texts: Sequence[str], progress: Progress) -> Floats:
        """Embeds examples, and keeps their vectors for the folds that follow."""
        distinct = list(dict.fromkeys(texts))
        vectors = {}
        for text, vector in zip(distinct, self.embed(call, distinct), strict=True):
            vectors[text] = vector
            progress(len(vectors) / len(distinct))
        # A fold brings nothing new. Another gate does, and then the last one's vectors can go.
        if not vectors.keys() <= self._memorised.keys():
            self._memorised = vectors
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, WIDTH)

    def legible(self, text: str) -> bool:
        """Tells whether the text is mostly words that it knows. It spells any other out in short tokens."""
        start = text[:_SAMPLE]
        tokens = len(self._tokenizer.encode(start, padding=None).ids) - 2  # less the marks at both ends
        return sum(c.isascii() and c.isalpha() for c in start) >= _LETTERS_A_TOKEN * max(tokens, 1)

    def _run(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text, padding=None).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        mean /= np.linalg.norm(mean)
        return mean
