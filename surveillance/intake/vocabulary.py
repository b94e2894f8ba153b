"""Which findings a record can list by their bare names."""

from knowledge.core.compiled import Compiled
from knowledge.core.document import Variable


def yes_and_no(compiled: Compiled, finding: Variable) -> tuple[str, str] | None:
    return compiled.names.yes_and_no(finding)
