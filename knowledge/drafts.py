"""Reading and writing a base's draft."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple, overload

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Count, F, Q, Sum, TextField
from django.db.models.functions import Cast

from engine import InputError
from engine.messages import message as _
from knowledge.authorship import SETTINGS, Path, parts_of, touched
from knowledge.core.collecting import without_collections
from knowledge.core.document import (
    Document,
    Excerpt,
    Settings,
    Skeleton,
    Variable,
    content_hash,
    plain,
    row_parts,
    with_equal_parts_shared,
)
from knowledge.core.keys import Keys, diagnosis_keys, keys_kept
from knowledge.core.upgrades import FORMAT
from knowledge.history import action, columns_of
from knowledge.models import Change, Content, Draft, DraftVariable, KnowledgeBase
from knowledge.staleness import THRESHOLD, drop_outdated_in_draft

# Reading, compiling or checking a draft above this weight can take over two seconds, and so is left to a job.
LARGE = 80_000
CELLS_PER_VARIABLE = 40  # what a variable costs to read and compile, counted in cells
ATTEMPTS = 5
ROWS_AT_ONCE = 500
COLUMNS = ["position", "role", "label", "details"]
TABLE_COLUMNS = ["kind", "size", "links", "table"]


def check_slug(slug: str) -> None:
    try:
        KnowledgeBase._meta.get_field("slug").clean(slug, None)
    except ValidationError:
        raise InputError(
            _("“{}” cannot be a slug. Use up to 60 letters, digits, hyphens or underscores.", slug)
        ) from None


def create_base(slug: str, document: Document, user: User | None = None) -> KnowledgeBase:
    """A new private base with this draft, and with the user as its editor."""
    check_slug(slug)
    rows = draft_rows(document)
    with transaction.atomic():
        try:
            base = KnowledgeBase.objects.create(slug=slug, name=document.settings.name or slug)
        except IntegrityError:
            raise InputError(_("A knowledge base with the slug “{}” exists. Choose another slug.", slug)) from None
        if user:
            base.editors.add(user)
        replace_draft(base, document.settings, rows, user, action("base.create"))
    return base


@overload
def load_draft(base: KnowledgeBase) -> Document: ...
@overload
def load_draft(base: KnowledgeBase, tables: Collection[str]) -> Skeleton: ...
@overload
def load_draft(base: KnowledgeBase, tables: Collection[str], among: Q) -> Excerpt: ...
def load_draft(base: KnowledgeBase, tables: Collection[str] | None = None, among: Q | None = None) -> Excerpt:
    """The draft. A large base is read far quicker with the cells of `tables` alone, and only the rows `among`."""
    return _loaded(base, tables, among)[0]


def _loaded(
    base: KnowledgeBase, tables: Collection[str] | None, among: Q | None
) -> tuple[Excerpt, list[DraftVariable]]:
    chosen = base.variables.filter(among or Q())
    if tables is None:
        rows = list(chosen)
    else:
        rows = [*chosen.filter(key__in=tables), *chosen.exclude(key__in=tables).defer("table", "links")]
        rows.sort(key=lambda row: row.position)
    part = Excerpt if among else Document if tables is None else Skeleton
    return part(settings=load_settings(base), variables=[variable_of(row) for row in rows]), rows


@without_collections()
def read_only_draft(base: KnowledgeBase) -> Document:
    """The draft in as little memory as may be. It may share equal parts, so neither it nor a copy may be edited."""
    settings = load_settings(base)
    contents: Iterable[dict[str, Any]] = map(row_content, base.variables.iterator(ROWS_AT_ONCE))
    contents = with_equal_parts_shared(contents) if settings.profiles else contents
    return Document(settings=settings, variables=list(map(Variable.model_validate, contents)))


class StoredOutline(NamedTuple):
    """A variable without its table, still as text, so that it is quick to read and to compare."""

    key: str
    role: str
    label: str
    details: str

    def variable(self) -> Variable:
        columns = {"key": self.key, "role": self.role, "label": self.label}
        return Variable.model_validate(json.loads(self.details) | columns)


def stored_outlines(base: KnowledgeBase) -> list[StoredOutline]:
    rows = base.variables.values_list("key", "role", "label", Cast("details", TextField()))
    return list(map(StoredOutline._make, rows))


def draft_keys(base: KnowledgeBase) -> Keys:
    return diagnosis_keys(load_draft(base, (), Q(role="diagnosis")))


def load_settings(base: KnowledgeBase) -> Settings:
    return Settings.model_validate(Draft.objects.get(base=base).settings)


def load_variables(base: KnowledgeBase, keys: Iterable[str]) -> dict[str, Variable]:
    return {row.key: variable_of(row) for row in base.variables.filter(key__in=set(keys))}


def is_large(base: KnowledgeBase, limit: int = LARGE) -> bool:
    totals = base.variables.aggregate(variables=Count("id"), cells=Sum("size", default=0))
    return bool(totals["variables"] * CELLS_PER_VARIABLE + totals["cells"] > limit)


def save_draft(
    base: KnowledgeBase,
    document: Document,
    user: User | None,
    summary: str,
    over: int | None = None,
    along: Callable[[], Any] | None = None,
) -> None:
    """Replace the whole draft, but with `over` only if it is still at that revision. The history keeps the old one.

    `along` is a further write for the same transaction.
    """
    old = load_draft(base)
    before, rows, digest = content_of(old), draft_rows(document), content_of(document).digest
    paths = touched(parts_of(old), parts_of(document))
    with transaction.atomic():
        if over not in (None, KnowledgeBase.objects.select_for_update().get(pk=base.pk).revision):
            raise InputError(
                _("Someone changed the draft meanwhile, so it was not replaced. Look at it, then try again.")
            )
        replace_draft(base, document.settings, rows, user, summary, before, paths)
        if along:
            along()
        # A draft that is the current version again leaves nothing to publish.
        unchanged = KnowledgeBase.objects.filter(pk=base.pk, current__content__current_digest=digest)
        if unchanged.update(published_revision=base.revision):
            base.published_revision = base.revision


def save_settings(base: KnowledgeBase, settings: Settings, user: User | None, summary: str, before: Content) -> bool:
    """As `save_draft` for the settings alone, given the draft as `base` knows it. False if that has changed since."""
    paths = touched({SETTINGS: plain(load_settings(base))}, {SETTINGS: plain(settings)})
    with transaction.atomic():
        if not KnowledgeBase.objects.select_for_update().filter(pk=base.pk, revision=base.revision).exists():
            return False
        replace_draft(base, settings, None, user, summary, before, paths)
    return True


def edit_draft(
    base: KnowledgeBase,
    user: User | None,
    change: Callable[[Excerpt], str],
    tables: Collection[str] | None = None,
    among: Q | None = None,
    *,
    undoable: bool = False,
) -> str:
    """Apply a change, which returns its line for the history (none if it did nothing), and write the rows it altered.

    The change may alter only the tables that are named, or any if none is. With `among` it sees only those rows,
    may not add, remove or move any, and may alter a diagnosis's states only if all diagnoses are among them. It runs
    outside the transaction, and runs again if someone else wrote meanwhile, so that neither edit is lost.
    """
    for _attempt in range(ATTEMPTS):
        base.refresh_from_db(fields=["revision"])
        document, rows = _loaded(base, tables, among)
        before = content_of(document if isinstance(document, Document) else load_draft(base)) if undoable else None
        old = {SETTINGS: plain(document.settings)} | {row.key: row_content(row) for row in rows}
        with keys_kept(document):
            summary = change(document)
        if not summary:
            return ""
        positions = [row.position for row in rows] if among else range(len(document.variables))
        new_rows = [row_of(*each) for each in zip(document.variables, positions, strict=True)]
        paths = touched(old, {SETTINGS: plain(document.settings)} | _contents(new_rows, rows))
        with transaction.atomic():
            if KnowledgeBase.objects.select_for_update().filter(pk=base.pk, revision=base.revision).exists():
                note_change(base, user, summary, before, paths)
                _write_settings(base, document.settings)
                _write_differences(base, rows, new_rows)
                drop_outdated_in_draft(base, paths)
                return summary
    raise InputError(_("Others are changing the draft at this moment. Try again."))


def _contents(rows: list[DraftVariable], stored: list[DraftVariable]) -> dict[str, Any]:
    """A table that was not read is given as it was then, since it is not written either."""
    unread = {row.key: {"table": {"kind": row.kind}} for row in stored if "table" in row.get_deferred_fields()}
    return {row.key: row_content(row) | unread.get(row.key, {}) for row in rows}


def _write_differences(base: KnowledgeBase, old_rows: list[DraftVariable], new_rows: list[DraftVariable]) -> None:
    old = {row.key: row for row in old_rows}
    added, moved = [], []
    for row in new_rows:
        if (stored := old.pop(row.key, None)) is None:
            row.base = base
            added.append(row)
            continue
        columns = COLUMNS if "table" in stored.get_deferred_fields() else COLUMNS + TABLE_COLUMNS
        changed = {name: getattr(row, name) for name in columns if getattr(row, name) != getattr(stored, name)}
        if list(changed) == ["position"]:
            moved.append((stored.pk, row.position - stored.position))
        elif changed:
            DraftVariable.objects.filter(pk=stored.pk).update(**changed)
    for shift in {shift for _pk, shift in moved}:
        shifted = [pk for pk, each in moved if each == shift]
        DraftVariable.objects.filter(pk__in=shifted).update(position=F("position") + shift)
    base.variables.filter(key__in=list(old)).delete()
    DraftVariable.objects.bulk_create(added, batch_size=ROWS_AT_ONCE)


def write_variable(base: KnowledgeBase, variable: Variable) -> None:
    """Write one row, inside a transaction that holds the base's lock."""
    row = row_of(variable, 0)
    base.variables.filter(key=row.key).update(**{name: getattr(row, name) for name in ["details", *TABLE_COLUMNS]})


@transaction.atomic
def replace_draft(
    base: KnowledgeBase,
    settings: Settings,
    rows: list[DraftVariable] | None,
    user: User | None,
    summary: str,
    before: Content | None = None,
    paths: Sequence[Path] = (),
) -> None:
    """The write alone: making the rows is slow for a large base, and must not hold the database.

    Without `rows`, the variables stay.
    """
    if settings.fit_threshold and not before:  # a whole new draft, to which its threshold belongs
        paths = [*paths, THRESHOLD]
    note_change(base, user, summary, before, paths)
    if rows is None:
        _write_settings(base, settings)
    else:
        write_draft(base, settings, rows)


def write_draft(base: KnowledgeBase, settings: Settings, rows: list[DraftVariable]) -> None:
    _write_settings(base, settings)
    Draft.objects.filter(base=base).update(format=FORMAT)
    base.variables.all().delete()
    for row in rows:
        row.base = base
    DraftVariable.objects.bulk_create(rows, batch_size=ROWS_AT_ONCE)


def _write_settings(base: KnowledgeBase, settings: Settings) -> None:
    base.name = settings.name or base.name
    base.save(update_fields=["name"])
    Draft.objects.update_or_create(base=base, defaults={"settings": plain(settings)})


def note_change(
    base: KnowledgeBase, user: User | None, summary: str, before: Content | None = None, paths: Sequence[Path] = ()
) -> None:
    """Every write to a draft starts here, inside its transaction. The update also locks the base's row."""
    KnowledgeBase.objects.filter(pk=base.pk).update(revision=F("revision") + 1)
    base.refresh_from_db(fields=["revision"])
    if before:
        Content.objects.bulk_create([before], ignore_conflicts=True)
    record(base, user, summary, before, paths)


def record(
    base: KnowledgeBase, user: User | None, line: str, before: Content | None = None, paths: Sequence[Path] = ()
) -> None:
    """Add a line to the history: a `history.action`, or a person's own words."""
    Change.objects.create(base=base, user=user, before=before, touched=list(paths), **columns_of(line, "summary"))


def content_of(document: Document) -> Content:
    text = document.frozen()
    return Content(digest=(digest := content_hash(text)), current_digest=digest, text=text)


def same_document(one: str | None, other: str | None) -> bool:
    """Whether the contents with these digests hold one document, though perhaps in two formats."""
    alike = Content.objects.filter(digest=other).values("current_digest")
    return Content.objects.filter(digest=one, current_digest__in=alike).exists()


def has_unpublished_edits(base: KnowledgeBase) -> bool:
    return base.revision != base.published_revision


def draft_rows(document: Document) -> list[DraftVariable]:
    return [row_of(variable, position) for position, variable in enumerate(document.variables)]


def row_of(variable: Variable, position: int) -> DraftVariable:
    details = plain(variable)
    for column in ("key", "role", "label"):
        details.pop(column, None)
    table = details.pop("table", {})
    row = DraftVariable(key=variable.key, position=position, role=variable.role, label=variable.label, details=details)
    row.table, row.kind, row.size = table, variable.table.kind, len(variable.table.cells)
    listed = sorted({row_parts(key)[0] for key in variable.table.cells}) if row.kind == "sparse" else []
    row.links = "\n".join(["", *variable.parents, *listed, ""])
    return row


def variable_of(row: DraftVariable) -> Variable:
    return Variable.model_validate(row_content(row))


def row_content(row: DraftVariable) -> dict[str, Any]:
    """A row whose table was deferred gives an empty table of the right kind."""
    table = {"kind": row.kind} if "table" in row.get_deferred_fields() else row.table
    return row.details | {"key": row.key, "role": row.role, "label": row.label, "table": table}
