import asyncio
import json
import threading
from concurrent.futures import CancelledError

import pytest

from clustervet.app.recent import Recent
from clustervet.app.working import Work
from clustervet.compute.parallel import each, use_workers
from clustervet.errors import InputError


class Listener:
    gone = False

    async def is_disconnected(self):
        return self.gone


@pytest.mark.parametrize("threads", [1, 2])
def test_work_reports_progress_and_stops_when_nobody_listens(threads):
    stopped, done, listener = threading.Event(), [], Listener()

    def task():
        try:
            with use_workers(threads):
                each(lambda n: done.append(stopped.wait(0.01)), range(5000), label="waiting")
        except CancelledError:
            stopped.set()
            raise

    async def listen():
        async for line in Work(task).progress(listener):
            assert json.loads(line)["doing"] == "Waiting"
            listener.gone = True

    with pytest.raises(InputError, match="Stopped"):
        asyncio.run(listen())
    assert stopped.wait(30)
    assert len(done) < 2500


def test_the_least_recently_used_goes_first():
    recent = Recent(3, 10)
    for key in "abc":
        recent.put(key, key, 3)
    recent.get("a")
    recent.put("d", "d", 5)
    assert [recent.get(key) for key in "abcd"] == ["a", None, None, "d"]
    recent.put("e", "e", 99)
    assert [recent.get(key) for key in "ade"] == [None, None, "e"]


def test_a_panic_in_a_native_library_ends_the_work():
    def task():
        raise type("PanicException", (BaseException,), {})

    with pytest.raises(InputError, match="failed unexpectedly"):
        asyncio.run(asyncio.wait_for(Work(task).awaited(Listener()), 30))
