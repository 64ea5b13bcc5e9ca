"""Numba's compiler, without the steps that our kernels do not need.

Numba finishes every function on its own, optimising it in full and making machine code, and then
does it all again inside each caller. Here what a kernel calls is only translated, and the whole
is optimised once. Each override only leaves work out, so one that a later Numba no longer
calls costs time and nothing else.
"""

# mypy: disable-error-code="misc"

import operator
from collections.abc import Callable
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any

from llvmlite.binding import parse_assembly
from numba import types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic

# These serve closures and whole-array expressions, which kernels do not have.
_IDLE_PASSES = ("inline_closure_likes", "nopython_rewrites")


class _Part(JITCodeLibrary):
    """A function on its way into a kernel."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    """A kernel that Python calls, with all that it calls."""

    def add_ir_module(self, module: Any) -> None:
        # The wrapper unpacks the arguments: long, straight code that optimising hardly helps.
        if module.name == "wrapper":
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        passes, builder = self.codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def _get_module_for_linking(self) -> Any:
        """The cache keeps this beside the machine code. Nothing links to it, so names will do."""
        names = [function.name for function in self.get_defined_functions()]
        return parse_assembly("".join(f'define void @"{n}"() {{ ret void }}' for n in names))


def _extreme(beats: Callable[[Any, Any], Any]) -> Any:
    """`min` or `max` of numbers. Numba's own are compiled apart, for each mix of types."""

    def typed(typing: Any, *numbers: Any) -> Any:
        kind = typing.unify_types(*numbers)

        def emit(context: Any, builder: Any, _: Any, packed: Any) -> Any:
            given = zip(cgutils.unpack_tuple(builder, packed[0]), numbers, strict=True)
            best, *others = (context.cast(builder, value, own, kind) for value, own in given)
            compare = context.get_function(beats, types.boolean(kind, kind))
            for other in others:
                best = builder.select(compare(builder, (other, best)), other, best)
            return best

        return (kind(types.StarArgTuple.from_types(numbers)), emit) if len(numbers) > 1 else None

    return intrinsic(typed)


_BUILTINS = {"min": _extreme(operator.lt), "max": _extreme(operator.gt)}


class LeanCompiler(compiler.CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        names = _BUILTINS | function.__globals__
        twin = FunctionType(
            function.__code__, names, None, function.__defaults__, function.__closure__
        )
        return super().compile_extra(update_wrapper(twin, function))

    def define_pipelines(self) -> list[Any]:
        state = self.state
        library = _Part if state.flags.no_compile else _Whole
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


def callee_type(function: Callable[..., Any], *, inline: bool) -> Any:
    """The Numba type through which compiled code calls this function."""

    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        flags, target = compiler.Flags(), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.forceinline, flags.nrt = "numpy", inline, False
        part = compiler.compile_extra(
            target.typing_context, target, function, arguments, None, flags, {}, None, LeanCompiler
        )
        target.insert_user_function(part.fndesc, part.fndesc, [part.library])
        return part

    class Call(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            # Numba would translate it anew for each constant that it is given.
            plain = tuple(map(types.unliteral, arguments))
            return None if keywords else translated(plain).signature

        def get_impl_key(self, signature: Any) -> Any:
            return translated(signature.args).fndesc

    return types.Function(Call)
