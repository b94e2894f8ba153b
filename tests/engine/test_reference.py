"""Published and generated networks against pyAgrum."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import networks, peer
from benchmarks.step import difference
from engine import Diagnoser
from engine.sampling import sample_cases


def assert_matches_pyagrum(network, diagnoses):
    rng, diagnoser, net = np.random.default_rng(0), Diagnoser(network, diagnoses), peer.bayes_net(network)
    rival = peer.Peer(net, diagnoses, "clamp diagnoses", peer.ENGINES[1])
    for answered in (5, 15):
        assert difference(diagnoser, networks.interviews(diagnoser, 1, answered, rng)[0], rival) < 1e-6
    for observer in (diagnoser, Diagnoser(network, diagnoses, slip=0.08)):
        cases = sample_cases(observer, 150, rng, missing=0.3).answers()
        expected = peer.batch(
            net, diagnoses, [peer.likelihoods_of(observer, case) for case in cases[:5]], peer.ENGINES[0]
        )
        assert_allclose(np.hstack(list(observer.batch(cases).values()))[:5], expected, atol=1e-6)


@pytest.mark.usefixtures("reference")
@pytest.mark.parametrize("name", networks.DIAGNOSES)
def test_published_networks(name):
    assert_matches_pyagrum(*networks.published(name)[1:])


@pytest.mark.parametrize("diagnoses", [1, 3])
def test_large_dense_cliques(diagnoses):
    assert_matches_pyagrum(*networks.banded("", 0, count=40, parents=3, reach=25, states=(2,), diagnoses=diagnoses)[1:])


@pytest.mark.parametrize("method", peer.METHODS)
def test_every_baseline_method_does_the_same_work(method):
    _, network, diagnoses = networks.naive(4, 6)
    rival = peer.Peer(peer.bayes_net(network), diagnoses, method, peer.ENGINES[0])
    assert difference(Diagnoser(network, diagnoses), {"f1": "s0"}, rival) < 1e-6
