"""What is said of one comparison. The keys are those of reports::SuiteEntry."""

from assay.wire import Message


def is_wrong(entry: Message) -> bool:
    return entry["verdict"] in ("wrong", "imprecise")


def is_open_finding(entry: Message) -> bool:
    """A test may assert that two values differ."""
    return is_wrong(entry) and entry["is_close"] and not entry.get("is_accepted")


def finding_text(entry: Message) -> str:
    check = f"\n  fuzz it     {entry['check']}" if entry.get("check") else ""
    return f"{entry['place']}: {entry['text']}{check}"
