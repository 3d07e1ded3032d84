"""Compares each cell that the typed readers give with those of pyreadstat and pyarrow."""

import datetime as dt
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import harness
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pyreadstat

PACKAGES = {
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}


def rows_of(file: Path) -> list[dict[str, Any]]:
    if file.suffix in PACKAGES:
        table = pa.Table.from_pandas(PACKAGES[file.suffix](file)[0])
    else:
        table = (pq if file.suffix == ".parquet" else pyarrow.feather).read_table(file)
    return list(table.to_pylist())


def agrees(ours: str, theirs: Any) -> bool:
    if theirs is None:
        return ours == "" or (len(ours) == 2 and ours[0] == ".")
    if isinstance(theirs, bool):
        return ours == str(theirs).lower()
    if isinstance(theirs, str):
        return ours == theirs.strip()
    if isinstance(theirs, dt.date):
        return ours == theirs.isoformat()
    return math.isclose(float(ours), float(theirs), rel_tol=2e-7)


def check(reader: Path, file: Path) -> None:
    ours = harness.timed(reader, "--cells", file).json()["cells"]
    theirs = [cell for row in rows_of(file) for cell in row.values()]
    wrong = [pair for pair in zip(ours, theirs, strict=True) if not agrees(*pair)]
    if wrong:
        sys.exit(f"{file}: {len(wrong)} cells differ, such as {wrong[:3]}")
    print(f"{file.name}: all {len(ours):,} cells agree")


def main() -> None:
    given = harness.parser(__doc__).parse_args()
    reader = given.build / "bench" / "bench_read"
    for file in sorted(given.data.glob("*.dta")) + sorted(given.data.glob("*.sas7bdat")):
        check(reader, file)
    frame = pyreadstat.read_dta(given.data / "nhanes2.dta")[0].infer_objects()
    frame["seen"] = [dt.date(1950, 1, 1) + dt.timedelta(3 * row) for row in range(len(frame))]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "copy")
        pyreadstat.write_sav(frame, copy.with_suffix(".sav"))
        pyreadstat.write_sav(frame, copy.with_suffix(".zsav"), compress=True)
        pyreadstat.write_xport(frame, copy.with_suffix(".xpt"))
        frame.to_parquet(copy.with_suffix(".parquet"))
        frame.to_feather(copy.with_suffix(".feather"))
        for file in sorted(Path(folder).iterdir()):
            check(reader, file)


if __name__ == "__main__":
    main()
