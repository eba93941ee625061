import io
import os
import shutil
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
        ({"cost": "0"}, "from 0.01 to 100"),
    ]:
        with pytest.raises(ValueError, match=message):
            testing.train(plugin, SCHEMA, EXAMPLES, options=options)


def test_a_damaged_model_is_refused() -> None:
    with pytest.raises(ValueError, match="damaged"):
        testing.score(plugin, SCHEMA, Weights("encoder-1", b"PK\x03\x04 and no more"), ["hello"])
