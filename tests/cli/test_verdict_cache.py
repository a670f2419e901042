"""The verdict cache that `--watch` retains between runs."""

import pickle

from derive import Eq, real
from derive.checking.cache import use_verdict_cache
from derive.checking.decision import decide_claim
from derive.terms.statements import Context


def test_verdict_is_reused_only_for_same_claim_and_assumptions():
    def decide_cancellation(*assumptions):
        a = real("a")
        return decide_claim(Eq(a / a, 1), Context(tuple(build(a) for build in assumptions)))

    with use_verdict_cache(verdicts := {}):
        assert decide_cancellation(lambda a: a > 0).verdict == "proved"
    restored = pickle.loads(pickle.dumps(verdicts))
    (cached,) = restored.values()
    with use_verdict_cache(restored):
        assert decide_cancellation(lambda a: a > 0) is cached
        assert decide_cancellation().verdict == "conditional"
    assert decide_cancellation(lambda a: a > 0) is not cached
