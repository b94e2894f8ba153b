import pytest

from knowledge.core.compiled import Compiled
from telltale.examples.catalogue import EXAMPLES

# These describe a patch that is there, or the circumstances, so none of their values is the healthy one.
WITHOUT_A_HEALTHY_VALUE = {
    "apple-storage": (
        "number_lesions", "lesion_form", "lesion_appearance", "lesion_size", "lesion_margin", "rot_", "halo_", "spore_",
    ),
    "soybean": ("date", "hail", "crop-hist", "area-damaged", "severity", "seed-tmt"),
    "liver": ("sex", "age"),
    "clinic": ("season",),
}  # fmt: skip


@pytest.fixture(scope="module", params=EXAMPLES)
def example(request):
    return request.param, Compiled(EXAMPLES[request.param].read().document)


def test_it_has_a_cover_and_advice_that_is_marked_as_model_written(example):
    slug, base = example
    assert base.settings.name == EXAMPLES[slug].title
    assert [picture.drawing for picture in base.settings.pictures] == [True]
    assert all(diagnosis.description and diagnosis.advice for diagnosis in base.diagnoses)
    assert "model-written" in base.settings.notice


def test_a_bare_yes_is_never_the_healthy_answer_and_a_bare_no_always_is(example):
    for finding in example[1].findings.values():
        for state in finding.states:
            if (word := state.name.lower()) in ("yes", "no"):
                assert state.normal == (word == "no"), finding.key


def test_healthy_values_are_marked(example):
    slug, base = example
    for key, finding in base.findings.items():
        assert any(state.normal for state in finding.states) != key.startswith(WITHOUT_A_HEALTHY_VALUE[slug]), key
        assert not all(state.normal for state in finding.states)
