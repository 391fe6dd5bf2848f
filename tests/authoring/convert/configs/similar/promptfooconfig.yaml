prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
defaultTest:
  options:
    provider: {embedding: 'openai:embedding:letters'}
tests:
  - vars: {name: usual threshold, reply: [aaaa, aaab, aabb, bbbb]}
    assert: [{type: similar, value: aaaa}]
  - vars: {name: own threshold, reply: [aaaa, aaab]}
    assert: [{type: similar, value: aaaa, threshold: 0.96}]
  - vars: {name: negated, reply: [aaab, aabb]}
    assert: [{type: not-similar, value: aaaa}]
  - vars: {name: list, reply: [aaab, cccb, bbbb]}
    assert: [{type: similar, value: [aaaa, cccc]}]
  - vars: {name: negated list, reply: [aaab, cccb, bbbb]}
    assert: [{type: not-similar, value: [aaaa, cccc]}]
  - vars: {name: score, reply: [aaab, aabb, abbb]}
    threshold: 0.7
    assert: [{type: similar, value: aaaa, threshold: 0.99}]
  - vars: {name: negated score, reply: [abbb, aabb]}
    threshold: 0.6
    assert: [{type: not-similar, value: aaaa}]
  - vars: {name: variable, reply: [aaab, bbbb], want: aaaa}
    assert: [{type: similar, value: '{{want}}', provider: 'openai:embedding:letters'}]
