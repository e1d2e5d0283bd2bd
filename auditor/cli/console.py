"""Results go to standard output; status and errors go to standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

import typer

from auditor.report.text import printable

_QUIET_SECONDS = 2.0


def show(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def say(message: str) -> None:
    typer.echo("\n".join(map(printable, message.split("\n"))), err=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that takes each stage's name. Only a long run shows them."""
    started, done = time.monotonic(), Event()
    stages: list[str] = []

    def announce() -> None:
        shown, wait = 0, _QUIET_SECONDS
        while not done.wait(wait):
            if shown < len(stages):
                shown = len(stages)
                say(f"{stages[shown - 1]}... ({time.monotonic() - started:.0f} s)")
            wait = 0.25

    Thread(target=announce, daemon=True).start()
    try:
        yield stages.append
    finally:
        done.set()
