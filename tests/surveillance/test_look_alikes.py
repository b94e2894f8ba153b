"""A predictor of one cause is not lent to those that resemble it."""

from surveillance.analysis.running import analyse
from surveillance.clinic import clinic
from surveillance.example import load_as_real
from surveillance.simulation.records import Simulation
from surveillance.watches import watch_of


def test_two_outbreaks_after_one_event_both_have_it_as_their_predictor(make_base, monkeypatch):
    monkeypatch.setattr("engine.outbreaks.thresholds._simulated_threshold", lambda *_: 6.0)
    base, outbreaks = make_base(clinic(), "clinic"), ["Salmonellosis@8", "Flu@8"]
    load_as_real(Simulation(base, days=14, start="2024-01-01", outbreaks=outbreaks, exposure="match"), "North")
    analyse(base)
    assert {cause["key"] for cause in watch_of(base).report["causes"] if cause["rules"]} == {"Salmonellosis", "Flu"}
