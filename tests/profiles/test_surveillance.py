"""Surveillance on a base of profiles."""

import numpy as np

from engine.outbreaks import Patterns, Scorer
from engine.sampling import sample_listed
from knowledge.versions import compiled
from tests.profiles import miniature as m


def test_sampled_records_list_only_signs_of_their_disease_and_none_is_unexplained(rare):
    base = compiled(rare.current)
    diagnoser, disease = base.diagnoser(slip=0.0), base.positions[m.CLOUDED]
    codes = sample_listed(diagnoser, 200, np.random.default_rng(0), {diagnoser.diagnoses[0]: disease})
    scorer = Scorer(diagnoser)
    listed = {answer for row in codes for answer in scorer.answers(row).items()}
    assert (m.CATARACT, ("yes",)) in listed and (m.SEIZURE, ("yes",)) not in listed
    assert {values for _, values in listed} == {("yes",)}
    scores = scorer.score(Patterns(codes, {}))
    assert not scores.unexplained.any()
    assert scores.watched.mean(axis=0).argmax() == disease
