# A shared mailbox, read by an application that has the permission IMAP.AccessAsApp and access to that mailbox.
# Set USHER_INTAKE_MAILBOX_OAUTH_CLIENT_SECRET.
intake:
  mailbox:
    host: outlook.office365.com
    username: onboarding@vendor.example
    oauth:
      token_url: https://login.microsoftonline.com/TENANT/oauth2/v2.0/token
      client_id: 00000000-0000-0000-0000-000000000000
      scopes: [https://outlook.office365.com/.default]
