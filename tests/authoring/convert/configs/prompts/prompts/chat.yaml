- role: system
  content: |
    YAML turns
- role: user
  content: "{{topic}}"
