"""Prints the total of the test cases in a folder of pytest reports and Bazel event logs."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def junit_outcomes(report: Path) -> Iterator[str]:
    for case in ElementTree.parse(report).iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            yield "failed"
        elif case.find("skipped") is not None or case.get("status") == "notrun":
            yield "skipped"
        else:
            yield "passed"


def bazel_outcomes(event_log: Path) -> Iterator[str]:
    """A target that did not build, or that failed outside any case, counts as one failure."""
    for line in event_log.read_text().splitlines():
        event = json.loads(line)
        if "targetCompleted" in event["id"] and not event.get("completed", {}).get("success"):
            if event.get("aborted", {}).get("reason") != "SKIPPED":
                yield "failed"
        elif result := event.get("testResult"):
            outcomes = [
                outcome
                for output in result.get("testActionOutput", [])
                if output["name"] == "test.xml"
                for outcome in junit_outcomes(Path(unquote(urlparse(output["uri"]).path)))
            ]
            if result["status"] != "PASSED" and "failed" not in outcomes:
                outcomes.append("failed")
            yield from outcomes


def main(folder: Path, failed_steps: int) -> None:
    """A step may fail with no failed case, as lint does: the count is never below the steps'."""
    counts: Counter[str] = Counter()
    for event_log in folder.glob("*.json"):
        counts.update(bazel_outcomes(event_log))
    for report in folder.glob("*.xml"):
        counts.update(junit_outcomes(report))
    if counts["skipped"]:
        print(f"Skipped {counts['skipped']}; the reports in {folder} say why.")
    print(f"{counts['passed']} passed, {max(counts['failed'], failed_steps)} failed")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
