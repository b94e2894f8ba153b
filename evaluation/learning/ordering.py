"""Words that have an order of their own, which the alphabet would spoil."""

from collections.abc import Collection

from knowledge.core.names import fold

# Each from least to most. Words for one step are joined by a slash.
SCALES = (
    "xxs xs s m l xl xxl xxxl",
    "l/lo m/med h/hi",
    "none/absent/no tiny/very_small small/little medium/mid/average large/big very_large/huge",
    "none/absent very_low low/reduced/decreased normal/medium/mid/moderate/average high/raised/elevated very_high",
    "none/absent/no/normal slight/minimal/trace mild/minor/light/weak moderate/medium marked/strong/heavy/major "
    "severe very_severe/critical",
    "never/none rarely/seldom sometimes/occasionally often/frequently usually/very_often always",
    "none one/single few some/several many all",
    "very_bad/very_poor bad/poor fair/average/ok good very_good excellent",
    "short/thin/narrow/shallow medium/normal long/tall/thick/wide/deep",
    "cold cool mild/normal warm hot",
    "early mid/middle late",
    "newborn infant/baby child/young teen/adolescent adult middle_aged elderly/senior/old",
    "i ii iii iv v vi vii viii ix x",
    "spring summer autumn/fall winter",
    "mon/monday tue/tuesday wed/wednesday thu/thursday fri/friday sat/saturday sun/sunday",
    "jan/january feb/february mar/march apr/april may jun/june jul/july aug/august sep/september oct/october "
    "nov/november dec/december",
)
_STEPS = [{fold(word): step for step, words in enumerate(each.split()) for word in words.split("/")} for each in SCALES]


def steps_of(words: Collection[str]) -> dict[str, int]:
    """The place of each word on the first scale that has them all; empty if none has."""
    scale = next((scale for scale in _STEPS if all(fold(word) in scale for word in words)), None)
    return {word: scale[fold(word)] for word in words} if scale else {}
