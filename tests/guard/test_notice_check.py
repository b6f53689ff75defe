import json
import sys

import pytest

from michiban.cli import main

TRUE = '{"id": "a", "text": "１．２ｋｍ", "sources": ["1,200 m"]}'
FALSE = '{"id": 2, "text": "200 m", "sources": ["1,200 m"]}'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(lines, *flags, encoding="utf-8"):
        file = tmp_path / "drafts.jsonl"
        file.write_bytes("\r\n".join(lines).encode(encoding))
        monkeypatch.setattr(sys, "argv", ["michiban", "notice", "check", str(file), *flags])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp932", "utf-16"])
def test_a_supported_draft_passes(run, encoding):
    code, out, _ = run([TRUE], "--json", encoding=encoding)
    claim = {"kind": "number", "text": "1.2km", "value": "1200 m", "supported": True}
    assert (code, json.loads(out)) == (0, {"id": "a", "blocked": False, "claims": [claim]})


def test_a_blocked_draft_fails_the_check_and_names_its_claim(run):
    code, out, _ = run([TRUE, FALSE])
    assert (code, out) == (1, "a: passed\n2: blocked\n  not supported: number 200 m (200 m)\n")


def test_bad_lines_are_named_and_the_others_checked(run):
    code, out, err = run(["{", '{"text": "x", "sources": "x"}', FALSE], "--json")
    assert (code, json.loads(out)["id"]) == (2, 2)
    assert ":1: is not JSON" in err
    assert ":2: 'sources' must be a list of strings" in err
