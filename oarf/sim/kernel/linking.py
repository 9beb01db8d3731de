"""Compiles the kernel's many small functions into one piece of machine code.

Left alone, Numba optimises and emits every function together with all that it calls, at each level
of the call tree, which takes minutes. Here the inner functions stay as LLVM code until the end.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import codegen, compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, builtin_registry
from numba.extending import lower_builtin

import oarf.sim.kernel.addresses  # noqa: F401
from oarf.sim.kernel import INLINED


class _Piece(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Whole(codegen.JITCodeLibrary):
    def finalize(self) -> None:
        found = list(dict.fromkeys(self._linking_libraries))
        for library in found:
            if isinstance(library, _Piece):
                found += [
                    one for one in dict.fromkeys(library._linking_libraries) if one not in found
                ]
        exported = {function.name for function in self.get_defined_functions()}
        for library in found:
            if isinstance(library, _Piece):
                self._final_module.link_in(library._final_module, preserve=True)
        for function in self.get_defined_functions():
            if function.name not in exported:
                function.linkage = "internal"
        self._linking_libraries = [one for one in found if not isinstance(one, _Piece)]
        super().finalize()

    def _optimize_final_module(self) -> None:
        options = binding.create_pipeline_tuning_options(speed_level=3)
        # Most loops turn a few times, so an unrolled one spends its time on choosing a way in.
        options.loop_unrolling = options.loop_interleaving = options.slp_vectorization = False
        options.loop_vectorization = True
        for _ in range(2):  # the first round mostly inlines
            passes = binding.create_pass_builder(self._codegen._tm, options)
            passes.getModulePassManager().run(self._final_module, passes)


class WholeCompiler(compiler.Compiler):
    """The pipeline of a function that Python calls."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


@cache
def _piece(function: Callable[..., Any], arguments: tuple[types.Type, ...]) -> Any:
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.no_rewrites = True
    flags.nrt, flags.error_model = False, "numpy"
    flags.forceinline = function in INLINED
    typing, target = cpu_target.typing_context, cpu_target.target_context
    library = _Piece(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)


@cache
def make_callable(function: Callable[..., Any]) -> None:
    """Let compiled code call a function."""

    @builtin_registry.register_global(function)
    class Signature(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            # One version serves small integers, large ones and constants.
            plain = map(types.unliteral, args)
            wide = tuple(types.int64 if isinstance(arg, types.Integer) else arg for arg in plain)
            return _piece(function, wide).signature

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        piece = _piece(function, signature.args)
        context.add_linking_libs([piece.library])
        return context.call_internal(builder, piece.fndesc, signature, args)
