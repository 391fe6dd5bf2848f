prompts: ['Say:{{reply}}']
providers: [openai:chat:m]
tests:
  - vars: {name: contains 1, reply: "in Oslo"}
    assert: &contains [{type: contains, value: Oslo}]
  - vars: {name: contains 2, reply: "in oslo"}
    assert: *contains
  - vars: {name: number 1, reply: "It is 42"}
    assert: &number [{type: contains, value: 42}]
  - vars: {name: number 2, reply: "It is 4"}
    assert: *number
  - vars: {name: icontains 1, reply: "ÉCOLE"}
    assert: &icontains [{type: icontains, value: école}]
  - vars: {name: icontains 2, reply: "ecole"}
    assert: *icontains
  - vars: {name: not contains 1, reply: "Sorry"}
    assert: &not_contains [{type: not-contains, value: sorry}]
  - vars: {name: not contains 2, reply: "sorry"}
    assert: *not_contains
  - vars: {name: not icontains 1, reply: "SORRY"}
    assert: &not_icontains [{type: not-icontains, value: sorry}]
  - vars: {name: not icontains 2, reply: "fine"}
    assert: *not_icontains
  - vars: {name: any 1, reply: "b"}
    assert: &any [{type: contains-any, value: [a, b]}]
  - vars: {name: any 2, reply: "c"}
    assert: *any
  - vars: {name: all 1, reply: "a b"}
    assert: &all [{type: contains-all, value: [a, b]}]
  - vars: {name: all 2, reply: "a"}
    assert: *all
  - vars: {name: all in one string 1, reply: "x; y, z"}
    assert: &all_in_one_string [{type: contains-all, value: 'x, "y, z"'}]
  - vars: {name: all in one string 2, reply: "x y z"}
    assert: *all_in_one_string
  - vars: {name: iany 1, reply: "B"}
    assert: &iany [{type: icontains-any, value: [a, b]}]
  - vars: {name: iany 2, reply: "C"}
    assert: *iany
  - vars: {name: not iall 1, reply: "A B"}
    assert: &not_iall [{type: not-icontains-all, value: [a, b]}]
  - vars: {name: not iall 2, reply: "A"}
    assert: *not_iall
  - vars: {name: not any 1, reply: "a"}
    assert: &not_any [{type: not-contains-any, value: [a, b]}]
  - vars: {name: not any 2, reply: "c"}
    assert: *not_any
  - vars: {name: equals 1, reply: "yes"}
    assert: &equals [{type: equals, value: 'yes'}]
  - vars: {name: equals 2, reply: "yes "}
    assert: *equals
  - vars: {name: equals 3, reply: "Yes"}
    assert: *equals
  - vars: {name: not equals 1, reply: "no"}
    assert: &not_equals [{type: not-equals, value: 'no'}]
  - vars: {name: not equals 2, reply: "No"}
    assert: *not_equals
  - vars: {name: starts 1, reply: "Dear Ann"}
    assert: &starts [{type: starts-with, value: Dear}]
  - vars: {name: starts 2, reply: " Dear Ann"}
    assert: *starts
  - vars: {name: regex end 1, reply: "done"}
    assert: &regex_end [{type: regex, value: '^done$'}]
  - vars: {name: regex end 2, reply: "done\n\n"}
    assert: *regex_end
  - vars: {name: regex ascii 1, reply: "abc def"}
    assert: &regex_ascii [{type: regex, value: '^\w+\s\w+$'}]
  - vars: {name: regex ascii 2, reply: "été là"}
    assert: *regex_ascii
  - vars: {name: regex ascii 3, reply: "abc def"}
    assert: *regex_ascii
  - vars: {name: regex group 1, reply: "aa"}
    assert: &regex_group [{type: regex, value: '(?<x>[a-z])\k<x>'}]
  - vars: {name: regex group 2, reply: "ab"}
    assert: *regex_group
  - vars: {name: not regex 1, reply: "call 555"}
    assert: &not_regex [{type: not-regex, value: '\d{3}'}]
  - vars: {name: not regex 2, reply: "call me"}
    assert: *not_regex
  - vars: {name: levenshtein 1, reply: "kitten"}
    assert: &levenshtein [{type: levenshtein, value: kitten, threshold: 3}]
  - vars: {name: levenshtein 2, reply: "sitting"}
    assert: *levenshtein
  - vars: {name: levenshtein 3, reply: "a mitten on"}
    assert: *levenshtein
  - vars: {name: words 1, reply: "one two"}
    assert: &words [{type: word-count, value: {min: 2, max: 3}}]
  - vars: {name: words 2, reply: "one two three four"}
    assert: *words
  - vars: {name: words 3, reply: "one"}
    assert: *words
  - vars: {name: exact words 1, reply: " one  two "}
    assert: &exact_words [{type: word-count, value: 2}]
  - vars: {name: exact words 2, reply: "one"}
    assert: *exact_words
  - vars: {name: latency 1, reply: "quick"}
    assert: &latency [{type: latency, threshold: 60000}]
  - vars: {name: finish 1, reply: "end"}
    assert: &finish [{type: finish-reason, value: stop}]
  - vars: {name: not finish 1, reply: "end"}
    assert: &not_finish [{type: not-finish-reason, value: stop}]
  - vars: {name: template 1, reply: "template 1"}
    assert: &template [{type: equals, value: '{{name}}'}]
  - vars: {name: template 2, reply: "other"}
    assert: *template
