types: [RoadAccident]
attributes:
  # accidentDescription holds codes, not text.
  description: [description]
  restrictionStatus: [status]
  validFrom: [accidentDate]
  location: [location]
statuses: {onGoing: closed, solved: open, archived: open}
notes:
  totalInjured: 負傷者あり。
  totalDeadPeopleWithin24Hours: 死亡者あり。
