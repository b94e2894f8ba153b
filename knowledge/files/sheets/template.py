"""The template workbook: a small base whose rows are there to be overwritten."""

from knowledge.core.document import Scale

TEMPLATE = {
    "grid": [
        ["diagnosis", "stage", "prior", "spores", "spore colour", "texture", "width"],
        ["Blue mould", "early", "2", "sometimes", "white, (green)", "soft, (spongy)", "small"],
        ["Blue mould", "late", "2", "always", "green", "soft", "large, (small)"],
        ["Grey mould", "", "3", "60%", "grey=.7, white=.3", "firm, spongy, ((soft))", "small, large"],
    ],
    "findings": [
        ["finding", "question", "help", "values", "synonyms", "ask if", "group", "cost", "unit"],
        ["spores", "Is there a powdery growth?", "Look closely in good light.", "yes, no", "mould", "", "", "", ""],
        ["spore colour", "What colour is the growth?", "", "white, green, grey", "", "spores", "", "", ""],
        ["texture", "How does the rot feel?", "", "firm, spongy, soft", "", "", "inside", "2", ""],
        ["width", "How wide is the patch?", "", "small, large", "", "", "", "", "mm"],
    ],
    "values": [
        ["finding", "value", "label", "help", "synonyms", "from", "below"],
        ["texture", "soft", "Soft", "A spoon scoops it out.", "mushy", "", ""],
        ["width", "small", "Under 25 mm", "", "", "0", "25"],
        ["width", "large", "25 mm or more", "", "", "25", ""],
    ],
    "diagnoses": [
        ["diagnosis", "description", "advice", "synonyms", "urgent"],
        ["Blue mould", "A soft, watery rot that starts at a wound.", "Remove the fruit.", "Penicillium", "no"],
        ["Grey mould", "A firmer rot that spreads from fruit to fruit.", "Check its neighbours.", "Botrytis", "yes"],
    ],
    "groups": [["group", "late", "instruction"], ["inside", "yes", "Cut the fruit in half through the patch."]],
    "scale": [
        ["word", "value"],
        *([entry.word, f"{entry.value:g}"] for entry in Scale().words),
    ],
    "utilities": [
        ["class", "diagnoses", "stays put", "spreads"],
        ["stays put", "Blue mould", "0", "20"],
        ["spreads", "Grey mould", "150", "0"],
    ],
    "about": [
        ["setting", "value", "notes"],
        ["name", "My knowledge base", "Overwrite the rows of each sheet. Only the grid is needed."],
        ["description", "", "In the grid, write how often a finding is seen: a word of the scale, or a percentage."],
        ["subject", "fruit", "Or list its values: common, (less common), ((rare)). A blank cell means not known."],
        ["notice", "", "Shown with every result."],
        ["slip", "0.08", "How often people give a mistaken answer."],
        ["utility unit", "euros", "A loss is for having the row's class and being treated for the column's."],
    ],
}
