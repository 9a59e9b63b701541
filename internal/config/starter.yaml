# Usher's settings. As it stands, this file changes nothing: everything is kept in ./usher-data, the server listens on
# loopback, and no other host is contacted. A step whose connector is not set goes to a person.
#
# To use a setting, remove the # before it and before the keys above it. Each is also a variable, which suits secrets:
# communications.smtp.password is USHER_COMMUNICATIONS_SMTP_PASSWORD. docs/configuration.md lists them all.

# The data folder, and the address to listen on. Put TLS in front of any address but loopback.
#data: usher-data
#listen: 127.0.0.1:8080

# The address at which people's browsers reach Usher, for the links in mails and for sign-in.
#public_url: https://onboarding.vendor.example

# PostgreSQL in place of SQLite, which lets several replicas run. They must share their files.
#database: postgres://usher@db.vendor.example/usher
#files: s3://vendor-usher/files

# The key that wraps all others belongs in USHER_MASTER_KEY: usher keys new prints one. See docs/privacy.md.

# Company registries and sanctions lists. See docs/verification.md and docs/sanctions.md.
#verification:
#  companies_house:
#    api_key: your-key
#  gleif:
#    url: https://api.gleif.org/api/v1
#  vies:
#    url: https://ec.europa.eu/taxation_customs/vies/rest-api
#  sanctions:
#    ofac: https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports

# Where a client's workspace and accounts are made. See docs/provisioning.md.
#provisioning:
#  workspace:
#    url: https://api.vendor.example/v1
#    token: your-token
#  scim:
#    url: https://id.vendor.example/scim/v2
#    token: your-token

# The welcome mail and the kickoff call. See docs/communications.md.
#communications:
#  from: Onboarding <onboarding@vendor.example>
#  product: Your Product
#  smtp:
#    host: smtp.vendor.example
#    username: onboarding@vendor.example
#  kickoff:
#    hosts:
#      - name: Sample Host
#        email: host@vendor.example
#        time_zone: Europe/London
#        meeting_url: https://meet.vendor.example/{room}

# A mailbox that takes applications and clients' replies. See docs/intake.md.
#intake:
#  mailbox:
#    host: imap.vendor.example
#    username: onboarding@vendor.example
#    password: your-password

# Where dead letters and missed deadlines are announced. See docs/monitoring.md.
#alerts:
#  webhook_url: https://chat.vendor.example/hooks/usher

# How long after its last activity a client is erased. See docs/privacy.md.
#retention:
#  rejected: 180d
#  cancelled: 90d
