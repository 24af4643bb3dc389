"""The one error that users see, and the logger that carries notices."""

import logging
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

log = logging.getLogger("bayesbench")


class BayesbenchError(ValueError):
    """Bad usage or input. The message names the cause and the remedy."""


def unknown(kind: str, name: object, known: Iterable[str], hint: str = "") -> BayesbenchError:
    """An error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5)
    guess = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    shown = ", ".join(choices[:30]) + (", ..." if len(choices) > 30 else "")
    return BayesbenchError(f"Unknown {kind} {name!r}.{guess} Choose from: {shown or '(none)'}. {hint}".strip())


def describe(error: BaseException) -> str:
    """Somebody else's exception as one piece of text."""
    if isinstance(error, BayesbenchError):
        return str(error)
    return f"{type(error).__name__}: {error}".strip().removesuffix(":")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise BayesbenchError(
            f'{purpose} needs the {extra!r} extra. In the bayesbench folder, run: pip install ".[{extra}]"'
        ) from error
