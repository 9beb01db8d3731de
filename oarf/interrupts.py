"""What Ctrl-C, or a request to terminate, does to a command."""

import signal
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

INTERRUPTED = 130  # the exit status by which shells know it


def ending_at_once() -> AbstractContextManager[None]:
    """Let Ctrl-C end the process, in a block that has nothing to keep.

    Python sees a signal only between its own steps, which a compiler may hold up for seconds.
    """
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    return _handled_by(signal.SIG_DFL) if is_usual else nullcontext()


def setting(stop: threading.Event) -> AbstractContextManager[None]:
    """Let Ctrl-C set ``stop``, in a block that looks at it often."""
    return _handled_by(lambda number, frame: stop.set())


@contextmanager
def held() -> Iterator[None]:
    """Put Ctrl-C off until the end of a block that must be done whole."""
    stop = threading.Event()
    with setting(stop):
        yield
    if stop.is_set():
        raise KeyboardInterrupt


def raising() -> AbstractContextManager[None]:
    """Let Ctrl-C raise KeyboardInterrupt, whatever the blocks around this one have made of it."""
    return _handled_by(signal.default_int_handler)


@contextmanager
def _handled_by(handler: Any) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.signal(number, handler) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, own in before.items():
            signal.signal(number, own or signal.SIG_DFL)
