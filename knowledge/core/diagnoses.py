"""The diagnoses of a base as one flat list, whether they are states of one variable or variables of their own."""

from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.core.document import DIAGNOSIS, Excerpt, Picture, State, Variable
from knowledge.core.italics import as_written, styled
from knowledge.core.languages import Translated, language_of, untranslated

_BARE_YES = frozenset({"yes", "true", "present"})


@dataclass(frozen=True, eq=False, slots=True)
class Diagnosis:
    key: str  # unique in the base; what confirmations, utilities and alerts store
    variable: str
    state: str
    name: str
    description: str
    advice: str
    urgent: bool
    pictures: list[Picture]
    synonyms: list[str]
    is_a: list[str]


def diagnoses_of(document: Excerpt) -> list[Diagnosis]:
    """With one diagnosis variable, all its states. With several, the states that are not healthy."""
    return [_diagnosis(*each) for each in by_shape(document)]


def by_shape(document: Excerpt) -> Iterator[tuple[Variable, State, str, str, list[str]]]:
    """Each diagnosis's variable, state, key and name, and the further names that it has if the variable is it."""
    several = document.several
    for variable in document.with_role("diagnosis"):
        own, present = [variable.key, variable.name, *variable.synonyms], variable.present
        # A state called "present" says nothing by itself, so a lone yes/no disorder goes by its variable's name.
        bare = present and untranslated(present.name).casefold() in _BARE_YES and variable.key != DIAGNOSIS
        states = [state for state in variable.states if not (several and state.normal)]
        for state in states:
            if several and len(states) > 1:
                yield variable, state, f"{variable.key}={state.key}", _both(variable, state), own
            elif several or (bare and state is present):
                yield variable, state, variable.key, variable.name, own if several else [*own, state.key]
            else:
                yield variable, state, state.key, _both(variable, state) if bare else state.name, []


def _both(variable: Variable, state: State) -> str:
    name = f"{as_written(variable.name)}: {as_written(state.name)}"
    language = language_of(variable.name, language_of(state.name, ""))
    plain = f"{untranslated(variable.name)}: {untranslated(state.name)}"
    return styled(Translated.of(name, language, plain) if language else name)


def _diagnosis(variable: Variable, state: State, key: str, name: str, variable_names: list[str]) -> Diagnosis:
    """Where the variable is the disorder, its own wording and pictures apply too."""
    return Diagnosis(
        key=state.diagnosis_key or key,
        variable=variable.key,
        state=state.key,
        name=name,
        description=styled(state.help or (variable.help if variable_names else "")),
        advice=styled(state.advice),
        urgent=state.urgent,
        pictures=state.pictures or (variable.pictures if variable_names else []),
        synonyms=[*state.synonyms, *variable_names],
        is_a=state.is_a,
    )
