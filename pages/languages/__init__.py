"""The reader's languages. docs/languages.md says how they are chosen."""

from pages.languages.speaking import best_of, offer, speaking, wanted
from pages.languages.tags import direction_of, name_of

__all__ = ["best_of", "direction_of", "name_of", "offer", "speaking", "wanted"]
