"""Converts between the SDK's dataclasses and the contract's messages, by field name.

A field NAME_json holds the attribute NAME as JSON, an enum holds its value's
last word in lower case, and a field named by a keyword takes an underscore.
"""

from __future__ import annotations

import dataclasses
import functools
import json
import keyword
import os
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

M = TypeVar("M", bound=Message)
T = TypeVar("T")


class InvalidResult(ValueError):
    """The plugin's code gave a result that cannot be sent."""


def clean(text: str) -> str:
    """Replaces lone surrogates, as in a file name that is not UTF-8. One would fail a whole message."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _attribute(field: Any) -> str:
    name: str = field.name.removesuffix("_json")
    return name + "_" if keyword.iskeyword(name) else name


def expect(value: object, expected: type[T]) -> T:
    """Returns what the plugin's code returned, or raises InvalidResult."""
    if not isinstance(value, expected):
        raise InvalidResult(f"the plugin gave {type(value).__name__} in place of {expected.__name__}")
    return value


def encode(kind: type[M], value: Any, expected: type) -> M:
    """Returns value as a message, or raises InvalidResult."""
    return _fill(kind(), expect(value, expected))


@functools.cache
def _required(kind: type) -> frozenset[str]:
    """Returns the attributes that have no default."""
    return frozenset(f.name for f in dataclasses.fields(kind) if f.default is f.default_factory is dataclasses.MISSING)


def _fill(message: M, value: Any) -> M:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"{type(value).__name__} is not a {message.DESCRIPTOR.name}")
    for field in message.DESCRIPTOR.fields:
        item = getattr(value, _attribute(field), None)
        if item is None:
            # Left out, it would arrive as 0, false or nothing, and pass for an answer.
            zeroed = not field.has_presence and not field.name.endswith("_json")
            if zeroed and _attribute(field) in _required(typing.cast(Any, type(value))):
                raise InvalidResult(f"{type(value).__name__}.{_attribute(field)} is None; give it a value")
            continue
        try:
            _set(message, field, item)
        except InvalidResult:
            raise
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InvalidResult(f"{type(value).__name__}.{_attribute(field)} cannot be sent: {error}") from None
    return message


def _set(message: Message, field: Any, item: Any) -> None:
    target = getattr(message, field.name)
    if field.name.endswith("_json"):
        # The host takes no options from a plugin, so none are sent as nothing.
        if item or field.name != "options_json":
            setattr(message, field.name, json.dumps(item, allow_nan=False).encode())
    elif isinstance(target, Message):
        _fill(target, item).SetInParent()
    elif isinstance(target, Mapping):
        for key, text in item.items():
            typing.cast(Any, target)[clean(key)] = clean(text)
    elif not hasattr(target, "extend"):
        setattr(message, field.name, _scalar(field, item))
    elif isinstance(item, str):
        raise TypeError("it must be a list")
    elif field.message_type:
        for entry in item:
            _fill(target.add(), entry)
    else:
        target.extend(map(clean, item) if field.type == FieldDescriptor.TYPE_STRING else map(float, item))


def _scalar(field: Any, item: Any) -> Any:
    if field.enum_type:
        named = field.enum_type.values_by_name.get(f"{field.enum_type.name}_{item}".upper())
        if named is None:
            known = (v.name[len(field.enum_type.name) + 1 :].lower() for v in field.enum_type.values if v.number)
            raise ValueError(f"{item!r} is unknown; use one of: {', '.join(known)}")
        return named.number
    if isinstance(item, Path):
        return os.fsencode(item)
    return clean(item) if isinstance(item, str) else item


def decode(kind: type[T], message: Message) -> T:
    """Returns a message as the dataclass kind."""
    values = {}
    hints = _hints(typing.cast(Any, kind))
    for field in message.DESCRIPTOR.fields:
        name = _attribute(field)
        if name in hints and not (field.has_presence and not message.HasField(field.name)):
            values[name] = _get(field, getattr(message, field.name), hints[name])
    return kind(**values)


def _get(field: Any, item: Any, hint: Any) -> Any:
    if field.name.endswith("_json"):
        return json.loads(item) if item else None if hint is Any else {}
    if isinstance(item, Message):
        return decode(hint, item)
    if hasattr(item, "extend"):
        return tuple(_get(field, entry, hint) for entry in item)
    return Path(os.fsdecode(item)) if hint is Path else item


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    """Returns each attribute's type, or for a sequence or an optional that of what it holds."""
    return {name: (*typing.get_args(hint), hint)[0] for name, hint in typing.get_type_hints(kind).items()}
