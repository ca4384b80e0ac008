import os
import subprocess
import sys

SCRIPT = """
import time
import numba
import mamm.solver
from numba.core import event

class Slowly(event.TimingListener):
    def on_start(self, started):
        time.sleep(2)
        super().on_start(started)

event.register("numba:compile", Slowly())

@numba.njit(cache=True)
def triple(value):
    return 3 * value

print("ready", flush=True)
input()
print(triple(2), len(triple.stats.cache_misses))
"""


def test_of_solvers_that_start_together_only_one_writes_the_cache(tmp_path):
    script = tmp_path / "start.py"
    script.write_text(SCRIPT)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    options["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    solvers = [subprocess.Popen([sys.executable, "-P", script], **options) for _ in range(3)]
    assert [solver.stdout.readline() for solver in solvers] == ["ready\n"] * 3
    for solver in solvers:
        solver.stdin.write("go\n")
    assert sorted(solver.communicate()[0] for solver in solvers) == ["6 0\n", "6 0\n", "6 1\n"]
