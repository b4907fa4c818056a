"""Times both sides of a row, each in a process of its own so that peak memory is its own too."""

from __future__ import annotations

import multiprocessing
import resource
import sys
import time
import traceback
from dataclasses import dataclass
from typing import Any, Callable

# A side gets the input, does whatever should not be timed (imports, conversions), and returns the call to time.
Side = Callable[[Any], Callable[[], Any]]
REPEAT_SECONDS = 3.0
MAX_REPEATS = 5


@dataclass(frozen=True)
class Row:
    job: str
    make_input: Callable[[], Any]
    ours: Side
    peer_name: str
    peer: Side
    # Gets the input, our answer and the peer's. Returns whether ours is as good, and a few words on it.
    judge: Callable[[Any, Any, Any], tuple[bool, str]]
    # The least ratio of the peer's time to ours; 1 / 3 means "within 3x of it". None: for information.
    target: float | None = None
    max_megabytes: float | None = None
    quick: bool = False
    max_seconds: float | None = None


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    answer: Any


def run_row(row):
    """Our timing, the peer's, and the verdict on the answers."""
    data = in_child(row.make_input)
    ours = in_child(lambda: _time(row.ours(data)))
    peer = in_child(lambda: _time(row.peer(data)))
    return ours, peer, in_child(lambda: row.judge(data, ours.answer, peer.answer))


def in_child(work):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run():
        try:
            sender.send((work(), None))
        except Exception:
            sender.send((None, traceback.format_exc()))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        result, failure = receiver.recv()
    except EOFError:  # pygeoda's REDCAP sometimes crashes
        result, failure = None, "the process crashed"
    child.join()
    if failure:
        raise RuntimeError(failure)
    return result


def _time(call):
    """The best of up to five runs; a slow call runs once. A peer in another program reports its own `seconds`."""
    times = []
    while len(times) < MAX_REPEATS and sum(times) < REPEAT_SECONDS:
        answer = None  # the last answer must not count toward the next run's memory
        start = time.perf_counter()
        answer = call()
        times.append(getattr(answer, "seconds", time.perf_counter() - start))
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return Timing(min(times), peak / (2**20 if sys.platform == "darwin" else 2**10), answer)
