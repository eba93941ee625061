"""Finds slots in a text: an enum by its values, and any other by the words around it."""

import re
from collections.abc import Sequence

import numpy as np
from tenon_sdk import policy

from .features import MAX_TEXT, words
from .head import Group, Head
from .pretrained import Progress

_TOKEN = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*(?!\w)|\w+|\S")
_MAX_TOKENS = 100_000
_COST = 10


def train(schema: policy.Schema, examples: Sequence[policy.Example], progress: Progress) -> Head:
    """Learns which slot, if any, a token belongs to."""
    tagged = [e for e in examples if e.label != policy.OUT_OF_SCOPE and schema.labels[e.label].slots]
    step = 1 + sum(len(_tokens(example.text)) for example in tagged) // _MAX_TOKENS
    rows: list[list[Group]] = []
    answers: list[int] = []
    for example in tagged[::step]:
        tokens = _tokens(example.text)
        tags = [-1] * len(tokens)
        for index, slot in enumerate(schema.slots):
            if slot.type != "enum" and slot.name in example.slots:
                for place in _locate(tokens, example.slots[slot.name]):
                    tags[place] = index
        rows += _surroundings(tokens, example.label)
        answers += tags
    return Head.fit(rows, np.empty((len(rows), 0), np.float32), answers, len(schema.slots), _COST, progress)


def fill(tagger: Head, schema: policy.Schema, label: int, text: str) -> dict[str, str]:
    """Returns the label's slots that the text has."""
    if label == policy.OUT_OF_SCOPE or not schema.labels[label].slots or not (tokens := _tokens(text)):
        return {}
    margins = np.array([tagger.score(row) for row in _surroundings(tokens, label)])
    found = {}
    for index, slot in enumerate(schema.slots):
        if slot.name in schema.labels[label].slots:
            value = _named(slot.values, text) if slot.type == "enum" else _span(tokens, margins[:, index], slot)
            if value:
                found[slot.name] = value
    return found


def _tokens(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text[:MAX_TEXT]))


def _spelling(token: re.Match[str]) -> str:
    """Gives 1,200.50 and 1200.5 the same one."""
    try:
        return repr(float(token[0].replace(",", "")))
    except ValueError:
        return token[0].casefold()


def _locate(tokens: Sequence[re.Match[str]], value: str) -> range:
    have, want = [*map(_spelling, tokens)], [*map(_spelling, _tokens(value))]
    return next((range(i, i + len(want)) for i in range(len(have)) if have[i : i + len(want)] == want), range(0))


def _surroundings(tokens: Sequence[re.Match[str]], label: int) -> list[list[Group]]:
    plain = ["<", "<", *(re.sub(r"\d+", "0", token[0].casefold()) for token in tokens), ">", ">"]
    rows = []
    for i, token in enumerate(tokens):
        shape = f"shape:{token[0][0].isupper()},{token[0][-1].isdigit()},{token[0][0].isalnum()}"
        names = [shape, f"{plain[i + 1]} {shape}", *(f"{offset}:{plain[i + offset]}" for offset in range(5))]
        rows.append([Group([*names, *(f"{label}/{name}" for name in names)], 1, recurring=True)])
    return rows


def _span(tokens: Sequence[re.Match[str]], margins: np.ndarray, slot: policy.Slot) -> str:
    """Returns the surest token, and for text the neighbours that go with it."""
    first = last = int(margins.argmax())
    if margins[first] <= 0:
        return ""
    while slot.type == "text" and first > 0 and margins[first - 1] > 0:
        first -= 1
    while slot.type == "text" and last + 1 < len(tokens) and margins[last + 1] > 0:
        last += 1
    return tokens[first].string[tokens[first].start() : tokens[last].end()]


def _named(values: Sequence[str], text: str) -> str:
    """Returns the one value that the text names. "New York" names new_york, and not york as well."""

    def phrase(of: str) -> str:
        return f" {' '.join(words(of))} "

    said = phrase(text[:MAX_TEXT])
    found = []
    for value in sorted(values, key=len, reverse=True):
        if words(value) and phrase(value) in said:
            found.append(value)
            said = said.replace(phrase(value), " | ")
    return found[0] if len(found) == 1 else ""
