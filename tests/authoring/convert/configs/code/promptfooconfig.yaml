prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
tests:
  - vars: {name: js 1, reply: "long enough"}
    assert: &js [{type: javascript, value: 'output.length > 3'}]
  - vars: {name: js 2, reply: "no"}
    assert: *js
  - vars: {name: js declaration 1, reply: "a;b"}
    assert: &js_declaration [{type: javascript, value: "const parts = output.split(';'); parts.length === 2;"}]
  - vars: {name: js declaration 2, reply: "a"}
    assert: *js_declaration
  - vars: {name: js lines 1, reply: "x"}
    assert: &js_lines [{type: javascript, value: "console.log('noise');\nreturn {pass: output === 'x', score: 0.5, reason: 'compared'};"}]
  - vars: {name: js lines 2, reply: "y"}
    assert: *js_lines
  - vars: {name: js number 1, reply: "1"}
    assert: &js_number [{type: javascript, value: Number(output)}]
  - vars: {name: js number 2, reply: "0"}
    assert: *js_number
  - vars: {name: js threshold 1, reply: "0.6"}
    assert: &js_threshold [{type: javascript, value: Number(output), threshold: 0.5}]
  - vars: {name: js threshold 2, reply: "0.4"}
    assert: *js_threshold
  - vars: {name: js throws 1, reply: "not JSON"}
    assert: &js_throws [{type: javascript, value: JSON.parse(output).ok}]
  - vars: {name: js returns text 1, reply: "text"}
    assert: &js_returns_text [{type: javascript, value: output}]
  - vars: {name: not js 1, reply: "a"}
    assert: &not_js [{type: not-javascript, value: "output === 'a'"}]
  - vars: {name: not js 2, reply: "b"}
    assert: *not_js
  - vars: {name: js context 1, reply: "js context 1"}
    assert: &js_context [{type: javascript, value: 'output === context.vars.name && context.prompt.endsWith(output)'}]
  - vars: {name: js context 2, reply: "other"}
    assert: *js_context
  - vars: {name: js template 1, reply: "js template 1"}
    assert: &js_template [{type: javascript, value: "output === '{{name}}'"}]
  - vars: {name: js template 2, reply: "other"}
    assert: *js_template
  - vars: {name: js file 1, reply: "abc"}
    assert: &js_file [{type: javascript, value: 'file://checks.cjs', config: {most: 4}}]
  - vars: {name: js file 2, reply: "abcdef"}
    assert: *js_file
  - vars: {name: js named 1, reply: "ABC"}
    assert: &js_named [{type: javascript, value: 'file://checks.mjs:isUpper'}]
  - vars: {name: js named 2, reply: "abc"}
    assert: *js_named
  - vars: {name: py 1, reply: "long enough"}
    assert: &py [{type: python, value: len(output) > 3}]
  - vars: {name: py 2, reply: "no"}
    assert: *py
  - vars: {name: py lines 1, reply: "4"}
    assert: &py_lines [{type: python, value: "number = json.loads(output)\nprint('noise')\nreturn number % 2 == 0"}]
  - vars: {name: py lines 2, reply: "5"}
    assert: *py_lines
  - vars: {name: py threshold 1, reply: "0.6"}
    assert: &py_threshold [{type: python, value: float(output), threshold: 0.5}]
  - vars: {name: py threshold 2, reply: "0.4"}
    assert: *py_threshold
  - vars: {name: py raises 1, reply: "x"}
    assert: &py_raises [{type: python, value: int(output)}]
  - vars: {name: not py 1, reply: "a"}
    assert: &not_py [{type: not-python, value: "output == 'a'"}]
  - vars: {name: not py 2, reply: "b"}
    assert: *not_py
  - vars: {name: py file 1, reply: "py file 1"}
    assert: &py_file [{type: python, value: 'file://checks.py'}]
  - vars: {name: py file 2, reply: "other"}
    assert: *py_file
  - vars: {name: py named 1, reply: "abcdef"}
    assert: &py_named [{type: python, value: 'file://checks.py:length', threshold: 0.5}]
  - vars: {name: py named 2, reply: "abc"}
    assert: *py_named
  - vars: {name: transform 1, reply: "x{\"a\": {\"b\": 1}}"}
    assert: &transform [{type: equals, value: '{"b":1}', transform: 'JSON.parse(output.slice(1)).a'}]
  - vars: {name: transform 2, reply: "x{\"a\": {\"b\": 2}}"}
    assert: *transform
  - vars: {name: transform keeps type 1, reply: "a,b"}
    assert: &transform_keeps_type [{type: python, value: len(output) == 2, transform: "output.split(',')"}]
  - vars: {name: transform keeps type 2, reply: "a"}
    assert: *transform_keeps_type
  - vars: {name: py transform 1, reply: "abc"}
    assert: &py_transform [{type: equals, value: cba, transform: 'file://checks.py'}]
  - vars: {name: py transform 2, reply: "cba"}
    assert: *py_transform
  - vars: {name: transforms in turn, reply: ['  ok  ', '  no  ']}
    options: {transform: output.trim()}
    assert:
      - {type: starts-with, value: o}
      - {type: equals, value: OK, transform: output.toUpperCase()}
