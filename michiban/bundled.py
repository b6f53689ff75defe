"""Where the profiles and data that ship with the product are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent

PROFILES = _ROOT / "profiles"
DATA = _ROOT / "data"
SAMPLE_TOWN = DATA / "sample_town"
