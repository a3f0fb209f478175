"""How fast a model may be asked, as learned from its refusals. It is told the time, and never waits itself.

Sending too fast costs a refusal and a pause, but sending too slowly goes unnoticed. So the rate starts high,
falls at each refusal, and always creeps up again. If slowing down does not stop the refusals, they may come at
random. Then a trial speeds up in spite of them, and ends when they come thick and fast, as they do at a real limit.
"""

import math
from bisect import bisect_left, bisect_right
from collections import deque
from dataclasses import dataclass

FIRST_BURST = 32
"""Requests that may be in flight at once after a lull. The number doubles for as long as none is refused."""
REFUSAL_SECONDS = 0.5
"""How long a refusal may take to come. Replies take much longer, so nothing here waits for one."""
FIRST_RATE = 20
"""Requests a second. One refusal is little evidence, so it slows from no less than this."""
MEMORY_SECONDS = 60
"""How long a rate that was kept up serves as a floor, so that stray refusals do not bring all to a crawl."""
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 8.0
"""Seconds, when a refusal names no time. The pause doubles while nothing gets through."""
CALM = 8
"""Requests accepted for each one refused, below which the rate is well over the limit."""
THICK = 10
"""So many refusals among twice as many requests end a trial."""
LONG_RUN = 200
"""Requests."""
TRIAL_SECONDS = 30
"""A trial ends after this long in any case, since a limit that is only just passed looks random too."""


@dataclass
class _Run:
    """The requests from one pause to the next."""

    began: float = -math.inf
    rate: float = math.inf
    """Requests a second, at its start."""
    patience: float = math.inf
    """The number of requests after which the rate has doubled."""
    sent: int = 0
    refused: int = 0
    ended: float = math.inf
    """When its first refusal came."""
    was_told: bool = False
    """Whether a refusal said how long to wait."""
    is_trial: bool = False

    @property
    def accepted(self) -> int:
        return self.sent - self.refused

    @property
    def is_rough(self) -> bool:
        """The first run always overshoots, and so does not count."""
        return self.accepted < CALM * self.refused and self.rate < math.inf

    def rate_at(self, now: float) -> float:
        """Level for a while, and then ever faster."""
        if self.rate == math.inf:
            return math.inf
        return self.rate * (1 + (self.sent / self.patience) ** 3 + (max(now - self.began, 0) / 60) ** 2)


class Throttle:
    """The state of one model's limit. Times are in seconds, on any one clock."""

    def __init__(self) -> None:
        self.paused_until = -math.inf
        self._next = -math.inf
        self._run = _Run()
        self._in_flight = 0
        self._busy_since = self._last_busy = self._slowed_at = -math.inf
        self._sustained: deque[tuple[float, float]] = deque()
        self._empty_runs = 0
        self._was_rough = False
        self._top_rate = 0.0
        self._doubts = self._failed_trials = 0
        """Refusals that a limit would not explain. Each trial that fails at once makes the next wait for more."""
        self._sent_at: deque[float] = deque(maxlen=1024)
        self._strays: deque[float] = deque(maxlen=THICK)
        """When the trial's last refused requests were sent."""

    @property
    def has_room(self) -> bool:
        """Whether the next request is likely to be accepted."""
        run = self._run
        if not run.refused:
            return run.sent > CALM or not self._was_rough
        return not run.is_rough or (run.was_told and run.accepted > 0)

    def rate(self, now: float) -> float:
        """Requests a second."""
        return self._run.rate_at(now)

    def opens_at(self) -> float:
        """When the next request may go, unless a reply comes first."""
        opens = max(self.paused_until, self._next)
        if self._in_flight >= FIRST_BURST:
            opens = max(opens, self._busy_since + REFUSAL_SECONDS * math.log2((self._in_flight + 1) / FIRST_BURST))
        return opens

    def send(self, now: float) -> None:
        if not self._in_flight and now > self._last_busy + REFUSAL_SECONDS:
            self._busy_since = now
        if self._run.refused:
            self._begin_run(now)
        # A timer that is a little late must not lower the rate.
        self._next = max(self._next, now - 0.005) + 1 / self.rate(now)
        if self._empty_runs and not self._run.sent:  # One request is enough to see whether the limit still holds.
            self._next = max(self._next, now + REFUSAL_SECONDS)
        self._in_flight += 1
        self._run.sent += 1
        self._sent_at.append(now)

    def end(self, now: float) -> None:
        """A request has ended, in whatever way."""
        self._in_flight -= 1
        self._last_busy = now

    def pause(self, now: float, seconds: float) -> None:
        self.paused_until = max(self.paused_until, now + seconds)

    def refuse(self, now: float, sent_at: float, retry_after: float | None) -> None:
        run = self._run
        if run.is_trial and not run.refused and self._is_stray(now, sent_at):
            return
        if sent_at >= run.began:  # Or else the rate has been lowered since.
            run.refused += 1
            run.ended = min(run.ended, now)
            run.was_told |= bool(retry_after)
            doublings = 0 if run.accepted or run.rate == math.inf else min(self._empty_runs + 1, 10)
            retry_after = retry_after or min(FIRST_PAUSE * 2**doublings, LONGEST_PAUSE)
        self.pause(now, retry_after or 0)

    def _is_stray(self, now: float, sent_at: float) -> bool:
        self._strays.append(sent_at)
        among = bisect_right(self._sent_at, max(self._strays)) - bisect_left(self._sent_at, min(self._strays))
        if len(self._strays) == THICK and among <= 2 * THICK:
            self._top_rate = 0
            self._failed_trials = self._failed_trials + 1 if self._run.accepted < LONG_RUN / 2 else 0
            return False
        return now < self._run.began + TRIAL_SECONDS

    def _begin_run(self, now: float) -> None:
        last = self._run
        is_first = last.rate == math.inf
        self._was_rough = last.is_rough
        if not last.accepted and not is_first:  # The pause was too short, which says nothing of the rate.
            self._empty_runs += 1
            self._run = _Run(now, last.rate, last.patience)
            return
        if last.is_rough and last.refused > 1:  # These are no strays, so the limit has fallen.
            self._sustained.clear()
        # The limit was reached at both ends, so what got through in between can be kept up.
        self._sustained.append((now, last.accepted / max(last.ended - self._slowed_at, REFUSAL_SECONDS)))
        while self._sustained[0][0] < now - MEMORY_SECONDS:
            self._sustained.popleft()
        floor = 0.95 * max(rate for _, rate in self._sustained)
        last_second = len(self._sent_at) - bisect_left(self._sent_at, self._sent_at[-1] - 1)
        too_fast = min(last.rate_at(last.ended), max(last_second, FIRST_RATE))
        # The longer a rate held, the nearer it was to the limit.
        share = 0.5 if last.accepted <= 3 and not is_first else 0.88 if last.accepted > last.patience / 4 else 0.75
        rate = max(too_fast * share, floor)
        # The more a pause costs, the longer it is before the next is risked. A first refusal may be a fluke.
        self._run = _Run(now, rate, max(rate * (25 if last.was_told and not is_first else 2), 40))
        self._slowed_at, self._empty_runs = last.ended, 0
        if self._seems_random(last, too_fast, floor):
            self._run, self._doubts = _Run(now, rate, 4 * THICK, is_trial=True), 0
            self._strays.clear()

    def _seems_random(self, last: _Run, refused_at: float, floor: float) -> bool:
        """A limit does not refuse at a rate that was kept up, nor at a quarter of one that it mostly let through."""
        mostly_accepted = last.accepted >= 2 * last.refused
        kept_up = 1.1 * floor if floor > CALM or last.was_told else 0  # Or else it rests on too few requests.
        if last.sent >= LONG_RUN:
            self._top_rate = 0
        elif mostly_accepted and last.accepted > 3:
            self._top_rate = max(self._top_rate, refused_at)
        if mostly_accepted and refused_at <= max(kept_up, self._top_rate / 4):
            self._doubts += 1
        elif last.sent >= 30:
            self._doubts = 0
        return bool(self._doubts >= 2 * 4**self._failed_trials)
