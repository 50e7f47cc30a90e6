"""Find and undo the import that changed your logging.

Importing this package changes nothing: call `install()`, use `guard()`, or set
LOGGUARD.

PYTEST_DONT_REWRITE, since LOGGUARD imports the package before pytest can.
"""

__all__ = [
    "Finding",
    "LoggingMutationError",
    "doctor",
    "findings",
    "guard",
    "install",
    "uninstall",
    "why",
]
__version__ = "0.6.0"

from ._base import originals as _  # noqa: F401 (now, before a test can mock them)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import doctor, findings, guard, install, uninstall, why
    from ._findings import Finding, LoggingMutationError
else:
    # Each name is loaded on first use, so that start-up pays for none of them.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if name in ("Finding", "LoggingMutationError"):
            from . import _findings as home
        else:
            from . import _api as home
        return getattr(home, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


del TYPE_CHECKING
