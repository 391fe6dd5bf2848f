prompts: ['Say:{{greeting}} {{reply}}']
providers:
  - openai:chat:m
  - {id: 'openai:chat:judge', label: grader, prompts: []}
defaultTest:
  description: Not inherited
  providerOutput: Not inherited
  threshold: 0.5
  vars: {greeting: [Hi, Hello], want: x}
  options: {suffix: ' for {{name}}', transform: output.toUpperCase(), provider: grader}
  assert:
    - {type: icontains, value: '{{want}}'}
    - {type: starts-with, value: HI}
tests:
  - vars: {name: inherits, reply: [x, y]}
  - {vars: {name: own threshold, reply: x}, threshold: 1}
  - vars: {name: own variables, reply: [x, z], greeting: Yo, want: z}
  - {vars: {name: own transform, reply: y}, options: {transform: output.toLowerCase()}}
  - {vars: {name: empty suffix, reply: y}, options: {suffix: ''}}
  - {vars: {name: own assertions, reply: y}, assert: [{type: contains, value: Q}]}
  - {vars: {name: grader by label, reply: [well done, poor], greeting: Yo}, assert: [{type: llm-rubric, value: Kind?, weight: 9}]}
  - {vars: {name: whole list, reply: [x, y]}, options: {disableVarExpansion: true}}
  - {vars: {name: list of numbers, reply: [1, 2]}}
  - {vars: {name: empty list, reply: []}}
  - {vars: {name: mixed list, reply: [x, 2, true]}}
  - {vars: {name: reference, reply: '{{want}} and {{greeting | upper}}'}}
  - {vars: {name: no value, reply: null}}
