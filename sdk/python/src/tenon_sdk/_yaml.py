"""YAML as the host reads it. PyYAML follows YAML 1.1, where "no" is false and 1e-3 is text."""

import re
from typing import Any

import yaml

_MAX_DEPTH = 64
_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*|0[0-7]+|0x[0-9a-fA-F]+)",
    "float": r"[-+]?((\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.inf)|\.nan",
    "merge": r"<<",
}


class Loader(yaml.SafeLoader):
    """Refuses repeated keys and runaway nesting, and leaves dates as text."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + name, re.compile(f"(?:{pattern})\\Z")) for name, pattern in _PLAIN.items()]
    }
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nesting passes {_MAX_DEPTH} levels", problem_mark=parent.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node


def explain(error: Exception) -> tuple[str, int, int]:
    """Returns the cause, and its line and column from 1, or 0 if unknown."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return str(error.problem), error.problem_mark.line + 1, error.problem_mark.column + 1
    return str(error).partition("\n")[0], 0, 0
