"""Stop a run from outside: on a signal, at its timeout, or when its lock is lost."""

import inspect
import math
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType

from miner.errors import CancelledError, SignalledError
from miner.model.quantities import duration_text

_TICK_SECONDS = 0.05
_GRACE_SECONDS = 3
_COMMIT_SECONDS = 30
_STOPPING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
# Wakes a main thread that no cancelling reaches, such as one waiting on a pipe. Ignored by default.
_NUDGE: signal.Signals | None = getattr(signal, "SIGURG", None)


class _Unwind(KeyboardInterrupt):
    """Passes every `except Exception`, and makes drivers drop a half-read reply."""


def _count_import_frames(frame: FrameType | None) -> int:
    """Return the number of frames of the import machinery in the stack that ends at `frame`."""
    frames = (caller for caller, _ in traceback.walk_stack(frame))
    return sum(caller.f_code.co_filename.startswith("<frozen importlib") for caller in frames)


@contextmanager
def _suppress_unraisable_unwind() -> Iterator[None]:
    """Hide the traceback of an `_Unwind` that a signal raised inside a finalizer.

    Python discards such an exception. The run still stops, since its reason has been recorded.
    """
    previous_hook = sys.unraisablehook

    def filter_unraisable(details: sys.UnraisableHookArgs) -> None:
        if details.exc_type is not _Unwind:
            previous_hook(details)

    sys.unraisablehook = filter_unraisable
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook


class Watchdog:
    """Within it, whatever a stopped run raises becomes the reason that it was stopped for."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._limit = math.inf
        self._reason: BaseException | None = None
        self._cancels: list[Callable[[], None]] = []
        self._over = threading.Event()
        self._can_nudge = False
        self._spared_until = 0.0
        # Not zero if the caller is a module that mines while it is imported.
        self._outer_import_frames = _count_import_frames(inspect.currentframe())

    def limit(self, seconds: float | None) -> None:
        """Counted from the run's start. None or 0 is no limit."""
        self._limit = seconds or math.inf

    def stop(self, reason: BaseException) -> None:
        """Safe from any thread. The first reason stands."""
        self._reason = self._reason or reason

    def check(self) -> None:
        if self._reason:
            raise _Unwind

    def spare_commit(self) -> None:
        """The last moment to stop. A commit is left to end, so that its outcome is known."""
        self.check()
        self._spared_until = time.monotonic() + _COMMIT_SECONDS

    @contextmanager
    def cancelling(self, cancel: Callable[[], None]) -> Iterator[None]:
        """If the run is stopped within the block, another thread calls `cancel` until it ends."""
        self._cancels.append(cancel)
        try:
            self.check()
            yield
        finally:
            self._cancels.remove(cancel)

    @contextmanager
    def watching(self) -> Iterator[None]:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():
                self._handle_signals(handlers)
                handlers.enter_context(_suppress_unraisable_unwind())
            threading.Thread(target=self._watch, name="miner-watchdog", daemon=True).start()
            try:
                yield
            except BaseException:
                if self._reason is None:
                    raise
                raise self._reason from None
            finally:
                self._over.set()

    def _handle_signals(self, handlers: ExitStack) -> None:
        # A signal that the caller handles or ignores stays the caller's.
        for number in _STOPPING:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                handlers.callback(signal.signal, number, signal.signal(number, self._on_signal))
        if _NUDGE and signal.getsignal(_NUDGE) == signal.SIG_DFL:
            handlers.callback(signal.signal, _NUDGE, signal.signal(_NUDGE, self._on_nudge))
            self._can_nudge = True

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if self._reason:
            return  # a repeat must not cut the cancelling short
        if number == signal.SIGINT:
            self.stop(KeyboardInterrupt("Stopped by Ctrl-C."))
        else:
            self.stop(SignalledError(f"Stopped by {signal.Signals(number).name}."))
        if not (self._over.is_set() or self._spared_until or self._is_importing(frame)):
            raise _Unwind

    def _on_nudge(self, _: int, frame: FrameType | None) -> None:
        if not (self._over.is_set() or self._is_importing(frame)):
            self.check()

    def _is_importing(self, frame: FrameType | None) -> bool:
        """Return whether `frame` is inside an import, where a signal handler must not raise.

        An exception there can leave an import lock held. A thread that needs the lock would then
        block the process's exit.
        """
        return _count_import_frames(frame) > self._outer_import_frames

    def _watch(self) -> None:
        while not self._reason or time.monotonic() < self._spared_until:
            if self._over.wait(_TICK_SECONDS):
                return
            if time.monotonic() - self._started > self._limit:
                limit = duration_text(self._limit)
                self.stop(
                    CancelledError(f"Stopped after {limit}. Raise --timeout, or the support.")
                )
        nudge_at = time.monotonic() + _GRACE_SECONDS
        # Again and again, because cancelling between two statements stops neither.
        while not self._over.is_set():
            for cancel in list(self._cancels):
                with suppress(Exception):  # what it cancels may have just closed
                    cancel()
            if _NUDGE and self._can_nudge and time.monotonic() > nudge_at:
                signal.pthread_kill(threading.main_thread().ident or 0, _NUDGE)
                nudge_at = time.monotonic() + 10 * _GRACE_SECONDS
            self._over.wait(_TICK_SECONDS)
