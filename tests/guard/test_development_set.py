"""The guard keeps its result on the drafts that it was developed with."""

from bench.guard import ALTERATIONS, SETS, read
from casework.guard import check


def test_every_altered_draft_is_blocked_and_nearly_every_true_one_passes():
    judged = [(d, check(d.text, d.sources).blocked) for path in SETS.values() for d in read(path)]
    assert [d.text for d, blocked in judged if d.kind in ALTERATIONS and not blocked] == []
    for kind in ("original", "faithful"):
        passed = [not blocked for d, blocked in judged if d.kind == kind]
        assert sum(passed) / len(passed) >= 0.97
