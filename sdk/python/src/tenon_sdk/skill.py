"""Reads a SKILL.md: bounded, decoded, and with the positions of frontmatter values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from . import _text, _yaml

MAX_SIZE = 8 << 20
"""The largest SKILL.md that is read, in bytes."""

_MAX_FRONTMATTER = 64 << 10
_MAX_VALUES = 100_000
_FENCE = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_CODES: dict[type, str] = {
    _text.TooLarge: "file-too-large",
    _text.NotRegular: "file-not-regular",
    _text.NotText: "file-not-text",
}


@dataclass(eq=False)
class SkillError(Exception):
    """A fault of the skill, not of the code that reads it. Line and column are 0 if unknown."""

    code: str
    message: str
    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}: {self.message}"


@dataclass(frozen=True)
class SkillFile:
    """A decoded SKILL.md. `text` has LF line ends and no byte order mark."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> SkillFile:
        """Raises SkillError for a file that is missing, too large or not text."""
        try:
            return cls(path.name, _text.read(path, MAX_SIZE))
        except (OSError, ValueError) as error:
            code = _CODES.get(type(error), "file-unreadable")
            raise SkillError(code, f"the file cannot be read: {_text.cause(error)}", path.name) from None

    def position(self, offset: int) -> tuple[int, int]:
        """Returns the line and column of an index in `text`, both from 1."""
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def body(self) -> str:
        """Returns the Markdown after the frontmatter, or all of it if there is none."""
        opening = _FENCE.match(self.text)
        closing = opening and _FENCE.search(self.text, opening.end())
        return self.text[closing.end() :] if closing else self.text

    def frontmatter(self) -> dict[Any, Any]:
        """Returns the YAML between the first two "---" lines, or raises SkillError."""
        return self._parse()[1]

    def locate(self, *keys: str) -> tuple[int, int]:
        """Returns the line and column of the frontmatter value under keys, or (0, 0)."""
        node = self._parse()[0]
        for key in keys:
            entries = node.value if isinstance(node, yaml.MappingNode) else ()
            node = next((value for name, value in entries if name.value == key), None)
        return (node.start_mark.line + 2, node.start_mark.column + 1) if node else (0, 0)

    def _parse(self) -> tuple[yaml.Node | None, dict[Any, Any]]:
        source = self._source()
        try:
            loader = _yaml.Loader(source)
            node = loader.get_single_node()
            _check_expansion(node)
            fields = loader.construct_document(node) if node else {}
        except Exception as error:  # for a value that does not fit its tag, PyYAML raises whatever Python does
            cause, line, column = _yaml.explain(error)
            message = f"the frontmatter is not valid YAML: {cause}"
            raise SkillError("frontmatter-invalid-yaml", message, self.name, line + 1, column or 1) from None
        if not isinstance(fields, dict):
            raise self._fault("frontmatter-not-mapping", 'the frontmatter must be lines of "key: value"')
        return node, fields

    def _source(self) -> str:
        opening = _FENCE.match(self.text)
        if not opening:
            raise self._fault("frontmatter-missing", 'there is no frontmatter; start the file with a "---" line')
        closing = _FENCE.search(self.text, opening.end())
        if not closing:
            raise self._fault("frontmatter-unclosed", 'the frontmatter never ends; close it with a "---" line')
        source = self.text[opening.end() : closing.start()]
        if len(source.encode(errors="replace")) > _MAX_FRONTMATTER:
            raise self._fault("frontmatter-too-large", "the frontmatter is over 64 KiB; move material to the body")
        return source

    def _fault(self, code: str, message: str) -> SkillError:
        return SkillError(code, message, self.name, 1, 1)


def _check_expansion(root: yaml.Node | None) -> None:
    """Refuses aliases that loop or multiply, which would hang whoever walks the result."""
    pending, count = [root], 1
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.CollectionNode):
            children = [n for pair in node.value for n in pair] if isinstance(node, yaml.MappingNode) else node.value
            pending += children
            count += len(children)
        if count > _MAX_VALUES:
            raise ValueError(f"its aliases expand to more than {_MAX_VALUES:,} values")
