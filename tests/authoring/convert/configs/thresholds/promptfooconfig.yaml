prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
tests:
  - vars: {name: near miss, reply: [a long sentence, a long sentencX, a long sentenXX]}
    threshold: 0.8
    assert: [{type: levenshtein, value: a long sentence, threshold: 1}]
  - vars: {name: some of all, reply: [a b c d, a b c]}
    threshold: 0.7
    assert: [{type: contains-all, value: [a, b, c, d]}]
  - vars: {name: set with no weight, reply: [x y, x]}
    assert:
      - {type: contains, value: x}
      - {type: assert-set, weight: 0, assert: [{type: contains, value: y}]}
  - vars: {name: set with no weight under a threshold, reply: [x, y]}
    threshold: 0.9
    assert:
      - {type: contains, value: x}
      - {type: assert-set, weight: 0, assert: [{type: contains, value: y}]}
  - vars: {name: weighted set, reply: [x y, x z, y z, z]}
    threshold: 0.6
    assert:
      - {type: assert-set, weight: 3, assert: [{type: contains, value: x}, {type: contains, value: y}]}
      - {type: contains, value: z}
  - vars: {name: set that passes with half its score, reply: [x, x y]}
    threshold: 0.9
    assert:
      - {type: assert-set, threshold: 0.5, assert: [{type: contains, value: x}, {type: contains, value: y}]}
  - vars: {name: weights in a set, reply: [x, y]}
    assert:
      - {type: assert-set, threshold: 0.6, assert: [{type: contains, value: x, weight: 2}, {type: contains, value: y}]}
  - vars: {name: two of three, reply: [x y, x y z]}
    threshold: 0.67
    assert: [{type: contains, value: x}, {type: contains, value: y}, {type: contains, value: z}]
  - vars: {name: negated, reply: [x, x y, y]}
    threshold: 0.5
    assert: [{type: not-contains, value: x}, {type: not-regex, value: y}]
  - vars: {name: negated JSON, reply: ['{"a": 1}', '{"b": 1}', plain]}
    threshold: 0.9
    assert: [{type: not-is-json, value: {required: [a]}}]
  - vars: {name: negated contains JSON, reply: ['x {"a": 1}', 'x {"b": 1}', plain]}
    assert: [{type: not-contains-json, value: {required: [a]}}]
  - vars: {name: negated score, reply: ['1', '123456789']}
    threshold: 0.5
    assert: [{type: not-javascript, value: output.length / 10, threshold: 0.5}]
  - vars: {name: negated distance, reply: [kitten, a dog in the yard]}
    threshold: 0.5
    assert: [{type: not-levenshtein, value: mitten, threshold: 2}]
  - vars: {name: negated start, reply: [Dear Ann, Hi]}
    assert: [{type: not-starts-with, value: Dear}]
  - vars: {name: negated word count, reply: [one, one two three]}
    assert: [{type: not-word-count, value: {max: 2}}]
  - vars: {name: negated latency, reply: quick}
    assert: [{type: not-latency, threshold: 60000}]
  - vars: {name: penalty, reply: [good, bad]}
    threshold: 0.5
    assert: [{type: regex, value: '.'}, {type: javascript, value: 'output === "bad" ? -1 : 1'}]
  - vars: {name: rubric among others, reply: [WELL DONE, poor]}
    threshold: 0.6
    assert: [{type: regex, value: '.'}, {type: llm-rubric, value: Kind?, provider: 'openai:chat:judge'}]
  - vars: {name: braces, reply: [aa, 'a{,2}']}
    assert: [{type: regex, value: '^a{,2}$'}]
  - vars: {name: numbers, reply: ['1.5 1 true', '1.50 1.0 True']}
    assert: [{type: contains-all, value: [1.50, 1.0, 'true']}, {type: not-contains, value: 1.0, weight: 0}]
  - vars: {name: equal number, reply: ['1', '1.0']}
    assert: [{type: equals, value: 1.0}]
  - vars: {name: date with no zone, reply: ['"2027-01-01T10:00:00Z"', '"2027-01-01"']}
    assert: [{type: is-json, value: {type: string, format: date-time}}]
  - vars: {name: not a number, reply: ['{"a": NaN}', '{"a": 1, "a": 2}', ' {"a": 1} ']}
    assert: [{type: is-json}]
