"""The knowledge base that is being read, and what the findings, values and diagnoses sheets say of its variables."""

from collections import defaultdict

from engine import InputError, limits
from engine.lazy import cached_property
from engine.messages import message as _
from knowledge.core.document import DIAGNOSIS, AskIf, Settings, State, Variable
from knowledge.core.names import fold
from knowledge.files.sheets import layout
from knowledge.files.sheets.report import ReadingLog, SheetRow, Spellings


class BaseOutline:
    """Names and values are gathered first, since the cells of the grid are read against them."""

    def __init__(self, report: ReadingLog, settings: Settings, several: bool) -> None:
        self.report, self.settings, self.several = report, settings, several
        self.variables: dict[str, Variable] = {}
        self.keys = Spellings()
        self.values: dict[str, Spellings] = defaultdict(Spellings)
        self.closed: set[str] = set()  # variables whose values are all known
        self.described: dict[str, SheetRow] = {}
        self.value_rows: dict[str, dict[str, SheetRow]] = defaultdict(dict)
        self.diagnosis_rows: dict[str, SheetRow] = {}
        self.undiagnosed: dict[str, SheetRow] = {}  # those of these rows that no grid or links name
        self.defined: dict[str, None] = {}  # the variables that have cells, in the order of arrival
        self._entries = 0
        report.read_rows("findings", "finding", self._read_finding)
        report.read_rows("values", "value", self._read_value)
        report.read_rows("diagnoses", "diagnosis", lambda row: _once(self.diagnosis_rows, row.name("diagnosis"), row))

    def variable(self, name: str) -> Variable:
        """The variable of this name, made if it is new."""
        key = self.keys.add(name)
        if key not in self.variables:
            limits.check_limit(len(self.variables) + 1, limits.MAX_VARIABLES, "The knowledge base", "variables")
            self.variables[key] = Variable(key=key, states=[])
        return self.variables[key]

    def known(self, name: str) -> Variable:
        return self.variables[self.keys.known(name, _("finding or other variable of this base"))]

    def state(self, variable: Variable, name: str) -> str:
        return self.values[variable.key].known(name, _("value of “{}”", variable.key))

    def define(self, variable: Variable) -> None:
        if variable.key in self.defined:
            raise InputError(_("The name “{}” is used twice. Rename one.", variable.key))
        self.defined[variable.key] = None

    def says(self, variable: Variable, column: str) -> str:
        """What the findings sheet says of a variable."""
        return self.described[variable.key][column] if variable.key in self.described else ""

    @cached_property
    def broader_names(self) -> set[str]:
        return {fold(name) for key in self.described for name in self.variables[key].is_a}

    def is_broader(self, key: str) -> bool:
        variable = self.variables[key]
        return bool(self.broader_names) and not self.broader_names.isdisjoint(
            map(fold, [key, variable.label, *variable.synonyms])
        )

    def set_states(self, variable: Variable, keys: list[str]) -> None:
        limits.check_limit(len(keys), limits.MAX_STATES, f"“{variable.key}”", "values")
        variable.states = layout.states_named(keys)
        self.values[variable.key] = Spellings(keys)
        states = {state.key: state for state in variable.states}
        for name, record in self.value_rows[variable.key].items():
            with record.at("value"):
                record.fill(state := states[self.state(variable, name)], layout.VALUES)
                _check_range(state)
        self.closed.add(variable.key)

    def count_entries(self, count: int) -> None:
        self._entries += count
        if self._entries > limits.MAX_PROBABILITIES:
            self.report.raise_problems()
            limits.check_limit(self._entries, limits.MAX_PROBABILITIES, "The knowledge base", "probabilities")

    def finish(self) -> list[Variable]:
        """The variables in the order of the cells, except that those in the findings sheet keep its order."""
        for key, variable in self.variables.items():
            record = self.described.get(key) or next(iter(self.value_rows[key].values()), None)
            if record and key not in self.defined:
                record.refuse("finding", _("“{}” is in no grid, links or tables. Check its spelling.", key))
            elif record and self.says(variable, "ask if"):
                with record.at("ask if"):
                    variable.ask_if = self._ask_if(variable, record["ask if"])
        listed = (key for key in self.described if key in self.defined)
        return [self.variables[next(listed) if key in self.described else key] for key in self.defined]

    def _read_finding(self, record: SheetRow) -> None:
        name = record.name("finding")
        _once(self.described, name, record)
        variable = self.variable(self.keys.declare(name))
        record.fill(variable, layout.FINDINGS)
        record.fill(variable.table, {"table": "kind"})
        if values := layout.names_in(record["values"]):
            if len(set(values)) < len(values):
                record.refuse("values", _("A value is listed twice. Keep one."))
            self.values[name] = Spellings(values)
            self.closed.add(name)

    def _read_value(self, record: SheetRow) -> None:
        key, name = self.variable(record.name("finding")).key, record.name("value")
        _once(self.value_rows[key], name, record)
        if key not in self.closed:
            self.values[key].declare(name)

    def _ask_if(self, variable: Variable, text: str) -> AskIf:
        name, rest = (text, "") if self.keys.find(text) else layout.name_and_rest(text)
        opener = self.known(name)
        if opener is variable or not opener.askable:
            raise InputError(_("“{}” cannot be answered before this finding. Name another finding.", opener.key))
        names = layout.names_in(rest)
        if not all(map(self.values[opener.key].find, names)):
            names = layout.names_in(rest.replace("|", ","))
        values = [self.state(opener, name) for name in names] or ([opener.present.key] if opener.present else [])
        if not values:
            raise InputError(_("Say which values of “{0}” open this finding, like: {0} = a, b.", opener.key))
        return AskIf(finding=opener.key, values=values)

    def built_in(self, key: str) -> Variable:
        """The variable of the diagnoses, or of their stages."""
        variable = self.variable(key)
        if not self.says(variable, "role"):
            variable.role = "diagnosis" if key == DIAGNOSIS else "hidden"
        self.define(variable)
        return variable


def _once(records: dict[str, SheetRow], name: str, record: SheetRow) -> None:
    if records.setdefault(name, record) is not record:
        raise InputError(_("“{}” is also in row {}. Keep one.", name, records[name].row.number))


def _check_range(state: State) -> None:
    if state.low is not None and state.high is not None and state.low > state.high:
        raise InputError(_("The range of “{}” ends before it starts. Swap “from” and “below”.", state.key))
