name: document
short_ladder: true

roles:
  extractor-pdf: {capabilities: [pdf, pdf_long, pdf_ocr], reads: [file], writes: [extraction]}
  extractor-html: {capabilities: [html], reads: [file], writes: [extraction]}
  extractor-image: {capabilities: [image, image_long], reads: [file], writes: [extraction]}
  classifier-type: {capabilities: [classify_type], reads: [extraction], writes: [classification]}
  classifier-language: {capabilities: [classify_language], reads: [extraction], writes: [language]}
  summarizer:
    capabilities: [summarize, summarize_extractive]
    reads: [extraction, classification, language]
    writes: [summary]
  quality-check:
    capabilities: [check_quality]
    reads: [extraction, classification, language, summary]
    writes: [quality]

# One extractor reads each file. The others are skipped, and stand in a row because they write the same path.
steps:
  - name: extract_pdf
    when: {path: file.format, equals: pdf}
    role: extractor-pdf
    capability: pdf
    fallback: pdf_ocr
    time_limit: 10m
    agent_only: true

  - name: extract_long_pdf
    needs: [extract_pdf]
    when: {path: extraction.long, equals: "true"}
    role: extractor-pdf
    capability: pdf_long
    time_limit: 6h
    agent_only: true

  - name: extract_html
    needs: [extract_long_pdf]
    when: {path: file.format, equals: html}
    role: extractor-html
    capability: html
    time_limit: 5m
    agent_only: true

  - name: extract_image
    needs: [extract_html]
    when: {path: file.format, equals: image}
    role: extractor-image
    capability: image
    time_limit: 15m
    agent_only: true

  - name: extract_long_image
    needs: [extract_image]
    when: {path: extraction.long, equals: "true"}
    role: extractor-image
    capability: image_long
    time_limit: 6h
    agent_only: true

  - {name: classify_type, needs: [extract_long_image], role: classifier-type, capability: classify_type, agent_only: true}
  - {name: classify_language, needs: [extract_long_image], role: classifier-language, capability: classify_language, agent_only: true}

  - name: summarize
    needs: [classify_type, classify_language]
    role: summarizer
    capability: summarize
    fallback: summarize_extractive
    time_limit: 10m
    spends: true

  - {name: check, needs: [summarize], role: quality-check, capability: check_quality, agent_only: true}

  - name: review
    needs: [check]
    approval: policy
    instructions: Compare the fields with the file. Approve, with any corrections in fields, or reject.
