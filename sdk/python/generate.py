"""Regenerates src/tenon_sdk/_proto from the contract. "make generate" runs it."""

import re
import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

HERE = Path(__file__).resolve().parent
PACKAGE = "tenon_sdk/_proto"

with tempfile.TemporaryDirectory() as root:
    # protoc names modules after the files' paths, so the files move into this package first.
    moved = Path(root, PACKAGE)
    moved.mkdir(parents=True)
    for proto in HERE.parents[1].glob("proto/tenon/*/v1/*.proto"):
        text = re.sub(r'import "tenon/\w+/v1/', f'import "{PACKAGE}/', proto.read_text("utf-8"))
        (moved / proto.name).write_text(text, "utf-8")
    outputs = [f"--python_out={HERE / 'src'}", f"--pyi_out={HERE / 'src'}"]
    sys.exit(protoc.main(["protoc", f"-I{root}", *outputs, *sorted(map(str, moved.iterdir()))]))
