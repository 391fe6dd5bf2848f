import math
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptjury.cel import EvaluationError, ExpressionError, check_types, compile_expression
from promptjury.common.values import same


def evaluate(source, **bindings):
    return compile_expression(source).evaluate(bindings)


VALUES = {
    # numbers
    "1 + 0.5": 1.5,
    "3.0 * 2": 6.0,
    "7 / 2.0": 3.5,
    "2u - 0.5": 1.5,
    "-7 / 2": -3,
    "-7 % 2": -1,
    "5-3": 2,
    "7u / 2u": 3,
    "0xFFu": 255,
    "-1.0 / 0.0": -math.inf,
    "1.0 / -0.0": -math.inf,
    "0.0 / 0.0": math.nan,
    "1e308 * 10.0": math.inf,
    "0.0 / 0.0 < 1 || 0.0 / 0.0 >= 1": False,
    "math.round(-2.5)": -3.0,
    "math.floor(-0.5) + math.ceil(1.2)": 1.0,
    "math.greatest([1, 2.5]) + math.least(4, 3)": 5.5,
    # equality, maps and lists
    "true == 1 || [true] == [1] || 1 in [true] || '' == b''": False,
    "{'a': null} == {'b': null}": False,
    "{true: 'a', 1: 'b'}[1] + {true: 'a', 1: 'b'}[true]": "ba",
    "true in {1: 0} || 1 in {true: 0} || [] in {1: 0}": False,
    "2.0 in {2u: 0}": True,
    "{true: 1, 2u: 2}.map(k, k)": [True, 2],
    "{true: 1, 2: [3u],}": {"true": 1, "2": [3]},
    "[1, 2,][1u]": 2,
    "[1, 2].reverse()": [2, 1],
    "[4, 9].map(n, n > 5, n * 2)": [18],
    "[1, 2].map(x, [10].map(x, x + 1)[0] + x)": [12, 13],
    "[0, 1].exists(n, 1 / n == 1)": True,
    "[0, 1].all(n, 1 / n == 2)": False,
    "has({'a': null}.a)": True,
    "{'null': 1, 'true': 2}.true": 2,
    # conversions
    "int('-12') + int(-1.9)": -13,
    "uint('18446744073709551615')": 2**64 - 1,
    "double('-Infinity')": -math.inf,
    "string(8.0) + string(true) + string(3u)": "8true3",
    "string(b'\\303\\277') + string(bytes('é'))": "ÿé",
    "type(1u) == uint && type(null) == null_type && type(int) == type && type([]) in [list, map]": True,
    "type(duration('1s')) == google.protobuf.Duration": True,
    # literals
    'r"\\" + "a"': "\\a",
    "'''a\r\nb'''": "a\r\nb",
    "size(b'\\xff\\377ÿ') + size(br'\\n')": 6,
    "'//' // a comment": "//",
    # strings
    "'ÀBc'.lowerAscii() + 'àbC'.upperAscii()": "ÀbcàBC",
    "'\\u3000 a\\x1f\\n'.trim()": "a\x1f",
    "'a,b,c'.split(',', 2) + 'xyz'.split('', 2) + ''.split(',') + 'a'.split(',', 0)": ["a", "b,c", "x", "yz", ""],
    "'aaa'.replace('a', 'b', 2) + 'ab'.replace('', '-')": "bba-a-b-",
    "'héllo'.substring(1, 3) + 'héllo'.charAt(4) + 'héllo'.charAt(5) + 'ab'.reverse()": "éloba",
    "['abab'.indexOf('b', 2), 'abab'.lastIndexOf('ab'), 'abab'.lastIndexOf('ab', 1), 'a'.indexOf('z')]": [3, 2, 0, -1],
    "strings.quote('a\"\\n')": '"a\\"\\n"',
    "matches('é', '^.$') && !'a\\n'.matches('a$') && !'٣'.matches(r'\\d')": True,
    # times
    "timestamp('2030-01-01T01:00:00.000000001+01:00')": "2030-01-01T00:00:00.000000001Z",
    "timestamp('0001-01-01T00:00:01Z') - duration('1ns')": "0001-01-01T00:00:00.999999999Z",
    "timestamp(90) - timestamp(0) == duration('1.5m')": True,
    "int(timestamp('1969-12-31T23:59:59.5Z'))": -1,
    "timestamp('2030-06-30T23:00:00Z').getMonth('Europe/Oslo')": 6,
    "timestamp(0).getHours('-02:30') + timestamp(0).getDayOfWeek()": 25,
    "[duration('-1h.5s'), duration('0'), duration('3µs')]": ["-3600.5s", "0s", "0.000003s"],
    "[duration('-119s').getMinutes(), duration('2.25s').getMilliseconds()]": [-1, 250],
}


@pytest.mark.parametrize(("source", "value"), VALUES.items())
def test_values(source, value):
    assert repr(evaluate(source)) == repr(value)


ERRORS = {
    "9223372036854775807 * 2": "integer overflow",
    "math.abs(-9223372036854775808)": "integer overflow",
    "18446744073709551615u + 1u": "integer overflow",
    "1 % 0": "division by zero",
    "1 + 1u": "cannot apply `+` to int and uint",
    "true + true": "cannot apply `+` to bool and bool",
    "'a' * 2": "cannot apply `*` to string and int",
    "true < 2": "cannot compare bool with int",
    "size(null)": "cannot apply `size` to null",
    "[1].contains(1)": "list has no method contains(int)",
    "[1][-1]": "no index -1 in a list of 1 item",
    "[1, 2][true]": "cannot index list with bool",
    "'abc'[0]": "cannot index string with int",
    "{1: 2}[1.5]": "no such key 1.5",
    "{1.0: 2}": "double cannot be a key",
    "has('a'.b)": "string has no fields",
    "'abc'.all(c, true)": "`all` needs a list or map, not string",
    "[1].filter(n, n)": "expected bool, not int",
    "[1].join()": "only a list of strings",
    "'ab'.substring(2, 1)": "ends before it starts",
    "'ab'.charAt(3)": "out of range",
    "'a'.matches('(' + '')": "invalid pattern",
    "int(' 1')": 'cannot convert " 1" to int',
    "int('1_0')": "cannot convert",
    "int('1.5')": "cannot convert",
    "int(0.0 / 0.0)": "cannot convert",
    "int(null)": "cannot apply",
    "uint(-0.5)": "cannot convert",
    "double('1e999')": "cannot convert",
    "string([1])": "cannot apply",
    "math.least([])": "one or more numbers",
    "timestamp('2030-01-01')": "cannot convert",
    "timestamp('2030-02-30T00:00:00Z')": "day",
    "timestamp('9999-12-31T23:59:59Z') + duration('1s')": "timestamp out of range",
    "timestamp(0).getHours('Mars/Olympus')": "unknown time zone",
    "duration('1d')": "cannot convert",
    "duration('-')": "cannot convert",
    "duration('400000000000s')": "duration out of range",
    "{1: 'a', '1': 'b'}": "same in JSON",
}


@pytest.mark.parametrize(("source", "message"), ERRORS.items())
def test_errors(source, message):
    with pytest.raises(EvaluationError) as caught:
        evaluate(source)
    assert message in str(caught.value)


def test_numbers_from_data_compare_whatever_their_type():
    assert evaluate("a > 0.7 && b == 8 && cost * 2 < 1 && huge > 1e300", a=1, b=8.0, cost=Decimal("0.25"), huge=10**400)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, 1.5]) | st.text("ab", max_size=1),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.text("ab", max_size=1), values, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None)
@given(JSON, JSON)
def test_equality_is_json_equality(a, b):
    assert evaluate("[a == b, a != b, a in [b], a]", a=a, b=b) == [same(a, b), not same(a, b), same(a, b), a]


FORMS = [
    *(f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "/", "%", "<", "==", "in", "&&", "||")),
    *(f"{name}({{}})" for name in ("!", "-", "int", "uint", "double", "string", "bytes", "size", "timestamp", "type")),
    *(f"({{}}).{name}({{}})" for name in ("split", "matches", "charAt", "join", "getHours", "indexOf")),
    *(f"({{}}).{name}(a, {{}})" for name in ("all", "exists_one", "map", "filter")),
    *("({})[{}]", "({}).a", "has(({}).a)", "[{}, {}]", "{{{}: {}}}", "(b ? {} : {})"),
]
SOURCES = st.recursive(
    st.sampled_from(["a", "b", "huge", "0", "2u", "1e308", "'a'", "b'\\xff'", "null", "true", "duration('1s')"]),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(SOURCES, JSON, JSON)
def test_any_expression_has_a_value_or_an_error_that_names_its_cause(source, a, b):
    try:
        expression = compile_expression(source)
    except ExpressionError as error:
        assert "invalid pattern" in error.message
        return
    bindings = {"a": a, "b": b, "huge": 10**5000}
    assert all(0 <= finding.offset < len(source) for finding in check_types(expression, {"a": {}}).findings)
    try:
        if expression.evaluate(bindings) is False:
            assert expression.explain(bindings)
    except EvaluationError as error:
        assert error.roots <= expression.names
