"""Random expressions of `sparktensor.array` agree with NumPy. ARRAY_QUERIES=100 runs more."""

import os

import numpy as np
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from same_text import Case, check, in_numpy

DTYPES = "bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split()

# {a} and {b} are earlier steps, {o} is any operand, {i} an axis, {s} some axes, {n} a small number.
# These have one right answer to the last bit, so any step may follow them.
EXACT = """
{a} + {o}; {o} - {a}; {o} * {a}; {a} / {o}; {o} / {a}; {a} // {o}; {o} % {a}; -{a}; abs({a}); ~{a}
{a} < {o}; {o} <= {a}; {a} == {o}; {a} != {o}; {a} & {o}; {o} | {a}; {a} ^ {o}; {a} << {n}
{o} >> {a}; np.square({a}); np.sign({a}); np.ceil({a}); np.rint({a}); np.isfinite({a})
np.logical_and({a}, {o}); np.maximum({a}, {o}); np.where({a}, {b}, {o}); np.clip({a}, {n}, {o})
np.nan_to_num({a}); np.isin({a}, {o}); ({a} > 0).astype('{t}'); {a}.astype('float32')
{a}[{k}]; {a}[{k}]; {a}[{k}]; {a}[{k}]; {a}[{k}]; {a}[{k}]; {a}.T; {a}.swapaxes({i}, {j})
np.moveaxis({a}, {i}, {j}); {a}.ravel(); {a}.squeeze(); np.expand_dims({a}, {i}); np.flip({a}, {s})
np.roll({a}, {n}, {s}); {a}.repeat({n}, {i}); np.tile({a}, ({n}, 1)); np.rot90({a}, {n})
np.pad({a}, ({n}, 1), '{m}'); np.pad({a}, [(1, {n}), (0, 2)], '{m}'); np.take({a}, [0, -1], {i})
np.concatenate([{a}, {b}], {i}); np.stack([{a}, {b}], {i}); np.hstack([{a}, {b}])
{a}.max({s}, keepdims={f}); np.nanmin({a}, {s}); {a}.argmax({i}, keepdims={f}); {a}.all({s})
np.sort({a}, {i}); {a}.argsort({i}, 'stable'); np.diff({a}, {n}, {i}); np.count_nonzero({a}, {s})
{a} * {b}.shape[{i}]; {a}.reshape({b}.shape); np.ones_like({a}); np.round({a}, 1)
"""
# Their floats may differ in the last bits, so they end an expression.
ROUNDED = """
{a}.sum({s}, keepdims={f}); {a}.mean({s}); np.nansum({a}, {s}); {a}.std({s}); {a}.cumsum({i})
np.median({a}, {s}, keepdims={f}); np.linalg.norm({a}, axis={i}); {a} @ {b}; np.dot({a}, {b})
np.sqrt({a}); np.sin({a}); np.tanh({a}); np.log1p({a}); np.exp({a}); np.arctan2({a}, {o})
np.hypot({o}, {a}); {a} ** {n}
"""


def forms(text):
    return [form for line in text.strip().splitlines() for form in line.split("; ")]


def tensors(shape):
    def of(dtype):
        kind = np.dtype(dtype).kind
        if kind == "f":
            elements = st.integers(-24, 24).map(lambda n: n / 4) | st.sampled_from([np.nan, 1.0])
        else:
            elements = st.booleans() if kind == "b" else st.integers(-9 * (kind == "i"), 9)
        return hnp.arrays(dtype, shape, elements=elements, fill=st.nothing())

    return st.sampled_from(DTYPES).flatmap(of)


def keys(random, shape):
    def item():
        bounds = [random.choice([None, random.randint(-4, 4)]) for _ in range(2)]
        part = slice(*bounds, random.choice([None, 2, -1, -2]))
        return random.choice([part, part, slice(None), random.randint(-2, 1), None])

    items = [item() for _ in range(random.randint(0, len(shape)))]
    for extra in (..., random.choice([[0, -1], [[1], [0]]])):
        if random.random() < 0.5:
            items.insert(random.randint(0, len(items)), extra)
    return repr(tuple(items))


def expression(random, rows):
    """Grows a text step by step, and keeps the steps that NumPy accepts on the first row."""
    steps = ["x"]
    for choices in [EXACT] * random.randint(2, 7) + [ROUNDED] * random.randint(0, 2):
        last = in_numpy(steps[-1], rows[0])
        axes = range(-last.ndim, last.ndim) or [0]
        dtype = random.choice(DTYPES)
        numbers = ["2", "-3", "0.5", "True", f"np.{dtype}(3)", f"np.array([[1], [2]], '{dtype}')"]
        earlier = random.choice(steps)
        form = random.choice(forms(choices))
        text = form.format(
            a=steps[-1],
            b=earlier,
            o=random.choice([earlier, earlier, "np.array([1, 2])", *numbers]),
            i=random.choice(axes),
            j=random.choice(axes),
            s=random.choice([None, random.choice(axes), (0, -1)]),
            n=random.randint(0, 3),
            k=keys(random, last.shape),
            f=random.choice([True, False]),
            m=random.choice(["constant", "edge", "reflect", "symmetric", "wrap"]),
            t=dtype,
        )
        result = in_numpy(text, rows[0])
        # The manual lists these as refused, of a row that has no axes.
        needs_axis = any(mark in form for mark in ("{i}", "{s}", "dot"))
        has_axes = last.ndim and ("dot" not in form or in_numpy(earlier, rows[0]).ndim)
        if result is None or result.ndim > 6 or (needs_axis and not has_axes):
            continue
        steps.append(f"({text})")
        if choices is ROUNDED:
            terms = np.nan_to_num(np.abs(last.astype(float)), posinf=0)
            return Case(
                text, rows, terms.sum() if result.size < last.size else terms.max(initial=0)
            )
    return Case(steps[-1], rows, None)


@seed(int(os.environ.get("ARRAY_SEED", "15")))
@settings(
    max_examples=int(os.environ.get("ARRAY_QUERIES", "3")),
    phases=[Phase.generate],  # a failure names its one text, and to shrink takes many queries
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    st.lists(
        hnp.array_shapes(min_dims=0, max_dims=4, min_side=2, max_side=4).flatmap(tensors),
        min_size=6,
        max_size=6,
    ),
    st.randoms(use_true_random=True),
)
def test_random_expressions(spark, rows, random):
    check(spark, [expression(random, [row]) for row in rows * 6])
