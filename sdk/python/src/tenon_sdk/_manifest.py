from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from . import _text, _yaml

_FILE = "plugin.yaml"
_MAX_SIZE = 1 << 20


@dataclass(frozen=True)
class Manifest:
    """A plugin.yaml. The host checks it in full."""

    fields: Mapping[str, Any]

    @classmethod
    def parse(cls, text: str) -> Manifest:
        """Reads the text of a plugin.yaml."""
        try:
            fields = yaml.load(text, _yaml.Loader)
        except yaml.YAMLError as error:
            cause, line, column = _yaml.explain(error)
            raise ValueError(f"{_FILE}:{line}:{column}: {cause}") from None
        for key in ("kind", "id", "version", "description"):
            if not isinstance(fields, dict) or not isinstance(fields.get(key), str):
                raise ValueError(f"{_FILE}: {key} is required, and must be text")
        return cls(fields)

    @classmethod
    def find(cls, module_file: str | os.PathLike[str]) -> Manifest:
        """Reads the nearest plugin.yaml at or above a module, given its `__file__`.

        In a wheel that is the copy in the package, and in a checkout the one
        beside pyproject.toml.
        """
        for folder in Path(module_file).absolute().parents:
            if (folder / _FILE).exists():
                return cls.parse(_text.read(folder / _FILE, _MAX_SIZE))
        raise FileNotFoundError(f"there is no {_FILE} beside {module_file}; have pyproject.toml put it in the wheel")

    @property
    def name(self) -> str:
        """KIND/ID."""
        return f"{self.fields['kind']}/{self.fields['id']}"

    def __str__(self) -> str:
        return f"{self.name}@{self.fields['version']}"


class Plugin:
    """A manifest and what implements it. Only each kind's `plugin` function makes one."""

    manifest: Manifest

    def __init__(self, _kind: str, _manifest: Manifest, _implementation: Any, _abilities: tuple[str, ...] = ()) -> None:
        if _manifest.fields["kind"] != _kind:
            raise ValueError(f"{_FILE} describes {_manifest}, but the code is of the kind {_kind}")
        self.manifest = _manifest
        self._kind, self._implementation, self._abilities = _kind, _implementation, _abilities
