"""What the columns of a text file mean, by the words in its header."""

import re

COLUMNS = "frame, id, left, top, width, height, score"
_CENTRE = "(cent(er|re)|mid|c)"
# Of a heading's letters and digits, without words for the box itself. Earlier ones go first.
_MEANINGS = {
    "frame": "(frame|image|img)(id|no|nr|num|number|index|idx)?",
    "id": "(track|tracker|object|obj|target|person|instance)?(id|identity)(no|number)?|track",
    "left": "(top|tl)?left(x)?|x(1|0|min|tl|left|topleft)|(min|tl)x",
    "top": "top(left)?y?|y(1|0|min|tl|top|topleft)|(min|tl)y",
    "centre x": f"x{_CENTRE}|{_CENTRE}x",
    "centre y": f"y{_CENTRE}|{_CENTRE}y",
    "x": "x",
    "y": "y",
    "width": "w|width",
    "height": "h|height",
    "right": "right|x(2|max|br|right)|(max|br)x",
    "bottom": "bottom|y(2|max|br|bottom)|(max|br)y",
    "score": "(det|detection)?(conf|confidence|score|prob|probability)(score)?"
    "|notignored|flag|active|mark|consider(ed)?",
    "class": "(object)?(class|cls|category|label|type)(id|name)?",
}
_FILLERS = r"bounding|bbox|box|^bb|pixels|px$|coordinate"


def meaning(heading: str) -> str | None:
    word = re.sub(_FILLERS, "", re.sub("[^a-z0-9]", "", heading.lower()))
    return next((name for name, words in _MEANINGS.items() if re.fullmatch(words, word)), None)


def is_header(cells: list[str]) -> bool:
    return len(cells) >= 5 and len(set(map(meaning, cells)) - {None}) >= 3


def places(cells: list[str]) -> dict[str, int]:
    """The column of each meaning that is used. A ValueError says why the header cannot be read."""
    meanings = list(map(meaning, cells))
    # The first counts: MOT15 has a world x and y after the box's.
    found = {name: meanings.index(name) for name in _MEANINGS if name in meanings}
    for corner, plain, centre, size, end in (
        ("left", "x", "centre x", "width", "right"),
        ("top", "y", "centre y", "height", "bottom"),
    ):
        if (place := found.pop(plain, None)) is not None and not {corner, centre} & found.keys():
            found[corner] = place
        if not (
            {corner, end} <= found.keys() or ({corner, centre} & found.keys() and size in found)
        ):
            raise ValueError(
                f"the header has no {corner} and {size}; the columns must be {COLUMNS}"
            )
    if "frame" not in found:
        raise ValueError(f"the header has no frame; the columns must be {COLUMNS}")
    for name, usual in (("id", 1), ("score", 6)):
        if name not in found and meanings[usual : usual + 1] == [None]:
            raise ValueError(f"is {cells[usual]!r} the {name}? Name it so, or take the column out")
    return found
