"""The program that holds math-verify: one line of JSON in, one out. It ends when its input does."""

import contextlib
import faulthandler
import json
import math
import sys
from functools import lru_cache
from typing import Any

MAX_MEMORY = 2 * 1024**3


@lru_cache(4096)
def parsed(latex: str) -> Any:
    """The whole text as an expression. `math_verify.parse` would settle for any part that it can read."""
    from latex2sympy2_extended import NormalizationConfig, latex2sympy
    from latex2sympy2_extended.latex2sympy2 import ConversionConfig

    tidying = NormalizationConfig(basic_latex=True, malformed_operators=True, nits=True, units=False, boxed="none")
    as_written = ConversionConfig(lowercase_symbols=False)
    return latex2sympy(latex, is_real=True, normalization_config=tidying, conversion_config=as_written)


def value(latex: str) -> tuple[float, float]:
    expression = parsed(latex)
    with contextlib.suppress(TypeError, AttributeError):
        if (exact := expression.doit()).is_number:
            number = complex(exact.evalf(30))
            if abs(number) > 1e-100 or exact == 0:  # Less may be what rounding has left of a 0.
                return number.real, number.imag
    return math.nan, 0


def same(a: str, b: str) -> bool:
    from math_verify import verify

    # It reads its first argument as the expected answer, and is stricter one way round than the other.
    orders = (parsed(a), parsed(b)), (parsed(b), parsed(a))
    return all(verify(x, y, allow_set_relation_comp=True, timeout_seconds=None) for x, y in orders)


def serve(seconds: float) -> None:
    with contextlib.suppress(ImportError, ValueError, OSError):  # Only Linux has this limit.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    replies, sys.stdout = sys.stdout, sys.stderr
    try:
        same("x+1", "1+x")
    except Exception as error:
        print(json.dumps(repr(error)), file=replies, flush=True)
        return
    print("null", file=replies, flush=True)
    for line in sys.stdin:
        question, *answers = json.loads(line)
        # This timer needs neither a signal nor the interpreter, so it also ends one long multiplication.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            reply = value(*answers) if question == "value" else same(*answers)
        except Exception:
            reply = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
