prompts: ['[{"role": "user", "content": "{{reply}}"}]']
providers:
  - id: openai:chat:m
    config:
      response_format:
        type: json_schema
        json_schema: {name: answer, strict: true, schema: {type: object, properties: {n: {type: integer}}}}
tests:
  - vars: {name: parsed 1, reply: "{\"n\": 1}"}
    assert: &parsed [{type: javascript, value: output.n === 1}]
  - vars: {name: parsed 2, reply: "{\"n\": 2}"}
    assert: *parsed
  - vars: {name: compact 1, reply: "{\"n\": 1}"}
    assert: &compact [{type: contains, value: '"n":1'}]
