"""Rate limiters as providers have them. `wait(now)` admits a request and gives 0, or gives the time to wait."""

import random
from collections import deque


class AtRandom:
    """No limit at all: a share of the requests is refused, however slowly they come."""

    def __init__(self, share, seed=0):
        self.share, self.chance = share, random.Random(seed)

    def wait(self, now):
        return float(self.chance.random() < self.share)


class TokenBucket:
    def __init__(self, limit, seconds=1, burst=None):
        self.rate, self.burst = limit / seconds, burst or limit
        self.tokens, self.filled = self.burst, None

    def wait(self, now):
        if self.filled is not None:
            self.tokens = min(self.burst, self.tokens + (now - self.filled) * self.rate)
        self.filled = now
        if self.tokens < 1:
            return (1 - self.tokens) / self.rate
        self.tokens -= 1
        return 0


class FixedWindow:
    def __init__(self, limit, seconds=1):
        self.limit, self.seconds, self.window, self.used = limit, seconds, None, 0

    def wait(self, now):
        if (window := now // self.seconds) != self.window:
            self.window, self.used = window, 0
        self.used += 1
        return 0 if self.used <= self.limit else (window + 1) * self.seconds - now


class SlidingWindow:
    """With `strict`, a refused request counts against the limit too."""

    def __init__(self, limit, seconds=1, strict=False):
        self.limit, self.seconds, self.strict, self.times = limit, seconds, strict, deque()

    def wait(self, now):
        while self.times and self.times[0] + self.seconds <= now:
            self.times.popleft()
        is_full = len(self.times) >= self.limit
        if self.strict or not is_full:
            self.times.append(now)
        return self.times[-self.limit] + self.seconds - now if is_full else 0
