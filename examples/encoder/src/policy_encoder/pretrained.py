"""Gets the encoder's files, and checks that they are the ones expected."""

import hashlib
import io
import logging
import os
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tenon_sdk import cache_dir

Progress = Callable[[float], None]

NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
TOKENIZER = "tokenizer.json"
# The 8-bit graph takes 23 MB. The full one takes 90, which is more than a model may.
GRAPH = "onnx/model_quantized.onnx"
FILES = {
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    GRAPH: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_MAX_SIZE = 32 << 20


def verify(files: Mapping[str, bytes], source: str, remedy: str) -> None:
    """Refuses another encoder: a head means nothing on it, and a stranger's graph should not be run."""
    for name, expected in FILES.items():
        if (found := hashlib.sha256(files[name]).hexdigest()) != expected:
            raise ValueError(
                f"{name} in {source} is not that of {NAME}: its SHA-256 starts {found[:12]}, "
                f"not {expected[:12]}; {remedy}"
            )


def read(folder: str) -> dict[str, bytes]:
    """Returns the files from a copy of the model's repository."""
    root = Path(folder).expanduser()
    if not root.is_absolute():
        raise ValueError(f"the option folder is {folder!r}; give an absolute path, or one under ~/")
    remedy = f"fill it with: hf download {NAME} {' '.join(FILES)} --revision {REVISION} --local-dir {root}"
    try:
        files = {name: _read(root / name) for name in FILES}
    except FileNotFoundError as error:
        raise ValueError(f"there is no {error.filename}; {remedy}") from None
    except OSError as error:
        raise ValueError(f"cannot read {root}: {error.strerror}") from None
    verify(files, str(root), remedy)
    return files


def fetch(progress: Progress, activity: Callable[[str], object]) -> dict[str, bytes]:
    """Returns the files from the plugin's cache, or else downloads them and leaves them there."""
    cache = cache_dir()
    if cache:
        with suppress(ValueError):  # they are absent or damaged
            return read(str(cache))
    activity(f"fetching {NAME}")
    files = _download(progress)
    activity("")
    if cache:
        with suppress(OSError):  # a full disk costs only another download
            for name, data in files.items():
                _write(cache / name, data)
    return files


def _download(progress: Progress) -> dict[str, bytes]:
    logging.info("downloading %s", NAME)
    remedy = "check the network, or set the option folder to a copy of it"
    with tempfile.TemporaryDirectory() as folder:
        # The client reads this when it is imported, and would otherwise use the user's cache and token.
        os.environ["HF_HOME"] = folder
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[type-arg]
            def __init__(self, **settings: Any) -> None:
                super().__init__(total=settings.get("total"), initial=settings.get("initial", 0), file=io.StringIO())

            def update(self, n: float = 1) -> None:
                super().update(n)
                if name == GRAPH and self.total:
                    progress(self.n / self.total)

        files = {}
        for name in FILES:
            try:
                path = hf_hub_download(NAME, name, revision=REVISION, cache_dir=folder, token=False, tqdm_class=Bar)
            except Exception as error:
                progress(0)  # raises if the cause was a cancellation
                raise RuntimeError(f"cannot download {NAME}: {error.__cause__ or error}; {remedy}") from None
            files[name] = _read(Path(path))
    verify(files, "the download", remedy)
    return files


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MAX_SIZE)


def _write(path: Path, data: bytes) -> None:
    """Renames the file into place, since another launch may be reading it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        whole = Path(folder, path.name)
        whole.write_bytes(data)
        whole.replace(path)
