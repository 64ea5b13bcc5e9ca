"""Kernels and their cache, seen from fresh processes."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

INTRINSIC = """
from numba import types
from clustervet.compute.simd import _operation

@_operation
def bonus(x):
    return types.int64, lambda context, builder, value: builder.add(value, value.type({}))
"""
KERNEL = """
from clustervet.compute.compiled import kernel
from own.intrinsic import bonus

@kernel
def total(x):
    return bonus(x)
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel that adds `bonus` to 1, and gives the sum and whether the cache had it."""
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "kernels.py").write_text(KERNEL)

    def run(bonus):
        (tmp_path / "own" / "intrinsic.py").write_text(INTRINSIC.format(bonus))
        code = "from own.kernels import total; print(total(1), len(total.stats.cache_hits))"
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        said = subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=env)
        return tuple(map(int, said.split()))

    return run


def test_an_edit_to_an_imported_intrinsic_compiles_again(run):
    assert [run(10), run(10), run(20)] == [(11, 0), (11, 1), (21, 0)]


@pytest.mark.parametrize("kept", [40, 400])
def test_a_cache_file_that_was_cut_short_is_replaced(run, tmp_path, kept):
    run(10)
    [file] = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:kept])
    assert [run(10), run(10)] == [(11, 0), (11, 1)]


def test_an_edit_to_a_kernels_own_file_compiles_again(run, tmp_path):
    run(10)
    (tmp_path / "own" / "kernels.py").write_text(KERNEL.replace("bonus(x)", "bonus(x) + 5"))
    assert run(10) == (16, 0)


def test_an_edit_to_an_imported_helper_compiles_again(run, tmp_path):
    helper = (
        "from clustervet.compute.compiled import inlined\n@inlined\ndef bonus(x): return x + {}"
    )
    (tmp_path / "own" / "kernels.py").write_text(KERNEL.replace("own.intrinsic", "own.helper"))
    for bonus in 10, 200:
        (tmp_path / "own" / "helper.py").write_text(helper.format(bonus))
        assert run(0) == (1 + bonus, 0)


def test_a_cached_kernel_loads_without_numbas_library(run, tmp_path):
    run(10)
    code = "import sys; from own.kernels import total; print(total(1), *sys.modules)"
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    said = subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=env).split()
    assert said[0] == b"11"
    assert not {b"numba.np.linalg", b"scipy.linalg"} & set(said)


def test_numba_disable_jit_holds_for_the_users_code_only(tmp_path):
    code = """if True:
        import clustervet as cv, numba
        print(cv.silhouette([[0], [1], [4], [5]], [0, 0, 1, 1]).mean)
        assert numba.njit(own := lambda: 0) is own
    """
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", code], env=env)
    assert float(said) == pytest.approx((3.5 / 4.5 + 2.5 / 3.5) / 2)
