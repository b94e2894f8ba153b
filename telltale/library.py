"""Whole knowledge bases for programs, with no database and no Django. The site runs the same functions."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from diagnose.core.assessment import Assessment, Ranked, assess_typed
from diagnose.core.comparing import compare
from diagnose.core.reasoning import one_diagnosis
from diagnose.core.verdict import verdict_of
from diagnose.matcher import matcher_for
from engine import Diagnoser, InputError, Interviewer
from engine.arrays import Floats
from engine.messages import message as _
from evaluation.learning.casetable import case_table
from evaluation.learning.outcomes import Choices, LearningRun, as_chosen
from evaluation.learning.reports import notices_of
from knowledge.core.cases import read_cases
from knowledge.core.caseset import diagnosed
from knowledge.core.compiled import Compiled
from knowledge.core.copies import SIZES, picture_copies
from knowledge.core.document import Document, Variable
from knowledge.core.names import Raw
from knowledge.core.rolling_up import RolledUp
from knowledge.core.tabular.case_rows import prepare_cases
from knowledge.core.tabular.frames import frame_sheet, plain_answer
from knowledge.core.tabular.phenopackets import folder_as_one
from knowledge.core.tabular.reading import Sheet, read_table
from knowledge.files.exporting import write_base
from knowledge.files.loading import read_path

FilePath = str | os.PathLike[str]
Names = str | Sequence[str]
Missing = Literal["", "unknown", "normal"]

MOST_WARNINGS = 10


class Result:
    """What a base makes of one case. See `Base.diagnose`.

    Attributes
    ----------
    probabilities : ndarray of shape (diagnoses,)
        In the order of `Base.diagnoses`.
    """

    def __init__(self, assessment: Assessment) -> None:
        self._assessment, self._base = assessment, assessment.compiled
        self.probabilities = assessment.probabilities
        _warn(list(assessment.left_out))

    def __repr__(self) -> str:
        return f"<Result: {', '.join(f'{row.name} {row.probability:.0%}' for row in self.differential(3))}>"

    def differential(self, limit: int | None = None) -> list[Ranked]:
        """The likeliest diagnoses first, each with its `name`, its `probability` and the whole `diagnosis`."""
        return self._assessment.differential(limit)

    @property
    def broader(self) -> list[RolledUp]:
        """Where the base has a hierarchy: its broader diagnoses, likeliest first, with `name` and `probability`."""
        return self._assessment.broader

    @property
    def verdict(self) -> str:
        """The API's code for it, such as "most_likely", "unsure" or "poor_fit"."""
        return str(verdict_of(self._assessment).code)

    @property
    def next_question(self) -> Variable | None:
        """The finding that the interview would ask about, or None where it would offer to stop."""
        key = self._assessment.next_question()
        return self._base.findings[key] if key else None

    def contradicted(self, diagnosis: str) -> list[str]:
        """The names of the answered findings in which a diagnosis is described otherwise."""
        found = compare(self._base, self._assessment.answers, one_diagnosis(self._base, diagnosis))
        return [difference.finding.name for difference in found.differs]


class Base:
    """A whole knowledge base. Get one from `load_base` or `learn_base`, and keep it; threads may share it.

    Attributes
    ----------
    diagnoses : list of Diagnosis
        Each has a `key`, a `name`, a `description` and `advice`.
    findings : dict of str to Variable
        By key. Each has a `name`, a `question`, `help`, a `unit` and `states`.
    settings : Settings
        Its `name`, `credit`, `slip`, `temperature` and the like. Read them only.
    notices : list of str
        What was left out or assumed on the way in.
    """

    def __init__(self, compiled: Compiled, notices: Iterable[str] = (), pictures: Mapping[str, bytes] = {}) -> None:
        self._compiled, self._pictures = compiled, pictures
        self.diagnoses, self.findings, self.settings = compiled.diagnoses, compiled.findings, compiled.settings
        self.notices = list(notices)

    def __repr__(self) -> str:
        return f"<Base {self.settings.name!r}: {len(self.diagnoses):,} diagnoses, {len(self.findings):,} findings>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its document, so that joblib and multiprocessing can pass it on."""
        return _unpickled, (self._compiled.plain.document, self._compiled.language, self.notices, self._pictures)

    @property
    def diagnoser(self) -> Diagnoser:
        """The engine's, with the base's slip, temperature and follow-ups. It takes exact keys."""
        return self._compiled.diagnoser()

    @property
    def interviewer(self) -> Interviewer:
        """The engine's, with the base's costs and its rule for stopping."""
        return self._compiled.interviewer()

    def in_language(self, language: str) -> "Base":
        """The same base, worded in a language such as "it" as far as it is translated."""
        return Base(self._compiled.in_language(language), self.notices, self._pictures)

    def diagnose(
        self,
        answers: Mapping[str, Raw | None] | Names = (),
        *,
        skipped: Names = (),
        volunteered: Names | None = None,
        slip: float | None = None,
    ) -> Result:
        """Diagnose one case, as the API's `step` does.

        Parameters
        ----------
        answers : dict, or list of str
            For each finding a value, a list meaning "one of these", a number, True or False; None is no answer.
            A list names the findings that are present. Keys, labels, synonyms and translations all serve.
        skipped : list of str, optional
            Findings that are not to be asked.
        volunteered : list of str, optional
            The answers that were given unasked. By default none; on a very large base, all.
        slip : float, optional
            The chance of a wrong answer, in place of the base's own.

        Returns
        -------
        Result

        Raises
        ------
        UnknownName
            With the nearest names, if the base has no such finding or value.
        """
        typed = answers if hasattr(answers, "items") else dict.fromkeys(_listed(answers), True)
        said = None if volunteered is None else _listed(volunteered)
        plain = {name: plain_answer(answer) for name, answer in typed.items()}
        return Result(assess_typed(self._compiled, plain, _listed(skipped), slip, said))

    def predict_proba(self, cases: Any, *, missing: Missing = "", encoding: str = "") -> Floats:
        """Diagnose a table of cases, as `telltale diagnose` does. What cannot be read gives a warning.

        Parameters
        ----------
        cases, encoding
            As for `learn_base`. A column of true diagnoses is passed over.
        missing : {"unknown", "normal"}, optional
            What a blank means. By default, as the base was learned.

        Returns
        -------
        ndarray of shape (cases, diagnoses)
            The columns are in the order of `diagnoses`.
        """
        with _opened(cases, encoding) as sheet:
            file = read_cases(self._compiled, sheet, "", matcher_for, _checked(missing))
            rows = list(file)
        _warn([*sheet.notices, *file.notices(rows)])
        if not rows:
            return np.empty((0, len(self.diagnoses)))
        answers, groups, openings = zip(*((row.answers, row.group, row.opening) for row in rows), strict=True)
        return diagnosed(self._compiled, answers, groups, openings=openings).probabilities

    def save(self, path: FilePath) -> None:
        """Write a file that `import_kb` and `load_base` read.

        Parameters
        ----------
        path : str or path
            Its extension picks the format, as for `export_kb`. A `.zip` bundle is exact and holds the pictures.
            What another format leaves out gives a warning.
        """
        exported = write_base(self._compiled.plain.document, Path(path).suffix, self._pictures.__getitem__)
        Path(path).write_bytes(exported.data)
        _warn(exported.notices)


def load_base(path: FilePath, *, diagnoses: Names = (), **options: Any) -> Base:
    """Load a knowledge base from any file or folder that `telltale import_kb` reads.

    Parameters
    ----------
    path : str or path
        A sheet, a workbook, a bundle, a network, an identification key, or HPO's annotations.
    diagnoses : str or list of str, optional
        For a network: its diagnosis variables, each as "VARIABLE" or "VARIABLE=STATE".
    **options
        The command's others, such as `several=True`, `slip=0.1`, `encoding="cp1252"` or `parent_order`.
        For HPO, `ontology="hp.obo"` and perhaps `only="OMIM"`.

    Returns
    -------
    Base
        It gives the same numbers as the site does once the file is imported. Read its `notices`.

    Raises
    ------
    InputError
        With the place of each fault in the file, and its remedy.

    Examples
    --------
    >>> _ = Path("rots.csv").write_text("diagnosis,soft\\nblue,0.8\\ngrey,0.2\\n")
    >>> load_base("rots.csv", slip=0).diagnose({"soft": "yes"})
    <Result: blue 80%, grey 20%>
    """
    pictures: dict[str, bytes] = {}

    def keep(data: bytes, name: str) -> str:
        digest, copies = picture_copies(data, name, SIZES[-1:])
        pictures[digest] = copies[SIZES[-1]]
        return digest

    imported = read_path(Path(path), keep=keep, diagnoses=_listed(diagnoses), **options)
    return Base(_compiled(imported.document, _name_of(path)), imported.notices, pictures)


def learn_base(
    cases: Any,
    diagnosis: str,
    *,
    missing: Missing = "",
    keep: Names = (),
    ignore: Names = (),
    values: Names = (),
    ranges: Names | Mapping[str, Sequence[float]] = (),
    encoding: str = "",
    name: str = "",
) -> Base:
    """Learn a new knowledge base from solved cases, as `telltale learn --diagnosis` does.

    Parameters
    ----------
    cases : str, path, data frame, dict of lists, or list of dicts
        A table with a row for each case. A cell may hold a list of findings, or a dict of findings and their values.
        None and NaN are blanks. A data frame's index is not read.
    diagnosis : str
        The column that names the diagnoses.
    missing : {"unknown", "normal"}, optional
        What a blank means. By default the cases decide.
    keep, ignore : str or list of str, optional
        Columns to use though they would be left out, and columns to leave out.
    values : str or list of str, optional
        Columns whose numbers are names, such as codes.
    ranges : str, list of str, or dict of str to list of float, optional
        Columns to cut into ranges, and where: `{"age": [18, 40, 65]}`.
    encoding : str, optional
        Of a text file that is not in UTF-8.
    name : str, optional
        Of the base. By default, the file's.

    Returns
    -------
    Base
        The same cases always give the same one. Its `notices` name the columns that were left out, and why.

    Raises
    ------
    InputError
        With the place of each fault in the table, and its remedy.

    Examples
    --------
    >>> cases = {"disease": ["flu", "cold"] * 5, "symptoms": [["fever", "cough"], ["sneezing", "cough"]] * 5}
    >>> learn_base(cases, "disease").diagnose(["fever"]).differential(1)[0].name
    'flu'
    """
    if np.ndim(diagnosis):
        raise InputError(_("`diagnosis` is the name of a column. Add the diagnoses to the table, and name theirs."))
    with _opened(cases, encoding) as sheet:
        prepare_cases(sheet)
        table = case_table(sheet, diagnosis)
    places = ranges if isinstance(ranges, Mapping) else dict.fromkeys(_listed(ranges), ())
    cuts = {column: " ".join(map(str, numbers)) for column, numbers in places.items()}
    choices = Choices(_checked(missing), _listed(keep), _listed(ignore), _listed(values), cuts)
    learned = as_chosen(table, diagnosis, choices, LearningRun(lambda *_progress: None, compares=False))
    notices = notices_of(learned.report, _(" To use it anyway, name it in `keep`."))
    return Base(_compiled(learned.document, name or _name_of(sheet.name)), notices)


def _unpickled(document: Document, language: str, notices: list[str], pictures: Mapping[str, bytes]) -> Base:
    return Base(Compiled(document).in_language(language), notices, pictures)


def _compiled(document: Document, name: str) -> Compiled:
    document.settings.name = document.settings.name or name
    compiled = Compiled(document)
    compiled.diagnoser()  # refuses now what publishing would
    return compiled


@contextmanager
def _opened(cases: Any, encoding: str) -> Iterator[Sheet]:
    if isinstance(cases, str | os.PathLike):
        path = Path(cases)
        with BytesIO(folder_as_one(path, encoding)) if path.is_dir() else path.open("rb") as file:
            yield read_table(file, path.name, encoding or None)
    else:
        yield frame_sheet(cases, "Cases")


def _name_of(path: FilePath) -> str:
    return Path(path).name.partition(".")[0]


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked(missing: Any) -> Literal["", "unknown", "normal"]:
    if missing not in get_args(Missing):
        raise InputError(_("`missing` is “{}”. Give “unknown” or “normal”.", missing))
    return missing


def _warn(notices: Sequence[str]) -> None:
    rest = [_("and {:,} more", len(notices) - MOST_WARNINGS)] if len(notices) > MOST_WARNINGS else []
    if notices:
        warnings.warn("\n".join([*notices[:MOST_WARNINGS], *rest]), stacklevel=3)
