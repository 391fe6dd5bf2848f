# yaml-language-server: $schema=.schemas/suite.json
description: Routes a customer's message to the right team

prompt:
  model: $MODEL
  # To test the prompt that production uses, replace `template` with `file: ../path/to/prompt.txt`.
  template: |
    Which team should handle this message: billing, shipping or account?
    Answer with that one word.

    Message: {{message}}

cases:
  - id: charged-twice
    message: I was charged twice for one order.
    team: billing
  - id: late-parcel
    message: My parcel should have arrived on Monday.
    team: shipping
  - id: locked-out
    message: I cannot log in since I changed my password.
    team: account

assertions:
  - {type: contains, label: right_team, value: "{{team}}", ignore_case: true}
  - {kind: expression, label: one_word, expression: "output.trim().size() <= 12"}

verdict:
  passing_threshold: 1.0
