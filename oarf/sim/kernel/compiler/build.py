"""The child process: it prints the object code of the functions named ``module:function``.

Numba translates each function to LLVM code. LLVM then optimises them all as one piece.
"""

import pkgutil
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numba
from llvmlite import binding
from numba.core.codegen import CPUCodeLibrary
from numba.extending import register_jitable

from oarf.sim.kernel.compiler.addresses import numba_type
from oarf.sim.kernel.compiler.loading import signature, target_machine
from oarf.sim.kernel.compiler.sources import reachable


def _unlinked_libraries() -> dict[int, Any]:
    """Have Numba note what a function calls, and not copy it in.

    With a copy of all its callees in every function, compiling takes several times as long.
    """
    called: dict[int, Any] = {}

    def note(_: Any, library: Any) -> None:
        library._ensure_finalized()
        called[id(library)] = library

    CPUCodeLibrary.add_linking_library = note  # type: ignore[method-assign]
    CPUCodeLibrary._verify_declare_only_symbols = lambda _: None  # type: ignore[method-assign]
    return called


def _translate(entries: Sequence[Callable[..., int]]) -> Any:
    called = _unlinked_libraries()
    for function in reachable(entries):
        inlined = vars(function).get("inlined", False)
        register_jitable(error_model="numpy", forceinline=inlined, no_rewrites=True)(function)
    module, exported = binding.parse_assembly(""), {}
    for entry in entries:
        *arguments, result = map(numba_type, signature(entry))
        callback = numba.cfunc(result(*arguments), error_model="numpy")(entry)
        module.link_in(binding.parse_assembly(callback.inspect_llvm()))
        exported[callback.native_name] = f"oarf_{entry.__name__}"
    for library in reversed(called.values()):
        module.link_in(binding.parse_assembly(library.get_llvm_str()))
    for value in (*module.functions, *module.global_variables):
        if value.name in exported:
            value.name = exported[value.name]
        elif not value.is_declaration:
            value.linkage = "internal"
    return module


def object_code(entries: Sequence[Callable[..., int]]) -> bytes:
    module, machine = _translate(entries), target_machine()
    options = binding.create_pipeline_tuning_options(speed_level=3)
    # Most loops turn a few times, so unrolling costs more than it saves.
    options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
    options.loop_vectorization = True
    for _ in range(2):  # the first round mostly inlines
        passes = binding.create_pass_builder(machine, options)
        passes.getModulePassManager().run(module, passes)
    outside = [one.name for one in module.functions if one.is_declaration]
    if needed := [name for name in outside if name.startswith(("numba", "NRT", "Py"))]:
        raise SystemExit(f"A kernel function raises or allocates, so it would need {needed}.")
    return machine.emit_object(module)


if __name__ == "__main__":
    sys.stdout.buffer.write(object_code([pkgutil.resolve_name(name) for name in sys.argv[1:]]))
