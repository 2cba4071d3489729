"""What SLURM's own words mean for a job: whether waiting will help."""

import re

_OUTAGE = re.compile(
    r"unable to contact|timed out|temporarily un|try again|connection refused|zero bytes|communication|in standby"
    r"|persistent connection|unexpected (message|missing socket)|authentication error|could not be run|rate limit",
    re.IGNORECASE,
)
# A site's general "violates accounting/QOS policy (job submit limit, ...)" comes with lasting faults too.
_CROWDING = re.compile(
    r"(Max|Grp)Submit|partition not available|not available now|nodes are busy|too many|submissions disabled",
    re.IGNORECASE,
)
# A group's minutes are a budget that is spent, while its `RunMinutes` come back as its jobs end.
_LASTING_REASON = re.compile(
    r"PerJob|PerNode|QOSMin|Partition(Time|Node)Limit|PartitionConfig|Invalid|NotAllowed|BadConstraints"
    r"|NeverSatisfied|held|JobHold|MaxMemPer|ReservationDeleted|not permitted|Grp\w*(?<!Run)Minutes|GrpWall",
    re.IGNORECASE,
)
_HELD_STATES = ("SPECIAL_EXIT", "RESV_DEL_HOLD", "REQUEUE_HOLD", "REVOKED", "STOPPED")


def is_outage(words: str) -> bool:
    """The controller may have acted on the request all the same."""
    return bool(_OUTAGE.search(words))


def may_pass(words: str) -> bool:
    """Whether `sbatch` may take the same request later."""
    return is_outage(words) or bool(_CROWDING.search(words))


def lasting_cause(state: str, reason: str) -> str | None:
    """Why a job stays as it is until somebody acts, if it does."""
    if state in _HELD_STATES:
        return state
    return reason if state == "PENDING" and _LASTING_REASON.search(reason) else None
