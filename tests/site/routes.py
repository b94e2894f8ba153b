"""Who may use each address of the site, with each method. The base in these addresses is private.

A route that is missing here fails the tests. The blanks are filled by `world.py`.
"""

import re
from typing import NamedTuple
from urllib.parse import quote

# The owner has a case on the base. Only someone with a role can have one on a private base, so she is an official too.
# The stranger is the expert of another base.
VISITORS = ("anonymous", "user", "owner", "stranger", "editor", "evaluator", "official", "administrator")

ANYONE = frozenset(VISITORS)  # also for secret addresses, which are their own key
SIGNED_IN = ANYONE - {"anonymous"}
ADMINISTRATOR = frozenset({"administrator"})
EDITORS = ADMINISTRATOR | {"editor"}
EVALUATORS = ADMINISTRATOR | {"evaluator"}
OFFICIALS = ADMINISTRATOR | {"official", "owner"}
MEMBERS = EDITORS | EVALUATORS | OFFICIALS
EXPERTS = EDITORS | {"stranger"}
OWNER = frozenset({"owner"})
CASE_READERS = OWNER | EDITORS | EVALUATORS
SOURCE = frozenset({"source"})  # a program with the key of a source of records
NOBODY = frozenset()


class Route(NamedTuple):
    method: str
    template: str
    allowed: frozenset
    body: dict | None = None  # where a request without one would say nothing about access

    def __str__(self):
        return f"{self.method} {self.template}"

    def address(self, blanks):
        return self.template.format_map({name: quote(str(value)) for name, value in blanks.items()})

    def fits(self, blanks):
        return set(re.findall(r"\{(\w+)\}", f"{self.template} {self.body}")) <= blanks.keys()

    def sent(self, blanks):
        return _filled(self.body, blanks)


def _filled(part, blanks):
    if isinstance(part, dict):
        return {_filled(name, blanks): _filled(value, blanks) for name, value in part.items()}
    if isinstance(part, list):
        return [_filled(each, blanks) for each in part]
    return part.format_map(blanks) if isinstance(part, str) else part


def under(prefix, *rows):
    """Each row is (methods, the rest of the address, who may, and perhaps a body)."""
    return [Route(method, prefix + rest, *more) for methods, rest, *more in rows for method in methods.split()]


GET, POST, FORM = "GET", "POST", "GET POST"

PAGES = [
    *under(
        "/",
        (GET, "", ANYONE),
        (GET, "kb/{slug}/", MEMBERS),
        (POST, "kb/{slug}/start/", MEMBERS),
        (POST, "kb/{slug}/sync/", MEMBERS),
        (GET, "kb/{slug}/offline/", MEMBERS),
        (GET, "kb/{slug}/offline/page/", MEMBERS),
        (GET, "kb/{slug}/manifest.webmanifest", MEMBERS),
        (GET, "offline/visitor/", ANYONE),
        (GET, "offline/device/", ANYONE),
        (GET, "service-worker.js", ANYONE),
        (POST, "kb/{slug}/preview/", EDITORS),
        (GET, "kb/{slug}/guide.zip", EDITORS),
        (GET, "pictures/{slug}/{picture}/640.webp", MEMBERS),
        (GET, "jobs/{job}/", EVALUATORS),  # whoever started it
        (POST, "jobs/{job}/cancel/", EVALUATORS),
        (GET, "jobs/", SIGNED_IN),
    ),
    *under(
        "/accounts/",
        (FORM, "", SIGNED_IN),
        (FORM, "login/", ANYONE),
        (POST, "logout/", ANYONE),
        (GET, "resume/gone/", SIGNED_IN),
        (FORM, "invite/", EXPERTS),  # an editor, to her own bases
        (FORM, "reset/", ADMINISTRATOR),
        (FORM, "join/{invitation}/", ANYONE),
        (FORM, "keys/", SIGNED_IN),
        (POST, "keys/{key}/revoke/", OWNER),
    ),
    *under(
        "/s/",
        (GET, "{token}/", MEMBERS),
        (GET, "{token}/q/1/", MEMBERS),
        (POST, "{token}/q/1/", OWNER),
        (GET, "{token}/finish/", MEMBERS),
        (GET, "{token}/opening/", MEMBERS),
        (POST, "{token}/opening/", OWNER),
        (POST, "{token}/finish/", OWNER),
        (GET, "{token}/result/", MEMBERS),
        (GET, "{token}/report/", MEMBERS),
        (GET, "{token}/console/", MEMBERS),
        (GET, "{token}/console/?why={diagnosis}&pursue={diagnosis}", MEMBERS),
        (POST, "{token}/console/", OWNER),
        (GET, "{token}/console/suggest/?q={words}", MEMBERS),
        (GET, "{token}/console/browse/", MEMBERS),
        (POST, "{token}/console/browse/", OWNER),
        (GET, "{token}/console/tree/?of=diagnoses&at={category}", MEMBERS),
        (POST, "{token}/console/tree/", OWNER),
        (GET, "{study_token}/photos/{study_photo}.webp", MEMBERS),
        (FORM, "{token}/ask/", OWNER),  # before she has asked
        (GET, "{asked}/result/", MEMBERS),
        (GET, "{asked}/ask/", OWNER),
        (POST, "{asked}/ask/", OWNER, {"note": "Brown inside"}),
        (POST, "{asked}/ask/address/", OWNER),
        (GET, "{asked}/ask/photos/{asked_photo}.webp", OWNER),
        (POST, "{asked}/ask/photos/delete/", OWNER),
        (POST, "{asked}/ask/withdraw/", OWNER),
    ),
    *under("/mail/", (FORM, "{mail}/", ANYONE)),
    *under(
        "/inbox/",
        (GET, "", SIGNED_IN),
        (FORM, "{enquiry}/", EDITORS),
        (POST, "{enquiry}/settle/", EDITORS),
        (POST, "{enquiry}/delete/", EDITORS),
        (GET, "{enquiry}/photos/{asked_photo}.webp", EDITORS),
    ),
    *under(
        "/cases/",
        (GET, "", SIGNED_IN),
        (GET, "?q={words}", SIGNED_IN),
        (FORM, "{case}/", CASE_READERS),
        (GET, "{case}/report/", CASE_READERS),
        (POST, "{case}/delete/", OWNER),
        (GET, "{case}/photos/{photo}.webp", CASE_READERS),
        (POST, "{case}/photos/{photo}/remove/", OWNER),
    ),
    *under(
        "/",
        (GET, "evaluation/", SIGNED_IN),
        (FORM, "study/", ANYONE),
        (FORM, "study/{participant}/", ANYONE),
        (GET, "study/expert/{expert}/", ANYONE),
        (FORM, "study/expert/{expert}/{specimen}/", ANYONE),
        (GET, "study/expert/{expert}/photos/{study_photo}.webp", ANYONE),
        (FORM, "rate/{rater}/", ANYONE),
        (FORM, "rate/{rater}/1/", ANYONE),
    ),
    *under(
        "/kb/{slug}/evaluation/",
        (GET, "", EVALUATORS),
        (GET, "report.csv", EVALUATORS),
        (GET, "sessions/", EVALUATORS),
        (FORM, "sessions/{session}/", EVALUATORS),
        (GET, "sessions.csv", EVALUATORS),
        (GET, "events.csv", EVALUATORS),
        (FORM, "lab-results/", EVALUATORS),
        (GET, "runs/", EVALUATORS),
        (FORM, "runs/new/", EVALUATORS),
        (GET, "runs/{run}/", EVALUATORS),
        (GET, "runs/{run}/report.csv", EVALUATORS),
        (POST, "runs/{run}/repeat/", EVALUATORS),
        (POST, "runs/{run}/delete/", EVALUATORS),
        (GET, "comparisons/", EVALUATORS),
        (FORM, "comparisons/new/", EVALUATORS),
        (GET, "comparisons/{comparison}/", EVALUATORS),
        (GET, "comparisons/{comparison}/report.csv", EVALUATORS),
        (GET, "comparisons/{comparison}/ratings.csv", EVALUATORS),
        (POST, "comparisons/{comparison}/delete/", EVALUATORS),
        (GET, "studies/", EVALUATORS),
        (FORM, "studies/new/", EVALUATORS),
        (FORM, "studies/{study}/", EVALUATORS),
        (GET, "studies/{study}/codes/", EVALUATORS),
        (GET, "studies/{study}/report/", EVALUATORS),
        (GET, "studies/{study}/report.csv", EVALUATORS),
        (GET, "studies/{study}/answers.csv", EVALUATORS),
        (FORM, "studies/{study}/specimens/{specimen_row}/", EVALUATORS),
        (POST, "studies/{study}/participants/remove/", EVALUATORS),
        (POST, "studies/{study}/draft/", EVALUATORS),
        (POST, "studies/{study}/delete/", EVALUATORS),
        (POST, "sessions/{study_session}/study/", EVALUATORS),
    ),
    *under(
        "/kb/{slug}/surveillance/",
        (GET, "", OFFICIALS),
        (GET, "cause/?cause={cause}", OFFICIALS),
        (POST, "analyse/", OFFICIALS),
        (GET, "alerts/", OFFICIALS),
        (FORM, "alerts/{alert}/", OFFICIALS),
        (GET, "records/", OFFICIALS),
        (GET, "records/{record}/", OFFICIALS),
        (FORM, "sources/", OFFICIALS),
        (FORM, "sources/new/", OFFICIALS),
        (FORM, "sources/{source}/", OFFICIALS),
        (POST, "sources/{source}/key/", OFFICIALS),
        (POST, "sources/{source}/phrase/", OFFICIALS),
        (FORM, "sources/{source}/delete/", OFFICIALS),
        (FORM, "context/", OFFICIALS),
        (FORM, "settings/", OFFICIALS),
        (FORM, "simulator/", OFFICIALS),
        (GET, "simulator/{simulated}/", OFFICIALS),
        (FORM, "simulator/{simulated}/delete/", OFFICIALS),
    ),
    *under(
        "/admin/",
        (FORM, "new/", EXPERTS),
        (FORM, "import/", EXPERTS),
        (FORM, "examples/", ADMINISTRATOR),
        (GET, "template.xlsx", SIGNED_IN),
        (FORM, "learn/", EXPERTS),
        (FORM, "learn/{survey}/", frozenset({"editor"})),  # whoever uploaded the cases
    ),
    *under(
        "/admin/kb/{slug}/",
        (FORM, "", EDITORS),
        (FORM, "about/", EDITORS),
        (FORM, "diagnoses/", EDITORS),
        (FORM, "findings/", EDITORS),
        (FORM, "variable/?key={finding}", EDITORS),
        (GET, "variable/?key={finding}&state={value}", EDITORS),
        (FORM, "category/?key={category}", EDITORS),
        (FORM, "split/", EDITORS),
        (FORM, "confirm/", EDITORS),
        (FORM, "grid/", EDITORS),
        (FORM, "scale/", EDITORS),
        (FORM, "questionnaire/", EDITORS),
        (FORM, "network/", EDITORS),
        (GET, "network/?q={words}", EDITORS),
        (FORM, "pictures/", EDITORS),
        (FORM, "pictures/{picture}/", EDITORS),
        (FORM, "utilities/", EDITORS),
        (FORM, "languages/", EDITORS),
        (FORM, "publish/", EDITORS),
        (FORM, "try/", EDITORS),
        (FORM, "references/", EDITORS),
        (GET, "history/", EDITORS),
        (POST, "history/", EDITORS, {"compare": "1"}),
        (FORM, "sharing/", EDITORS),
        (FORM, "asking/", EDITORS),
        (GET, "qr.png", EDITORS),
        (FORM, "merge/", EDITORS),
        (FORM, "files/", EDITORS),
        (FORM, "import/", EDITORS),
        (GET, "export/?export={export}", frozenset({"editor"})),  # whoever asked for the file
        (GET, "learn/", EDITORS),
        (FORM, "learn/tables/", EDITORS),
        (FORM, "learn/calibrate/", EDITORS),
        (GET, "learn/{proposal}/", EDITORS),
        (GET, "learn/{proposal}/support/", EDITORS),
        (GET, "learn/{proposal}/support/?csv", EDITORS),
        (POST, "learn/{proposal}/adopt/", EDITORS),
        (POST, "learn/{proposal}/discard/", EDITORS),
        (POST, "learn/{proposal}/review/", EDITORS),
        (POST, "learn/{proposal}/again/", EDITORS),
    ),
]

ANSWERS = {"answers": {"{finding}": "{value}"}, "limit": 10}
RECORD = {"id": "B-1", "date": "{today}", "{finding}": "{value}"}

API = under(
    "/api/v1/",
    (GET, "", NOBODY),
    (FORM, "nowhere/", NOBODY),
    (GET, "docs", ANYONE),
    (GET, "openapi.json", ANYONE),
    (GET, "kb", ANYONE),
    (GET, "kb/{slug}", MEMBERS),
    (GET, "kb/{slug}/findings", MEMBERS),
    (GET, "kb/{slug}/diagnoses", MEMBERS),
    (GET, "kb/{slug}/suggest?q={words}", MEMBERS),
    (POST, "kb/{slug}/step", MEMBERS, ANSWERS),
    (POST, "kb/{slug}/explain", MEMBERS, ANSWERS),
    (POST, "kb/{slug}/advise", MEMBERS, ANSWERS),
    (POST, "kb/{slug}/read", MEMBERS, {"text": "{words}"}),
    (POST, "kb/{slug}/sessions", MEMBERS, {}),
    (POST, "kb/{slug}/record", SOURCE, RECORD),
    (POST, "kb/{slug}/records", SOURCE, {"records": [RECORD]}),
    (GET, "sessions/{token}", MEMBERS),
    (GET, "sessions/{token}/explain", MEMBERS),
    (GET, "sessions/{token}/advise", MEMBERS),
    (GET, "sessions/{token}/log", MEMBERS),
    (GET, "sessions/{token}/report", MEMBERS),
    (POST, "sessions/{token}/answers", OWNER, {"answers": ANSWERS["answers"]}),
    (POST, "sessions/{token}/finish", OWNER, {}),
    (GET, "cases", SIGNED_IN),
    (GET, "cases/{case}", CASE_READERS),
    ("PATCH", "cases/{case}", OWNER, {"title": "Crate"}),
    ("DELETE", "cases/{case}", OWNER),
    ("PUT", "cases/{case}/confirmation", CASE_READERS, {"diagnosis": "{diagnosis}"}),
    (GET, "cases/{case}/report", CASE_READERS),
    (POST, "cases/{case}/photos", OWNER),  # takes a file
    (GET, "cases/{case}/photos/{photo}", CASE_READERS),
    ("DELETE", "cases/{case}/photos/{photo}", OWNER),
    (GET, "keys", SIGNED_IN),
    ("DELETE", "keys/{key}", OWNER),
)


def model_admin(prefix, row, *, adds=ADMINISTRATOR, changes=ADMINISTRATOR):
    return under(
        f"/admin/{prefix}/",
        (FORM, "", ADMINISTRATOR),
        (FORM, "add/", adds),
        (FORM, f"{row}/", EXPERTS),  # only leads to the next
        (GET, f"{row}/change/", ADMINISTRATOR),
        (POST, f"{row}/change/", changes),
        (FORM, f"{row}/history/", ADMINISTRATOR),
        (FORM, f"{row}/delete/", changes),
    )


# Django's own views, which take any method.
STOCK_ADMIN = [
    *under(
        "/admin/",
        (FORM, "", EXPERTS),
        (FORM, "login/", ANYONE),
        (POST, "logout/", ANYONE),
        (FORM, "password_change/", EXPERTS),
        (GET, "password_change/done/", EXPERTS),
        (GET, "jsi18n/", EXPERTS),
        (GET, "autocomplete/", NOBODY),
        (GET, "r/{session_type}/{session}/", NOBODY),  # it would turn a row's number into its secret address
        (FORM, "knowledge/", EXPERTS),
        (FORM, "auth/", ADMINISTRATOR),
        (FORM, "auth/user/{user}/password/", ADMINISTRATOR),
        (FORM, "surveillance/watchedbase/", ADMINISTRATOR),
        (FORM, "nowhere/", NOBODY),
    ),
    *under(
        "/admin/knowledge/knowledgebase/",
        (FORM, "", EXPERTS),
        (FORM, "add/", EXPERTS),
        (FORM, "{base}/", EXPERTS),  # only leads to the next
        (FORM, "{base}/change/", EDITORS),
        (FORM, "{base}/history/", EDITORS),
        (FORM, "{base}/delete/", NOBODY),
    ),
    *model_admin("auth/user", "{user}"),
    *model_admin("django_tasks_database/dbtaskresult", "{task}", adds=NOBODY, changes=NOBODY),
]

ROUTES = [*PAGES, *API, *STOCK_ADMIN]
READABLE = [route for route in ROUTES if route.method == GET and route.allowed]
