import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from graphclust import runtime

USER = """
from graphclust.formula import FACTOR
from graphclust.runtime import kernel

@kernel
def scaled(x):
    return FACTOR * x
"""


@pytest.fixture
def package(tmp_path):
    """A small copy of the package, with a kernel that takes a constant from another file."""
    package, skipped = tmp_path / "graphclust", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(runtime.__file__).parent, package / "runtime", ignore=skipped)
    (package / "__init__.py").touch()
    (package / "formula.py").write_text("FACTOR = 2")
    (package / "user.py").write_text(USER)
    return package


def run(script, package):
    variables = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    options = {"capture_output": True, "text": True, "check": True, "timeout": 300}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=package.parent, env=variables, **options)


CALL = """
from graphclust.runtime import run_tasks, set_config
from graphclust.user import scaled
set_config(n_jobs=2, progress=True)
print(run_tasks(scaled, [1, 2.0]))
"""


def test_an_upgrade_compiles_again_says_so_once_and_removes_the_old_code(package):
    first = run(CALL, package)
    os.utime(package / "user.py", (1e9, 1e9))  # as the layer of a container does
    second = run(CALL, package)
    assert first.stdout == second.stdout == "[2, 4.0]\n"
    assert (first.stderr.count("compiling"), second.stderr.count("compiling")) == (1, 0)

    (package / "runtime" / "__pycache__").mkdir(exist_ok=True)
    (package / "runtime" / "__pycache__" / "gone.kernel-1.py311.nbi").touch()
    old = set(package.rglob("*.nb?"))
    (package / "formula.py").write_text("FACTOR = 30")
    upgraded = run(CALL.replace("True", "False"), package)
    assert (upgraded.stdout, upgraded.stderr) == ("[30, 60.0]\n", "")
    assert len(old) == 4
    assert not old & set(package.rglob("*.nb?"))


FORK = """
import os, signal, threading, time
from numba.core.compiler_lock import global_compiler_lock
from graphclust.user import scaled

def compile_slowly():
    with global_compiler_lock:
        started.set()
        time.sleep(0.3)

started = threading.Event()
threading.Thread(target=compile_slowly).start()
started.wait()
if os.fork() == 0:
    signal.alarm(100)
    print(scaled(4), flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_another_thread_compiles_can_compile(package):
    assert run(FORK, package).stdout == "8\n"


LOADING = """
import gc, sys
from graphclust.user import scaled
print(scaled(3), gc.isenabled(), "numba.np.arraymath" in sys.modules)
"""


def test_a_cached_kernel_loads_without_the_compiler_and_the_collector_stays_on(package):
    assert [run(LOADING, package).stdout for _ in range(2)] == ["6 True True\n", "6 True False\n"]
