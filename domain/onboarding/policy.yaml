# A person decides when any confidence is below this.
min_confidence: 0.8

# Higher bars for single scores, such as {business: 0.9}.
thresholds: {}

# One wait for each retry. The last retry runs on a standby instance.
retry_delays: [2s, 4s, 8s]

# For each tier, the time from the application to the end of a step, or to the end of the onboarding.
sla_tiers:
  standard: {grant_access: 4h, end: 24h}

# The share of that time after which an onboarding moves to the front of every queue.
sla_at_risk: 0.75

# How long a request for information stops the clock before the case returns to the queue.
wait_for_client: 14d

# When, after that request, a client who has not answered is reminded by mail.
remind_client_after: [3d, 7d]

# The reasons for a review that it takes two people to approve, such as [sanctions_hit, payment_data].
second_approver: []

# With manual, a person decides every onboarding.
verification: automatic

# Files that must be attached, such as {countries: [US], sources: [inbound_enquiry], types: [identity_document]}.
required_documents: []
