# A form plug-in that can only be given an address: https://HOST/v1/hooks/website?token=SECRET. It posts its fields
# URL-encoded, or as multipart with files. Set the secret with USHER_INTAKE_WEBHOOKS_WEBSITE_SECRET.
intake:
  webhooks:
    website:
      fields:
        company.name: "{Company name}"
        company.country: GB
        contact.name: "{fields[name][value]}"
        contact.email: "{fields[email][value]}"
        notes: "Interested in: {products}"
