"""Plugins that read the context of an agent profile, such as a semantic layer."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import _text
from ._call import Call
from ._manifest import Manifest, Plugin

ALL_PREDICATES = "*"
"""Goes in `declined`, for a context of which nothing is known."""

_MAX_PATH = 32 << 10


@dataclass(eq=False)
class Fault(Exception):
    """What the profile's author must mend. The message gives the cause and the next step."""

    message: str
    key: str = ""
    """The binding's key that is at fault, if one is."""
    outside: Path | None = None
    """A path that is needed and is not readable, if that is the cause."""

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Source:
    """A profile's binding file. Reading files needs `permissions: {input: true}`."""

    dir: Path
    """The profile's folder, absolute."""
    locator: str
    """The binding's "project": a path, or whatever the kind makes of it."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """The binding's other keys."""
    options: Mapping[str, Any] = field(default_factory=dict)
    readable: Sequence[Path] = ()

    def path(self, *parts: str | os.PathLike[str]) -> Path:
        """Returns what a path in the binding stands for. Outside `readable`, by a symlink too, it is a Fault."""
        path = self.dir.joinpath(*parts)
        if "\0" in str(path) or len(str(path)) > _MAX_PATH:
            raise Fault(f"{_shown(parts)!r} cannot be a path")
        target = Path(os.path.realpath(path))
        if not any(target.is_relative_to(os.path.realpath(root)) for root in self.readable):
            raise Fault(f"{_shown(parts)} is outside the profile's folder", outside=target)
        return path

    def read_text(self, *parts: str | os.PathLike[str], limit: int = 64 << 20) -> str:
        """Returns a file's text, however it was saved. One that is missing, binary or over limit bytes is a Fault."""
        try:
            return _text.read(self.path(*parts), limit)
        except (OSError, ValueError) as error:
            raise Fault(f"{_shown(parts)}: {_text.cause(error)}") from None


def _shown(parts: Sequence[str | os.PathLike[str]]) -> str:
    return Path(*parts).as_posix()[:200]


@dataclass(frozen=True)
class Metric:
    """A number that can be asked for. `declared` is false for a plain numeric column."""

    name: str
    owner: str = ""
    declared: bool = False
    additivity: Literal["", "additive", "semi_additive", "non_additive"] = ""


@dataclass(frozen=True)
class Dimension:
    """Something to group by."""

    name: str
    owner: str = ""
    temporal: bool = False


@dataclass(frozen=True)
class Model:
    """A table."""

    name: str
    columns: Sequence[str] = ()
    has_timestamp: bool = False


@dataclass(frozen=True)
class Node:
    """A vertex of the lineage graph."""

    id: str
    kind: Literal["model", "column", "relationship", "cube", "metric", "dimension", "view", "query", "dashboard"]


@dataclass(frozen=True)
class Edge:
    """Leads from a node to one that depends on it."""

    from_: str
    to: str


@dataclass
class Context:
    """What a profile's preconditions are judged against."""

    parse_error: str = ""
    """Why a context that exists cannot be understood."""
    metrics: list[Metric] = field(default_factory=list)
    dimensions: list[Dimension] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    diagnostics: list[str] = field(default_factory=list)
    """What was odd about the lineage."""
    source_introspectable: bool | None = None
    raw_docs_readable: bool | None = None
    queries: int = 0
    dashboards: int = 0
    declined: list[str] = field(default_factory=list)
    """The predicates that the context does not answer."""


class Reader(ABC):
    """Projects contexts. It is called from several threads."""

    @abstractmethod
    def read(self, call: Call, source: Source) -> Context:
        """Gives the same context for the same files, in order too. What the user must mend is a Fault."""


def plugin(manifest: Manifest, reader: Reader) -> Plugin:
    """Pairs a reader with its manifest, for `serve`."""
    return Plugin("binding", manifest, reader)
