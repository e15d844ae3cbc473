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


def class_names(metadata: dict[str, str], count: int) -> list[str]:
    """Names from the model's `names` entry; else COCO's for 80 classes; else their numbers."""
    if "names" not in metadata:
        return list(COCO) if count == len(COCO) else [str(index) for index in range(count)]
    try:
        names = ast.literal_eval(metadata["names"])
        return [str(names[index]) for index in range(count)]
    except (ValueError, SyntaxError, TypeError, LookupError) as error:
        raise InputError(f"detector.model: its `names` do not list its {count} classes") from error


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
    return name.strip().lower().replace("_", " ")


def confusable_class_ids(names: list[str]) -> list[set[int]]:
    return [{index for index, name in enumerate(names) if name in group} for group in CONFUSABLE]
