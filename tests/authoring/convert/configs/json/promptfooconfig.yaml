prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
tests:
  - vars: {name: is json 1, reply: "7"}
    assert: &is_json [{type: is-json}]
  - vars: {name: is json 2, reply: "\"a\""}
    assert: *is_json
  - vars: {name: is json 3, reply: "```json\n{\"a\": 1}\n```"}
    assert: *is_json
  - vars: {name: is json 4, reply: "no"}
    assert: *is_json
  - vars: {name: not json 1, reply: "7"}
    assert: &not_json [{type: not-is-json}]
  - vars: {name: not json 2, reply: "no"}
    assert: *not_json
  - vars: {name: contains json 1, reply: "Here: {\"a\": 1}."}
    assert: &contains_json [{type: contains-json}]
  - vars: {name: contains json 2, reply: "Here: [1]"}
    assert: *contains_json
  - vars: {name: contains json 3, reply: "none"}
    assert: *contains_json
  - vars: {name: contains schema 1, reply: "x {\"b\": 1} y {\"a\": 1}"}
    assert: &contains_schema [{type: contains-json, value: {type: object, required: [a], properties: {a: {type: integer}}}}]
  - vars: {name: contains schema 2, reply: "x {\"a\": \"1\"}"}
    assert: *contains_schema
  - vars: {name: not contains json 1, reply: "x {\"a\": 1}"}
    assert: &not_contains_json [{type: not-contains-json}]
  - vars: {name: not contains json 2, reply: "none"}
    assert: *not_contains_json
  - vars: {name: schema 1, reply: "{\"a\": 1}"}
    assert: &schema [{type: is-json, value: {type: object, required: [a], properties: {a: {type: integer}}}}]
  - vars: {name: schema 2, reply: "{\"a\": \"1\"}"}
    assert: *schema
  - vars: {name: schema 3, reply: "no"}
    assert: *schema
  - vars: {name: not schema 1, reply: "{\"a\": 1}"}
    assert: &not_schema [{type: not-is-json, value: {type: object, required: [a], properties: {a: {type: integer}}}}]
  - vars: {name: not schema 2, reply: "{\"a\": \"1\"}"}
    assert: *not_schema
  - vars: {name: not schema 3, reply: "no"}
    assert: *not_schema
  - vars: {name: schema file 1, reply: "{\"a\": 1}"}
    assert: &schema_file [{type: is-json, value: 'file://schema.json'}]
  - vars: {name: schema file 2, reply: "{\"b\": 1}"}
    assert: *schema_file
  - vars: {name: equals object 1, reply: "{\"b\": [2], \"a\": 1}"}
    assert: &equals_object [{type: equals, value: {a: 1, b: [2]}}]
  - vars: {name: equals object 2, reply: "{\"a\": 1, \"b\": [2], \"c\": 3}"}
    assert: *equals_object
  - vars: {name: equals object 3, reply: "no"}
    assert: *equals_object
  - vars: {name: not equals object 1, reply: "{\"a\": 1}"}
    assert: &not_equals_object [{type: not-equals, value: {a: 1}}]
  - vars: {name: not equals object 2, reply: "{\"a\": 2}"}
    assert: *not_equals_object
  - vars: {name: not equals object 3, reply: "no"}
    assert: *not_equals_object
