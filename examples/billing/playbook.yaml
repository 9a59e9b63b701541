# Opens a billing account for each signed contract, and has a person approve large ones first.
extends: onboarding

roles:
  billing:
    capabilities: [open_billing_account]
    reads: [intake.company, intake.custom]
    writes: [billing]

steps:
  - name: credit_approval
    needs: [review]
    when: {path: intake.custom.annual_value, above: 50000}
    approval: always
    instructions: Check that this client may be invoiced in arrears.

  - name: open_billing_account
    needs: [credit_approval]
    when: {path: application.source, equals: contract_signed}
    role: billing
    capability: open_billing_account
    instructions: Open an account for the company in the billing system.

  # A built-in step changes only in the keys that are given.
  - name: welcome
    needs: [grant_access, open_billing_account]
