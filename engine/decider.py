"""The one entry to the engine: facts beside answers, then the rules, then the log."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection

from engine import clock
from engine.asking import SOURCE_KEY, Models, NoInputError, model_state
from engine.decisions import Decision
from engine.errors import ModelError
from engine.facts import Fact
from engine.lookups import FactSources
from engine.models import Reply
from engine.profiles import NO_MODEL, Profile
from engine.store import Database

logger = logging.getLogger(__name__)

_NO_ANSWERS = Reply(NO_MODEL, {})


@dataclass(frozen=True, kw_only=True)
class Request:
    profile: Profile
    state: Any
    client: str
    ref: str | None = None
    # From the caller's route or token, never from the state.
    trusted: bool = False
    # Passed on to the fact modules. Only the versions are logged.
    context: Mapping[str, Any] = field(default_factory=dict)
    context_versions: Mapping[str, int] = field(default_factory=dict)
    # For callers that have nobody to refuse: a state without inputs counts as a failed model.
    inputs_optional: bool = False


class Decider:
    def __init__(self, database: Database, sources: FactSources, models: Models) -> None:
        self._database = database
        self._sources = sources
        self._models = models
        self._versions = {"engine": version("michiban"), "modules": sources.versions}

    async def decide(
        self,
        request: Request,
        *,
        facts: Mapping[str, Fact] | None = None,
        record: Callable[[Connection, Decision], None] | None = None,
    ) -> Decision:
        """Decide and log. If the log cannot be written, there is no decision.

        `record` runs in the log's transaction, so what the caller stores about the decision
        is committed with it or not at all. `facts` are what `look_up` gave for this request.
        """
        decision = await self._evaluate(request, facts)

        def commit(connection: Connection) -> None:
            log.append(connection, decision)
            if record:
                record(connection, decision)

        await self._database.write(commit)
        return decision

    async def look_up(self, request: Request) -> Mapping[str, Fact]:
        state = request.state
        if isinstance(state, dict):
            state = state | {SOURCE_KEY: {"trusted": request.trusted}}
        return await self._sources.look_up(request.profile.facts, state, request.context)

    async def _evaluate(self, request: Request, facts: Mapping[str, Fact] | None) -> Decision:
        profile = request.profile
        if facts is None:
            looking = asyncio.create_task(self.look_up(request))
            try:
                reply, facts = await self._answers(request), await looking
            finally:
                looking.cancel()
        else:
            reply = await self._answers(request)
        verdict = profile.evaluate(reply.answers, facts)
        return Decision(
            id=str(uuid4()),
            created_at=clock.now(),
            client=request.client,
            ref=request.ref,
            profile=profile.id,
            profile_version=profile.version,
            model=reply.model,
            answers=reply.answers,
            facts=facts,
            rule=verdict.rule,
            action=verdict.action,
            versions={**self._versions, **request.context_versions},
        )

    async def _answers(self, request: Request) -> Reply:
        profile = request.profile
        try:
            return await self._models.ask(profile, model_state(profile, request.state))
        except NoInputError:
            if request.inputs_optional and (profile.policy.without_model or not profile.questions):
                return _NO_ANSWERS
            raise
        except ModelError as error:
            if not profile.policy.without_model:
                raise
            logger.warning("deciding without answers: %s", error)
            return _NO_ANSWERS
