"""Records as a hierarchy of findings completes them, so that listing what is implied changes nothing."""

from dataclasses import replace

import numpy as np

from engine.arrays import UNANSWERED
from engine.learning import Column, Records
from engine.model import CodedFollowUps, FollowUps
from knowledge.core.compiled import Compiled


def completed(model: Compiled, records: Records) -> Records:
    """With yes above each yes, and no below each no.

    A broader finding that is known only through narrower ones would seem always present, since it takes one to affirm
    it and all of them to deny it. So unless some record speaks of it for its own sake, it goes on taking from them.
    """
    if not (keys := list(model.follow_ups.terms)):
        return records
    rule = CodedFollowUps(FollowUps({}, model.follow_ups.terms), model.network, keys)
    blank = np.full(len(records), UNANSWERED)
    given = [records.columns.get(key) or Column.plain(blank, len(model.network[key].states)) for key in keys]
    codes = rule.completed_codes(np.column_stack([column.codes for column in given]))
    columns = dict(records.columns)
    for place, key in enumerate(keys):
        own, narrower = codes[:, place], rule.hierarchy.children.get(place, ())
        repeats = np.any([np.isin(codes[:, each], rule.terms[each].present) for each in narrower], axis=0)
        if ((own != UNANSWERED) & ~repeats).any():
            columns[key] = replace(given[place], codes=own)
        elif narrower:
            columns.pop(key, None)
    return replace(records, columns=columns)
