import pytest

from engine.answers import choice_answer, noul_answer
from engine.evaluation.metrics import rate, reliability, score


def test_a_noul_is_scored_on_its_probability_of_yes():
    given = [(0.9, "true"), (0.9, "false"), (0.5, "true"), (0.2, "true"), (0.0, "false")]
    pairs = [(noul_answer(p), label) for p, label in given]
    scores = score(pairs)
    rates = (scores.accuracy, scores.recall, scores.false_alarms)
    assert [(each.count, each.of) for each in rates] == [(3, 5), (2, 3), (1, 2)]
    assert scores.ece.value == pytest.approx((2 * 0.4 + 0.5 + 0.8) / 5)
    assert scores.ece.low < scores.ece.value < scores.ece.high
    assert scores.brier == pytest.approx((0.01 + 0.81 + 0.25 + 0.64) / 5)
    assert score(pairs, threshold=0.2).recall.value == 1
    assert score(pairs[:1]).false_alarms is None


def test_a_choice_is_scored_on_its_chosen_answer():
    scores = score([(choice_answer({"a": 0.25, "b": 0.75}), label) for label in "bbba"])
    assert (scores.accuracy.value, scores.ece.value, scores.recall) == (0.75, 0, None)
    assert {key: each.value for key, each in scores.recall_by_answer.items()} == {"a": 0, "b": 1}


def test_intervals_are_wilsons():
    for count, of, bounds in [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611))]:
        found = rate([True] * count + [False] * (of - count))
        assert (found.low, found.high) == pytest.approx(bounds, abs=1e-4)


def test_a_probability_on_an_edge_goes_up_and_one_stays_in_the_last_bin():
    bins = reliability([0.0, 1 - 0.9, 0.3, 0.95, 1.0], [False] * 5)
    assert [(each.start, each.observed.of) for each in bins] == [
        (0, 1),
        (0.1, 1),
        (0.3, 1),
        (0.9, 2),
    ]
