# The cases are model-written and model-labelled. The gate is set for the small model that was recorded.
description: Routes a customer's message to the team that should answer it
project: support

prompt:
  model: ollama/smollm2:1.7b
  parameters: {temperature: 0, max_tokens: 40}
  vars: {teams: [billing, shipping, account, returns]}
  messages:
    - {role: system, file: ../prompts/triage.md}
    - {role: user, content: "{{message}}"}
  output_schema:
    type: object
    properties:
      team: {type: string, enum: "{{teams}}"}
    required: [team]
    additionalProperties: false

dataset: {file: tickets.csv, metadata: [priority, team]}

assertions:
  - {kind: schema, label: well_formed}
  - {kind: expression, label: right_team, expression: output.team == case.team}

classification: {expected: case.team, predicted: output.team}

verdict: {regression: fail}
policy:
  rules:
    - {id: urgent, type: metadata_pass_rate, metadata: {priority: high}, minimum: 0.25}
    - {id: format, type: evaluator_score, metric: well_formed, minimum: 100}
