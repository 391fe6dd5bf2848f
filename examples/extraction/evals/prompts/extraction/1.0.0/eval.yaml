description: Extracts the writer's name and city from a message
dataset:
  ref: "@acme/contacts@1.0.0"
prompt:
  inputMapping:
    files:
      - file: systemPrompt
        role: system
      - file: userPrompt
        role: user
        inputs:
          text: case.text
judges:
  - alias: grounded
    prompt: "@acme/grader@1.0.0"
    inputMapping:
      files:
        - file: userPrompt
          role: user
          inputs: {message: input.userPrompt.text, city: output.city}
assertions:
  - kind: schema
  - kind: expression
    label: right_name
    expression: output.name.lowerAscii() == case.name.lowerAscii()
  - kind: expression
    label: right_city
    expression: output.city == case.city
  - kind: expression
    label: grounded
    expression: output.city != "" && judge.grounded.supported  # no city, no call to the judge
verdict:
  passingThreshold: 0.6
