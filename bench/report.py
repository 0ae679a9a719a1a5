# SPDX-License-Identifier: GPL-2.0
"""Turns samples into medians, ratios and a Markdown table."""

from statistics import median
from typing import Any

from .rows import PEERS, ROWS, Row

Samples = dict[tuple[str, str], list[float]]    # by measurement and series
Result = dict[str, Any]


def parse(output: str) -> Samples:
    samples: Samples = {}
    for words in map(str.split, output.splitlines()):
        if len(words) == 4 and words[0] == "sample":
            samples.setdefault((words[1], words[2]), []).append(float(words[3]))
    return samples


def _series(values: list[float]) -> Result:
    return {"median": median(values), "min": min(values), "max": max(values), "samples": values}


def _result(row: Row, samples: Samples) -> Result:
    result: Result = {"measurement": row.measurement, "work": row.work, "unit": row.unit,
                      "softib": _series(samples[row.measurement, "softib"])}
    if (row.measurement, row.against) in samples:
        peer = _series(samples[row.measurement, row.against])
        result |= {"against": PEERS[row.against], "peer": peer}
        if peer["median"]:
            result["ratio"] = result["softib"]["median"] / peer["median"]
    return result


def results(samples: Samples) -> list[Result]:
    return [_result(row, samples) for row in ROWS if (row.measurement, "softib") in samples]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _figure(series: Result | None) -> str:
    if not series:
        return ""
    if len(series["samples"]) == 1:
        return _number(series["median"])
    return f"{_number(series['median'])} ({_number(series['min'])}–{_number(series['max'])})"


def table(rows: list[Result]) -> str:
    cells = [["Work", "Unit", "softib", "Against", "Its figure", "Ratio"]]
    cells += [[row["work"], row["unit"], _figure(row["softib"]), row.get("against", ""),
               _figure(row.get("peer")), f"{row['ratio']:.2f}" if "ratio" in row else ""]
              for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)
