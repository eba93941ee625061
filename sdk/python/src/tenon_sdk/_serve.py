from __future__ import annotations

import json
import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ._manifest import Plugin

_PROTOCOL = 1
_SOCKET = "plugin.sock"


def serve(*plugins: Plugin) -> NoReturn:
    """Runs the program as one of the plugins, chosen by the host, until the host is done or gone.

    With the argument "describe" it prints the manifests instead, and with
    "debug [KIND/ID]" it waits for a host to attach.

    An exception fails its call alone. What the plugin prints or logs becomes
    its log, and standard input is empty.
    """
    arguments = sys.argv[1:]
    if arguments == ["describe"]:
        print(json.dumps([p.manifest.fields for p in plugins], indent=2))
    elif arguments[:1] == ["debug"]:
        _debug(_choose(plugins, " ".join(arguments[1:])))
    elif os.environ.get("TENON_HANDSHAKE") == "tenon-plugin":
        _launch(_choose(plugins, os.environ.get("TENON_PLUGIN", "")))
    else:
        sys.exit('this program is a tenon plugin, which tenon starts; run it with "describe" to see its manifest')
    sys.exit(0)


def cache_dir() -> Path | None:
    """Returns the folder in which the plugin may keep what it can fetch or make again.

    There is none without `permissions: {cache: true}`, or when no host launched
    the plugin. Other launches share the folder, and it may be removed at any
    time: write by renaming, and check what is read.
    """
    folder = os.environ.get("TENON_CACHE_DIR")
    return Path(folder) if folder else None


def _choose(plugins: Sequence[Plugin], wanted: str) -> Plugin:
    for p in plugins:
        # A lone plugin is served whatever was asked: the host explains a mismatch.
        if len(plugins) == 1 or wanted in (str(p.manifest), p.manifest.name):
            return p
    sys.exit(f'this program does not hold {wanted!r}; run it with "describe" to see what it holds')


def _launch(plugin: Plugin) -> NoReturn:
    token = os.environ.pop("TENON_TOKEN", "")  # children have no business with it
    if not token:
        sys.exit("the host set no TENON_TOKEN")
    lifeline = os.dup(0)
    with open(os.devnull, "rb") as empty:
        os.dup2(empty.fileno(), 0)
    _log_to_host()
    from ._wire.server import start

    socket = None if sys.platform == "win32" else os.path.join(os.environ["PLUGIN_UNIX_SOCKET_DIR"], _SOCKET)
    # The server stops if it is collected.
    _server, address = start(plugin, token, socket, os.environ.get("TENON_HOST_SOCKET"))
    sys.stdout.flush()  # whatever came before, the host can then show
    os.write(1, f"1|{_PROTOCOL}|{'unix' if socket else 'tcp'}|".encode() + os.fsencode(address) + b"|grpc\n")
    sys.stdout = sys.stderr  # which has no buffer for the exit to lose

    while os.read(lifeline, 4096):
        pass
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)  # an ordinary exit would wait for open calls


def _debug(plugin: Plugin) -> None:
    from ._wire.server import start

    _log_to_host()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="tenon-debug") as folder:
        token = secrets.token_hex(16)
        server, address = start(plugin, token, os.path.join(folder, _SOCKET), os.path.join(folder, "host.sock"))
        try:
            print(f"{plugin.manifest} is waiting. Run tenon with:")
            print(f"TENON_ATTACH='{plugin.manifest.name}:{token}:{address}'", flush=True)
            threading.Event().wait()
        except KeyboardInterrupt:
            server.stop(None)


class _HostFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = {"WARNING": "WARN", "CRITICAL": "ERROR"}.get(record.levelname, record.levelname)
        return "\n".join(f"[{level}] {line}" for line in super().format(record).splitlines())


def _log_to_host() -> None:
    """Gives the logging module's lines the levels that the host knows, unless the author has set it up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_HostFormat())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    # Otherwise gRPC pauses its threads whenever a child is started.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
