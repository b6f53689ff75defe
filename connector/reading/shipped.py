"""Where the data models and contexts that ship with the product are."""

from pathlib import Path

_ROOT = Path(__file__).parents[2]
# A wheel carries them inside the command's package; a checkout has them at its top.
_IN_WHEEL = _ROOT / "michiban" / "_bundled" / "data"
_DATA = _IN_WHEEL if _IN_WHEEL.is_dir() else _ROOT / "data"

MODELS = _DATA / "models"
CONTEXTS = _DATA / "contexts"
