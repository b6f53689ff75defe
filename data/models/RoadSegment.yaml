types: [RoadSegment]
attributes:
  description: [statusDescription, description, roadWork]
  restrictionStatus: [status]
  location: [location]
  roadName: [roadName, name]
