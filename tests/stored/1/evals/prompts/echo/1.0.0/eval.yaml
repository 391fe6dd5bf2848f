dataset:
  ref: '@acme/words@1.0.0'
prompt:
  inputMapping:
    files:
    - file: userPrompt
      role: user
      inputs:
        text: case.text
assertions:
- kind: expression
  expression: output.contains(case.text)
- type: rubric_judge
  rubric: It repeats the word.
verdict:
  passingThreshold: 0.3
policy:
  rules:
  - type: metadata_pass_rate
    group_by: tier
    minimum: 0.3
