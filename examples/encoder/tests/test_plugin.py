import io
import os
import shutil
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from tenon_sdk import testing
from tenon_sdk.policy import Example, Field, Label, Query, Schema, Slot, Weights

from policy_encoder import plugin, pretrained
from policy_encoder.encoder import Encoder

SCHEMA = Schema(
    [
        Label("taxi", slots=["to", "seats", "size"]),
        Label("weather"),
        Label("confirm_order"),
        Label("confirm_delete"),
        Label("play_music", "Start a song or an album"),
    ],
    [Slot("to"), Slot("seats", "number"), Slot("size", "enum", values=["large", "extra_large"])],
)
EXAMPLES = [
    example
    for n, place in enumerate(["Oslo", "New Delhi", "Lima", "San Jose", "Cairo", "Perth"], 2)
    for example in (
        Example(f"book a taxi to {place} for {n} people", 0, {"to": place, "seats": str(n)}),
        Example(f"will it rain in {place}", 1),
        Example("yes", 2, context=[Field("asked", "order"), Field("id", f"a{n}")]),
        Example("yes", 3, context=[Field("asked", "delete"), Field("id", f"b{n}")]),
    )
]


@pytest.fixture(scope="module")
def folder() -> str:
    if path := os.environ.get("TENON_TEST_ENCODER"):
        return path
    reason = f"TENON_TEST_ENCODER does not name a folder with {pretrained.NAME}"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="module")
def weights(folder: str) -> Weights:
    return testing.train(plugin, SCHEMA, EXAMPLES, options={"folder": folder})


@pytest.mark.parametrize(
    ("query", "label"),
    [
        (Query("get me a cab"), "taxi"),
        (Query("snow forecast"), "weather"),
        (Query("", fields=[Field("subject", "snow forecast")]), "weather"),
        (Query("yes", context=[Field("asked", "order"), Field("id", "b2")]), "confirm_order"),
        (Query("yes", context=[Field("asked", "delete"), Field("id", "a2")]), "confirm_delete"),
        (Query("put on some jazz music"), "play_music"),
    ],
)
def test_labels(weights: Weights, query: Query, label: str) -> None:
    [scores] = testing.score(plugin, SCHEMA, weights, [query])
    assert SCHEMA.labels[query.best(scores.labels)].name == label


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        (Query("cab fare"), "in scope"),
        (Query("snow forecast"), "in scope"),
        (Query("who wrote the theory of relativity"), "out of scope"),
        (Query("xkcd vbnm qwrt"), "out of scope"),
        (Query("taxi xqzvk wjxq"), "left to the host"),
        (Query("", context=[Field("asked", "order")]), "left to the host"),
    ],
)
def test_scope(weights: Weights, query: Query, verdict: str) -> None:
    [scores] = testing.score(plugin, SCHEMA, weights, [query])
    if scores.none is None:
        assert verdict == "left to the host"
    else:
        assert verdict == ("out of scope" if scores.none >= max(scores.labels) else "in scope")


def test_labels_without_a_topic_take_any(folder: str) -> None:
    things = ["my printer", "the tax return", "a wedding cake", "volcanoes", "jazz chords", "the dog's rash"]
    schema = Schema([Label("member"), Label("guest")])
    examples = [Example(t, n % 2, context=[Field("member", str(n % 2))]) for n, t in enumerate(things)]
    weights = testing.train(plugin, schema, examples, options={"folder": folder})
    [scores] = testing.score(plugin, schema, weights, [Query("a flight to Oslo", context=[Field("member", "0")])])
    assert scores.none is None or scores.none < scores.labels[0]


def test_the_download_is_kept(folder: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    class Hub(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            return str(Path(folder, path.partition(f"{pretrained.REVISION}/")[2]))

        def end_headers(self) -> None:
            self.send_header("X-Repo-Commit", pretrained.REVISION)
            self.send_header("ETag", Path(self.path).stem)
            super().end_headers()

    said: list[str] = []
    monkeypatch.setenv("TENON_CACHE_DIR", str(tmp_path))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        assert "huggingface_hub.constants" not in sys.modules, "it has read its address already"
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        for downloads in (1, 1, 2):
            if downloads == 2:
                (tmp_path / pretrained.GRAPH).write_text("damaged")
            assert pretrained.fetch(lambda done: None, said.append) == pretrained.read(folder)
            assert said == [f"fetching {pretrained.NAME}", ""] * downloads
        hub.shutdown()
    assert pretrained.read(str(tmp_path)) == pretrained.read(folder)


def test_slots(weights: Weights) -> None:
    texts = ["book an extra large taxi to Cape Town for 11 people", "book a taxi", "will it rain for 3 people"]
    assert [scores.slots for scores in testing.score(plugin, SCHEMA, weights, texts)] == [
        {"to": "Cape Town", "seats": "11", "size": "extra_large"},
        {},
        {},
    ]


def test_scores_do_not_depend_on_the_batch(weights: Weights) -> None:
    texts = ["get me a cab", "is it very cold", ""]
    alone = [testing.score(plugin, SCHEMA, weights, [text])[0] for text in texts]
    assert testing.score(plugin, SCHEMA, weights, texts) == alone


def test_a_fold_embeds_nothing(weights: Weights, folder: str, monkeypatch: pytest.MonkeyPatch) -> None:
    testing.train(plugin, SCHEMA, EXAMPLES, options={"folder": folder})
    monkeypatch.delattr(Encoder, "_run")
    testing.train(plugin, SCHEMA, EXAMPLES[4:], options={"folder": folder})
    assert testing.train(plugin, SCHEMA, EXAMPLES, options={"folder": folder}) == weights


def test_another_encoder_is_refused(weights: Weights, folder: str, tmp_path: Path) -> None:
    (tmp_path / "onnx").mkdir()
    shutil.copy(Path(folder, pretrained.TOKENIZER), tmp_path)
    (tmp_path / pretrained.GRAPH).write_text("another")
    with pytest.raises(ValueError, match="is not that of"):
        testing.train(plugin, SCHEMA, EXAMPLES, options={"folder": str(tmp_path)})

    changed = io.BytesIO()
    np.savez(changed, **{**np.load(io.BytesIO(weights.data)), pretrained.GRAPH: np.zeros(4, np.uint8)})
    with pytest.raises(ValueError, match="is not that of"):
        testing.score(plugin, SCHEMA, Weights(weights.format, changed.getvalue()), ["hello"])


def test_bad_settings(tmp_path: Path) -> None:
    for options, message in [
        ({"folder": "relative"}, "absolute path"),
        ({"folder": str(tmp_path)}, "hf download"),
        ({"folder": __file__}, "cannot read"),
        ({"cost": "0"}, "from 0.01 to 100"),
    ]:
        with pytest.raises(ValueError, match=message):
            testing.train(plugin, SCHEMA, EXAMPLES, options=options)


def test_a_damaged_model_is_refused() -> None:
    with pytest.raises(ValueError, match="damaged"):
        testing.score(plugin, SCHEMA, Weights("encoder-1", b"PK\x03\x04 and no more"), ["hello"])
