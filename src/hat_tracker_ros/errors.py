"""The error that users can act on."""

import importlib.util


class InputError(ValueError):
    """A bad setting, file or model. Its text is one line that names the cause."""


def last_line(error: BaseException | str) -> str:
    """Shorten a library's long message to the line that usually holds the cause."""
    lines = str(error).strip().splitlines()
    return lines[-1].strip() if lines else type(error).__name__


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    missing = [module for module in modules if importlib.util.find_spec(module) is None]
    if missing:
        raise InputError(
            f"{purpose} needs {', '.join(missing)}: "
            f'run pip install ".[{extra}]" in the hat_tracker_ros checkout'
        )
