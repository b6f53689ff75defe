id: riverside
version: 1
title: {en: Riverside roads, ja: 川沿いの道路}
description:
  en: Sorts patrol points by the level at the nearest river gauge.
  ja: 最寄りの水位計の水位で、巡回地点を振り分けます。
model: none
questions: []
facts:
  - {name: river, type: river_level, at: $.location, within_m: 1500}
policy:
  passes: [routine]
  people_check: [urgent, review]
  rules:
    - when: facts.river.over_warning_m >= 0
      action: urgent
      because: {en: The river has reached its warning level, ja: 水位が警戒水位に達しています}
    - when: facts.river.over_warning_m <= -1
      action: routine
      because: {en: The river is 1 m or more below it, ja: 警戒水位まで1m以上あります}
  default: review
