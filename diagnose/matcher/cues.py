"""What a cue or an unknown word does to a mention, on whichever side it stands."""

from diagnose.matcher.lexicon import Lexicon, is_yes_no, present_values
from diagnose.matcher.mentions import Mention
from diagnose.matcher.pieces import Piece
from diagnose.matcher.results import Reason

_DOUBTS: dict[str, Reason] = {
    "plan": "planned",
    "other": "uncertain",
    "hedge": "uncertain",
    "over": "over",
    "unknown": "context",
}


def cast(lexicon: Lexicon, mention: Mention, kind: str, *shown: Piece) -> None:
    """The past of a risk factor counts. Under "past history" so does all else, unless the base tells the two apart."""
    if kind in _DOUBTS:
        mention.doubt(_DOUBTS[kind], *shown)
        mention.ended |= kind == "over"
    elif mention.lasting or lexicon.is_history(mention.finding):
        return
    elif kind == "past" or (kind and lexicon.sets_history_apart):
        mention.doubt("over", *shown)


def is_telling(before: list[Piece], after: list[Piece]) -> bool:
    """Whether the person between these pieces is the source, as in "per mother" or "mother says", and not ill."""
    return any(piece.has({"source"}) for piece in before) or any(piece.has({"says", "deny"}) for piece in after)


def belongs(lexicon: Lexicon, mention: Mention, piece: Piece) -> bool:
    """Whether the base itself would use this word here. A value such as "soft" may stand by any of the base's words."""
    if piece.has({"colour"}) and mention.anchor.has({"subject"}):
        return True
    long = " " in mention.anchor.word and not mention.finding.numeric
    if piece.has({"topic"}) and (mention.answer or long):
        return True
    if long and piece.end <= mention.anchor.start and lexicon.language.is_shaped(piece.word, "adjective"):
        return True
    finding, stems = mention.finding, lexicon.language.key(piece.word.split())
    describes = piece.meaning.values or (piece.has({"colour"}) and lexicon.stems.issuperset(stems))
    if describes and not piece.findings and piece.end <= mention.anchor.start and is_yes_no(finding):
        return True  # "sunken spots"
    described = mention.answer and not present_values(finding) and not finding.numeric
    return lexicon.own_stems(finding.key).issuperset(stems) or bool(described and lexicon.stems.issuperset(stems))
