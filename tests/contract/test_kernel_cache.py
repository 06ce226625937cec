"""Cached machine code is used only while it is sound and current."""

import os
import subprocess
import sys

import pytest

FILES = {
    "constants.py": "STEP = 1\n",
    "instructions.py": """
from numba.extending import intrinsic

@intrinsic
def combine(typing_context, a, b):
    return a(a, a), lambda context, builder, signature, values: builder.add(*values)
""",
    "kernels.py": """
from constants import STEP
from games import kernel
from instructions import combine

@kernel
def step(x):
    return combine(x, STEP)
""",
}


@pytest.fixture
def run(tmp_path):
    """What a new process makes of `step(10)`, and whether it loaded the code from the cache."""
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def result():
        script = "from kernels import step; print(step(10), step.stats.cache_hits.total())"
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        output = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, env=env)
        return tuple(map(int, output.split()))

    assert result() == (11, 0)
    return result


def test_an_empty_cache_file_is_compiled_again(run, tmp_path):
    for suffix in ("nbi", "nbc"):
        (file,) = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(b"")
        assert run() == (11, 0)
    assert run() == (11, 1)


def test_an_edit_to_an_imported_constant_or_intrinsic_is_noticed(run, tmp_path):
    (tmp_path / "constants.py").write_text("STEP = 2\n")
    assert run() == (12, 0)
    (tmp_path / "instructions.py").write_text(FILES["instructions.py"].replace(".add", ".sub"))
    assert run() == (8, 0)
