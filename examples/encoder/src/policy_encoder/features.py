"""What the head sees of an input besides its vector: exact wording, fields and context."""

import math
import re
import unicodedata
from itertools import pairwise

from tenon_sdk import policy

from .head import Group

MAX_TEXT = 2000
_MAX_FIELDS = 64
_MAX_CROSSED = 8
# The length of each group, beside a vector of length 1.
_WORDS = _LETTERS = 0.5
_FIELDS = 0.4


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def prose(item: policy.Input) -> str:
    """Returns the text, followed by each field of several words, such as a ticket's subject."""
    phrases = (field.value for field in item.fields[:_MAX_FIELDS] if " " in field.value)
    return "\n".join([item.text, *phrases]).strip()[:MAX_TEXT]


def of(item: policy.Input) -> list[Group]:
    said = words(prose(item))
    letters = [f"#{w[i : i + n]}" for w in map(" {} ".format, said) for n in (2, 3, 4) for i in range(len(w) - n + 1)]
    facts = [
        f"{part}.{field.name}={_category(field.value)}"
        for part, fields in (("context", item.context), ("fields", item.fields))
        for field in fields[:_MAX_FIELDS]
    ]
    # These let "yes" mean one thing in one state, and the opposite in another.
    crossed = [f"{fact}&{word}" for fact in facts[:_MAX_CROSSED] for word in said[:_MAX_CROSSED]]
    return [
        Group([*said, *map(" ".join, pairwise(said))], _WORDS),
        Group(letters, _LETTERS),
        Group(facts, _FIELDS, recurring=True),
        Group(crossed, _FIELDS, recurring=True),
    ]


def _category(value: str) -> str:
    """Gives numbers of like size one name."""
    try:
        number = float(value)
    except ValueError:
        return value[:MAX_TEXT].casefold()
    if not math.isfinite(number):  # such as a name, "Nan"
        return value.casefold()
    if number.is_integer() and abs(number) <= 16:
        return str(int(number))
    return f"{'-' * (number < 0)}2^{math.frexp(number)[1]}"
