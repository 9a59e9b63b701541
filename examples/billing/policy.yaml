# A company that matches only by a former name scores 0.85, and so goes to a person.
thresholds: {business: 0.9}

# An application chooses this with "sla_tier": "enterprise". The standard tier stays.
sla_tiers:
  enterprise: {grant_access: 1h, open_billing_account: 2h, end: 8h}
