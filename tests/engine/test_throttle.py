"""The pace against each kind of limiter, on a simulated clock."""

import heapq
import itertools
import math
import random

import pytest

from swarms_tot.calls.retry import REFUSAL_WAITS
from swarms_tot.calls.throttle import FIRST_BURST, Throttle
from swarms_tot.models.agent_kwargs import DEFAULT_RETRIES
from tests.support.limiters import AtRandom, FixedWindow, SlidingWindow, TokenBucket

START = 1000.3


def simulate(limiter, calls, *, tells=True, latency=1.0, at_once=200, seed=0, lag=0.04):
    """The seconds taken, the share of requests refused, and the most refusals of one call."""
    chance, throttle, order = random.Random(seed), Throttle(), itertools.count()
    now, line, events = START, [0] * at_once, []
    done = refused = most = 0

    def later(seconds, *event):
        heapq.heappush(events, (now + seconds, next(order), event))

    while done < calls:
        if line and (not events or throttle.opens_at() < events[0][0]):
            now = max(now, throttle.opens_at())
            line.remove(refusals := max(line) if throttle.has_room else min(line))
            throttle.send(now)
            later(chance.uniform(0.01, 0.03), "arrives", refusals, now)
            continue
        now, _, event = heapq.heappop(events)
        match event:
            case "arrives", refusals, sent_at if wait := limiter.wait(now):
                later(lag, "refused", refusals, sent_at, math.ceil(wait) if tells else None)
            case "arrives", _, _:
                later(latency * chance.uniform(0.5, 1.5), "answered")
            case "refused", refusals, sent_at, retry_after:
                throttle.refuse(now, sent_at, retry_after)
                throttle.end(now)
                refused, most = refused + 1, max(most, refusals + 1)
                later(REFUSAL_WAITS[min(refusals, len(REFUSAL_WAITS) - 1)], "returns", refusals + 1)
            case "returns", refusals:
                line.append(refusals)
            case ("answered",):
                throttle.end(now)
                done += 1
                line += [0] * (done + at_once <= calls)
    return now - START, refused / (refused + calls), most


every_limiter = pytest.mark.parametrize("limiter", [TokenBucket, FixedWindow, SlidingWindow])
told_or_not = pytest.mark.parametrize("tells", [True, False], ids=["retry-after", "silent"])


@every_limiter
@told_or_not
@pytest.mark.parametrize(("limit", "seconds", "calls"), [(5, 1, 1200), (20, 1, 1800), (100, 1, 6000), (600, 60, 3000)])
def test_a_limit_is_used_and_seldom_met(limiter, tells, limit, seconds, calls):
    taken, share_refused, most = simulate(limiter(limit, seconds), calls, tells=tells)
    assert taken <= 1.3 * calls * seconds / limit
    assert share_refused < (0.1 if tells else 0.13)
    assert most <= DEFAULT_RETRIES


@every_limiter
@told_or_not
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limit", [10, 60])
def test_no_call_uses_up_its_retries_on_a_low_limit_by_the_minute(limiter, tells, limit, seed):
    taken, _, most = simulate(limiter(limit, 60), 10 * limit, tells=tells, at_once=limit, seed=seed)
    assert most <= DEFAULT_RETRIES
    assert taken <= 1.3 * 600


class Changing:
    def __init__(self, first, then, seconds):
        self.first, self.then, self.at = first, then, START + seconds

    def wait(self, now):
        return (self.first if now < self.at else self.then).wait(now)


@told_or_not
def test_it_speeds_up_when_the_limit_is_lifted(tells):
    taken, _, _ = simulate(Changing(TokenBucket(5), TokenBucket(1e6), 30), 6000, tells=tells)
    assert taken < 120  # At 5 a second it would be 1,200.


@told_or_not
def test_it_slows_down_when_the_limit_is_lowered(tells):
    _, share_refused, most = simulate(Changing(TokenBucket(50), TokenBucket(5), 30), 3000, tells=tells)
    assert share_refused < 0.1
    assert most <= DEFAULT_RETRIES


@told_or_not
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.05, 0.1, 0.2])
def test_refusals_at_random_do_not_bring_it_to_a_crawl(share, seed, tells):
    taken, _, _ = simulate(AtRandom(share, seed), 1800, tells=tells, seed=seed)
    assert taken < 60 + 400 * share  # Mostly the unluckiest call's own waits. Slowing at each would take thousands.


@every_limiter
def test_a_limit_whose_refusals_come_late_is_not_taken_for_chance(limiter):
    _, share_refused, _ = simulate(limiter(20), 1800, lag=0.3)
    assert share_refused < 0.2


@told_or_not
def test_a_limit_that_follows_random_refusals_is_kept(tells):
    _, share_refused, most = simulate(Changing(AtRandom(0.1), TokenBucket(20), 15), 6000, tells=tells)
    assert share_refused < 0.1
    assert most <= DEFAULT_RETRIES


def test_with_no_limit_a_crowd_is_held_up_only_briefly():
    taken, _, _ = simulate(TokenBucket(1e6), 1000, latency=0, at_once=1000)
    assert taken < 2
    throttle = Throttle()
    for _ in range(FIRST_BURST):
        assert throttle.opens_at() <= START
        throttle.send(START)
    assert START < throttle.opens_at() < START + 0.1


def test_a_refused_calls_retries_span_more_than_a_minute():
    assert sum(REFUSAL_WAITS[:DEFAULT_RETRIES]) > 60
