"""What Ctrl-C does to a command."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status by which shells know it


@contextmanager
def ending_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process, in a block that has nothing to keep.

    Python sees a signal only between its own steps, which a compiler may hold up for seconds.
    """
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
