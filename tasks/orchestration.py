"""Prefect's wrappers around plain functions."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import Flow, Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from palate.tasks.progress import announce

P = ParamSpec("P")
R = TypeVar("R")


def palate_flow(function: Callable[P, R]) -> Flow[P, R]:
    return Flow(function, persist_result=False)


def step(label: str, function: Callable[P, R]) -> Callable[P, R]:
    """`function` as a task that announces itself. Prefect would hash and walk every table, so none is shown to it."""

    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        def work() -> Any:
            return quote(function(*args, **kwargs))

        announce(label)
        result: R = Task(work, name=label, cache_policy=NO_CACHE, persist_result=False)().unquote()
        return result

    return call
