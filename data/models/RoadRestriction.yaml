types: [RoadRestriction]
attributes:
  description: [description]
  restrictionStatus: [restrictionStatus, statusLabel]
  regulationCategory: [regulationCategory]
  validFrom: [validFrom]
  validTo: [validTo]
  location: [location]
  roadName: [roadName]
