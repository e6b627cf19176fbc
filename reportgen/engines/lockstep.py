"""Runs independent jobs in step with each other, so that one pass over the rows serves them all.

Each job has a thread, only so that it can wait in the middle of a call. They take turns in a fixed order.
"""

import contextvars
import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")
Serve = Callable[[list[Any]], list[Any]]  # from requests to their answers

_current: contextvars.ContextVar["_Job[Any] | None"] = contextvars.ContextVar("job", default=None)


class _Abandoned(BaseException):
    """Unwinds a job whose answer will never come."""


class _Job(Generic[Result]):
    def __init__(self, work: Callable[[], Result]) -> None:
        self.request: Any = None  # None once it has ended
        self.result: Result
        self.error: BaseException | None = None
        self._answer: Any = None
        self._is_abandoned = False
        self._may_run, self._has_paused = threading.Semaphore(0), threading.Semaphore(0)
        context = contextvars.copy_context()  # which holds NumPy's handling of errors
        threading.Thread(target=context.run, args=(self._run, work), daemon=True).start()

    def resume(self, answer: Any) -> None:
        """Returns when the job has asked again, or has ended."""
        self._answer, self.request = answer, None
        self._may_run.release()
        self._has_paused.acquire()
        if self.error:
            raise self.error

    def abandon(self) -> None:
        self._is_abandoned = True
        self._may_run.release()

    def ask(self, request: Any) -> Any:
        self.request = request
        self._has_paused.release()
        return self._wait()

    def _wait(self) -> Any:
        self._may_run.acquire()
        if self._is_abandoned:
            raise _Abandoned
        answer, self._answer = self._answer, None
        return answer

    def _run(self, work: Callable[[], Result]) -> None:
        _current.set(self)
        try:
            self._wait()
            self.result = work()
        except BaseException as error:
            self.error = error
        finally:
            self._has_paused.release()


def ask(requests: list[Any], serve: Serve) -> list[Any]:
    """Within a job, it waits until the other jobs have asked too."""
    job = _current.get()
    answers: list[Any] = job.ask(requests) if job else serve(requests)
    return answers


def in_lockstep(works: Sequence[Callable[[], Result]], serve: Serve) -> list[Result]:
    jobs = [_Job(work) for work in works]
    try:
        for job in jobs:
            job.resume(None)
        while waiting := [job for job in jobs if job.request is not None]:
            answers = ask([request for job in waiting for request in job.request], serve)
            for job in waiting:
                own, answers = answers[: len(job.request)], answers[len(job.request) :]
                job.resume(own)
        return [job.result for job in jobs]
    finally:
        for job in jobs:
            job.abandon()
