import threading
from itertools import count

from askless.core.cancellation import cancel_on, raise_if_cancelled
from askless.core.parallel import map_threads
from askless.core.progress import track_progress


def test_progress_loop_stops_at_the_next_step():
    stop_event, steps = threading.Event(), []
    with cancel_on(stop_event):
        for step in track_progress("Counting", count(), None):
            steps.append(step)
            if step == 2:
                stop_event.set()
    assert steps == [0, 1, 2]


def test_endless_threaded_map_stops():
    stop_event, results = threading.Event(), []
    with cancel_on(stop_event):
        for result in map_threads(abs, count()):
            results.append(result)
            stop_event.set()
    assert results == [0]


def test_closing_a_threaded_map_cancels_its_running_calls():
    started, cancelled = threading.Event(), []

    def run_until_cancelled(index):
        if index == 0:
            return index
        started.set()
        try:
            while True:
                raise_if_cancelled()
        finally:
            cancelled.append(index)

    results = map_threads(run_until_cancelled, range(2))
    assert next(results) == 0
    started.wait()
    results.close()
    assert cancelled == [1]
