"""A document made ready to run."""

import threading
from collections.abc import Callable, Mapping, MutableMapping
from functools import wraps
from typing import TypeVar

import numpy as np
from cachetools import LRUCache

import engine
from engine import Interviewer
from engine.analysis import LEAST_THRESHOLD
from engine.arrays import RANKED_DECIMALS, Floats, Ints
from engine.lazy import cached_property
from engine.learning import sampled_threshold
from engine.messages import message as _
from knowledge.core.diagnoses import Diagnosis, diagnoses_of
from knowledge.core.document import Category, Document, Utilities
from knowledge.core.hierarchies import DiagnosisTree, inherited, relations_of
from knowledge.core.languages import best_match
from knowledge.core.names import Names, Wording
from knowledge.core.tables import network_of
from knowledge.core.translations import translated
from pages.waiting import alone

T = TypeVar("T")

# Callers choose the slip, so the diagnosers for other slips than the base's own must not pile up.
SPARE_DIAGNOSERS = 4


class Compiled:
    """Shared by threads; treat everything in it as read-only."""

    def __init__(self, document: Document) -> None:
        self._take_wording(document, document.settings.language)
        self._plain: Compiled | None = None
        self.finding_numbers = {key: number for number, key in enumerate(self.findings, start=1)}  # as in addresses
        self.diagnosis_variables = [variable.key for variable in document.with_role("diagnosis")]
        if not self.diagnosis_variables:
            raise engine.InputError(_("The knowledge base has no diagnoses. Add at least two."))
        self.several = document.several
        self.positions = {diagnosis.key: position for position, diagnosis in enumerate(self.diagnoses)}
        self.observer_groups = frozenset(observer.group for observer in self.settings.observers)
        written = network_of(document)
        self.follow_ups = relations_of(document, written)
        # The algorithm for profiles passes frequencies up by itself, and needs to know which were written.
        self.network = written if self.settings.profiles else inherited(document, written, self.follow_ups)
        self.diagnosis_tree = DiagnosisTree(self.diagnoses, self.settings.categories)
        self.names = Names(*self._wording(), self.languages, self._other_wordings, self.diagnosis_tree.members)
        self._start_caches()

    def _start_caches(self) -> None:
        self._lock = threading.Lock()
        self._interviewers: dict[tuple[float, str], Interviewer] = {}
        self._spare: MutableMapping[tuple[float, str], Interviewer] = LRUCache(SPARE_DIAGNOSERS)
        self._shared = dict(vars(self))  # what its other languages start from, without what is cached later
        self._in_language: dict[str, Compiled] = {}

    def _take_wording(self, document: Document, language: str) -> None:
        """Sets all that holds a text. The rest of `__init__` is shared by every language, so it may hold only keys."""
        self.document = document
        self.language = language
        self.settings = document.settings
        self.variables = document.by_key()
        self.findings = {variable.key: variable for variable in document.variables if variable.askable}
        self.finding_list = list(self.findings.values())
        self.diagnoses = diagnoses_of(document)
        self.categories = {category.key: category for category in self.settings.categories}

    @property
    def plain(self) -> "Compiled":
        """The base in its own language. Only its `document` may be stored, exported or learned from."""
        return self._plain or self

    @property
    def languages(self) -> list[str]:
        """Its own first."""
        return [self.settings.language, *self.settings.languages]

    def in_language(self, *wanted: str) -> "Compiled":
        """The same base, worded in the first of these languages that it has, or else in its own.

        It has the same keys, and shares the network, the algorithms and every part that has no translation.
        """
        plain, language = self.plain, best_match(wanted, self.languages)
        if language in (None, plain.language):
            return plain
        if language not in plain._in_language:
            other = object.__new__(Compiled)
            vars(other).update(plain._shared, _plain=plain)
            other._take_wording(translated(plain.document, language), language)
            plain._in_language.setdefault(language, other)
        return plain._in_language[language]

    def tempered(self, temperature: float, overlap: float) -> "Compiled":
        """The base at another temperature, with no threshold of fit. It shares the network and its algorithms."""
        plain, other = self.plain, object.__new__(Compiled)
        vars(other).update(plain._shared)
        changes = {"temperature": temperature, "overlap": overlap, "fit_threshold": None}
        other.settings = plain.settings.model_copy(update=changes)
        other.document = plain.document.model_copy(update={"settings": other.settings})
        other._start_caches()
        return other

    def _wording(self) -> Wording:
        return Wording(self.findings, [*self.diagnoses, *self.settings.categories])

    def _other_wordings(self) -> list[Wording]:
        return [each._wording() for each in map(self.in_language, self.settings.languages)]

    def diagnoser(self, slip: float | None = None, group: str = "") -> engine.Diagnoser:
        return self.interviewer(slip, group).diagnoser

    def interviewer(self, slip: float | None = None, group: str = "") -> Interviewer:
        """With the base's own slip unless one is given, and with what was learned about a group of users."""
        group = group if group in self.observer_groups else ""
        slip = self.settings.slip if slip is None else slip
        kept = self._interviewers if slip == self.settings.slip else self._spare
        with self._lock:
            if (slip, group) not in kept:
                kept[slip, group] = self._interviewer(slip, group)
            return kept[slip, group]

    def probabilities(self, posteriors: Mapping[str, Floats]) -> Floats:
        """A step's or a batch's posteriors along one last axis, in the order of `diagnoses`."""
        if not self.several:
            return posteriors[self.diagnosis_variables[0]]
        return np.concatenate([posteriors[key] for key in self.diagnosis_variables], axis=-1)[..., self._disorders]

    def named(self, key: str) -> Diagnosis | Category:
        return self.diagnoses[self.positions[key]] if key in self.positions else self.categories[key]

    def fits_poorly(self, score: float) -> bool:
        """Whether a score of fit calls for the warning. Most are too low for the threshold to be needed."""
        return score > LEAST_THRESHOLD and round(score - self.fit_threshold, RANKED_DECIMALS) > 0

    @cached_property
    def fit_threshold(self) -> float:
        return self.settings.fit_threshold or _sampled_threshold(self.plain)

    @cached_property
    def group_titles(self) -> dict[str, str]:
        """What people read for the `group` of each finding."""
        return {f.group: f.group for f in self.finding_list} | {g.name: g.title for g in self.settings.groups}

    @cached_property
    def checklists(self) -> dict[str, str]:
        """The findings that are asked in a checklist, each with its group's name."""
        together = {group.name for group in self.settings.groups if group.together}
        return {f.key: f.group for f in self.finding_list if f.group in together and f.present and not f.numeric}

    @cached_property
    def losses(self) -> Floats | None:
        """The loss from treating a case as each class, (states of all the diagnosis variables, classes)."""
        if not (utilities := self.settings.utilities) or not utilities.classes:
            return None
        count = sum(len(self.variables[key].states) for key in self.diagnosis_variables)
        losses = np.zeros((count, len(utilities.classes)))
        losses[self._disorders if self.several else slice(None)] = self.losses_under(utilities)
        return losses

    def losses_under(self, utilities: Utilities) -> Floats:
        """(diagnoses, classes): the loss from treating each diagnosis as each class. One in no class loses nothing."""
        losses = np.zeros((len(self.diagnoses), len(utilities.classes)))
        for group, row in zip(utilities.classes, utilities.losses, strict=True):
            losses[[self.positions[key] for key in group.members if key in self.positions]] = row
        return losses

    @cached_property
    def _disorders(self) -> Ints:
        return np.flatnonzero([not s.normal for key in self.diagnosis_variables for s in self.variables[key].states])

    def _interviewer(self, slip: float, group: str) -> Interviewer:
        late = {group.name for group in self.settings.groups if group.late}
        return Interviewer(
            self._diagnoser(slip, group),
            costs={finding.key: finding.cost for finding in self.finding_list},
            answer_rates={finding.key: finding.answer_rate for finding in self.finding_list},
            late={finding.key: finding.group for finding in self.finding_list if finding.group in late},
            least_gain=self.settings.least_gain,
            checklists=self.checklists,
            least_rise=self.settings.least_rise,
            losses=self.losses,
        )

    def _diagnoser(self, slip: float, group: str) -> engine.Diagnoser:
        check_slip(slip)
        document = self.document
        normal = {v.key: [state.key for state in v.states if state.normal] for v in document.variables}
        return engine.Diagnoser(
            self.network,
            self.diagnosis_variables,
            hidden=[variable.key for variable in document.with_role("hidden")],
            context=[variable.key for variable in document.with_role("context")],
            normal={key: states for key, states in normal.items() if states},
            identifies=self.settings.identification,
            gates=self.follow_ups.gates,
            broader=self.follow_ups.hierarchy.parents,
            profiles=self.settings.profiles,
            slip=slip,
            confusion={o.finding: np.array(o.confusion) for o in self.settings.observers if o.group == group},
            volunteering=self._volunteering(),
            temperature=self.settings.temperature,
            overlap=self.settings.overlap,
        )

    def _volunteering(self) -> dict[str, list[list[float]]]:
        rates: dict[str, list[list[float]]] = {}
        for each in self.document.volunteered_in_force():
            rates.setdefault(each.finding, []).append([each.by_diagnosis.get(d.key, each.rate) for d in self.diagnoses])
        return rates


def check_slip(slip: float) -> None:
    if not 0 <= slip < 1:
        raise engine.InputError(_("The slip is {:g}. Give a probability from 0 up to, but not including, 1.", slip))


def per_base(build: Callable[[Compiled], T]) -> Callable[[Compiled], T]:
    """Makes a function of a base keep its result for as long as that base lives, as a cached property would.

    Each language keeps its own. Pass `base.plain` where the result holds no text.
    """
    name = f"{build.__module__}.{build.__qualname__}"

    @wraps(build)
    def kept(base: Compiled) -> T:
        if name not in vars(base):
            with alone((id(base), name)):
                if name not in vars(base):
                    vars(base)[name] = build(base)
        return vars(base)[name]

    return kept


@per_base
def _sampled_threshold(base: Compiled) -> float:
    """Not a plain cached property, which each of a class's first requests would work out side by side."""
    return sampled_threshold(base.diagnoser())
