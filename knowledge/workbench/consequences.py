"""What would go if a document took the place of a base's draft, worked out from the difference between the two."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from django.contrib.auth.models import User
from pydantic import BaseModel

from engine.messages import message as _
from knowledge import drafts
from knowledge.authorship import differing, edits_at, parts_of
from knowledge.core.cells import is_blank
from knowledge.core.document import STAGE, Category, Document, State, Variable
from knowledge.core.kinds import kind_of
from knowledge.core.languages import english_name
from knowledge.core.ranges import range_in
from knowledge.core.translations import translatable_parts
from knowledge.history import listed
from knowledge.models import KnowledgeBase
from knowledge.workbench.broader import inheriting
from knowledge.workbench.diff import Difference, difference
from knowledge.workbench.reports import Worded

MOST_EDITS = 20
MOST_COMPARED = 500  # things whose wording is looked for in all of the new document's


class OthersEdit(BaseModel):
    who: str
    what: Worded
    at: datetime


class Consequences(BaseModel):
    """Show it with `workbench/consequences.html`, and then write with `over=revision`."""

    revision: int  # of the draft that was compared
    difference: Difference
    losses: list[Worded] = []  # what the lines of the difference do not make plain
    others: list[OthersEdit] = []  # other people's edits that would be replaced, newest first
    more_others: int = 0


def consequences(base: KnowledgeBase, new: Document, user: User | None, draft: Document | None = None) -> Consequences:
    """A caller that has loaded the `draft`, at `base.revision`, passes it. Slow for a large base."""
    if draft is None:
        base.refresh_from_db(fields=["revision"])
        draft = drafts.load_draft(base)
    edits = edits_at(base, differing(parts_of(draft), parts_of(new)))
    others = [
        OthersEdit(who=edit.user.get_username(), what=edit.summary or edit.worded(), at=edit.at)
        for edit in edits
        if edit.user and edit.user != user
    ]
    return Consequences(
        revision=base.revision,
        difference=difference(draft, new),
        losses=[
            *_answers_lost(draft, new),
            *_wording_lost(draft, new),
            *_translations_lost(draft, new),
            *_follow_ups(draft, new),
            *_narrower_lost(draft, new),
            *_pictures(draft, new),
            *_cases(base, draft, new),
        ],
        others=others[:MOST_EDITS],
        more_others=max(len(others) - MOST_EDITS, 0),
    )


def _filled(variable: Variable) -> int:
    table = variable.table
    return sum(not is_blank(cell) for cell in (*table.cells.values(), table.background, table.explained))


def _answers_lost(old: Document, new: Document) -> Iterator[str]:
    before, after = old.by_key(), new.by_key()
    # What is merged or split lives on in another shape.
    kept = {*after, *(key for each in new.variables for state in each.states for key in state.parts)}
    kept |= {old.sole_diagnosis.key} if old.sole_diagnosis and new.several else set()
    kept.add(STAGE)  # its cells say only which diagnosis has which stage
    if gone := [each for each in old.variables if each.key not in kept and _filled(each)]:
        names, count = listed(each.name for each in gone), sum(map(_filled, gone))
        yield _("The frequencies given for {names} go ({count:,} in all).", names=names, count=count)
    blanker = [
        each.name
        for key, each in after.items()
        if key in before
        and _filled(each) < _filled(before[key])
        and kind_of(each).blanks(after)[0] > kind_of(before[key]).blanks(before)[0]
    ]
    if blanker:
        yield _("Some frequencies of {} become blank, which counts as not known.", listed(blanker))


def _wording_lost(old: Document, new: Document) -> Iterator[str]:
    """What was written about things that go, unless the new document says it somewhere else."""
    kept, said = (
        {key for key, _owner in _owners(new)},
        "\n".join(t for _key, each in _owners(new) for t in _texts(each)),
    )
    gone = [each for key, each in _owners(old) if key not in kept]
    if worded := [each.name for each in gone[:MOST_COMPARED] if any(text not in said for text in _texts(each))]:
        yield _("The question, description, advice or synonyms written for {} go.", listed(worded))
    if numeric := [each.name for each in gone if isinstance(each, Variable) and each.numeric]:
        yield _("People can no longer type a number for {}.", listed(numeric))


def _translations_lost(old: Document, new: Document) -> Iterator[str]:
    """Of what stays. The translations of what goes go with it, as its own words do."""
    kept = dict(translatable_parts(new)) if old.settings.languages else {}
    lost: Counter[str] = Counter()
    for place, part in translatable_parts(old) if kept else ():
        for language, texts in part.translations.items() if place in kept else ():
            lost[language] += len(texts.keys() - kept[place].translations.get(language, {}).keys())
    for language, count in (+lost).items():
        yield _("Translations into {} that go: {:,}.", english_name(language), count)


def _owners(document: Document) -> Iterator[tuple[tuple[str, ...], Variable | State | Category]]:
    yield from ((("", category.key), category) for category in document.settings.categories)
    for variable in document.variables:
        yield (variable.key,), variable
        yield from (((variable.key, state.key), state) for state in variable.states)


def _texts(owner: Variable | State | Category) -> list[str]:
    return [owner.question if isinstance(owner, Variable) else owner.advice, owner.help, *owner.synonyms]


def _follow_ups(old: Document, new: Document) -> Iterator[str]:
    before, freed, closed = old.by_key(), [], []
    for each in new.variables:
        if each.key in before and (was := before[each.key].ask_if):
            if not each.ask_if:
                freed.append(each.name)
            elif was.values and not each.ask_if.values:
                closed.append(each.name)
    if freed:
        yield _(
            "No longer a follow-up, and so asked of every case: {}. "
            "The frequencies were given only for the cases in which it was asked, so look at them again.",
            listed(freed),
        )
    if closed:
        yield _("No answer will lead to {} any more. Choose another before you publish.", listed(closed))


def _narrower_lost(old: Document, new: Document) -> Iterator[str]:
    before, after = inheriting(old), inheriting(new)
    if blank := [each.name for each in new.variables if each.key in before - after and not _filled(each)]:
        yield _("Nothing will be a kind of {} any more, so it needs frequencies of its own.", listed(blank))


def _pictures(old: Document, new: Document) -> Iterator[str]:
    if gone := {each.digest for each in old.pictures()} - {each.digest for each in new.pictures()}:
        yield _("Pictures that are no longer shown: {:,}.", len(gone))


def _cases(base: KnowledgeBase, old: Document, new: Document) -> Iterator[str]:
    measured = {each.key for each in new.variables if each.measured}  # their answers move to the new bins
    gone = {
        each
        for each in _answerable(old) - _answerable(new)
        if each[0] not in measured or not range_in(each[1], single=True)
    }
    cases = base.reference_cases.all() if gone else []
    hit = [
        case.name
        for case in cases
        if any((finding, value) in gone for finding, values in case.answers.items() for value in values)
    ]
    if hit:
        yield _("Reference cases that lose an answer: {}.", listed(hit))


def _answerable(document: Document) -> set[tuple[str, str]]:
    states = [(each.key, state) for each in document.variables if each.askable for state in each.states]
    return {answer for key, state in states for answer in [(key, state.key), *state.parts.items()]}
