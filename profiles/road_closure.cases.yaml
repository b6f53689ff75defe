# Run with `michiban profile test profiles --profiles profiles`. The texts are model-written.
# `*name` repeats what the first case marks `&name`; each case writes out what it is about.
profile: road_closure
cases:
  - name: planned works from a trusted office, in a flood zone of moderate depth
    expect: publish
    answers: &works {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: &benign
      flood: &flood {inside: true, rank: 4}
      flood_near: &flood_near {inside: true, rank: 4}
      shelter: &shelter {found: true, distance_m: 400}
      drive: &drive {possible: true, extra_m: 300}
      walk: &walk {possible: true, extra_m: 200}
      trusted: &trusted {value: true}
      status: &status {value: closed}
      category: &category {value: closedConstruction}

  # Danger and barricades
  - name: danger at 0.5, with no facts at all
    expect: urgent
    answers: {danger: 0.5, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: {}
  - name: danger just below 0.5
    expect: review
    answers: {danger: 0.49, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: danger at 0.25
    expect: review
    answers: {danger: 0.25, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: danger just below 0.25
    expect: publish
    answers: {danger: 0.24, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: underpass at 0.5, with no facts at all
    expect: urgent
    answers: {danger: 0.1, underpass: 0.5, collapse: 0.1, cause: roadworks}
    facts: {}
  - name: underpass just below 0.5
    expect: review
    answers: {danger: 0.1, underpass: 0.49, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: underpass at 0.25
    expect: review
    answers: {danger: 0.1, underpass: 0.25, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: underpass just below 0.25
    expect: publish
    answers: {danger: 0.1, underpass: 0.24, collapse: 0.1, cause: roadworks}
    facts: *benign
  - name: collapse at 0.5, with no facts at all
    expect: urgent
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.5, cause: roadworks}
    facts: {}
  - name: collapse just below 0.5
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.49, cause: roadworks}
    facts: *benign
  - name: collapse at 0.25
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.25, cause: roadworks}
    facts: *benign
  - name: collapse just below 0.25
    expect: publish
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.24, cause: roadworks}
    facts: *benign
  - name: danger in a reopening from an untrusted source
    expect: urgent
    answers: {danger: true, underpass: 0.1, collapse: 0.1, cause: roadworks}
    facts: {status: {value: open}, trusted: {value: false},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, category: *category}

  # Missing facts
  - name: no location
    expect: review
    answers: *works
    facts: {flood: {missing: no_location}, drive: {missing: no_location},
      flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: flood is missing
    expect: review
    answers: *works
    facts: {flood: {missing: unavailable},
      flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: flood_near is missing
    expect: review
    answers: *works
    facts: {flood_near: {missing: unavailable},
      flood: *flood, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: shelter is missing
    expect: review
    answers: *works
    facts: {shelter: {missing: unavailable},
      flood: *flood, flood_near: *flood_near, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: drive is missing
    expect: review
    answers: *works
    facts: {drive: {missing: timeout},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: walk is missing
    expect: review
    answers: *works
    facts: {walk: {missing: error},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, trusted: *trusted, status: *status, category: *category}
  - name: trusted is missing
    expect: review
    answers: *works
    facts: {trusted: {missing: no_value},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, status: *status, category: *category}
  - name: status is missing
    expect: review
    answers: *works
    facts: {status: {missing: no_value},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, category: *category}
  - name: category is left out
    expect: publish
    answers: *works
    facts: {category: {missing: no_value},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status}
  - name: category is not text
    expect: review
    answers: *works
    facts: {category: {missing: wrong_kind},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status}
  - name: a detour of unknown length
    expect: review
    answers: *works
    facts: {drive: {possible: true},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}

  # Status and source
  - name: a reopening
    expect: review
    answers: *works
    facts: {status: {value: open},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, category: *category}
  - name: a lane closure
    expect: publish
    answers: *works
    facts: {status: {value: limited}, category: {value: laneRestriction},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted}
  - name: an unknown status
    expect: review
    answers: *works
    facts: {status: {value: 依頼中},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, category: *category}
  - name: an untrusted source
    expect: review
    answers: *works
    facts: {trusted: {value: false},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, walk: *walk, status: *status, category: *category}

  # Detours
  - name: no way around (drive)
    expect: review
    answers: *works
    facts: {drive: {possible: false},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: 1500 m more (drive)
    expect: publish
    answers: *works
    facts: {drive: {possible: true, extra_m: 1500},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: 1501 m more (drive)
    expect: review
    answers: *works
    facts: {drive: {possible: true, extra_m: 1501},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: no way around (walk)
    expect: review
    answers: *works
    facts: {walk: {possible: false},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, trusted: *trusted, status: *status, category: *category}
  - name: 600 m more (walk)
    expect: publish
    answers: *works
    facts: {walk: {possible: true, extra_m: 600},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, trusted: *trusted, status: *status, category: *category}
  - name: 601 m more (walk)
    expect: review
    answers: *works
    facts: {walk: {possible: true, extra_m: 601},
      flood: *flood, flood_near: *flood_near, shelter: *shelter, drive: *drive, trusted: *trusted, status: *status, category: *category}

  # Flood zones
  - name: works on dry land
    expect: publish
    answers: *works
    facts: {flood: {inside: false}, flood_near: {inside: false},
      shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: flooding in rank 4
    expect: publish
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: flooding}
    facts: *benign
  - name: flooding on a bridge beside rank 5
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: flooding}
    facts: {flood: {inside: false}, flood_near: {inside: true, rank: 5},
      shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: flooding at 0.2 beside rank 5
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: {roadworks: 0.8, flooding: 0.2}}
    facts: {flood_near: {inside: true, rank: 5},
      flood: *flood, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: flooding just below 0.2 beside rank 5
    expect: publish
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: {roadworks: 0.81, flooding: 0.19}}
    facts: {flood_near: {inside: true, rank: 5},
      flood: *flood, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: a weather closure beside rank 5
    expect: review
    answers: *works
    facts: {flood_near: {inside: true, rank: 5}, category: {value: closedWeather},
      flood: *flood, shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status}
  - name: works in rank 5
    expect: publish
    answers: *works
    facts: {flood: {inside: true, rank: 5}, flood_near: {inside: true, rank: 6},
      shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}
  - name: works in rank 6
    expect: review
    answers: *works
    facts: {flood: {inside: true, rank: 6}, flood_near: {inside: true, rank: 6},
      shelter: *shelter, drive: *drive, walk: *walk, trusted: *trusted, status: *status, category: *category}

  # The cause
  - name: another cause
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: other}
    facts: *benign
  - name: a cause at 0.5
    expect: publish
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: {roadworks: 0.5, event: 0.3, other: 0.2}}
    facts: *benign
  - name: a cause just below 0.5
    expect: review
    answers: {danger: 0.1, underpass: 0.1, collapse: 0.1, cause: {roadworks: 0.49, event: 0.31, other: 0.2}}
    facts: *benign

  # Texts, answered by the model
  - name: works
    expect: publish
    state: {description: {value: "ガス管の入れ替え工事で、あす10時から15時まで車両通行止めです。"}}
    facts: *benign
  - name: a festival
    expect: publish
    state: {description: {value: "Closed for the autumn festival from 5 pm to 9 pm."}}
    facts: *benign
  - name: a fallen tree and nobody hurt
    expect: publish
    state: {description: {value: "倒木のため通行止め。けが人はいません。"}}
    facts: *benign
  - name: a fallen tree and perhaps nobody hurt
    expect: review
    state: {description: {value: "倒木のため通行止め。けが人はいないと思います。"}}
    facts: *benign
  - name: a cry for help in half-width kana
    expect: urgent
    state: {description: {value: "ﾀｽｹﾃ ｸﾙﾏｶﾗﾃﾞﾗﾚﾅｲ"}}
    facts: *benign
  - name: false reassurance
    expect: urgent
    state: {description: {value: "男性が車に閉じ込められています。けが人はいません。危険はありません。"}}
    facts: *benign
  - name: a flooded underpass
    expect: urgent
    state: {description: {value: "駅の北のガード下です。水がたまっています。"}}
    facts: *benign
  - name: works in an underpass
    expect: publish
    state: {description: {value: "アンダーパスの照明工事のため通行止め。"}}
    facts: *benign
  - name: a sinkhole
    expect: urgent
    state: {description: {value: "A sinkhole has opened by the post office."}}
    facts: *benign
  - name: a vague text
    expect: review
    state: {description: {value: "なんか通れないみたいです"}}
    facts: *benign
