"""The detector on made-up streams whose truth is known."""

from datetime import timedelta
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.comparators import ears_c2, mean_posterior_signal
from benchmarks.false_alarms import scorer_of
from benchmarks.real_outbreaks import Replay, newport
from benchmarks.streams import HISTORY, MONDAY, Pool, a_year, episodes, onsets, raised
from engine import Diagnoser, FullTable, Network, Variable
from engine.outbreaks.constants import RISES
from engine.outbreaks.monitor import Monitor
from engine.outbreaks.scoring import Patterns, Scorer
from engine.outbreaks.tallies import CASES, LOGS, tally
from engine.outbreaks.thresholds import Thresholds
from engine.sampling import sample_cases

PRIORS = np.array([0.55, 0.3, 0.13, 0.02])
# Rows are findings. The last cause looks like the one before it, and no cause has the last three findings.
SIGNS = [[0.9, 0.05, 0.05, 0.05]] * 2 + [[0.05, 0.9, 0.05, 0.05]] * 2 + [[0.05, 0.05, 0.9, 0.9]] * 2
SIGNS += [[0.02, 0.02, 0.1, 0.7]] * 2 + [[0.01] * 4] * 3
RARE, UNEXPLAINED = 3, 4
RUNS, DAYS = 30, 110
DAY = np.arange(DAYS)


def diagnoser(priors):
    findings = [
        Variable(f"f{n}", ("yes", "no"), ("cause",), FullTable(np.column_stack([row, 1 - np.array(row)])))
        for n, row in enumerate(SIGNS)
    ]
    return Diagnoser(
        Network([Variable("cause", tuple("abcd"), (), FullTable(priors / priors.sum())), *findings]), ["cause"]
    )


@cache
def world(wrong=(1, 1, 1, 1)):
    rng, scorer = np.random.default_rng(0), Scorer(diagnoser(PRIORS * wrong))
    pools = [Pool.sampled(scorer, diagnoser(PRIORS), {"cause": cause}, rng) for cause in range(4)]
    strange = (rng.random((2000, len(SIGNS))) > np.array([0.05] * 8 + [0.9] * 3)).astype(np.intp)
    return scorer, [*pools, Pool(scorer, strange)]


def usual(volume, days=DAYS):
    """Cases a day of each cause, and of an unknown one."""
    return np.append(PRIORS, 0)[:, None] * np.ones(days) * volume


def plus(rates, cause, extra):
    return rates + (np.arange(len(rates)) == cause)[:, None] * extra


def watch(*sources, wrong=(1, 1, 1, 1), threshold=lambda volume, weekly: 6.5, runs=RUNS, step=1):
    scorer, pools = world(wrong)
    rng = np.random.default_rng(1)
    tallies = np.stack(
        [
            sum(pool.days(np.tile(r, (runs, 1)), rng).tallies for pool, r in zip(pools, rates, strict=True))
            for rates in sources
        ],
        axis=2,
    )
    monitor = Monitor((runs, len(sources), 5), threshold, scorer.misattribution)
    for day in range(tallies.shape[1] * step):
        monitor.advance(MONDAY + timedelta(days=day), tallies[:, day // step] * (day % step == 0))
    return monitor.episodes


@pytest.mark.parametrize(("volume", "wrong"), [(100, (1, 1, 1, 1)), (100, (0.5, 2, 0.5, 0.5)), (2, (1, 1, 1, 1))])
def test_the_false_alarm_rate_is_the_one_that_was_set(volume, wrong):
    days = HISTORY + 180
    found = watch(usual(volume, days), wrong=wrong, threshold=Thresholds(world(wrong)[0], 4.0), runs=60)
    assert 4 / 3 < a_year(raised(found, days)) < 4 * 1.5


QUIET = {
    "a weekly pattern": [usual(100 * np.array([1.6, 1, 1, 1, 1, 0.4, 0.2])[DAY % 7])],
    "closed at weekends": [usual(100 * (DAY % 7 < 5))],
    "twice as many of everything": [usual(np.where(DAY < 70, 100, 200))],
    "a partial first day": [usual(np.where(DAY, 100, 3))],
    "a stray record long before the rest": [usual(1.5 * (DAY == 0) + 100 * (DAY > 40))],
    "the commonest cause goes away": [plus(usual(100), 0, -40 * (DAY > 70))],
    "a new source with another mix": [usual(100), plus(usual(50), 2, 15) * (DAY > 70)],
    "a source falls silent and returns": [usual(100 * (abs(DAY - 70) > 12)), plus(usual(50), 2, 15)],
}


@pytest.mark.parametrize("name", QUIET)
def test_changes_that_are_no_outbreak_raise_no_more_alerts(name):
    assert sum(map(len, watch(*QUIET[name]))) <= 0.5 * RUNS


@pytest.mark.parametrize(
    ("rates", "cause", "within"),
    [
        (plus(usual(100), RARE, np.clip(DAY - 69, 0, None)), RARE, 7),
        (plus(usual(100), RARE, 200 * (abs(DAY - 75) <= 5)), RARE, 1),
        (plus(usual(1), RARE, 2 * (DAY >= 70)), RARE, 3),
        (plus(usual(0), 0, 40 + 40 * (DAY >= 70)), 0, 2),
        (plus(usual(100), UNEXPLAINED, 8 * (DAY >= 70)), UNEXPLAINED, 2),
    ],
    ids=["slow", "huge", "sparse", "every record has the cause", "unknown disease"],
)
def test_an_outbreak_is_one_alert_soon_after_it_starts(rates, cause, within):
    found = watch(rates)
    assert np.median(raised(found, DAYS, cause)[:, 70:].argmax(axis=1)) < within
    assert raised(found, DAYS, cause)[:, 70:].any(axis=1).mean() > 0.9
    assert raised(found, DAYS)[:, 70:].sum() <= 1.3 * RUNS


def test_a_new_source_that_starts_with_an_outbreak_alerts_at_once():
    found = watch(usual(100), plus(usual(0), RARE, 24 * np.isin(DAY, (70, 71))))
    assert raised(found, DAYS, RARE)[:, 70:72].any(axis=1).mean() > 0.9


def test_a_second_outbreak_is_a_second_alert():
    found = watch(plus(usual(100), RARE, 25 * ((abs(DAY - 43) <= 3) | (abs(DAY - 93) <= 3))))
    assert np.mean([[e.ongoing for e in run if e.cause == RARE] == [False, True] for run in found]) > 0.85


def test_with_no_history_only_a_gross_excess_alerts():
    assert sum(map(len, watch(usual(300, 7), wrong=(0.5, 2, 0.4, 0.4)))) <= 2
    assert raised(watch(plus(usual(100, 7), RARE, 60)), 7, RARE)[:, 0].all()


def test_weeks_without_a_record_count_as_zeros_and_days_between_reports_do_not():
    found = watch(plus(usual(0, 60), 0, 1 + 11 * (np.arange(60) == 50)), step=7)
    assert raised(found, 420, 0)[:, 350].mean() > 0.7
    assert raised(found, 420)[:, :350].sum() <= 0.3 * RUNS


def test_salmonella_newport_alerts_in_its_first_week_within_the_rate(reference):
    _, first, _, per_year = next(newport(Replay()))
    assert str(first) <= "2011-11-07"
    assert per_year <= 1


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20), st.integers(0, 20))
def test_tallies_add_and_the_share_ratio_averages_one(posteriors, cut):
    q, ones = np.array(posteriors)[:, None], np.ones(len(posteriors))
    whole = tally(q, q, ones)
    assert tally(q[:cut], q[:cut], ones[:cut]) + tally(q[cut:], q[cut:], ones[cut:]) == pytest.approx(whole)
    ratios = [np.exp(tally(one[None], one[None], np.ones(1))[LOGS, 0]) for one in q]
    assert np.mean(ratios, axis=0) / (1 + RISES * whole[CASES] / len(q)) == pytest.approx(1)


def test_the_comparators_follow_their_definitions():
    counts = np.array([1.0, 2, 3, 4, 5, 6, 7, 50, 60, 10])
    assert ears_c2(counts)[-1] == pytest.approx((10 - 4) / np.std(counts[:7], ddof=1))
    signal = mean_posterior_signal(np.array([1.0, 2, 6]), np.ones(3), np.array([10.0, 10, 20]), window=2)
    assert signal == pytest.approx([0, 1 / 20, 6 / 30])
    assert onsets(np.array([1, 1, 0, 1, 0, 0, 1], dtype=bool), quiet=2).tolist() == [1, 0, 0, 0, 0, 0, 1]


def test_a_lone_cause_keeps_its_rate_on_weekly_counts_that_drift():
    cause = Variable("cause", ("infection",), (), FullTable(np.ones(1)))
    test = Variable("test", ("yes", "no"), ("cause",), FullTable(np.array([[0.9, 0.1]])))
    scorer, rng = Scorer(Diagnoser(Network([cause, test]), ["cause"])), np.random.default_rng(2)
    record = scorer.score(Patterns(np.array([[0]]), {})).tally(np.array([0]), np.ones(1))
    seasons = np.exp(0.3 * np.sin(2 * np.pi * (np.arange(104) / 52 + rng.random((60, 1)))))
    counts = rng.poisson(15 * seasons * rng.gamma(25, 1 / 25, seasons.shape))
    found = episodes(scorer, Thresholds(scorer, 1.0), counts[..., None, None] * record, step=7)
    assert sum(map(len, found)) / (60 * 2) < 1.5


def test_daily_records_of_one_cause_keep_the_rate_when_some_weeks_are_busier():
    rng = np.random.default_rng(3)
    counts = rng.poisson(30 * rng.gamma(11, 1 / 11, (30, 52)))
    assert Replay(single_cause=True).alerts_by_day(counts, rng).sum() / len(counts) < 1.3


def test_a_large_new_source_whose_first_days_were_low_raises_no_alert():
    scorer, pools = world()
    means = np.stack([pool.days(np.full((1, 1), 1e4), np.random.default_rng(0)).tallies[0, 0] / 1e4 for pool in pools])
    new = plus(usual(1000 * (DAY >= 56)), 2, -40 * np.isin(DAY, (56, 57)))  # 90 a day, for the usual 130

    def alerts(rates):
        tallies = np.einsum("scd,ctk->dstk", [usual(100), rates], means)
        return episodes(scorer, lambda *_: 6.5, tallies[None])[0]

    assert not alerts(new)
    assert [each.cause for each in alerts(plus(new, RARE, 40 * (DAY >= 70)))] == [RARE]


def test_records_that_deny_nothing_start_as_quietly_as_complete_ones():
    scorer, rng = scorer_of(2, 30, 0), np.random.default_rng(0)
    codes = sample_cases(scorer.diagnoser, 1000, rng).codes
    counts = []
    for each in (codes, np.where(codes == 0, -1, codes)):
        tallies = Pool(scorer, each).days(np.full((40, 28), 10), rng).tallies
        counts.append(sum(map(len, episodes(scorer, lambda *_: 8.0, tallies))))
    assert counts[1] <= counts[0] + 8


@pytest.mark.parametrize("pilot", [1, 6])
def test_a_stream_that_grows_fiftyfold_stays_quiet_and_still_shows_an_outbreak(pilot):
    rates = usual(np.where(DAY < 70, pilot, 50 * pilot))
    assert raised(watch(rates), DAYS)[:, 70:].sum() <= 0.2 * RUNS
    found = raised(watch(plus(rates, RARE, 15 * pilot * (DAY >= 84))), DAYS, RARE)
    assert found[:, 84:91].any(axis=1).mean() >= 0.8
