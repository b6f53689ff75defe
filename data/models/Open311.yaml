types: [service_requests, Open311ServiceRequest]
attributes:
  description: [description, status_notes, service_name]
  restrictionStatus: [status]
  validFrom: [requested_datetime]
  location: [location]
# The status is the request's, not the road's: the road is blocked while the request is open.
statuses: {open: closed, closed: open, 受付済み: closed, 対応中: closed, 対応済み: open, 完了: open}
personal: [account_id, device_id]
