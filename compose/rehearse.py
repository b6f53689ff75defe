"""Replays the Dockerfile without Docker, then runs the stack's tests on what it installed.

    python compose/rehearse.py

It takes a few minutes and needs the package registries. Steps that change the system are listed
and not run.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
_SYSTEM_STEPS = ("apt-get", "useradd")
# What libc6 and the packages that the Dockerfile names provide.
_LIBRARIES = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv|gcc_s|stdc\+\+|z|expat))")


def copy_context(context: Path) -> None:
    for line in (ROOT / ".dockerignore").read_text(encoding="utf-8").splitlines():
        if line.startswith("!"):
            _copy(ROOT / line[1:], context / line[1:])


def replay(context: Path, image: Path) -> None:
    """Both stages share the folder `image`, which stands for `/`."""
    text = (ROOT / "compose/Dockerfile").read_text(encoding="utf-8").replace("\\\n", " ")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    folder = image
    for step, flags, rest in re.findall(r"(?m)^(WORKDIR|COPY|RUN) +((?:--\S+ +)*)(.*)", text):
        skipped = rest.startswith(_SYSTEM_STEPS) or "--from" in flags
        print("not run:" if skipped else "running:", step, *rest.split(), flush=True)
        if skipped:
            continue
        if step == "WORKDIR":
            folder = image / rest.lstrip("/")
        elif step == "COPY":
            source, target = rest.split()
            _copy(context / source, image / target.lstrip("/"))
        else:
            command = rest.replace("/opt/", f"{image}/opt/")
            subprocess.run(["sh", "-c", command], cwd=folder, env=environment, check=True)
    # The last stage has no sources.
    shutil.rmtree(image / "src")


def missing_libraries(installed: Path) -> set[str]:
    """What the wheels take from this machine and would not find in the image."""
    files = [*installed.rglob("*.so"), *installed.rglob("valhalla/bin/*")]
    listing = subprocess.run(["ldd", *files], capture_output=True, text=True, check=False).stdout
    found = re.findall(r"(?m)^\s+(\S+?)\.so\S* => (/\S+)", listing)
    if not found:
        sys.exit("ldd listed no libraries")
    outside = {name for name, path in found if not path.startswith(str(installed))}
    return {name for name in outside if not _LIBRARIES.fullmatch(name)}


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)


def main() -> int:
    with TemporaryDirectory(prefix="michiban-image-") as scratch:
        context, image = Path(scratch, "context"), Path(scratch, "image")
        copy_context(context)
        replay(context, image)
        installed = image / "opt/michiban"
        if missing := missing_libraries(installed):
            sys.exit(f"the image would lack {', '.join(sorted(missing))}")
        environment = os.environ | {"TESTS_STACK_PROGRAMS": str(installed / "bin")}
        tests = [sys.executable, "-m", "pytest", "-q", "tests/compose"]
        return subprocess.run(tests, cwd=ROOT, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
