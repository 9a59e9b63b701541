# A Gmail label, read with OAuth2. Set USHER_INTAKE_MAILBOX_OAUTH_CLIENT_SECRET and
# USHER_INTAKE_MAILBOX_OAUTH_REFRESH_TOKEN. The refresh token needs the scope https://mail.google.com/.
intake:
  mailbox:
    host: imap.gmail.com
    username: onboarding@vendor.example
    folder: Onboarding
    since: 2026-01-01
    oauth:
      token_url: https://oauth2.googleapis.com/token
      client_id: 000000000000-sample.apps.googleusercontent.com
