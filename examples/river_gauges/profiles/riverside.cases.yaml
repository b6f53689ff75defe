profile: riverside
cases:
  - name: the warning level is urgent
    expect: urgent
    answers: {}
    facts: {river: {over_warning_m: 0}}
  - name: a river near its warning level goes to a person
    expect: review
    answers: {}
    facts: {river: {over_warning_m: -0.4}}
  - name: a low river is routine
    expect: routine
    answers: {}
    facts: {river: {over_warning_m: -1.3}}
  - name: a silent gauge is not a low river
    expect: review
    answers: {}
    facts: {river: {missing: unavailable}}
