"""A lasting child process that runs native code, so that whatever that code does, the app lives on."""

import atexit
import ctypes
import mmap
import os
import select
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tilescope.base import limits, progress
from tilescope.base.stalls import Stopwatch
from tilescope.cpp.children import Child

_POLL_SECONDS = 0.1
_KEPT_SHARED_BYTES = 2**26  # between exchanges, as fresh pages cost more than the copy
_alive: dict["Worker", None] = {}  # the one used longest ago comes first
_alive_lock = threading.Lock()


class Died(Exception):
    """The process ended, or was ended at a limit. `cause` completes "it ...", and `fault` is crash or hang."""

    def __init__(self, fault: str, cause: str) -> None:
        super().__init__(cause)
        self.fault, self.cause = fault, cause


def cause_of_exit(status: int) -> str:
    """`status` is as subprocess gives it: negative for a signal."""
    if status >= 0:
        return f"ends the program, with status {status}"
    causes = {
        signal.SIGSEGV: "uses memory that is not its own",
        signal.SIGBUS: "uses memory that is not its own",
        signal.SIGFPE: "divides by zero",
        signal.SIGABRT: "aborts",
    }
    return causes.get(signal.Signals(-status), "is stopped") + f" ({signal.Signals(-status).name})"


class Channel:
    """One exchange with a process, which must be over by a deadline.

    `shared_memory_fd` is for bulk data, which a pipe is too slow for. The process has it under the same number.
    """

    def __init__(self, process: Child, shared_memory_fd: int, task: str, seconds: float) -> None:
        assert process.stdin and process.stdout
        self._process, self.shared_memory_fd, self._task, self._seconds = process, shared_memory_fd, task, seconds
        self._to, self._from = process.stdin.fileno(), process.stdout.fileno()
        self._elapsed, self._checked = Stopwatch(), 0.0
        self._unread = bytearray()
        self.is_last = False  # if set, the process ends before another thread can have it

    def send(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            try:
                left = left[os.write(self._to, left) :]
            except BlockingIOError:
                self._wait(self._to, select.POLLOUT)
            except BrokenPipeError:
                return  # what it said before it ended is still to be read

    def line(self) -> bytes:
        """Without its end. A very long one comes in pieces."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0 and len(self._unread) < limits.WORKER_LINE_BYTES:
            searched = len(self._unread)
            self._unread += self._read()
        end = len(self._unread) if end < 0 else end
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line

    def _read(self) -> bytes:
        self._wait(self._from, select.POLLIN)
        if chunk := os.read(self._from, 2**16):
            return chunk
        with suppress(subprocess.TimeoutExpired):
            raise Died("crash", cause_of_exit(self._process.wait(1)))
        raise Died("crash", "closes its output")

    def _wait(self, descriptor: int, event: int) -> None:
        poll = select.poll()
        poll.register(descriptor, event)
        while True:
            is_ready = poll.poll(1000 * _POLL_SECONDS)
            if self._elapsed() - self._checked >= _POLL_SECONDS:
                self._check_limits()
            if is_ready:
                return

    def _check_limits(self) -> None:
        elapsed = self._checked = self._elapsed()
        if elapsed > self._seconds:
            raise Died("hang", f"has not ended after {self._seconds:g} s")
        with suppress(OSError):
            pages = int(Path(f"/proc/{self._process.pid}/statm").read_text().split()[1])
            if pages * os.sysconf("SC_PAGE_SIZE") > limits.WORKER_MEMORY_BYTES:
                raise Died("crash", f"takes more than {limits.WORKER_MEMORY_BYTES // 2**30} GiB of memory")
        progress.report(self._task, elapsed / (elapsed + 2))


class Worker:
    """Started when first needed, and again after it has ended. One thread at a time talks to it."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._command = command
        self._process: Child | None = None
        self._shared_memory_fd = -1
        self.kept_memory: mmap.mmap | None = None  # the part of the shared memory that earlier exchanges have left
        self._lock = threading.Lock()

    @contextmanager
    def exchange(self, task: str, seconds: float) -> Iterator[Channel]:
        """An exchange that is cut short leaves the pipes out of step, so it ends the process too."""
        while not self._lock.acquire(timeout=_POLL_SECONDS):
            progress.report(task, 0)
        try:
            yield (channel := Channel(self._running(), self._shared_memory_fd, task, seconds))
            if channel.is_last:
                self._end()
            else:
                self._keep_shared_memory()
        except BaseException:
            self._end()
            raise
        finally:
            self._lock.release()

    @property
    def is_idle(self) -> bool:
        return not self._lock.locked()

    def warm(self) -> None:
        """Start it now, so that it is ready by the time a build is."""
        with self.exchange("", 0):
            pass

    def stop(self) -> None:
        """Unless it is at work."""
        if self._lock.acquire(blocking=False):
            self._end()
            self._lock.release()

    def _keep_shared_memory(self) -> None:
        descriptor = self._shared_memory_fd
        if (size := os.fstat(descriptor).st_size) > _KEPT_SHARED_BYTES:
            os.ftruncate(descriptor, size := _KEPT_SHARED_BYTES)
        if size > len(self.kept_memory or ""):
            with suppress(OSError):
                os.posix_fallocate(descriptor, 0, size)  # so that no write through the map can fail
                self.kept_memory = mmap.mmap(descriptor, size)

    def _running(self) -> Child:
        if self._process is None or self._process.poll() is not None:
            self._end()
            self._shared_memory_fd = _file_in_memory()
            self._process = _start(self._command, self._shared_memory_fd)
        with _alive_lock:
            _alive.pop(self, None)
            _alive[self] = None
            surplus = list(_alive)[: -limits.WORKERS]
        for worker in surplus:
            worker.stop()
        return self._process

    def _end(self) -> None:
        with _alive_lock:
            _alive.pop(self, None)
        process, self._process, self.kept_memory = self._process, None, None
        if process is not None:
            process.end()
        shared_memory_fd, self._shared_memory_fd = self._shared_memory_fd, -1
        if shared_memory_fd >= 0:
            os.close(shared_memory_fd)


def _file_in_memory() -> int:
    """conda builds Python for old systems, and so without os.memfd_create. The oldest lack it in the C library too."""
    create = getattr(ctypes.CDLL(None), "memfd_create", None)
    if create and (descriptor := int(create(b"tilescope", 1))) >= 0:  # 1 is MFD_CLOEXEC
        return descriptor
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _start(command: Sequence[str | Path], shared_memory_fd: int) -> Child:
    pipe = subprocess.PIPE
    process = Child(command, [shared_memory_fd], bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT)
    assert process.stdin and process.stdout
    os.set_blocking(process.stdin.fileno(), False)
    return process


@atexit.register
def _end_all() -> None:
    for worker in list(_alive):
        worker._end()
