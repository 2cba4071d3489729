"""What SLURM's accounting says of the user. A site may have none, or it may be away, and then it says nothing."""

import getpass
import math
import re
from functools import cache

from sgcl.workflow.slurm.commands import SlurmError, ask
from sgcl.workflow.slurm.site import Route


def in_minutes(limit: str) -> float:
    """Infinite where no limit is set."""
    if not (match := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return math.inf
    days, hours, minutes = (int(part or 0) for part in match.groups())
    # A limit of zero closes an account for now, which `sbatch` says in its own words.
    return (days * 24 + hours) * 60 + minutes or math.inf


def time_limits(route: Route, partitions: list[str]) -> dict[str, float]:
    """In minutes, by who sets them."""
    associations = _associations(route.account, partitions)
    if not (of_qos := dict(_table("Name,MaxWall", "qos"))):
        return {}
    names = [route.qos] if route.qos else [_default_qos(default, allowed) for default, allowed, _ in associations]
    for row in _rows("scontrol", "--oneliner", "show", "partition"):
        fields = dict(re.findall(r"(\w+)=(\S*)", row))
        names += [fields.get("QoS", "")] * (fields.get("PartitionName") in partitions)
    limits = {f"the QOS '{name}'": in_minutes(of_qos.get(name.lower(), "")) for name in names}
    # A QOS that sets a limit overrides that of the association.
    if min(limits.values(), default=math.inf) < math.inf:
        return limits
    return {"your account": min((in_minutes(limit) for *_, limit in associations), default=math.inf)}


def final_state(number: str, cluster: str) -> str | None:
    """Of a job that the controller has forgotten."""
    options = ["-X", "--noheader", "--parsable2", "--format=JobIdRaw,State", f"--jobs={number}"]
    try:
        rows = ask("sacct", *options, *[f"--clusters={cluster}"] * bool(cluster))
    except SlurmError:
        return None
    # A cancelled job reads "CANCELLED by 1000".
    return next((match[1] for row in reversed(rows) if (match := re.match(rf"{number}\|(\w+)", row))), None)


def _associations(account: str | None, partitions: list[str]) -> list[list[str]]:
    """The default QOS, the allowed ones and the time limit of each association that such a job may fall under."""
    user = getpass.getuser()
    accounts = [account.lower()] if account else [one for [one] in _table("DefaultAccount", "user", user)]
    cluster = re.findall(r"^ClusterName\s*=\s*(\S+)", "\n".join(_rows("scontrol", "show", "config")), re.MULTILINE)
    conditions = [f"user={user}", *(f"cluster={name}" for name in cluster)]
    rows = _table("Account,Partition,DefaultQOS,QOS,MaxWall", "associations", *conditions)
    rows = [row for row in rows if row[0] in accounts]
    return [row[2:] for row in [row for row in rows if row[1] in partitions] or [row for row in rows if not row[1]]]


def _default_qos(default: str, allowed: str) -> str:
    return default or (allowed if allowed and "," not in allowed else "normal")


def _table(columns: str, *entity: str) -> list[list[str]]:
    rows = _rows("sacctmgr", "--noheader", "--parsable2", "show", *entity, f"format={columns}")
    return [row.split("|") for row in rows if row.count("|") == columns.count(",")]


@cache
def _rows(*command: str) -> list[str]:
    try:
        return ask(*command, seconds=15)
    except SlurmError:
        return []
