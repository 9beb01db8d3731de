"""Programs as trees, and their text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

FORMAT_VERSION = 1
HEADER = "// ML_JSS, format"


@dataclass(frozen=True, slots=True)
class Node:
    """A command or an expression. Its parts are nodes, names and numbers; see ``grammar.lark``."""

    kind: str
    parts: tuple[Any, ...] = ()
    line: int = field(default=0, compare=False)


def node(kind: str, *parts: Any) -> Node:
    return Node(kind, parts)


def walk(root: Node) -> Iterator[tuple[Node, int]]:
    """Yield every node with its depth, without recursion."""
    waiting = [(root, 0)]
    while waiting:
        one, depth = waiting.pop()
        yield one, depth
        waiting += [(part, depth + 1) for part in reversed(one.parts) if isinstance(part, Node)]


# Operators with how tightly they bind. All of them group to the left.
_OPERATORS = {
    "or": ("or", 1),
    "and": ("and", 2),
    "equal": ("=", 4),
    "at_most": ("<=", 4),
    "same": ("is", 4),
    "join": ("++", 5),
    "append": ("++", 5),
    "plus": ("+", 5),
    "minus": ("-", 5),
    "times": ("*", 6),
}
_NOT = 3
_WORDS = {"true": "true", "false": "false", "fin": "fin", "no_task": "null", "no_car": "null"}


def program_text(program: Node) -> str:
    """Print a program so that parsing gives the same tree."""
    return "\n".join([f"{HEADER} {FORMAT_VERSION}", *_block(program, "")]) + "\n"


def _block(block: Node, indent: str) -> Iterator[str]:
    for command in block.parts:
        match command.kind, command.parts:
            case "if", (test, then, otherwise):
                yield f"{indent}if {text(test)} then"
                yield from _block(then, indent + "  ")
                if otherwise.parts:
                    yield f"{indent}else"
                    yield from _block(otherwise, indent + "  ")
                yield f"{indent}end;"
            case "while", (test, body):
                yield f"{indent}while {text(test)} do"
                yield from _block(body, indent + "  ")
                yield f"{indent}end;"
            case _:
                yield f"{indent}{command_text(command)};"


def command_text(command: Node) -> str:
    """One command on one line; of ``if`` and ``while``, only the head."""
    match command.kind, command.parts:
        case "assign", (name, value):
            return f"{name} := {text(value)}"
        case "asgn", (task, cars):
            return f"{_task(task)} := asgn({', '.join(map(text, cars.parts))})"
        case "att", (task, cars):
            return f"att({', '.join([_task(task), *map(text, cars.parts)])})"
        case "free" | "exe" as kind, (task, index):
            return f"{'free' if kind == 'free' else '1stexe'} {_task(task)}.{_index(index)}"
        case "comp", (task,):
            return f"comp {_task(task)}"
        case "plan", (car, operations, resource):
            held = f" with {_name(resource)}" if resource else ""
            return f"{car} := plan({', '.join(map(_operation, operations.parts))}){held}"
        case "add", (car, operation):
            return f"add({car}, {_operation(operation)})"
        case "look", (name, car, index):
            return f"{name} := {{{text(car)}.{_index(index)}}}"
    return f"{command.kind} {text(command.parts[0])}"


def text(expression: Node, within: int = 0) -> str:
    """An expression, in brackets if it binds less tightly than ``within``."""
    kind, parts = expression.kind, expression.parts
    if kind in _OPERATORS:
        sign, binds = _OPERATORS[kind]
        result = f"{text(parts[0], binds)} {sign} {text(parts[1], binds + 1)}"
        return f"({result})" if binds < within else result
    match kind:
        case "number" | "car_number":
            return f"{Decimal(parts[0]):f}"
        case "variable" | "car":
            return str(parts[0])
        case "task":
            return _task(parts[0])
        case "car_of":
            return f"{_task(parts[0])}.{_index(parts[1])}"
        case "not":
            return f"not {text(parts[0], _NOT)}"
        case "car_length":
            return f"#{text(parts[0])}"
        case "task_length":
            return f"#{text(parts[0])}" if parts[0].kind == "task" else f"#({text(parts[0])})"
    return _WORDS[kind]


def _operation(operation: Node) -> str:
    duration, machine, step, is_setup = operation.parts
    place = f" @ {_name(machine)}" if machine else ""
    return text(duration) + place + (f" step {step}" if step else "") + " setup" * is_setup


def _index(index: Node) -> str:
    result = text(index)
    return result if index.kind == "variable" or result.isdigit() else f"({result})"


def _task(name: str) -> str:
    return name if re.fullmatch(r"t(\d\w*|_\w+)?", name) else json.dumps(name, ensure_ascii=False)


def _name(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else json.dumps(name, ensure_ascii=False)
