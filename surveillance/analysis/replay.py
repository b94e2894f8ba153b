"""From each day's tallies to alerts. It reads and writes no table, so real records and simulated ones share it."""

import math
from collections import deque
from datetime import date

import numpy as np

from engine.arrays import Floats
from engine.outbreaks import MEMORY, POINTING, Episode, Monitor, Period, Thresholds
from surveillance.analysis.model import UNEXPLAINED, Model
from surveillance.models import Alert

TOGETHER = 7  # days within which records that point to a watched disease share an alert
LULL = 3  # ordinary readings in a row, after which a rise is a wave of its own
CHANCE = 3.0  # standard deviations that an excess must pass to be more than ordinary days would bring


class Replay:
    """Give it every calendar day in order. An alert's cases are the sum of the readings that its chart shows."""

    def __init__(self, model: Model, thresholds: Thresholds, watched: list[str], sources: int) -> None:
        self.monitor = Monitor((1, sources, len(model.keys)), thresholds, model.scorer.misattribution)
        self._model, self._sightings = model, _Sightings(model, watched)
        self._recent: deque[tuple[date, Floats]] = deque(maxlen=MEMORY)
        self._readings: list[dict[date, list[float]]] = []  # for each episode: its cases and their expectation

    def advance(self, day: date, tallies: Floats) -> Floats | None:
        """Take a day's tallies, (sources, SUMS, columns), and return its reading. None if every source was silent."""
        period = self.monitor.advance(day, tallies[None])
        self._sightings.add(day, tallies[:, POINTING].sum(axis=0))
        if period is None:
            return None
        reading, episodes = _reading(period), self.monitor.episodes[0]
        for episode in episodes[len(self._readings) :]:
            before = {past: values[:2, episode.cause].tolist() for past, values in self._recent}
            self._readings.append({past: pair for past, pair in before.items() if past >= episode.start})
        for episode, readings in zip(episodes, self._readings, strict=True):
            if episode.ongoing:
                readings[day] = reading[:2, episode.cause].tolist()
        self._recent.append((day, reading))
        return reading

    def alerts(self) -> list[Alert]:
        """Those that the days so far raise. They are unsaved, and belong to no base."""
        episodes = self.monitor.episodes[0]
        unexplained = [episode for episode in episodes if self._model.keys[episode.cause] == UNEXPLAINED]
        found = [_alert(self._model, *pair, unexplained) for pair in zip(episodes, self._readings, strict=True)]
        return found + self._sightings.alerts


def _reading(period: Period) -> Floats:
    """The cases, their expectation and its variance: (3, columns). A new source is judged by what it sent."""
    share, count, of_new = period.share, period.count, period.expected_of_new
    variance = np.where(of_new > 0, np.maximum(share.variance, count.variance), count.variance)
    return np.concatenate([share.observed, count.expected + of_new, variance])


def _alert(model: Model, episode: Episode, readings: dict[date, list[float]], unexplained: list[Episode]) -> Alert:
    key, until = model.keys[episode.cause], max(readings) if episode.ongoing else episode.last
    observed, expected = np.sum([pair for day, pair in readings.items() if day <= until], axis=0).tolist()
    figures = {"observed": observed, "expected": expected, "evidence": episode.evidence, "threshold": episode.threshold}
    return Alert(
        kind=Alert.Kind.UNEXPLAINED if key == UNEXPLAINED else Alert.Kind.EXCESS,
        diagnosis=key,
        name=model.names[episode.cause],
        start=episode.start,
        date=episode.raised,
        last=episode.last,
        ongoing=episode.ongoing,
        reasons={
            "signal": episode.signal,
            "history": episode.history,
            "until": until.isoformat(),
            # An unknown disease also raises the cause that it looks most like. Hiding that alert could hide a real one.
            "look_alike": key != UNEXPLAINED and any(map(episode.overlaps, unexplained)),
            **({"wave": wave.isoformat()} if (wave := _latest_wave(readings, episode.last)) else {}),
            **{name: round(figure, 4) for name, figure in figures.items()},
        },
    )


def _latest_wave(readings: dict[date, list[float]], last_alarm: date) -> date | None:
    """The day on which the cases last rose again, beyond chance, after they had gone back to what is expected.

    Only days up to the detector's latest alarm count, so there is no wave without an alarm of its own.
    """
    latest, start, quiet, excess, usual = None, None, 0, 0.0, 0.0
    for day, (observed, expected) in readings.items():
        if day > last_alarm:
            break
        ordinary = observed - expected <= math.sqrt(expected + 1)
        if quiet >= LULL:
            start, excess, usual = None if ordinary else day, 0.0, 0.0
        quiet, excess, usual = quiet + 1 if ordinary else 0, excess + observed - expected, usual + expected
        if start and excess > CHANCE * math.sqrt(usual + 1):
            latest = start
    return latest


class _Sightings:
    """Alerts for records that make a watched disease more likely than not."""

    def __init__(self, model: Model, watched: list[str]) -> None:
        self.alerts: list[Alert] = []
        self._model = model
        self._latest: dict[int, Alert | None] = {model.columns[key]: None for key in watched if key in model.columns}

    def add(self, day: date, pointing: Floats) -> None:
        for column, alert in self._latest.items():
            if alert and (day - alert.last).days > TOGETHER:
                alert.ongoing = False
            if pointing[column] < 0.5:
                continue
            if not (alert and alert.ongoing):
                key, name = self._model.keys[column], self._model.names[column]
                alert = Alert(kind=Alert.Kind.WATCHED, diagnosis=key, name=name, start=day, date=day, ongoing=True)
                self._latest[column] = alert
                self.alerts.append(alert)
            alert.last = day
            alert.reasons = {"records": alert.reasons.get("records", 0) + round(pointing[column])}
