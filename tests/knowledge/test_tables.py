import numpy as np
import pytest

from engine import InputError
from knowledge.core.document import Document, Scale, State, Table, Variable, Word, row_key
from knowledge.core.tables import network_of, table_from
from tests import bases
from tests.bases import diagnosis, finding


def table_of(variable, *others, **settings):
    document = Document(variables=[diagnosis("blue", "grey", "black"), *others, variable])
    document.settings = document.settings.model_copy(update=settings)
    return network_of(document).dense(variable.key)


STAGE = Variable(key="stage", role="hidden", parents=["diagnosis"], states=[State(key="early"), State(key="late")])


@pytest.mark.parametrize(
    ("word", "number"),
    [("always", 0.999), ("Very often", 0.8), ("O", 0.6), ("sometimes", 0.3), ("rarely", 0.01), ("never", 0.001)],
)
def test_frequency_words_have_the_papers_numbers(word, number):
    assert table_of(finding("soft", {"blue": word}))[0] == pytest.approx([number, 1 - number])


def test_a_list_of_values_has_the_papers_numbers():
    table = table_of(finding("texture", {"blue": "a, (b), ((c))"}, states="abcd"))
    assert table[0] == pytest.approx([0.5707, 0.2856, 0.1431, 0.0006], abs=5e-5)


def test_the_scale_can_be_edited():
    scale = Scale(words=[Word(word="oft", value=0.7)])
    assert table_of(finding("soft", {"blue": "oft"}), scale=scale)[0, 0] == 0.7


def test_a_blank_cell_is_the_average_of_the_others_and_a_typed_zero_stays_zero():
    assert table_of(finding("soft", {"blue": "0.8", "grey": "0", "black": ""}))[:, 0] == pytest.approx([0.8, 0, 0.4])


def test_a_row_without_a_stage_covers_the_stages_that_have_none_of_their_own():
    cells = {row_key("blue", "late"): "90%", row_key("blue", ""): "20%", row_key("grey", ""): "40%"}
    table = table_of(finding("soft", cells, parents=["diagnosis", "stage"]), STAGE)
    assert table[..., 0] == pytest.approx(np.array([[0.2, 0.9], [0.4, 0.4], [0.5, 0.5]]))


def test_a_sparse_table_has_its_background_where_nothing_is_listed():
    soft = finding("soft", {})
    soft.table = Table(kind="sparse", cells={"grey": "often"})
    assert table_of(soft)[:, 0] == pytest.approx([0.001, 0.6, 0.001])


def test_noisy_or_strengths_leave_out_the_leak():
    present = network_of(bases.ailments()).dense("pain")[..., 0]
    assert present == pytest.approx(1 - 0.99 * np.array([[0.7 * 0.1, 0.7], [0.1, 1]]))


def test_an_explained_finding_needs_two_numbers():
    document = bases.ailments()
    document.by_key()["pain"].table = Table(kind="explained", explained="0.9", background="0.3")
    assert network_of(document).dense("pain")[..., 0] == pytest.approx(np.array([[0.9, 0.9], [0.9, 0.3]]))


def test_every_bad_cell_is_named_at_once():
    with pytest.raises(InputError) as refusal:
        table_of(finding("soft", {"blue": "ofen", "grey": "80"}))
    assert [problem.split(":")[0] for problem in refusal.value.problems] == ["soft (blue)", "soft (grey)"]


@pytest.mark.parametrize("document", [bases.moulds(), bases.ailments()])
def test_tables_come_back_from_the_engine_unchanged(document):
    network = network_of(document)
    exact = document.model_copy(deep=True)
    for variable in exact.variables:
        variable.table = table_from(network[variable.key], network)
    for variable in network_of(Document.thawed(exact.frozen())):
        assert network_of(exact).dense(variable.name) == pytest.approx(network.dense(variable.name))
