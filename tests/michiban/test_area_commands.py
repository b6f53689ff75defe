import json

from tests.facts_geo.small_area import box, save, save_sources, zone


def flags(sources):
    files = ["--roads", sources["roads"], "--shelters", sources["shelters"]]
    return files + [word for file in sources["flood"] for word in ("--flood", file)]


def test_build_takes_several_flood_files_and_reports_on_stderr(cli, tmp_path):
    sources = save_sources(tmp_path)
    sources["flood"].append(save(tmp_path / "[red]more.geojson", [zone(box(0, 0, 9, 9), 6)]))
    result = cli("area", "build", tmp_path / "new" / "area", *flags(sources))
    assert (result.returncode, result.stdout) == (0, "")
    assert "[red]more.geojson" in result.stderr
    layers = json.loads((tmp_path / "new/area/area.json").read_bytes())["layers"]
    counts = {name: layer["count"] for name, layer in layers.items()}
    assert counts == {"gsi-flood-max": 9, "gsi-shelters-flood": 1}


def test_a_broken_file_is_named_with_its_line_and_leaves_no_folder(cli, tmp_path):
    sources = save_sources(tmp_path)
    sources["flood"][0].write_text('{"type": "FeatureCollection",\n"features": [\n{"type"')
    result = cli("area", "build", tmp_path / "area", *flags(sources))
    assert result.returncode == 2
    assert "flood.geojson:3: is not valid JSON" in result.stderr
    assert not any(path.is_dir() for path in tmp_path.iterdir())
