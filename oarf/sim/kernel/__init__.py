"""The transition logic, written once in Python that Numba compiles.

Every function takes the state ``s`` (see ``layout``) and allocates nothing. ``loop.advance`` is the
way in; ``compiled`` hands it to Numba on first use, so importing the kernel stays cheap.
"""

from collections.abc import Callable
from typing import Any, TypeVar

State = Any
Record = Any
Function = TypeVar("Function", bound=Callable[..., Any])

FUNCTIONS: list[Callable[..., Any]] = []
GENERATED: list[str] = []  # the text of each function that no source file holds
INLINED: set[Callable[..., Any]] = set()


def inlined(function: Function) -> Function:
    """Mark a kernel function that is too large for the compiler to inline, but worth it."""
    INLINED.add(function)
    return kernel(function)


def kernel(function: Function) -> Function:
    """Mark a function as one that compiled code may call."""
    FUNCTIONS.append(function)
    return function
