"""What a table leaves open and an option answers. All questions are asked in one message."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from oarf.sim.errors import Message, OarfError, Place
from oarf.words import shell_word


@dataclass(frozen=True)
class Question:
    place: Place
    text: str  # ends with the options that answer it


class Questions(OarfError):
    """Reading stopped, because it would have had to guess."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(dict.fromkeys(questions))
        each = tuple(Message(one.text, place=one.place) for one in self.questions)
        heading = Message(f"{len(each)} things need an answer:", details=each)
        super().__init__(heading if len(each) > 1 else each[0])

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Questions, (self.questions,)


def option(name: str, value: str) -> str:
    return f"{name} {shell_word(value)}"


def ask(questions: Iterable[Question]) -> None:
    """Stop if there is a question."""
    if found := list(questions):
        raise Questions(found)


@contextmanager
def gathered(into: list[Question]) -> Iterator[None]:
    """Collect the questions that a block raises. Drop its other errors: an answer may fix them."""
    try:
        yield
    except Questions as asked:
        into += asked.questions
    except OarfError:
        pass
