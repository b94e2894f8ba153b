"""The diagnoses of a base as one flat list, whether they are states of one variable or variables of their own."""

from dataclasses import dataclass, replace

from knowledge.core.document import DIAGNOSIS, Document, Picture, State, Variable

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


def diagnoses_of(document: Document) -> list[Diagnosis]:
    """With one diagnosis variable, all its states. With several, the states that are not healthy."""
    variables = document.with_role("diagnosis")
    if len(variables) == 1:
        return _states(variables[0])
    return [diagnosis for variable in variables for diagnosis in _disorders(variable)]


def _states(variable: Variable) -> list[Diagnosis]:
    """A state called "present" says nothing by itself, so a lone yes/no disorder goes by its variable's name."""
    present = variable.present
    if not present or present.name.casefold() not in _BARE_YES or variable.key == DIAGNOSIS:
        return [_diagnosis(variable, state, state.key, state.name) for state in variable.states]
    [disorder] = _disorders(variable)
    disorder = replace(disorder, synonyms=[*disorder.synonyms, present.key])
    return [
        disorder if state is present else _diagnosis(variable, state, state.key, f"{variable.name}: {state.name}")
        for state in variable.states
    ]


def _disorders(variable: Variable) -> list[Diagnosis]:
    states = [state for state in variable.states if not state.normal]
    if len(states) == 1:
        return [_diagnosis(variable, states[0], variable.key, variable.name, whole=True)]
    return [
        _diagnosis(variable, state, f"{variable.key}={state.key}", f"{variable.name}: {state.name}", whole=True)
        for state in states
    ]


def _diagnosis(variable: Variable, state: State, key: str, name: str, *, whole: bool = False) -> Diagnosis:
    """`whole` says that the variable is the disorder, so that its own wording and pictures apply too."""
    return Diagnosis(
        key=key,
        variable=variable.key,
        state=state.key,
        name=name,
        description=state.help or (variable.help if whole else ""),
        advice=state.advice,
        urgent=state.urgent,
        pictures=state.pictures or (variable.pictures if whole else []),
        synonyms=[*state.synonyms, variable.key, variable.name, *variable.synonyms] if whole else state.synonyms,
    )
