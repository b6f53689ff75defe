id: tickets
version: 1
title: {en: Tickets, ja: 問い合わせ}
description: {en: Sorts requests., ja: 問い合わせを分けます。}
model: keywords
questions:
  - {name: danger, type: noul, instructions: Is someone in danger?, keywords: {true: [trapped]}}
  - name: team
    type: choice
    instructions: Whose is it?
    criteria: [{value: roads}, {value: rivers}]
    keywords: {roads: [road], rivers: [river]}
  - name: size
    type: score
    instructions: How large is it?
    criteria: [small, large]
    keywords: {0: [small], 1: [large]}
facts:
  - {name: trusted, type: field_flag, at: $._source.trusted}
policy:
  rules:
    - {when: danger.yes >= 0.5, action: urgent}
    - {when: facts.trusted.value == true, action: publish}
  default: review
log: {store_state: true}
