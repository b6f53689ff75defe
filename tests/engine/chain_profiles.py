"""Three small profiles that build on each other. The terms are model-written."""

import json

_WORDS = {"en": "Test", "ja": "試験"}


def _profile(name, rules, **more):
    policy = {"rules": [{"when": w, "action": a} for w, a in rules.items()], "default": "review"}
    head = {"id": name, "version": 1, "title": _WORDS, "description": _WORDS}
    return head | {"model": "none", "questions": [], "policy": policy} | more


def _needs(name, **more):
    return {"name": name, "profile": name, **more}


CHECK = _profile(
    "check",
    {"water.yes < 0.2": "pass"},
    model="keywords",
    input=[{"name": "text", "path": "$.text"}],
    questions=[
        {"name": "water", "type": "noul", "instructions": "Water?", "keywords": {"true": ["冠水"]}},
        {
            "name": "depth",
            "type": "score",
            "instructions": "How deep?",
            "criteria": ["ankle", "knee"],
            "keywords": {"1": ["膝"]},
        },
    ],
    facts=[
        {"name": "street", "type": "field_text", "at": "$.street"},
        {
            "name": "waiting",
            "type": "log_count",
            "at": "$.street",
            "profile": "check",
            "review": "pending",
            "match": "$.facts.street.values.value",
        },
    ],
)
SITE = _profile(
    "site",
    {
        "decisions.check.answers.water.yes >= 0.5": "alert",
        "decisions.check.missing == false": "quiet",
    },
    requires=[_needs("check")],
)
FINAL = _profile(
    "final",
    {
        "decisions.check.reviewed == true and decisions.check.answers.water.p == 1": "confirmed",
        "decisions.check.outcome == 'pass' and decisions.site.action == 'quiet'": "pass",
    },
    requires=[_needs("check"), _needs("site", optional=True)],
)


def save_profiles(folder, *profiles):
    folder.mkdir(exist_ok=True)
    for profile in profiles or (CHECK, SITE, FINAL):
        (folder / f"{profile['id']}.json").write_text(json.dumps(profile))
    return folder
