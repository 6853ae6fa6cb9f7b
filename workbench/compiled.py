"""Compiling hot loops with Numba, and spreading them over the processor's cores.

Importing this module imports Numba, so import kernels where they are called, not where a plugin is listed.
"""

import logging
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from inspect import isfunction
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from workbench.pulses import Ints
from workbench.runtime.collector import collection_paused
from workbench.runtime.cores import usable_cores
from workbench.runtime.fingerprint import fingerprint
from workbench.runtime.paths import private_folder
from workbench.runtime.progress import compile_watchers

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# "contract" allows fused multiply-adds, and keeps NaN, infinity and the order of sums as written.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "fastmath": {"contract"}}
LAST_STAGE = 1.3  # The time to compile a kernel, as a multiple of that for its steps.
PARTS_PER_THREAD = 4  # Trains differ in cost, so smaller parts keep every thread busy to the end.
# Numba's passes for closures, array expressions and literal arguments, none of which a step has.
IDLE_PASSES = {
    "with_lifting",
    "inline_closure_likes",
    "rewrite_semantic_constants",
    "dead_branch_prune",
    "inline_inlinables",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "inline_overloads",
    "nopython_rewrites",
    "annotate_types",
}


_kernels: set[Any] = set()
_steps: set[Any] = set()


def kernel(function: Function) -> Function:
    """Compile on first use, keep the machine code on disk, and run without the interpreter lock."""
    _kernels.add(function)
    compiling = numba.njit(cache=True, nogil=True, **OPTIONS)
    try:
        compiled = compiling(function)
    except RuntimeError:  # Numba may write neither beside the source nor in the user's home.
        numba.config.CACHE_DIR = str(private_folder())
        compiled = compiling(function)
    # Numba stamps its cache with the kernel's own file, yet compiles in code and constants from others.
    # The digest is in the files' names too, since even the index of another release may fail to load.
    store, digest = compiled._cache, fingerprint(sys.modules[function.__module__])
    store._cache_file = IndexDataCacheFile(
        store.cache_path, f"{store._impl.filename_base}.{digest[:12]}", digest
    )
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """A step of a kernel: compiled into its callers, and plain Python to anyone else.

    It counts no references, so it may not allocate an array. It compiles and runs faster than a kernel.
    """
    _steps.add(function)
    return cast(Function, register_jitable(_nrt=False, pipeline_class=_StepCompiler, **OPTIONS)(function))


class _StepLibrary(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only ever part of a kernel, and so is linked, optimised and assembled there alone.

    Numba would do all three for every step together with all that it calls, which takes twice as long.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        module, callees = (
            super()._get_module_for_linking().clone(),
            list(dict.fromkeys(self._linking_libraries)),
        )
        for callee in callees:  # The list grows, and each comes after one that calls it.
            module.link_in(JITCodeLibrary._get_module_for_linking(callee), preserve=True)
            if isinstance(callee, _StepLibrary):
                callees += (each for each in dict.fromkeys(callee._linking_libraries) if each not in callees)
        return module

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _StepCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


def spread(work: Callable[[int, int], Result], offsets: Ints, grain: int = 20_000) -> list[Result]:
    """Call `work(first, stop)` on runs of trains that cover `offsets`. Results keep that order.

    `grain` is the fewest pulses that are worth a thread. Numba's own `parallel=True` is avoided because it
    can abort when several threads call it at once. NUMBA_NUM_THREADS limits the threads here too.
    """
    threads, count = usable_cores(), len(offsets) - 1
    parts = min(count, threads * PARTS_PER_THREAD, int(offsets[-1] - offsets[0]) // grain)
    if threads == 1 or parts <= 1:
        return [work(0, count)]
    cuts = np.searchsorted(offsets, np.linspace(offsets[0], offsets[-1], parts + 1)[1:-1])
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda run: work(*run), pairwise(sorted({0, *cuts.tolist(), count}))))


@cache
def _announce(part: str) -> None:
    logging.getLogger(__name__).info("Compiling the %s code for this machine. This happens once.", part)


def _steps_in(function: Any) -> set[Any]:
    """The steps that it calls, directly or through others."""
    named = map(function.__globals__.get, function.__code__.co_names)
    called = {each for each in named if isfunction(each) and each in _steps}
    return called.union(*map(_steps_in, called))


class _CompileListener(event.Listener):  # type: ignore[misc]
    """Tells how far each kernel is, by its steps. Numba compiles one at a time.

    Numba also reports the user's own functions here, and those are left alone.
    """

    def __init__(self) -> None:
        self._depth, self._meanwhile, self._part = 0, ExitStack(), ""
        self._due, self._done = set[Any](), set[Any]()

    def on_start(self, started: Any) -> None:
        function = started.data["dispatcher"].py_func
        if not self._depth:
            if function not in _kernels:
                return
            self._part = function.__module__.rpartition(".")[0].rpartition(".")[2].replace("_", " ")
            self._due = _steps_in(function) - self._done
            self._meanwhile.enter_context(collection_paused())
            _announce(self._part)
        self._depth += 1

    def on_end(self, ended: Any) -> None:
        if not self._depth:
            return
        self._done.add(ended.data["dispatcher"].py_func)
        self._depth -= 1
        if not self._depth:
            self._meanwhile.close()
        for watcher in compile_watchers if self._due else ():
            watcher(
                f"Compiling the {self._part} code", len(self._due & self._done), LAST_STAGE * len(self._due)
            )


event.register("numba:compile", _CompileListener())
