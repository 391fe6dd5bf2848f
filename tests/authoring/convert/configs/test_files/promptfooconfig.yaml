prompts:
  - {label: plain, raw: '{{reply}}'}
  - {label: loud, raw: '{{reply}}!'}
providers:
  - {id: 'openai:chat:m', label: first}
  - {id: 'openai:chat:n', label: second, prompts: [plain]}
defaultTest: file://tests/default.yaml
tests:
  - file://tests/expected.csv
  - file://tests/more*.yaml
  - file://tests/lines.jsonl
  - vars: {name: multiplied, reply: [a, b], unused: [x, y]}
    assert: [{type: contains, value: a}]
  - vars: {name: glob, reply: 'file://tests/reply_*.txt'}
    assert: [{type: contains, value: one}]
  - {vars: {name: one prompt, reply: a}, prompts: [loud], assert: [{type: equals, value: 'a!'}]}
  - {vars: {name: one provider, reply: a}, providers: [second], assert: [{type: equals, value: a}]}
  - {vars: {name: affixes, reply: a}, options: {prefix: '<', suffix: '>'}, assert: [{type: equals, value: '<a>'}]}
scenarios:
  - config: [{vars: {reply: Hola, want: Hola}}, {vars: {reply: Hallo, want: Bonjour}}]
    tests: [{vars: {name: scenario}, assert: [{type: contains, value: '{{want}}'}]}]
