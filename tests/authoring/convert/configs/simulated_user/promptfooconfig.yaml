prompts: ['You work at {{shop}}.']
providers: [openai:chat:m]
defaultTest:
  vars: {shop: the bakery}
  provider: {id: 'promptfoo:simulated-user', config: {maxTurns: 2}}
tests:
  - vars: {name: early turn, instructions: ['TURNS bread/cake', 'TURNS rolls/cake']}
    assert: [{type: contains, value: 'Assistant: bread'}]
  - vars: {name: banned in an early turn, instructions: ['TURNS bread/cake', 'TURNS rolls/cake']}
    assert: [{type: not-contains, value: bread}]
  - vars: {name: too many turns, instructions: TURNS one/two/three}
    assert: [{type: contains, value: three}]
  - vars: {name: whole text, instructions: TURNS tea}
    assert:
      - {type: equals, value: "User: tea\n---\nAssistant: tea"}
      - {type: javascript, value: 'output.split("\n---\n").length === 2 && context.metadata.messages.length === 2'}
  - vars: {name: own instructions, food: pie}
    provider: {id: 'promptfoo:simulated-user', config: {instructions: 'TURNS a/b/{{food}}'}}
    assert: [{type: contains, value: 'Assistant: pie'}]
  - vars: {name: rubric, instructions: ['TURNS WELL DONE/bye', 'TURNS poor/bye']}
    assert: [{type: llm-rubric, value: Kind?, provider: 'openai:chat:judge'}]
  - vars:
      name: earlier messages
      instructions: TURNS hello/soup
      initialMessages: [{role: user, content: hello}, {role: assistant, content: 'Welcome to {{shop}}'}]
    assert: [{type: contains, value: "Assistant: Welcome to the bakery\n---\nUser: soup"}]
