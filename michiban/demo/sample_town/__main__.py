"""`python -m michiban.demo.sample_town DIR` writes the town's files."""

import argparse
from pathlib import Path

from michiban.demo.sample_town.files import write_town

parser = argparse.ArgumentParser(
    prog="python -m michiban.demo.sample_town", description="Write the fictional sample town."
)
parser.add_argument("folder", type=Path, metavar="DIR")
try:
    write_town(parser.parse_args().folder)
except OSError as error:
    parser.error(f"cannot write {error.filename}: {error.strerror}")
