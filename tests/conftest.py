import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from engine import clock

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

REFERENCE = Path(os.environ.get("MICHIBAN_REFERENCE_DIR", Path(__file__).parents[2] / "shared"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI everything a test needs is there, so a skip hides a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def _clock_runs():
    """A clock that one test leaves frozen makes later ones wait for ever."""
    assert clock.now.__module__ == clock.__name__, "an earlier test left the clock patched"


@pytest.fixture(scope="session")
def reference():
    """The folder of real geodata and broker recordings, which is not part of the project."""
    if not (REFERENCE / "geodata").is_dir():
        pytest.skip(f"no reference data in {REFERENCE}; MICHIBAN_REFERENCE_DIR names the folder")
    return REFERENCE


@pytest.fixture(scope="session")
def cli():
    """Run the real command, and fail if it shows a traceback."""

    def run(*args, **options):
        result = subprocess.run(
            [sys.executable, "-m", "michiban", *map(str, args)],
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


def _built(cli, folder, source, flood="flood.geojson"):
    roads = next(source.glob("roads.osm*"))
    files = ["--roads", roads, "--flood", source / flood, "--shelters", source / "shelters.geojson"]
    result = cli("area", "build", folder, *files)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="session")
def town_area(tmp_path_factory):
    from michiban.demo.stage import build_sample_area

    return build_sample_area(tmp_path_factory.mktemp("areas") / "town")


@pytest.fixture(scope="session")
def kumamoto_area(cli, reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("areas") / "kumamoto"
    return _built(cli, folder, reference / "geodata/kumamoto")


@pytest.fixture(scope="session")
def kanazawa_area(cli, reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("areas") / "kanazawa"
    return _built(cli, folder, reference / "geodata/kanazawa", "flood.shp")
