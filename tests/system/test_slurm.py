"""ci/slurm/campaign on a real Slurm, in namespaces that have no network but loopback."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import OLD_TORCH, PROGRAM, ROOT

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/node.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""
# The daemons end with the namespace's first process.
CLUSTER = """
hostname localhost
ip link set lo up
# getaddrinfo answers nothing while 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
slurmctld -D > controller.log 2>&1 &
slurmd -D > node.log 2>&1 &
timeout 60 sh -c 'until sinfo --noheader --format %t | grep -q idle; do sleep 1; done'
"$@"
while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done
"""
UNSHARE = "unshare --net --uts --pid --mount-proc --fork --kill-child".split()


def test_an_array_is_sharded_and_merged(assay, tmp_path):
    path = os.environ["PATH"] + ":/usr/sbin"
    if not shutil.which("slurmd", path=path) or subprocess.run([*UNSHARE, "true"]).returncode != 0:
        pytest.skip("it needs Slurm, and root's right to make namespaces")
    Path("slurm.conf").write_text(CONFIGURATION.format(tmp_path))
    flags = [*OLD_TORCH, "--ops", "gelu,clamp", "--max-elements", "16", "--cases", "700"]
    environment = {
        **os.environ,
        "PATH": path,
        "SLURM_CONF": str(tmp_path / "slurm.conf"),
        "ASSAY": PROGRAM,
    }
    submit = [ROOT / "ci/slurm/campaign", "night's 100%", "3", *flags]
    subprocess.run(
        [*UNSHARE, "bash", "-ec", CLUSTER, "-", *submit], env=environment, check=True, timeout=300
    )

    assert len(list(Path("night's 100%").glob("shard-*/campaign.db"))) == 3
    assert Path("night's 100%/report.html").exists()
    merged, whole = (
        assay("report", "night's 100%/merged", status=1),
        assay("fuzz", *flags, status=1),
    )
    assert (merged["cases"], merged["verdicts"]) == (700, whole["verdicts"])
    assert [each["program"] for each in merged["findings"]] == [
        each["program"] for each in whole["findings"]
    ]
