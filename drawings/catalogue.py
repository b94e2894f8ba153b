"""Every picture of the apple example, under its file name: `finding-value`, a disease, or the cover."""

from dataclasses import replace

import numpy as np

from drawings import flesh, mould, skin
from drawings.canvas import Mark, bell, ramp, scatter
from drawings.flesh import Rot
from drawings.fruit import CALYX_END, GOLDEN, GREEN, RED, STALK_END, Dent, cut, radius, whole
from drawings.mould import cushions, fluff, pins
from drawings.plate import Drawing, Plate, alone, magnified, pair, three
from drawings.props import arrow, finger, former_outline, ruler
from drawings.skin import BLACK, CHEEK, COOKED, DARK, TAN, TARGET, Lesion, drops, halo, spots, spread, wound, wrinkles

MATT = ("#96622f", "#a8743a", "#96622f")
# The answers to one question share a colour, so that they differ only in what is asked. The questions do not, so that
# nobody takes one shade of brown to be what a rot must look like.
OLIVE = ("#6e5230", "#97763c", "#8c6c34")
ASHEN = ("#4c423c", "#6e5f54", "#745a42")
PATCH = Lesion(colours=TAN)
LARGE = Lesion(size=0.68, colours=("#96602c", "#a87236", "#8a5526"))
PALE = Lesion(size=0.68, colours=TAN)
SMALL = Lesion(size=0.28, colours=DARK)
MOST = Lesion((0.25, 0.25), 1.25, COOKED, ragged=0.06, fade=0.16, gloss=0.4)
WATERY = ("#b98438", "#c8984a", "#b8893f")


def kinds() -> dict[str, Drawing]:
    freckles = spots(spread(18), 0.05)
    wide, black = replace(PALE, at=(0.05, 0.1), size=0.8), replace(LARGE, colours=BLACK, ragged=0.07)
    dark, ringed = replace(wide, colours=ASHEN), replace(SMALL, size=0.34)
    pustules = cushions(mould.rings(wide.at, (0.12, 0.28, 0.44, 0.6), 0.1), 0.036, mould.SALMON, 0.6)
    powder = cushions(np.vstack([spread(8, 0.2, wide.at), spread(16, 0.55, wide.at)]), 0.085, mould.BLUE_GREEN)
    return {
        "rot-yes": three(whole(PALE, blush=RED), whole(black, blush=GREEN), cut(Rot(depth=0.75))),
        "rot-no": three(whole(blush=RED), whole(spots(spread(7), 0.045), blush=GREEN), cut()),
        "spot-yes": alone(whole(freckles)),
        "spot-no": alone(whole(PATCH)),
        "halo-yes": three(
            whole(halo(ringed, "#f7d843"), blush=RED),
            whole(halo(ringed, "#b47a38"), blush=GOLDEN),
            whole(halo(ringed, "#cf3a2e"), blush=GREEN),
        ),
        "halo-no": three(whole(ringed, blush=RED), whole(ringed, blush=GOLDEN), whole(ringed, blush=GREEN)),
        "mycelium_spore-yes": three(
            whole(wide, fluff(wide.at, 0.6, ("#ffffff", "#b9b8b2")), blush=RED),
            whole(dark, pustules, blush=GREEN),
            whole(wide, powder),
        ),
        "mycelium_spore-no": three(whole(wide, blush=RED), whole(dark, blush=GREEN), whole(wide)),
        "sclerotia-yes": magnified(whole(MOST, mould.sclerotia(spread(9, 0.36, CHEEK))), CHEEK),
        "sclerotia-no": magnified(whole(MOST), CHEEK),
    }


def origins() -> dict[str, Drawing]:
    places = [((-0.42, -0.08), 0.12), ((0.5, -0.25), 0.13), (CHEEK, 0.22)]
    from_pores = [mark for at, size in places for mark in (Lesion(at, size, MATT), skin.pore(at))]
    return {
        "lenticel-yes": magnified(whole(*from_pores), CHEEK, 1.7),
        "lenticel-no": magnified(whole(Lesion(size=0.26, colours=MATT, ragged=0.1), wound(size=0.07)), CHEEK, 1.7),
        "wound-yes": magnified(whole(PATCH, wound()), CHEEK, 1.7),
        "wound-no": magnified(whole(PATCH), CHEEK, 1.7),
        "calyx-yes": alone(whole(Lesion((0, 0.28), 0.6, MATT, ragged=0.04), tilt=CALYX_END)),
        "calyx-no": alone(whole(Lesion((0.55, -0.55), 0.4, MATT), tilt=CALYX_END)),
        "stalk-yes": alone(whole(Lesion((0, -0.44), 0.62, MATT, ragged=0.04), tilt=STALK_END)),
        "stalk-no": alone(whole(Lesion((0.45, 0.52), 0.4, MATT), tilt=STALK_END)),
        "core-yes": alone(cut(flesh.mouldy_core), (0.03, 0.04)),
        "core-no": alone(cut(Rot(depth=0.4)), (0.03, 0.04)),
    }


def patches() -> dict[str, Drawing]:
    def several(count: int, size: float, radius: float) -> Drawing:
        places = spread(count + 1, radius)[count < 5 :][:count].tolist()
        marks = (Lesion((x, y), size * (1 - 0.12 * (n % 3)), ASHEN, seed=n) for n, (x, y) in enumerate(places))
        return alone(whole(*marks, blush=GREEN))

    def sized(size: float) -> Drawing:
        half = size * (1 - size**2 / 4.4) ** 0.5
        return alone(whole(Lesion((0, 0.1), size, LARGE.colours), ruler(-half, half), blush=GOLDEN), (0, -0.05), 0.75)

    sizes = {"XS": 0.06, "S": 0.18, "M": 0.38, "L": 0.68, "XL": 1.12}
    return {
        "number_lesions-one": alone(whole(Lesion(size=0.32, colours=ASHEN), blush=GREEN)),
        "number_lesions-few": several(3, 0.27, 0.62),
        "number_lesions-multiple": several(10, 0.15, 0.76),
        "lesion_form-circular": alone(whole(Lesion(colours=OLIVE, ragged=0.02), blush=GOLDEN)),
        "lesion_form-irregular": alone(whole(Lesion(colours=OLIVE, ragged=0.2, seed=3), blush=GOLDEN)),
        "lesion_margin-sharp": alone(whole(Lesion(colours=MATT, fade=0.008), blush=GREEN)),
        "lesion_margin-indistinct": alone(whole(Lesion(colours=MATT, fade=0.6, ragged=0.05), blush=GREEN)),
        **{f"lesion_size-{name}": sized(size) for name, size in sizes.items()},
    }


def profiles() -> dict[str, Drawing]:
    side = Lesion((1.03, 0), 0.85, MATT)

    def profile(dent: Dent | None, *marks: Mark) -> Drawing:
        return alone(whole(side, *marks, former_outline, dent=dent), (-0.1, 0.04))

    def flattened(y: np.ndarray) -> np.ndarray:
        return np.maximum(np.sqrt(np.maximum(float(radius(np.pi / 2)) ** 2 - y * y, 0)) - 0.8, 0)

    def caved(y: np.ndarray) -> np.ndarray:
        return ramp(abs(y), 0.7, 0.25) * (0.56 + 0.05 * np.sin(19 * y))

    return {
        "lesion_area-plane": profile(None),
        "lesion_area-flat": profile(flattened),
        "lesion_area-sunken": profile(lambda y: 0.33 * ramp(abs(y), 0.66, 0)),
        "lesion_area-collapsed": profile(caved, wrinkles(side, 0.03, 0.13), drops([(0.62, 0.78)])),
    }


def surfaces() -> dict[str, Drawing]:
    def close(*marks: Mark) -> Drawing:
        return alone(whole(*marks), (0, 0.07), 0.83)

    dry, wet = replace(PALE, colours=MATT, gloss=0, sunk=0.08), replace(PALE, colours=WATERY)
    baked = replace(MOST, size=1.75, gloss=0.55)
    return {
        "lesion_appearance-dry": close(dry, skin.leathery(dry)),
        "lesion_appearance-watery": close(wet, skin.wet(wet), drops([(-0.1, 0.5), (0.25, 0.82), (0.42, 0.3)])),
        "lesion_appearance-baked": close(baked, wrinkles(baked, 0.012, 0.26)),
        "lesion_surface-unwrinkled": close(replace(PALE, gloss=0.5)),
        "lesion_surface-slightly_wrinkled": close(PALE, wrinkles(PALE, 0.007, 0.085)),
        "lesion_surface-wrinkled": close(replace(PALE, sunk=0.08), wrinkles(PALE, 0.024, 0.1)),
        "lesion_surface-corky": close(replace(LARGE, ragged=0.05), skin.cork(replace(LARGE, ragged=0.05))),
        "lesion_crack-uncracked": close(LARGE),
        "lesion_crack-cracked": close(LARGE, skin.cracks(length=0.56)),
        "lesion_crack-parchment": close(LARGE, skin.parchment(LARGE)),
    }


def colours() -> dict[str, Drawing]:
    def ringed(colour: str, blush: float) -> Drawing:
        return alone(whole(halo(SMALL, colour), blush=blush))

    def growing(*marks: Mark, lesion: Lesion = LARGE) -> Drawing:
        return magnified(whole(lesion, *marks), CHEEK, 1.15)

    ashen = replace(LARGE, colours=ASHEN)
    tufts = np.vstack([spread(16, 0.2, CHEEK), spread(24, 0.42, CHEEK)])
    return {
        "halo_colour-yellow": ringed("#f7d843", RED),
        "halo_colour-brown": ringed("#b47a38", GOLDEN),
        "halo_colour-light_green": ringed("#b2d977", RED),
        "halo_colour-red": ringed("#cf3a2e", GOLDEN),
        "spore_colour-white": growing(fluff(CHEEK, 0.38, mould.WHITE)),
        "spore_colour-grey": growing(fluff(CHEEK, 0.38, mould.GREY)),
        "spore_colour-dark_grey": growing(fluff(CHEEK, 0.38, mould.DARK_GREY), lesion=PALE),
        "spore_colour-peppered": growing(pins(CHEEK, 0.4)),
        "spore_colour-salmon_pink": growing(cushions(spread(60, 0.42, CHEEK), 0.036, mould.SALMON, 0.6), lesion=ashen),
        "spore_colour-brown": growing(fluff(CHEEK, 0.38, mould.BROWN), lesion=replace(LARGE, colours=DARK)),
        "spore_colour-green-blue": growing(cushions(tufts, 0.056, mould.BLUE_GREEN), lesion=PALE),
    }


def growths() -> dict[str, Drawing]:
    def white(places: np.ndarray, size: float) -> Mark:
        return cushions(places, size, mould.WHITE)

    in_wound = spread(9, 0.13, (CHEEK[0] + 0.1, CHEEK[1] - 0.12))
    clumps = np.vstack([scatter(CHEEK, 0.54, 22, 5), scatter((-0.08, 0), 0.16, 16), scatter((0.3, 0.38), 0.1, 8)])
    along_cracks = np.vstack(skin.crack_paths(length=0.56)).repeat(2, 0) + scatter((0, 0), 0.05, 60, 1)
    return {
        "spore_distribution-concentric": alone(
            whole(LARGE, white(mould.rings(CHEEK, (0.13, 0.31, 0.49), 0.075), 0.034))
        ),
        "spore_distribution-random": alone(whole(LARGE, white(clumps, 0.045))),
        "spore_origin-wound": alone(whole(LARGE, wound(size=0.3), white(in_wound, 0.07))),
        "spore_origin-lenticels": alone(whole(LARGE, white(spread(26, 0.56, CHEEK), 0.032))),
        "spore_origin-cracks": alone(whole(LARGE, skin.cracks(length=0.6), white(along_cracks[::3], 0.032))),
    }


def insides() -> dict[str, Drawing]:
    def face(*marks: Mark) -> Drawing:
        return alone(cut(*marks), (0.03, 0.04))

    def close(*marks: Mark) -> Drawing:
        return alone(cut(*marks), (-0.5, 0), 1.25)

    dry, moist, juicy = Rot(colours=MATT, depth=0.7), Rot(colours=COOKED, depth=0.7), Rot(colours=WATERY, depth=0.7)
    clear = Rot(colours=("#a9853e", "#b8994c", "#b5a058"), depth=0.8, fade=0.1, opacity=0.8)
    return {
        "rot_shape-rounded": face(Rot(colours=TAN)),
        "rot_shape-conical": face(Rot("conical", 0.8, TAN)),
        "rot_shape-irregular": face(Rot("irregular", 0.66, TAN)),
        "rot_margin-sharp": close(Rot(colours=COOKED, fade=0.006)),
        "rot_margin-indistinct": close(Rot(colours=COOKED, fade=0.5)),
        "rot_texture_dry-dry": close(dry, flesh.porous(dry, 0.05), flesh.crumbly(dry)),
        "rot_texture_dry-moist": close(moist, flesh.sheen(moist, 0.5, 0.06)),
        "rot_texture_dry-juicy": close(
            juicy, flesh.sheen(juicy, 1, 0.2), drops([(0.55, 0.3), (0.8, 0.12), (0.72, 0.62), (1.02, 0.64)])
        ),
        "rot_texture_opaque-opaque": close(Rot(colours=TAN, depth=0.8)),
        "rot_texture_opaque-glassy": close(clear, flesh.glassy(clear)),
    }


def pressures() -> dict[str, Drawing]:
    def pressed(depth: float, width: float, *marks: Mark) -> Drawing:
        return alone(cut(*marks, dent=lambda y: depth * bell(y, width)), (-0.72, -0.04), 0.86)

    rot, mush = Rot(colours=MATT, depth=0.7), Rot(colours=WATERY, depth=0.7)
    push, back = arrow((1.65, -0.42), (1.2, -0.42)), arrow((1.2, -0.66), (1.65, -0.66))
    return {
        "rot_texture_pressure-firm": pressed(0, 1, rot, finger(0.98), push),
        "rot_texture_pressure-spongy": pressed(0.2, 0.36, rot, flesh.porous(rot), finger(0.78), push, back),
        "rot_texture_pressure-soft": pressed(
            0.42,
            0.2,
            mush,
            flesh.sheen(mush, 1, 0.16),
            finger(0.53),
            drops([(0.9, 0.48), (1.03, 0.85), (0.7, 0.42)]),
            push,
        ),
    }


def diseases() -> dict[str, Drawing]:
    black = Lesion(size=0.5, colours=BLACK, ragged=0.08, sunk=0.12, gloss=0.08)
    bitter = Lesion(size=0.6, colours=DARK, sunk=0.16, rings=0.05)
    target = Lesion(size=0.44, colours=TARGET, sunk=0.06, rings=0.05)
    soaked = replace(MOST, size=1.0, colours=WATERY, fade=0.03)
    blue = replace(PALE, gloss=0.55, sunk=0.04)
    streaked, mush, bowl = Rot(depth=0.5, colours=BLACK), Rot("rounded", 1.0, WATERY), Rot(colours=WATERY)
    blue_mould = whole(
        blue, cushions(np.vstack([spread(12, 0.14, CHEEK), spread(26, 0.42, CHEEK)]), 0.047, mould.BLUE_GREEN)
    )
    bitter_rot = whole(bitter, cushions(mould.rings(CHEEK, (0.09, 0.2, 0.31, 0.42), 0.062), 0.021, mould.SALMON, 0.6))

    def cover(plate: Plate) -> None:
        # The home page crops the cover to a wide band.
        plate.place(whole(blush=RED), (0.02, -0.08), 0.38)
        plate.place(blue_mould, (-0.54, 0.1), 0.4)
        plate.place(cut(Rot("conical", 0.8)), (0.56, 0.13), 0.37)

    return {
        "cover": cover,
        "alternaria-rot": pair(whole(black, fluff(CHEEK, 0.2, mould.DARK_GREY)), cut(streaked, flesh.porous(streaked))),
        "alternaria-spot": pair(
            whole(spots(spread(17), 0.045, "#cf3a2e"), blush=GOLDEN), cut(Rot(depth=0.11, colours=BLACK))
        ),
        "bitter-rot": pair(bitter_rot, cut(Rot("conical", 0.8))),
        "grey-mould": pair(
            whole(MOST, fluff((0.1, 0.05), 0.5, mould.GREY)), cut(Rot(depth=1.0, colours=COOKED, fade=0.35))
        ),
        "mucor-rot": pair(
            whole(soaked, skin.wet(soaked), pins((0.1, 0.0), 0.4), drops([(-0.25, 0.7), (0.1, 0.92)])),
            cut(mush, flesh.sheen(mush, 1, 0.2), drops([(0.7, 0.8)])),
        ),
        "bulls-eye-rot": pair(
            whole(
                target, Lesion((-0.55, -0.15), 0.2, TARGET), cushions(spread(14, 0.2, CHEEK), 0.018, mould.WHITE, 0.4)
            ),
            cut(Rot(depth=0.48, colours=MATT)),
        ),
        "blue-mould": pair(blue_mould, cut(bowl, flesh.sheen(bowl, 0.7, 0.14))),
    }


def catalogue() -> dict[str, Drawing]:
    parts = (kinds, origins, patches, profiles, surfaces, colours, growths, insides, pressures, diseases)
    return {name: drawing for part in parts for name, drawing in part().items()}
