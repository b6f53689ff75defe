import itertools
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import InputError
from facts_geo.staging import staged

# Forks a build that kills itself before its n-th change to the disk, for each n that it is sent.
KILLER = """
import os, signal, sys
from pathlib import Path
from facts_geo.staging import staged

def count(event, _):
    global left
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

for line in sys.stdin:
    left = int(line)
    if not os.fork():
        sys.addaudithook(count)
        with staged(Path(sys.argv[1], line.strip(), "area")) as new:
            for name in ("layers/a", "roads/b", "cache/tiles/new", "area.json"):
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).write_text("new")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""
AREA = ("layers/a", "roads/b", "area.json")


def fill(folder, names, text):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_build_killed_at_any_step_is_put_right_by_the_next(tmp_path):
    outcomes = set()
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", KILLER, tmp_path],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as killer:
        for step in itertools.count():
            area = tmp_path / str(step) / "area"
            fill(area, [*AREA, "cache/tiles/old"], "old")
            print(step, file=killer.stdin, flush=True)
            if (status := int(killer.stdout.readline())) == 0:
                break
            assert status == -signal.SIGKILL
            away = not area.exists()
            if away:
                fill(area, ["cache/tiles/served"], "by a running service")
            with pytest.raises(KeyError), staged(area):
                raise KeyError
            (version,) = {(area / name).read_text() for name in AREA}
            assert (area / "cache/tiles/old").exists()
            assert list(area.parent.iterdir()) == [area]
            outcomes.add((away, version))
    assert outcomes == {(False, "old"), (True, "old"), (False, "new")}
    assert {path.name for path in (area / "cache/tiles").iterdir()} == {"old", "new"}


def test_a_second_build_leaves_a_running_one_alone(tmp_path):
    with staged(tmp_path / "area") as new:
        fill(new, AREA, "first")
        with pytest.raises(InputError, match="another build"), staged(tmp_path / "area"):
            pass
    assert (tmp_path / "area/area.json").read_text() == "first"


def test_a_folder_with_only_a_cache_becomes_an_area_and_keeps_it(tmp_path):
    fill(tmp_path / "area", ["cache/download"], "kept")
    with staged(tmp_path / "area") as new:
        fill(new, AREA, "new")
    assert (tmp_path / "area/cache/download").read_text() == "kept"
