"""Holds the SDK to api.txt, the list of what it has promised. A release may only add to that."""

import ast
import importlib
import inspect
from pathlib import Path

import tenon_sdk


def members(prefix, body):
    for node in body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            decorators = "".join(f"@{ast.unparse(d)} " for d in node.decorator_list)
            yield f"{prefix}.{node.name} {decorators}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
        elif isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield f"{prefix}.{node.name} class({', '.join(map(ast.unparse, node.bases))})"
            yield from members(f"{prefix}.{node.name}", node.body)
        elif isinstance(node, ast.Assign | ast.AnnAssign) and not ast.unparse(node).startswith("_"):
            yield f"{prefix}.{ast.unparse(node)}"


def surface():
    """Lists names in their order in the source, since that of a dataclass's fields is a promise too."""
    for name in tenon_sdk.__all__:
        yield from members("tenon_sdk", ast.parse(inspect.getsource(getattr(tenon_sdk, name))).body)
    for file in sorted(Path(tenon_sdk.__file__).parent.glob("[!_]*.py")):
        module = importlib.import_module(f"tenon_sdk.{file.stem}")
        yield from members(file.stem, ast.parse(inspect.getsource(module)).body)


def test_the_public_names_are_those_listed():
    assert list(surface()) == Path(__file__).with_name("api.txt").read_text("utf-8").splitlines()


if __name__ == "__main__":
    print(*surface(), sep="\n")
