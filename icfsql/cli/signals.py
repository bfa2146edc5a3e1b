"""Ctrl-C and SIGTERM."""

import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_STOPPING = (signal.SIGINT, signal.SIGTERM)
_PATIENCE_SECONDS = 0.1


@contextmanager
def on_stop(handler: Callable[..., object]) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in _STOPPING}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def _cancel_duckdb() -> None:
    """Nothing runs there unless its engine has been imported, to the end."""
    if interrupt_all := getattr(sys.modules.get("icfsql.engines.duck"), "interrupt_all", None):
        interrupt_all()


@contextmanager
def interruptible() -> Iterator[None]:
    """Either signal raises KeyboardInterrupt at once, so that work is rolled back and temporary files go.

    Python runs a handler only when DuckDB yields, which can take many seconds. But it writes to its wakeup
    socket straight away, and a thread that waits there can cancel the statement.
    """
    handled = threading.Event()
    reader, writer = socket.socketpair()

    def interrupt(*_: object) -> None:
        handled.set()
        _cancel_duckdb()  # or it would first wait for its other threads to finish their tasks
        raise KeyboardInterrupt

    def watch() -> None:
        while reader.recv(1):
            ours = signal.getsignal(signal.SIGINT) is interrupt
            # Once the handler has run, the running statement may be the rollback.
            if ours and not handled.wait(_PATIENCE_SECONDS):
                _cancel_duckdb()

    watcher = threading.Thread(target=watch, daemon=True)
    writer.setblocking(False)
    before = signal.set_wakeup_fd(writer.fileno())
    watcher.start()
    try:
        with on_stop(interrupt):
            yield
    finally:
        signal.set_wakeup_fd(before)
        writer.close()
        watcher.join()
        reader.close()
