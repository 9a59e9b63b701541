# Mail through Gmail or Google Workspace, with two kickoff hosts. Secrets come from the environment:
#   USHER_COMMUNICATIONS_SMTP_OAUTH_CLIENT_SECRET
#   USHER_COMMUNICATIONS_SMTP_OAUTH_REFRESH_TOKEN
# For an app password in place of OAuth2, leave out oauth and set USHER_COMMUNICATIONS_SMTP_PASSWORD.
communications:
  from: "Vendor <onboarding@vendor.example>"
  product: Vendor
  smtp:
    host: smtp.gmail.com
    username: onboarding@vendor.example
    oauth:
      token_url: https://oauth2.googleapis.com/token
      client_id: YOUR_CLIENT_ID.apps.googleusercontent.com
      scopes: ["https://mail.google.com/"]

  templates: templates
  languages: {DE: de, AT: de}

  topics:
    - name: sso
      search: single sign-on
      title: Single sign-on
      text: Your staff can sign in through your own identity provider.
      link: https://help.vendor.example/sso
      translations:
        de: {text: Ihr Team kann sich über Ihren eigenen Identitätsanbieter anmelden.}

  kickoff:
    duration: 30m
    hosts:
      - name: Sample Host
        email: host-europe@vendor.example
        time_zone: Europe/Berlin
        hours: "09:00-12:00, 13:00-17:00"
        # Google Calendar's "Secret address in iCal format". Whoever has it can read the calendar.
        calendar_url: https://calendar.google.com/calendar/ical/host-europe%40vendor.example/private-SECRET/basic.ics
        meeting_url: https://meet.vendor.example/kickoff-{room}
      - name: Second Sample Host
        email: host-americas@vendor.example
        time_zone: America/Chicago
        days: [mon, tue, wed, thu]
        calendar_url: https://calendar.google.com/calendar/ical/host-americas%40vendor.example/private-SECRET/basic.ics
        meeting_url: https://meet.vendor.example/kickoff-{room}
