prompts: ['{{reply}}']
providers:
  - {id: 'openai:chat:m', config: {tools: 'file://tools.yaml', tool_choice: auto}}
tests:
  - vars: {name: valid 1, reply: "CALL weather {\"city\":\"Oslo\"}"}
    assert: &valid [{type: is-valid-openai-tools-call}]
  - vars: {name: valid 2, reply: "CALL weather {\"city\":1}"}
    assert: *valid
  - vars: {name: valid 3, reply: "CALL other {}"}
    assert: *valid
  - vars: {name: valid 4, reply: "no call"}
    assert: *valid
  - vars: {name: calls as text 1, reply: "CALL weather {\"city\":\"Oslo\"}"}
    assert: &calls_as_text [{type: not-contains, value: weather}]
  - vars: {name: calls as text 2, reply: "no call"}
    assert: *calls_as_text
  - vars: {name: calls in code 1, reply: "CALL weather {\"city\":\"Oslo\"}"}
    assert: &calls_in_code [{type: javascript, value: "JSON.parse(output[0].function.arguments).city === 'Oslo'"}]
  - vars: {name: calls in code 2, reply: "CALL weather {\"city\":\"Rome\"}"}
    assert: *calls_in_code
