"""A detector's class names, and the user's choice among them."""

import ast
from collections.abc import Sequence
from difflib import get_close_matches

from hat_tracker_ros.config import ALL_CLASSES
from hat_tracker_ros.errors import InputError

COCO = (  # noqa: SIM905
    "person,bicycle,car,motorcycle,airplane,bus,train,truck,boat,traffic light,fire hydrant,"
    "stop sign,parking meter,bench,bird,cat,dog,horse,sheep,cow,elephant,bear,zebra,giraffe,"
    "backpack,umbrella,handbag,tie,suitcase,frisbee,skis,snowboard,sports ball,kite,baseball bat,"
    "baseball glove,skateboard,surfboard,tennis racket,bottle,wine glass,cup,fork,knife,spoon,bowl,"
    "banana,apple,sandwich,orange,broccoli,carrot,hot dog,pizza,donut,cake,chair,couch,"
    "potted plant,bed,dining table,toilet,tv,laptop,mouse,remote,keyboard,cell phone,microwave,"
    "oven,toaster,sink,refrigerator,book,clock,vase,scissors,teddy bear,hair drier,toothbrush"
).split(",")
# Detectors give one object these labels in turn, or two of them at once.
CONFUSABLE = (("car", "truck", "bus"), ("bicycle", "motorcycle"), ("backpack", "handbag"))
# Checkpoints and labels spell some of COCO's names otherwise.
_SPELLINGS = {
    "aeroplane": "airplane",
    "diningtable": "dining table",
    "motorbike": "motorcycle",
    "pedestrian": "person",
    "pottedplant": "potted plant",
    "sofa": "couch",
    "tvmonitor": "tv",
}
_MAY_BE_PEOPLE = ("", "person", "people", "human", "man", "woman", "child", "worker", "player")


def listed_names(metadata: dict[str, str]) -> list[str]:
    """The model's `names` entry: a list, or a dict by class number. Empty if it has none."""
    try:
        names = ast.literal_eval(metadata.get("names", "[]"))
        return [str(names[index]) for index in range(len(names))]
    except (ValueError, SyntaxError, TypeError, LookupError) as error:
        raise InputError("detector.model: its `names` are no list of its classes") from error


def class_names(metadata: dict[str, str], count: int) -> list[str]:
    """Names from the model's `names` entry; else COCO's for 80 classes; else their numbers."""
    names = listed_names(metadata)
    if not names:
        return list(COCO) if count == len(COCO) else [str(index) for index in range(count)]
    if len(names) < count:
        raise InputError(f"detector.model: its `names` do not list its {count} classes")
    return names[:count]


def chosen_class_ids(wanted: tuple[str, ...], names: list[str]) -> list[int]:
    if ALL_CLASSES in wanted:
        return list(range(len(names)))
    known, chosen = [_plain(name) for name in names], [_plain(name) for name in wanted]
    for name in chosen:
        if name not in known:
            guesses = get_close_matches(name, known, n=1, cutoff=0.4)
            hint = f"did you mean {guesses[0]}?" if guesses else f"it has {', '.join(names)}"
            raise InputError(f"detector.classes: the model has no class {name!r}; {hint}")
    return [index for index, name in enumerate(known) if name in chosen]


def is_wanted(name: str, wanted: Sequence[str]) -> bool:
    return ALL_CLASSES in wanted or _plain(name) in map(_plain, wanted)


def _plain(name: str) -> str:
    plain = name.strip().lower().replace("_", " ")
    return _SPELLINGS.get(plain, plain)


def confusable_class_ids(names: list[str]) -> list[set[int]]:
    plain = [_plain(name) for name in names]
    return [{index for index, name in enumerate(plain) if name in group} for group in CONFUSABLE]


def is_thing(class_id: int, names: Sequence[str]) -> bool:
    """Whether this class is surely not people. One with a number or no name may be."""
    plain = _plain(names[class_id]) if 0 <= class_id < len(names) else ""
    return plain not in _MAY_BE_PEOPLE and not plain.isdecimal()
