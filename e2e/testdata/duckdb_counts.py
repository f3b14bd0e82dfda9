"""Counts the clicks in a Parquet export with DuckDB, for duckdb_test.go.

The folder INPUT holds clicks.parquet, links.json and queries.json. Each query holds the parameters of a request for
statistics. The output is JSON, with the file's column types and the figures that each query should get.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

import duckdb

BREAKDOWNS = {
    "referrer": "referrers",
    "country": "countries",
    "city": "cities",
    "language": "languages",
    "browser": "browsers",
    "system": "systems",
    "device": "devices",
    "utmSource": "utmSources",
    "utmMedium": "utmMediums",
    "utmCampaign": "utmCampaigns",
    "botName": "botNames",
}


def shown(column: str) -> str:
    """Returns the SQL for a click's name in a breakdown, which is null if the breakdown does not count the click."""
    if column.startswith("utm"):
        return f"CASE WHEN NOT bot THEN coalesce({column}, '(none)') END"
    return f'"{column}"'


def condition(name: str, values: list[str]) -> tuple[str, Any]:
    """Returns the SQL that a parameter stands for, and its argument."""
    if name == "from":
        return '"at" >= ?::TIMESTAMPTZ', values[0]
    if name == "to" and "T" in values[0]:
        return '"at" < ?::TIMESTAMPTZ', values[0]
    if name == "to":
        return '"at"::DATE <= ?::DATE', values[0]
    if name == "tag":
        return "list_has_any(tags, ?)", values
    return f"list_contains(?, ({shown(name)})::VARCHAR)", values


def count(db: duckdb.DuckDBPyConnection, query: dict[str, list[str]]) -> dict[str, Any]:
    db.execute(f"SET TimeZone = '{query.pop('tz')[0]}'")
    interval = query.pop("interval")[0]
    conditions, arguments = zip(*(condition(name, values) for name, values in query.items()))
    db.execute(f"CREATE OR REPLACE TABLE chosen AS FROM clicks WHERE {' AND '.join(conditions)}", arguments)

    start = f"""epoch(date_trunc('{interval}', "at"))"""
    if interval == "hour":  # date_trunc would merge the two hours that share a name when clocks go back.
        start = 'epoch("at") - 60 * minute("at") - second("at")'
    counts = "count(*), count(*) FILTER (bot)"
    totals = db.execute(f"SELECT {counts}, count(DISTINCT visitor) FROM chosen").fetchone()
    series = db.execute(f"SELECT ({start})::BIGINT, {counts} FROM chosen GROUP BY 1").fetchall()

    names = [f"SELECT '{b}' AS b, {shown(column)} AS name FROM chosen" for column, b in BREAKDOWNS.items()]
    names += ["SELECT 'links', code FROM chosen", "SELECT 'tags', unnest(tags) FROM chosen"]
    breakdowns: dict[str, dict[str, int]] = {}
    rows = db.execute(f"SELECT b, name, count(*) FROM ({' UNION ALL '.join(names)}) WHERE name NOTNULL GROUP BY ALL")
    for breakdown, name, clicks in rows.fetchall():
        breakdowns.setdefault(breakdown, {})[name] = clicks
    return {"totals": totals, "series": {row[0]: row[1:] for row in series}, "breakdowns": breakdowns}


def main() -> None:
    os.chdir(os.environ["INPUT"])
    db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    db.execute("CREATE TABLE clicks AS FROM 'clicks.parquet' JOIN 'links.json' USING (code)")
    types = {row[0]: row[1] for row in db.execute("DESCRIBE FROM 'clicks.parquet'").fetchall()}
    queries = json.loads(Path("queries.json").read_text(encoding="utf-8"))
    json.dump({"types": types, "answers": [count(db, query) for query in queries]}, sys.stdout)


main()
