"""Things that go wrong while files are written."""

import errno
import os
import signal
from itertools import count


def at_call(monkeypatch, function, number, mishap):
    calls, real = count(1), getattr(os, function)

    def failing(*arguments):
        if next(calls) == number:
            mishap()
        return real(*arguments)

    monkeypatch.setattr(os, function, failing)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def press_ctrl_c():
    signal.raise_signal(signal.SIGINT)
