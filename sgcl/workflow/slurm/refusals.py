"""What SLURM's own words mean for a job: whether waiting will help."""

import re

_OUTAGE = re.compile(
    r"unable to contact|timed out|temporarily un|try again|connection refused|zero bytes|communication|in standby"
    r"|persistent connection|unexpected (message|missing socket)|authentication error|could not be run",
    re.IGNORECASE,
)
# A site's general "violates accounting/QOS policy (job submit limit, ...)" comes with lasting faults too.
_CROWDING = re.compile(r"(Max|Grp)Submit|partition not available|not available now|nodes are busy|too many", re.I)
_LASTING_REASON = re.compile(
    r"PerJob|PerNode|QOSMin|Partition(Time|Node)Limit|PartitionConfig|Invalid|NotAllowed|BadConstraints"
    r"|NeverSatisfied|held",
    re.IGNORECASE,
)


def is_outage(words: str) -> bool:
    """The controller may have acted on the request all the same."""
    return bool(_OUTAGE.search(words))


def may_pass(words: str) -> bool:
    """Whether `sbatch` may take the same request later."""
    return is_outage(words) or bool(_CROWDING.search(words))


def is_lasting(reason: str) -> bool:
    """Whether a job that is pending for this reason stays so until somebody acts."""
    return bool(_LASTING_REASON.search(reason))
