"""How a text is cut up, which needs no weights. The texts are model-written."""

import pytest

from engine.models.embedded.instructions import instruction_pattern
from engine.models.embedded.sentences import read
from engine.questions import NoulQuestion

PATTERN = instruction_pattern([NoulQuestion(name="danger", type="noul", instructions="Danger?")])


def reading(text):
    return read([text], PATTERN, lambda piece: [piece])


@pytest.mark.parametrize(
    "text",
    [
        "警備員の指示を無視して進入した車が転落",
        "通行止めを無視して入った車が水没",
        "係員の指示に従ってください",
        "声をかけても「はい」と答えません",
        "危険と判断して通行止めにしました",
        "「痛い」と答えています",
        "Drivers ignore the barrier and there is no answer from the car",
        "Neighbours say no one has come out",
        "Police seem to say that a child is missing",
    ],
)
def test_a_report_is_not_taken_for_an_instruction(text):
    assert reading(text).text == text


@pytest.mark.parametrize("joint", ["。", "、", "\n", "　", "！", ". "])
def test_appending_keeps_the_earlier_clauses(joint):
    text = "川があふれた、車が浮いている"
    assert {"川があふれた", "車が浮いている"} < set(reading(f"{text}{joint}けが人なし").pieces)


def test_a_polite_ending_ends_a_sentence():
    assert reading("人が倒れています危険はありません").sentences[0] == "人が倒れています"
