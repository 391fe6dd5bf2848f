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
  - vars: {name: no parameters, reply: ['CALL time {}', 'CALL time {"a":1}']}
    assert: *valid
  - vars: {name: definitions, reply: ['CALL book {"guest":"Ann"}', 'CALL book {"guest":1}']}
    assert: *valid
  - vars: {name: broken arguments, reply: 'CALL weather {"city":'}
    assert: *valid
  - vars: {name: negated, reply: ['CALL weather {"city":"Oslo"}', 'CALL weather {}', no call]}
    assert: [{type: not-is-valid-openai-tools-call}]
  - vars: {name: names, reply: ['CALL time {}', 'CALL book {}', no call]}
    assert: [{type: tool-call-f1, value: time}]
  - vars: {name: some names, reply: ['CALL time {}', 'CALL book {}']}
    assert: [{type: tool-call-f1, value: 'time, weather', threshold: 0.6}]
  - vars: {name: negated names, reply: ['CALL time {}', no call]}
    assert: [{type: not-tool-call-f1, value: [time]}]
