"""What the producer writes and when things break, all drawn from one seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from random import Random
from typing import Any, Literal

from michiban.demo.sample_town.plan import AVENUES, STREETS, lon_lat

type Entity = dict[str, Any]
type Fault = Literal[
    "kills", "broker outages", "Mosquitto outages", "database crashes", "leaders killed for good"
]

TYPE = "RoadRestriction"
TRAPPED = "車の中に人が閉じ込められています。"
_ROUTINE = (
    "水道管工事のため通行止め。",
    "街路樹が倒れて道をふさいでいます。",
    "道路が冠水しています。",
)
_ROUND_REPORTS = 400
_OVER_HTTP: tuple[Fault, ...] = ("kills", "broker outages")
_OVER_MQTT: tuple[Fault, ...] = ("Mosquitto outages", "kills", "broker outages")


@dataclass(frozen=True)
class Write:
    # `upsert` replaces whole entities, and so erases the result.
    how: Literal["create", "update", "upsert"]
    entities: list[Entity]


@dataclass(frozen=True, kw_only=True)
class Round:
    writes: list[Write]
    fault: Fault
    # The fault strikes this long after that many writes.
    after_writes: int
    delay_s: float
    outage_s: float


def says_trapped(entity: Entity) -> bool:
    return TRAPPED in entity.get("description", {}).get("value", "")


class Script:
    """No entity gets the same inputs again once they have changed, so a repeat is always one."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._entities: list[Entity] = []
        self._revisions = count(1)

    def phase(self, reports: int, *, mqtt: bool, midway: Sequence[Fault] = ()) -> list[Round]:
        """Each of `midway` gets a round of its own, in the middle."""
        rounds = max(2, round(reports / _ROUND_REPORTS))
        kinds = _OVER_MQTT if mqtt else _OVER_HTTP
        faults = [kinds[n % len(kinds)] for n in range(rounds)]
        self._random.shuffle(faults)
        faults[rounds // 2 : rounds // 2] = midway
        return [self._round(len(range(n, reports, len(faults))), f) for n, f in enumerate(faults)]

    def _round(self, reports: int, fault: Fault) -> Round:
        random, writes = self._random, []
        goal = len(self._entities) + reports
        while left := goal - len(self._entities):
            draw = random.random() if self._entities else 1
            if draw < 0.2:
                writes.append(Write("update", [self._changed(self._earlier())]))
            elif draw < 0.3:
                writes.append(Write("upsert", self._batch(min(left, random.randint(1, 8)))))
            else:
                writes.append(Write("create", [self._new()]))
        return Round(
            writes=writes,
            fault=fault,
            after_writes=random.randrange(len(writes) // 3, len(writes)),
            delay_s=random.uniform(0, 0.05),
            outage_s=random.uniform(0.3, 1.5),
        )

    def _batch(self, new: int) -> list[Entity]:
        """New reports, a changed one, and reposts that change nothing but erase the result."""
        self._changed(changed := self._earlier())
        old = sorted({changed, self._earlier(), self._earlier()})
        return [self._entities[n] for n in old] + [self._new() for _ in range(new)]

    def _earlier(self) -> int:
        """Half are recent, so that their versions can overtake each other."""
        total = len(self._entities)
        return self._random.randrange(
            max(0, total - 3) if self._random.random() < 0.5 else 0, total
        )

    def _new(self) -> Entity:
        number = len(self._entities)
        entity = {"id": f"urn:ngsi-ld:{TYPE}:{number}", "type": TYPE} | self._words("closed")
        if position := self._position(number):
            point = {"type": "Point", "coordinates": [round(degrees, 6) for degrees in position]}
            entity["location"] = {"type": "GeoProperty", "value": point}
        self._entities.append(entity)
        return entity

    def _changed(self, number: int) -> Entity:
        status = self._random.choice(("closed", "closed", "limited", "open"))
        self._entities[number] = self._entities[number] | self._words(status)
        return self._entities[number]

    def _words(self, status: str) -> Entity:
        text = TRAPPED if self._random.random() < 0.1 else self._random.choice(_ROUTINE)
        return {
            "description": {"type": "Property", "value": f"{text}受付{next(self._revisions)}"},
            "restrictionStatus": {"type": "Property", "value": status},
        }

    def _position(self, number: int) -> tuple[float, float] | None:
        """One in ten is on a street. The rest cost no routing: the run is about delivery."""
        random = self._random
        if number % 10 == 0:
            east_m = random.choice([x for x in AVENUES if x not in (-200, max(AVENUES))])
            return lon_lat((east_m + random.uniform(30, 70), random.choice(list(STREETS))))
        return (random.uniform(139, 140), random.uniform(33, 34)) if number % 2 else None
