"""Profiles that the tests of conditions, profiles, cases and commands share."""

FIRST = """\
id: first
version: 1
title: {en: First look, ja: 最初の確認}
description: {en: Sorts a report., ja: 通報を仕分けます。}
model: keywords
questions:
  - name: danger
    type: noul
    instructions: Is anyone in danger?
    criteria: {true: Someone is, false: Nobody is}
    keywords: {true: [trapped]}
  - name: cause
    type: choice
    instructions: What blocks the road?
    criteria: [{value: flood}, {value: works}, {value: no}]
  - name: clarity
    type: score
    instructions: How clear is it?
    criteria: [vague, usable, exact]
facts:
  - {name: flood, type: inside, layer: gsi-flood-max, at: $.location}
  - {name: shelter, type: nearest, layer: gsi-shelters-flood, at: $.location}
  - {name: drive, type: detour, at: $.location}
  - {name: trusted, type: field_flag, at: $.trusted}
policy:
  rules:
    - when: danger.yes >= 0.7
      action: urgent
      because: {en: Danger, ja: 危険}
    - when: facts.flood.rank == 0 and cause.value == 'works' and facts.trusted.value == true
      action: publish
  default: review
"""

SECOND = """\
id: second
version: 1
title: {en: Last word, ja: 最終判断}
description: {en: Builds on the first look., ja: 最初の確認を受けて決めます。}
model: none
questions: []
requires:
  - {name: look, profile: first, optional: true}
policy:
  rules:
    - {when: "decisions.look.outcome == 'reject'", action: drop}
    - {when: decisions.look.answers.danger.yes > 0.5, action: urgent}
  default: review
"""


def write(folder, **texts):
    """Write `name.yaml` for each text, and return the last one's path."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        path = folder / f"{name}.yaml"
        path.write_text(text, encoding="utf-8")
    return path


def changed(text, old, new):
    assert old in text
    return text.replace(old, new, 1)
