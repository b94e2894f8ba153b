"""What an evaluator chooses for a run. It is stored with the run."""

from typing import Literal

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

METHOD_NAMES = {
    "bayes": _("Bayesian network"),
    "simple-bayes": _("Simple Bayes"),
    "odds-likelihood": _("Odds-likelihood"),
    "dempster-shafer": _("Naive Dempster-Shafer"),
}
# Each is the name of a module beside this one, with a function `section`.
ANALYSIS_NAMES = {
    "learning": _("Learning from these cases, cross-validated"),
    "hepar": _("HEPAR II's comparisons: one disorder against several, and noisy-OR smoothing"),
    "interviews": _("Simulated interviews"),
    "sensitivity": _("Sensitivity to the expert's numbers"),
}


class Source(BaseModel):
    """Where cases come from."""

    kind: Literal["file", "sessions", "sampled"]
    file_name: str = ""
    truth: str = ""  # the file's column of true diagnoses; empty to have it found
    blanks: str = ""  # "unknown" or "normal", to overrule the base's way of reading the file's blanks
    count: int = 0  # of sampled cases
    missing: float = 0.0  # the share of a sampled case's findings that go unanswered
    version: int = 0  # that cases are sampled from; 0 is the run's first


class Options(BaseModel):
    source: Source
    versions: list[int]  # numbers; the first is the one that further analyses use
    methods: list[str] = ["bayes"]
    slip: float | None = None
    analyses: list[str] = []
    folds: int = 10  # 0 is leave-one-out
    unanswered: Literal["unknown", "normal"] = "unknown"  # how learning reads an empty cell
    questions: int = 15
    careless: float = 0.2  # the share of a careless user's answers that are wrong
    seed: int = 1
