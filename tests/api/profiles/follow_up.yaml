id: follow_up
version: 1
title: {en: Follow-up, ja: 後続}
description: {en: Acts on a ticket., ja: 問い合わせに対応します。}
model: none
questions: []
requires: [{name: ticket, profile: tickets}]
policy:
  rules: [{when: decisions.ticket.outcome == "publish", action: send}]
  default: review
