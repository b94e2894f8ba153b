"""Which files hold text that a visitor can meet. A new file does, unless it is left out here."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

NOT_FOR_VISITORS = [
    *(f"{name}/*" for name in ("benchmarks", "drawings", "tests", "*/management", "*/migrations")),
    *(f"{name}/*" for name in ("engine", "evaluation", "jobs", "knowledge", "surveillance", "telltale")),
    *(f"templates/{name}/*" for name in ("admin", "evaluation", "examples", "learning", "ninja", "surveillance")),
    *(f"asking/{name}.py" for name in ("answering", "desks", "forms", "inbox", "letters", "mailing", "models")),
    "diagnose/api/*",
    "diagnose/cases/keys.py",
    "diagnose/models.py",
    "templates/accounts/invite.html",
    "templates/accounts/link.html",
    "templates/accounts/reset.html",
    "templates/asking/editors/*",
    "templates/cases/keys.html",
    "templates/job.html",
    "templates/jobs.html",
    "templates/preview.html",
    "templates/workbench/*",
]

# The exceptions to those: a whole file, or the definitions in it that are named.
SOME_FOR_VISITORS: dict[str, tuple[str, ...]] = {
    "asking/forms.py": ("AddressForm",),
    "asking/letters.py": ("_to_visitor",),
    "asking/models.py": ("Delay",),
    "diagnose/models.py": ("Group",),
    "evaluation/comparison/forms.py": ("DistributionForm", "RatingForm", "SetAsideForm"),
    "evaluation/comparison/rater.py": (),
    "evaluation/studies/forms.py": ("JoinForm", "ReferenceForm"),
    "evaluation/studies/guests.py": (),
    "knowledge/core/copies.py": (),
    "knowledge/core/decoding.py": (),
    "knowledge/core/names.py": ("number_in", "outside_ranges", "Names", "_unknown"),
    "knowledge/core/pixels.py": (),
    "knowledge/labels.py": ("VISIBILITIES",),
    "knowledge/models.py": ("Version",),
    "knowledge/pictures.py": (),
    "telltale/accounts/views.py": (),
    "telltale/budget.py": (),
    "telltale/limits.py": (),
    **{
        f"templates/evaluation/{name}.html": ()
        for name in ("expert", "guest", "join", "participant", "rate", "rater", "reference")
    },
}


def visitors_files() -> Iterator[Path]:
    folders = [ROOT / "templates", *(path.parent for path in ROOT.glob("*/__init__.py"))]
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        name = path.relative_to(ROOT).as_posix()
        for_visitors = name in SOME_FOR_VISITORS or not any(fnmatch(name, each) for each in NOT_FOR_VISITORS)
        if for_visitors and path.suffix in (".py", ".html", ".txt"):
            yield path
