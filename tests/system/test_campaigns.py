import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import OLD_TORCH, ON_KERNELS, PROGRAM, ROOT, ids

FAULTY = [*OLD_TORCH, "--ops", "gelu,clamp,index_fill,prod,sinc,mean,exp", "--max-elements", "16"]


def query(folder, sql):
    with closing(sqlite3.connect(f"{folder}/campaign.db", timeout=60)) as database:
        return database.execute(sql).fetchall()


def essence(report):
    found = [(each["id"], each["program"], each["hits"]) for each in report["findings"]]
    return report["cases"], report["verdicts"], found


def start(*arguments):
    return subprocess.Popen([PROGRAM, *map(str, arguments), "--json"], stdout=subprocess.PIPE)


def wait_for(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_twenty_kills_lose_no_finding(assay):
    arguments = ["fuzz", *FAULTY, "--cases", 4000, "--jobs", 2]
    moments, recorded = random.Random(1), set()
    for kill in range(20):
        with start(*arguments, "--out", "killed") as child:
            # However slow the machine, the later kills have a finding to lose.
            while kill >= 10 and child.poll() is None and not any(Path("killed").glob("*.case")):
                time.sleep(0.05)
            time.sleep(moments.uniform(0.05, 3))
            child.kill()
        on_disk = {file.stem for file in Path("killed").glob("*.case")}
        if recorded or on_disk:
            assert query("killed", "PRAGMA integrity_check") == [("ok",)]
            stored = {row[0] for row in query("killed", "SELECT id FROM findings")}
            assert stored >= recorded | on_disk
            recorded = stored
    assert recorded
    resumed = assay(*arguments, "--out", "killed", status=1)
    assert essence(resumed) == essence(assay(*arguments, status=1))
    related = [name for finding in resumed["findings"] for name in ids(finding, "related")]
    assert recorded <= {*ids(resumed), *related}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("segfault", "SIGSEGV"),
        ("hang", "no answer"),
        ("memory", "200 MiB"),
        ("garbage", "protocol"),
    ],
)
def test_a_wild_back_end_gives_a_finding_and_the_run_goes_on(assay, fault, cause):
    Path(fault).touch()
    limits = ["--timeout", 1] if fault == "hang" else ["--memory", "200M"]
    report = assay("fuzz", *ON_KERNELS, *limits, "--cases", 12, "--max-steps", 1, status=1)
    assert report["cases"] == 12 and report["verdicts"]["ok"] > 0
    for finding in report["findings"]:
        assert (finding["op"], finding["verdict"]) == ("tanh", "crash")
        assert cause in finding["reason"]
        assert fault == "hang" or finding["elements"] == 2


def test_a_hung_back_end_dies_with_the_campaign(assay):
    with start(
        "fuzz", "--backend", "exec:echo $$ > id.part; mv id.part id; exec sleep 3600"
    ) as child:
        wait_for(Path("id").exists)
        child.kill()
    status = Path(f"/proc/{Path('id').read_text().strip()}/status")

    def is_gone():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    wait_for(is_gone)


def test_known_findings_are_replayed_and_marked(assay):
    def statuses(status):
        report = assay("fuzz", *ON_KERNELS, "--cases", 40, "--seed", 5, "--out", "c", status=status)
        return {
            each["op"]: each["status"] for each in report["findings"] + report["closed_findings"]
        }

    Path("wrong").touch()
    assert statuses(1) == {"exp": "new"}
    assert statuses(1) == {"exp": "still failing"}
    Path("wrong").unlink()
    assert statuses(0) == {"exp": "fixed"}
    for file in ("wrong", "flaky", "even"):
        Path(file).touch()
    assert statuses(1) == {"exp": "still failing", "neg": "flaky"}
    Path("wrong").rename("unsupported")
    assert statuses(0) == {"exp": "fixed", "neg": "unjudged"}
    columns = "seed, backend, backend_version, cpu_features, assay_version"
    for seed, backend, *others in query("c", f"SELECT {columns} FROM findings"):
        assert (seed, backend) == (5, "kernels") and all(others)


def test_a_timed_campaign_goes_on_with_new_cases(assay):
    runs = [
        assay("fuzz", "--oracle", "none", "--ops", "neg", "--time", "0.01m", "--out", "c", status=0)
        for _ in "ab"
    ]
    assert query("c", "SELECT cases FROM runs") == [(runs[0]["cases"] + runs[1]["cases"],)]
    whole = assay(
        "fuzz",
        "--oracle",
        "none",
        "--ops",
        "neg",
        "--cases",
        query("c", "SELECT cases FROM runs")[0][0],
        status=0,
    )
    assert assay("report", "c", status=0)["verdicts"] == whole["verdicts"]


def test_ctrl_c_ends_with_a_report_and_a_second_run_is_refused(assay):
    with start("fuzz", *FAULTY, "--time", "8h", "--out", "c") as child:
        wait_for(lambda: list(Path("c").glob("gelu*wrong*.case")))
        assert "in use by another run" in assay("fuzz", "--out", "c", status=2)
        child.send_signal(signal.SIGINT)
        report = json.load(child.stdout)
    assert child.returncode == 1 and report["interrupted"]
    assert essence(report) == essence(assay("report", "c", status=1))


def test_a_full_disk_is_named_and_damages_nothing(assay):
    before = assay("fuzz", *FAULTY, "--cases", 300, "--out", "c", status=1)
    room = Path("c/campaign.db").stat().st_size

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    error = assay("fuzz", *FAULTY, "--seed", 1, "--out", "c", status=2, preexec_fn=fill_disk)
    assert "make room on the disk" in error
    assert query("c", "PRAGMA integrity_check") == [("ok",)]
    assert set(ids(before)) <= set(ids(assay("report", "c", status=1)))


def test_two_shards_merged_are_one_run(assay):
    arguments = ["fuzz", *FAULTY, "--cases", 1500]
    whole = assay(*arguments, status=1)
    first = assay(*arguments, "--shard", "1/2", "--out", "a", status=1)
    array = {"ID": "4", "MIN": "3", "MAX": "4", "COUNT": "2", "STEP": "1"}
    slurm = {**os.environ, **{f"SLURM_ARRAY_TASK_{key}": value for key, value in array.items()}}
    second = assay(*arguments, "--out", "b", "--jobs", 2, status=1, env=slurm)
    assert first["cases"] + second["cases"] == 1500
    for folders in (["a", "b"], ["b", "a", "m"]):
        merged = assay("merge", *folders, "--out", "m", status=1)
        assert essence(merged) == essence(whole)
    assert all(Path(each["case_file"]).exists() for each in merged["findings"])
    uneven = {**slurm, "SLURM_ARRAY_TASK_MAX": "9"}
    assert "--shard" in assay(*arguments, status=2, env=uneven)


def test_what_is_no_campaign_is_refused_and_kept(assay):
    assert "holds no campaign" in assay("report", ".", status=2)
    assert "holds no campaign" in assay("merge", "nowhere", "--out", "m", status=2)
    assert not Path("m").exists()
    Path("campaign.db").write_text("my notes, " * 100)
    assert "not a database" in assay("fuzz", "--out", ".", status=2)
    assert Path("campaign.db").read_text() == "my notes, " * 100
    assay("fuzz", "--cases", 1, "--oracle", "none", "--ops", "neg", "--out", "c", status=0)
    query("c", "PRAGMA user_version = 99")
    assert "use a newer one" in assay("fuzz", "--out", "c", status=2)
    for shard in ("3/2", "1", "a/b", "0/0", "-1/2"):
        assert "--shard" in assay("fuzz", f"--shard={shard}", status=2)


def test_the_first_version_of_each_format_opens(assay):
    shutil.copytree(ROOT / "tests/fixtures/formats/1", "old")
    stored = assay("report", "old", status=1)
    assert stored["cases"] == 300 and "gelu-vjp-wrong-strided" in ids(stored)
    again = ["--ops", "gelu", "--cases", 20, "--out", "old", "--baseline", "old/baseline.toml"]
    resumed = assay("fuzz", *OLD_TORCH, *again, status=0)
    assert {each["status"] for each in resumed["accepted_findings"]} == {"still failing"}
