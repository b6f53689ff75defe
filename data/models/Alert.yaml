types: [Alert]
attributes:
  description: [description]
  # Only roadClosed says whether the road can be used. Any other alert goes to a person.
  restrictionStatus: [subCategory]
  validFrom: [validFrom]
  validTo: [validTo]
  location: [location]
statuses: {roadClosed: closed}
