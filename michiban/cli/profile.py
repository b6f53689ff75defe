"""`michiban profile`: checking profiles and running their cases."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import FileError, Problem
from michiban.bundled import PROFILES
from michiban.cli.output import JsonFlag, err, out, print_json, printable

if TYPE_CHECKING:
    from engine.profiles.files import Source
    from engine.profiles.library import Checked
    from engine.profiles.testing import CaseResult

app = typer.Typer(help="Check profiles and run their test cases.", no_args_is_help=True)

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")]


@app.command()
def check(paths: Paths, as_json: JsonFlag = False) -> None:
    """Validate profiles, as one set."""
    from engine.profiles.files import find_sources
    from engine.profiles.library import check_profiles, with_required

    sources, unusable = find_sources(paths, "profile")
    library = check_profiles(with_required(sources))
    # A profile that was read only because another requires it is shown when it is the cause.
    shown = [*library[: len(sources)], *(each for each in library[len(sources) :] if each.problems)]
    for each in shown:
        file, ok = str(each.source.path), each.profile is not None
        problems = [*each.problems, *_deployment_warnings(each)]
        if as_json:
            print_json({"file": file, "ok": ok, "problems": [str(p) for p in problems]})
        else:
            _print_result(file, ok, problems)
    _finish(unusable, failed=any(each.problems for each in shown))


@app.command("test")
def run_cases(
    paths: Paths,
    profiles: Annotated[
        Path, typer.Option(metavar="DIR", help="The profiles.", show_default="the bundled ones")
    ] = PROFILES,
    as_json: JsonFlag = False,
) -> None:
    """Run case files against their profiles."""
    import asyncio

    from engine.profiles.files import find_sources
    from engine.profiles.library import check_profiles, with_required

    profile_sources, unusable = find_sources([profiles], "profile")
    if unusable:
        raise FileError(unusable)
    library = check_profiles(with_required(profile_sources))
    sources, unusable = find_sources(paths, "case file")
    results, broken = asyncio.run(_run_files(sources, library))
    _print_cases(results, as_json)
    _finish([*unusable, *broken], failed=any(result.problems for result in results))


async def _run_files(
    sources: Sequence["Source"], library: Sequence["Checked"]
) -> tuple[list["CaseResult"], list[Problem]]:
    from engine.asking import Models
    from engine.profiles.testing import run_case_file

    results: list[CaseResult] = []
    broken: list[Problem] = []
    async with Models() as models:
        for source in sources:
            try:
                results += await run_case_file(source, library, models)
            except FileError as error:
                broken += error.problems
    return results, broken


def _print_cases(results: Sequence["CaseResult"], as_json: bool) -> None:
    told: set[Problem] = set()
    for result in results:
        # A broken profile fails all of its cases for the same reasons.
        news = [problem for problem in result.problems if problem not in told]
        told.update(news)
        if as_json:
            print_json({"profile": result.profile, "name": result.name, "ok": not result.problems})
            for problem in news:
                err.print(printable(problem))
        else:
            _print_result(f"{result.profile}: {result.name}", not result.problems, news)
    if results and not as_json:
        failed = sum(bool(result.problems) for result in results)
        out.print(f"{len(results) - failed} passed, {failed} failed")


def _deployment_warnings(checked: "Checked") -> Iterator[Problem]:
    """The models and layers that the profile names and this installation lacks."""
    from dataclasses import replace

    from engine.documents import Document, Location
    from engine.hints import did_you_mean
    from engine.plugins import model_adapters
    from engine.profiles import NO_MODEL
    from facts_geo.module import FLOOD_LAYER, SHELTER_LAYER

    profile, document = checked.profile, checked.source.content
    if profile is None or not isinstance(document, Document):
        return
    models = sorted(model_adapters())
    layers = {"inside": [FLOOD_LAYER], "nearest": [SHELTER_LAYER]}
    named: list[tuple[Location, str, str, list[str]]] = [
        (("fallback_models", index), "model", model, models)
        for index, model in enumerate(profile.fallback_models)
    ]
    if profile.model != NO_MODEL:
        named.insert(0, (("model",), "model", profile.model, models))
    for index, fact in enumerate(profile.facts):
        if fact.type in layers:
            layer = fact.settings.model_dump()["layer"]
            named.append(
                (("facts", index, "layer"), f"{fact.type} layer", layer, layers[fact.type])
            )
    for location, what, name, known in named:
        if name not in known:
            message = f"this installation has no {what} '{name}'"
            problem = document.problem(location, message, did_you_mean(name, known))
            yield replace(problem, severity="warning")


def _print_result(subject: str, ok: bool, problems: Iterable[Problem]) -> None:
    out.print("ok  " if ok else "FAIL", style="green" if ok else "bold red", end=" ")
    out.print(printable(" ".join(subject.splitlines())))
    for problem in problems:
        out.print(f"     {printable(problem)}")


def _finish(bad_input: Sequence[Problem], *, failed: bool) -> None:
    if bad_input:
        raise FileError(bad_input)
    if failed:
        raise typer.Exit(1)
