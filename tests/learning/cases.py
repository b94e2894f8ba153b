"""Small case files and confirmed sessions for the base in tests/bases.py."""

import numpy as np

from diagnose.confirming import confirm
from diagnose.sessions import start_session
from tests.interview.writes import record_answer, record_skip


def mould_cases(count=60):
    """Blue mould is softer and larger. `treatment` was filled in afterwards."""
    rng, lines = np.random.default_rng(0), ["id,soft,spores,size,treatment,disease"]
    for number in range(count):
        blue = number % 2 == 0
        soft, spores = ("yes" if rng.random() < share else "no" for share in (0.9 if blue else 0.2, 0.5))
        size = round(rng.normal(30 if blue else 22, 6), 1)
        lines.append(f"A{number},{soft},{spores},{size},{'bin' if blue else 'spray'},{'blue' if blue else 'grey'}")
    return "\n".join(lines) + "\n"


def backwards_novices(count=60):
    """An expert and a novice on each case. The novice always gets `soft` the wrong way round."""
    lines = ["id,group,soft,spores,disease"]
    for line in mould_cases(count).splitlines()[1:]:
        case, soft, spores, *_, disease = line.split(",")
        lines += [
            f"{case},Expert,{soft},{spores},{disease}",
            f"{case},novice,{'no' if soft == 'yes' else 'yes'},{spores},{disease}",
        ]
    return "\n".join(lines) + "\n"


def confirmed_session(base, label, by, answers, skipped=(), **options):
    session = start_session(base.current, **options)
    for finding, value in answers.items():
        record_answer(session, finding, [value])
    for finding in skipped:
        record_skip(session, finding)
    confirm(session.case, label, by)
    return session
