"""python -m drawings [PATTERN ...] [--proof FILE]"""

import argparse
from fnmatch import fnmatch
from pathlib import Path

from PIL import Image

from drawings.catalogue import catalogue
from drawings.covers import clinic, liver, soybean
from drawings.plate import Drawing, Plate

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "knowledge" / "examples" / "apple" / "pictures"
SIZE, PROOF_SIZE, PROOF_COLUMNS = 640, 200, 7
QUALITY = 72  # keeps the apple guide small enough to carry on a phone


def pictures() -> dict[str, tuple[Drawing, Path]]:
    """Every drawing by its name, with the file that it ships in."""
    return {name: (drawing, FOLDER / f"{name}.webp") for name, drawing in catalogue().items()} | {
        "cover-liver": (liver, ROOT / "knowledge/examples/liver.webp"),
        "cover-soybean": (soybean, ROOT / "evaluation/learning/soybean/cover.webp"),
        "cover-clinic": (clinic, ROOT / "surveillance/clinic/cover.webp"),
    }


def render(drawing: Drawing, size: int) -> Image.Image:
    # Drawn larger and then reduced, which smooths the outlines.
    plate = Plate(size * 3 // 2)
    drawing(plate)
    return plate.image().resize((size, size), Image.Resampling.LANCZOS)


def proof(drawings: list[Drawing]) -> Image.Image:
    """A contact sheet at about the size of a card on a phone."""
    rows = -(-len(drawings) // PROOF_COLUMNS)
    sheet = Image.new("RGB", (PROOF_COLUMNS * PROOF_SIZE, rows * PROOF_SIZE), "white")
    for position, drawing in enumerate(drawings):
        row, column = divmod(position, PROOF_COLUMNS)
        sheet.paste(render(drawing, PROOF_SIZE), (column * PROOF_SIZE, row * PROOF_SIZE))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw the pictures of the examples.")
    parser.add_argument("patterns", nargs="*", default=["*"], help="which pictures, such as 'halo*' (default: all)")
    parser.add_argument("--proof", type=Path, help="write one contact sheet here, and leave the pictures alone")
    options = parser.parse_args()
    chosen = [each for name, each in pictures().items() if any(fnmatch(name, p) for p in options.patterns)]
    if not chosen:
        parser.error("no picture has such a name")
    if options.proof:
        proof([drawing for drawing, _file in chosen]).save(options.proof)
        return
    for drawing, file in chosen:
        render(drawing, SIZE).save(file, quality=QUALITY, method=6)


if __name__ == "__main__":
    main()
