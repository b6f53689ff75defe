"""From a situation to a text that may be sent: the chat model, the template, a fixed line."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

from casework import guard
from casework.notices import templates
from casework.notices.chat import ChatDrafter
from casework.notices.records import ALARMS, BLOCKED, INSUFFICIENT, QUEUED, Draft, Heading
from casework.notices.situation import Situation
from casework.notices.sources import Sources, sources_of
from casework.notices.templates import Parts
from engine.errors import MichibanError, ModelError

logger = logging.getLogger(__name__)

TEMPLATE, FIXED, OPERATOR = "template", "fixed", "operator"
MODEL_WAIT_S, URGENT_MODEL_WAIT_S = 20.0, 2.0
# An urgent text waits no longer for the guard, whose first call loads a dictionary.
URGENT_GUARD_WAIT_S = 5.0


async def guarded(parts: Parts, sources: Sources, words: str, lang: str, drafter: str) -> Draft:
    """Each part against what may support it. A guard that fails raises `MichibanError`."""

    def check() -> list[dict[str, Any]]:
        verdicts = [guard.check("\n".join([parts.headline, *parts.facts]), sources.facts)]
        if parts.inferences:
            known = [*sources.facts, *sources.inferences]
            verdicts.append(guard.check("\n".join(parts.inferences), known))
        return [claim.to_json() for verdict in verdicts for claim in verdict.claims]

    claims = await asyncio.to_thread(check)
    if any(claim["kind"] == guard.UNCHECKED for claim in claims):
        raise MichibanError("the send guard failed")
    if quote := parts.quote:
        claims.append({"kind": "quote", "text": quote, "value": quote, "supported": quote in words})
    status = QUEUED if all(claim["supported"] for claim in claims) else BLOCKED
    text = parts.text(lang)
    return Draft(subject=parts.headline, text=text, drafter=drafter, status=status, claims=claims)


async def never_silent(
    parts: Parts, sources: Sources, words: str, lang: str, line: str
) -> list[Draft]:
    """The template if it passes, and else the fixed line, which tells nothing about the road."""
    try:
        async with asyncio.timeout(URGENT_GUARD_WAIT_S):
            draft = await guarded(parts, sources, words, lang, TEMPLATE)
    except (MichibanError, TimeoutError) as error:
        logger.error("a fixed line is sent: %s", str(error) or "the send guard is too slow")
        return [_fixed(line)]
    return [draft] if draft.status == QUEUED else [draft, _fixed(line)]


async def drafts_of(heading: Heading, now: Situation, chat: ChatDrafter | None) -> Sequence[Draft]:
    """Every draft that was tried. The last is the notice."""
    now, lang, urgent = now.seen_by(heading.audience), heading.lang, heading.kind in ALARMS
    line = templates.say(lang, "fixed alarm", now.number)

    def too_little(drafter: str) -> list[Draft]:
        return [Draft(drafter=drafter, status=INSUFFICIENT), *([_fixed(line)] if urgent else [])]

    if (plain := templates.notice(heading.kind, now, lang)) is None:
        return too_little(TEMPLATE)
    sources, tried = sources_of(now), []
    if chat:
        wait_s = URGENT_MODEL_WAIT_S if urgent else MODEL_WAIT_S
        try:
            asked = (plain.headline, sources, now.words, heading.audience, lang, wait_s)
            if (parts := await chat.draft(*asked)) is None:
                return too_little(chat.name)
            async with asyncio.timeout(URGENT_GUARD_WAIT_S if urgent else None):
                tried.append(await guarded(parts, sources, now.words, lang, chat.name))
        except Exception as error:
            cause = error if isinstance(error, ModelError) else type(error).__name__
            logger.warning(
                "case %d: the template drafts in place of a model: %s", now.number, cause
            )
        if tried and tried[0].status == QUEUED:
            return tried
    if urgent:
        return [*tried, *await never_silent(plain, sources, now.words, lang, line)]
    return [*tried, await guarded(plain, sources, now.words, lang, TEMPLATE)]


def _fixed(line: str) -> Draft:
    return Draft(subject=line, text=line, drafter=FIXED)
