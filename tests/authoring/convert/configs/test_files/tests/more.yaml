- description: From YAML
  vars: {name: yaml, reply: b}
  assert: [{type: contains, value: b}]
