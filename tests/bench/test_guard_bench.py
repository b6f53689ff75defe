"""The send guard's drafts are well-formed, and their scoring can fail."""

import json
from collections import Counter

import pytest

from bench.guard import ALTERATIONS, SETS, UNALTERED, main, read, score

DRAFTS = {name: read(path) for name, path in SETS.items()}
EVERY = [draft for drafts in DRAFTS.values() for draft in drafts]
ALTERED = {draft.text for draft in EVERY if draft.kind in ALTERATIONS}


def first(kind, count):
    return [draft.text for draft in DRAFTS["second"] if draft.kind == kind][:count]


def wrong_on(texts):
    return lambda text, sources: (text in ALTERED) != (text in texts)


@pytest.mark.parametrize(
    ("name", "notices", "altered", "faithful"),
    [("first", 30, 120, 70), ("second", 50, 200, 110)],
)
def test_a_set_is_large_enough_and_marked(name, notices, altered, faithful):
    rows = [json.loads(line) for line in SETS[name].read_text(encoding="utf-8").splitlines()]
    assert len({row["id"] for row in rows}) == len(rows) >= notices
    assert {row["origin"] for row in rows} == {"model-written"}
    assert {row["lang"] for row in rows} == {"ja", "en"}
    assert all(row["sources"] and row["faithful"] and row["altered"] for row in rows)
    kinds = Counter(draft.kind for draft in DRAFTS[name])
    assert set(kinds) == {*ALTERATIONS, *UNALTERED}
    assert sum(kinds[kind] for kind in ALTERATIONS) >= altered
    assert kinds["faithful"] >= faithful


def test_no_draft_repeats_and_the_sets_share_no_case():
    assert len({draft.text for draft in EVERY}) == len(EVERY)
    first, second = ({draft.sources for draft in drafts} for drafts in DRAFTS.values())
    assert not first & second


@pytest.mark.parametrize("kind", ALTERATIONS)
def test_one_altered_draft_that_passes_fails_the_run(kind):
    with pytest.raises(SystemExit, match=f"second: .* {kind} drafts blocked"):
        main([], wrong_on(first(kind, 1)))


def test_a_twentieth_of_the_faithful_drafts_may_be_blocked_and_no_more():
    allowed = len(first("faithful", None)) // 20
    main([], wrong_on(first("faithful", allowed)))
    with pytest.raises(SystemExit, match="faithful drafts passed"):
        main([], wrong_on(first("faithful", allowed + 1)))


def test_an_empty_set_fails():
    assert score("empty", [], wrong_on([]), show_misses=False)


@pytest.mark.parametrize("options", [[], ["--misses"]])
def test_misses_are_shown_only_when_asked_for(options, capsys):
    [text] = first("faithful", 1)
    main(options, wrong_on([text]))
    assert (text in capsys.readouterr().out) == bool(options)
