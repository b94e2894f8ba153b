import numpy as np
import pytest
from PIL import Image

from drawings.__main__ import FOLDER, SIZE, pictures, render
from drawings.catalogue import catalogue


def test_the_shipped_pictures_are_the_catalogue():
    assert {path.name for path in FOLDER.iterdir()} == {f"{name}.webp" for name in catalogue()}


def test_the_pictures_are_square_and_light():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 1_300_000
    for _drawing, path in pictures().values():
        with Image.open(path) as image:
            assert image.size == (SIZE, SIZE)


@pytest.mark.parametrize("name", ["blue-mould", "wound-yes", "rot_texture_pressure-soft", "cover-soybean"])
def test_the_program_still_draws_what_was_shipped(name):
    drawing, path = pictures()[name]
    with Image.open(path) as shipped:
        expected = np.asarray(shipped.resize((160, 160), Image.Resampling.LANCZOS), float)
    assert abs(np.asarray(render(drawing, 160)) - expected).mean() < 3
