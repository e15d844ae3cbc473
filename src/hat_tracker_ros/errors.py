"""The error that users can act on."""

import importlib.util

from hat_tracker_ros.install_advice import extra_advice


class InputError(ValueError):
    """A bad setting, file or model. Its text is one line that names the cause."""


class MissingExtraError(InputError):
    """Optional packages are needed, and not installed."""


class FrameError(InputError):
    """A frame that cannot be used. `cause` is one word, by which such frames are counted."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.cause, str(self))


def last_line(error: BaseException | str) -> str:
    """Shorten a library's long message to the line that usually holds the cause."""
    lines = str(error).strip().splitlines()
    return lines[-1].strip() if lines else type(error).__name__


def first_line(error: BaseException) -> str:
    """The same for torch and the hub client, which put the cause first and advice after it."""
    return last_line(str(error).strip().partition("\n")[0] or error)


def require_extra(extra: str, purpose: str, *modules: str, setting: str = "") -> None:
    if missing := [module for module in modules if importlib.util.find_spec(module) is None]:
        advice = extra_advice(extra, setting)
        raise MissingExtraError(f"{purpose} needs {', '.join(missing)}: {advice}")
