"""Small knowledge bases whose numbers can be checked by hand."""

from knowledge.core.document import (
    AskIf,
    Document,
    Settings,
    State,
    Table,
    Variable,
    cause_states,
    row_key,
    yes_no_states,
)


def finding(key, cells, states=None, parents=("diagnosis",), **fields):
    states = [State(key=state) for state in states] if states else yes_no_states()
    return Variable(key=key, states=states, parents=list(parents), table=Table(cells=cells), **fields)


def diagnosis(*keys):
    return Variable(key="diagnosis", role="diagnosis", states=[State(key=key) for key in keys])


def moulds(slip=0.0):
    """Blue or grey, equally likely. P(blue | soft) = .8 / 1.1 = .7273."""
    return Document(
        settings=Settings(name="Moulds", slip=slip),
        variables=[
            diagnosis("blue", "grey"),
            finding("soft", {"blue": "0.8", "grey": "0.3"}, question="Is it soft?"),
            finding("spores", {"blue": "0.6", "grey": "0.5"}, question="Are there spores?"),
            finding(
                "colour",
                {"blue": "green=.6, white=.4", "grey": "green=.4, white=.6"},
                states=["green", "white"],
                ask_if=AskIf(finding="spores", values=["yes"]),
            ),
        ],
    )


def ailments():
    """Flu and a broken arm, which can occur together."""

    def cause(key, prior):
        return Variable(key=key, role="diagnosis", states=cause_states(), table=Table(cells={"": prior}))

    def symptom(key, strengths):
        cells = {row_key(parent, "present"): strength for parent, strength in strengths.items()}
        table = Table(kind="noisy", cells=cells, background="0.01")
        return Variable(key=key, states=yes_no_states(), parents=list(strengths), table=table)

    return Document(
        settings=Settings(name="Ailments", slip=0),
        variables=[
            cause("Flu", "0.1"),
            cause("Broken arm", "0.05"),
            symptom("fever", {"Flu": "0.9"}),
            symptom("pain", {"Flu": "0.3", "Broken arm": "0.9"}),
            symptom("swollen arm", {"Broken arm": "0.9"}),
        ],
    )
