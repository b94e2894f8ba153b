import io

import pytest

from surveillance.analysis.running import analyse
from surveillance.intake.loading import load_file
from surveillance.intake.receipts import Receipt
from surveillance.simulation.records import Simulation
from surveillance.sources import source_named
from tests import bases


@pytest.fixture(autouse=True)
def short_simulations(monkeypatch, request):
    """Most tests need a threshold, not an exact one."""
    if "rate" not in request.node.name:
        monkeypatch.setattr("engine.outbreaks.thresholds.BLOCKS", 2)


@pytest.fixture
def ward(make_base):
    return make_base(bases.ailments(), "ward")


@pytest.fixture
def send():
    """send(base, csv text, attributes, source=name, **its mapping) loads and analyses a file."""

    def send(base, text, attributes=(), source="North", **mapping):
        sender = source_named(base, source)
        for name, value in mapping.items():
            setattr(sender, name, value)
        delivery = load_file(sender, io.BytesIO(text.encode()), "records.csv", attributes)
        analyse(base)
        return Receipt(**delivery.receipt)

    return send


@pytest.fixture
def outbreak(ward):
    """Lines of CSV: 30 days from 2024-01-01, with more broken arms among those who skated from 2024-01-25 on."""
    simulation = Simulation(
        ward,
        days=30,
        start="2024-01-01",
        volume="30",
        outbreaks=["Broken arm@24:14 29:14"],
        attributes=["district=Hill,Vale"],
        exposure="skated",
    )
    return [",".join(row) + "\n" for row in (simulation.header, *simulation.rows())]


@pytest.fixture
def alerted(ward, outbreak, send):
    """The alert for that outbreak."""
    send(ward, "".join(outbreak), ["district", "skated"])
    return ward.alerts.get()
