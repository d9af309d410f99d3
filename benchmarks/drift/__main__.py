"""Does Setpoint follow a plant through time, and are new rows cheap?"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.drift import appending, simulated, turbine

PARTS = {"simulated": simulated, "turbine": turbine, "appending": appending}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift", description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    for name, part in PARTS.items():
        own = parts.add_parser(name, help=part.__doc__.splitlines()[0], description=part.__doc__)
        own.add_argument("--work", type=Path, help="keeps histories, models and the peers' answers")
        part.add_options(own)
    options = parser.parse_args(sys.argv[1:] or ["simulated"])
    with TemporaryDirectory() as temporary:
        for table in PARTS[options.part].measure(options, (options.work or Path(temporary)).resolve()):
            print(table.to_string(float_format=lambda value: f"{round(value, 3):g}", na_rep=""), end="\n\n")


if __name__ == "__main__":
    main()
