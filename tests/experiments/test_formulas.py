import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evotab.errors import UserError
from evotab.experiments.optimize.limits import Vocabulary, parse_limits

COLUMNS = {
    name: np.array([value])
    for name, value in {
        "a": 0.1,
        "b": 0.2,
        "a-b": 7.0,
        "fly ash": 3.0,
        "温度": 50.0,
        "size (<2 mm)": 4.0,
        "2nd": 2.0,
        "lambda": 9.0,
    }.items()
}
WORDS = Vocabulary(list(COLUMNS), {})
SIGNS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("a+b<=0.3", True),
        ("a+b==0.3", True),
        ("a+b<0.3", False),
        ("a+b-0.3=0", True),
        ("`a-b`=7", True),
        ("-a^2 = -1e-2", True),
        ("2*(FLY ASH + 2nd) ≥ 10", True),
        ("40 <= 温度 <= 45", False),
        ("60 > 温度 > 45", True),
        ("`size (<2 mm)` / lambda != 1", True),
        ("a / (b - 0.2) > 0", False),
    ],
)
def test_limits_mean_what_they_say(text, holds):
    with np.errstate(all="ignore"):
        assert all(limit.violation(COLUMNS)[0] == 0 for limit in parse_limits(text, WORDS)) == holds


leaves = st.sampled_from([(f"`{name}`", values[0]) for name, values in COLUMNS.items()])
trees = st.recursive(
    leaves | st.floats(0, 100).map(lambda number: (repr(number), number)),
    lambda inner: st.builds(
        lambda x, sign, y: (f"({x[0]}){sign}({y[0]})", SIGNS[sign](x[1], y[1])),
        inner,
        st.sampled_from(list(SIGNS)),
        inner,
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(trees)
def test_a_formula_has_the_value_that_python_gives_it(tree):
    assert WORDS.formula(tree[0]).value(COLUMNS) == pytest.approx(tree[1])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("ab12.e+-*/^()`<>=!, ", max_size=12))
def test_any_text_is_a_limit_or_a_plain_refusal(text):
    try:
        limits = parse_limits(text, WORDS)
    except UserError as error:
        assert '"' in str(error)
    else:
        with np.errstate(all="ignore"):
            assert limits and all(limit.violation(COLUMNS)[0] >= 0 for limit in limits)
