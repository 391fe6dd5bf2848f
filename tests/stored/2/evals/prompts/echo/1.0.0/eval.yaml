dataset:
  ref: '@acme/words@1.0.0'
prompt:
  tools:
  - name: look_up
    returns: '{{text}}'
assertions:
- kind: expression
  expression: output.contains(case.text)
- type: trajectory
  expected:
  - look_up
- type: similar
  method: levenshtein
  value: '{{text}}'
  threshold: 10
- type: rubric_judge
  rubric: It repeats the word.
verdict:
  passing_threshold: 0.3
  regression:
    critical: case.text == "broken"
    slices:
    - tier
