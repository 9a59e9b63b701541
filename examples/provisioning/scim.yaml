# Accounts in a SCIM 2.0 service, with groups by role. Copy this into usher.yaml, and try it with: usher doctor
provisioning:
  scim:
    url: https://id.vendor.example/scim/v2
    token: ${SCIM_TOKEN}
    limits: {rate_per_second: 100}
    groups:
      # A name with a placeholder is the client's own group, which Usher creates, renames and removes.
      "*": ["{{company.name}} users"]
      # A plain name is a group of yours. It must exist, and Usher changes only its members.
      admin: [Client administrators]
