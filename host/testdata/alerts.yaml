policy: rules
options:
  rules:
    - {label: page, keywords: [down, outage]}
    - {label: ticket, keywords: [slow]}
labels: {page: Wake someone, ticket: It can wait}
