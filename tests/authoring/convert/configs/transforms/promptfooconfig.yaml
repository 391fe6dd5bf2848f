prompts: ['Say:{{reply}}']
providers:
  - {id: 'openai:chat:m', transform: JSON.parse(output)}
tests:
  - vars: {name: provider, reply: ['{"a": "x"}', '{"a": "y"}', broken]}
    assert: [{type: not-contains, value: '{"a":"y"}'}]
  - vars: {name: all three, reply: ['{"a": {"b": "x"}}', '{"a": {"b": "y"}}', '{"a": {}}']}
    options: {transform: output.a}
    assert: [{type: not-equals, value: y, transform: output.b}]
  - vars: {name: in a set, reply: ['{"a": "x"}', '{"a": "y"}']}
    options: {transform: output.a}
    assert: [{type: assert-set, assert: [{type: equals, value: X, transform: output.toUpperCase()}]}]
  - vars: {name: number, reply: ['{"a": 1.0}', '{"a": 2}']}
    options: {transform: output.a}
    assert: [{type: equals, value: 1}, {type: javascript, value: output === 1}, {type: python, value: output == 1}]
  - vars: {name: 'false', reply: ['{"a": false}', '{"a": true}']}
    assert: [{type: equals, value: 'false', transform: output.a}]
  - vars: {name: empty, reply: ['{"a": ""}', '{"a": "x"}']}
    assert: [{type: not-contains, value: x, transform: output.a}]
  - vars: {name: variables, reply: '{"a": "x", "b": "y"}', key: [a, b]}
    assert: [{type: equals, value: x, transform: 'output[context.vars.key]'}]
  - vars: {name: lines, reply: ['{"a": [1, 2]}', '{"a": [2]}']}
    options:
      transform: |
        const total = output.a.reduce((sum, each) => sum + each);
        return {total};
    assert: [{type: equals, value: {total: 3}}]
  - vars: {name: rubric, reply: ['{"a": "WELL DONE"}', '{"a": "poor", "b": "fine"}']}
    assert: [{type: llm-rubric, value: Kind?, provider: 'openai:chat:judge', transform: output.a}]
  - vars: {name: latency after a broken transform, reply: ['{}', broken]}
    assert: [{type: latency, threshold: 60000}, {type: regex, value: '.'}]
  - vars: {name: stored}
    providerOutput: '{"a": "x", "secret": "y"}'
    assert: [{type: contains, value: '"a":"x"'}]
