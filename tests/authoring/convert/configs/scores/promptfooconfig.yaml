prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
defaultTest:
  assert:
    - {type: not-contains, value: banned, metric: clean}
assertionTemplates:
  hasA: {type: contains, value: a, weight: 3}
tests:
  - {vars: {name: only the default, reply: fine}}
  - {vars: {name: the default fails, reply: banned}}
  - {vars: {name: no defaults, reply: banned}, options: {disableDefaultAsserts: true}, assert: [{type: contains, value: ban}]}
  - vars: {name: weighted, reply: [a, x]}
    threshold: 0.7
    assert: [{$ref: '#/assertionTemplates/hasA'}, {type: contains, value: x}]
  - vars: {name: weight zero, reply: x}
    assert: [{type: contains, value: y, weight: 0, metric: tracked}]
  - vars: {name: set, reply: [x y, x]}
    assert:
      - {type: assert-set, assert: [{type: contains, value: x}, {type: contains, value: y}]}
  - vars: {name: half of a set, reply: [x, z]}
    assert:
      - {type: assert-set, threshold: 0.5, assert: [{type: contains, value: x}, {type: contains, value: y}]}
  - vars: {name: scores from code, reply: ['12345678', '1']}
    threshold: 0.85
    assert: [{type: javascript, value: output.length / 10}]
  - vars: {name: rubric, reply: [WELL DONE, poor]}
    assert: [{type: llm-rubric, value: 'Is {{name}} kind?', provider: 'openai:chat:judge'}]
  - vars: {name: negated rubric, reply: [WELL DONE, poor]}
    options: {provider: {id: 'openai:chat:judge', config: {temperature: 0}}}
    assert: [{type: not-llm-rubric, value: Is it rude?}]
  - vars: {name: stored output}
    providerOutput: banned words
