# Deadlines that the simulation's outages are long enough to miss.
sla_tiers:
  standard: {grant_access: 4m, end: 10m}
wait_for_client: 5m
remind_client_after: [20s, 2m]
second_approver: [payment_data]
