"""Putting a profile's questions to its model, then to its fallbacks."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

from engine import plugins
from engine.errors import InputError, ModelError
from engine.models import Model, Reply
from engine.paths import resolve
from engine.profiles import NO_MODEL, Profile
from engine.questions import Question, options_of

logger = logging.getLogger(__name__)

SOURCE_KEY = "_source"
DEADLINE_S = 10.0
_ABSENT = object()


class NoInputError(InputError):
    """The state holds none of the profile's inputs."""


def model_state(profile: Profile, state: Any, *, mapped: bool = False) -> Any:
    """What the model may see: the profile's inputs, or the whole state when it names none.

    A `mapped` state holds the inputs under their names already.
    """
    if isinstance(state, dict):
        state = {key: value for key, value in state.items() if key != SOURCE_KEY}
    if not profile.input:
        return state
    named = state if isinstance(state, dict) else {}
    found = {
        entry.name: named.get(entry.name, _ABSENT)
        if mapped
        else resolve(state, entry.path, _ABSENT)
        for entry in profile.input
    }
    inputs = {name: value for name, value in found.items() if value is not _ABSENT}
    if not inputs:
        paths = ", ".join(entry.name if mapped else entry.path for entry in profile.input)
        raise NoInputError(f"the state has none of the inputs of '{profile.id}': {paths}")
    return inputs


class Models:
    """The deployment's models by id. An installed adapter is a model under its own name."""

    def __init__(
        self, models: Mapping[str, Model] | None = None, deadline_s: float = DEADLINE_S
    ) -> None:
        self._models = dict(models or {})
        self._deadline_s = deadline_s

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for model in self._models.values():
            await model.aclose()

    async def ask(self, profile: Profile, state: Any) -> Reply:
        """The first reply that fits the questions. `state` comes from `model_state`."""
        if not profile.questions:
            return Reply(NO_MODEL, {})
        failures = []
        for name in (profile.model, *profile.fallback_models):
            try:
                async with asyncio.timeout(self._deadline_s):
                    reply = await self._model(name).answer(state, profile.questions)
                return _fitting(reply, profile.questions)
            except TimeoutError:
                failures.append(f"{name}: no reply within {self._deadline_s:g} s")
            except ModelError as error:
                failures.append(f"{name}: {error}")
            except Exception as error:
                logger.exception("the model %s failed", name)
                failures.append(f"{name}: {type(error).__name__}")
        raise ModelError(f"no model answered for '{profile.id}' ({'; '.join(failures)})")

    def _model(self, name: str) -> Model:
        if name not in self._models:
            if name not in plugins.model_adapters():
                raise ModelError("this installation has no such model")
            self._models[name] = plugins.model_opener(name)({})
        return self._models[name]


def _fitting(reply: Reply, questions: Sequence[Question]) -> Reply:
    for question in questions:
        answer = reply.answers.get(question.name)
        if answer is None or answer.type != question.type:
            raise ModelError(f"no {question.type} answer to '{question.name}'")
        probabilities = answer.probabilities or {}
        if set(probabilities) != set(options_of(question)):
            raise ModelError(f"the answer to '{question.name}' has other options")
        if not all(0 <= p <= 1 for p in (answer.p, *probabilities.values())):
            raise ModelError(f"the answer to '{question.name}' has a probability outside 0 to 1")
    return Reply(reply.model, {q.name: reply.answers[q.name] for q in questions})
