"""Long work leaves room for other writers."""

import threading

from agentmemory.store import slices as slicing
from agentmemory.store.write_lock import WriteLock
from tests.support.needs import eventually


def test_a_waiting_writer_goes_before_the_next_slice():
    lock, order = WriteLock(), []

    def capture():
        with lock:
            order.append("capture")

    thread = threading.Thread(target=capture)
    with lock, lock:
        thread.start()
        eventually(lambda: lock.is_wanted)
        order.append("first slice")
    with lock:
        order.append("second slice")
    thread.join()
    assert order == ["first slice", "capture", "second slice"]


def test_slices_shrink_when_items_get_slow_and_lose_none(monkeypatch):
    now, taken, sizes = [0.0], [], []
    monkeypatch.setattr(slicing.time, "perf_counter", lambda: now[0])
    for part in slicing.slices(range(2000)):
        now[0] += sum(0.0001 if item < 1000 else 0.001 for item in part)
        taken += part
        sizes.append(len(part))
    assert taken == list(range(2000))
    assert (round(max(sizes), -1), sizes[-2] <= 15) == (150, True)
