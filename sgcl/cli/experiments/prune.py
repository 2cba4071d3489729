"""`sgcl prune`: free the space that no finished model and no unfinished training needs."""

from argparse import Namespace
from collections import Counter
from contextlib import suppress

from sgcl.cli.experiments.options import overrides_from
from sgcl.errors import UserError
from sgcl.migrations.folders import migrate
from sgcl.plan.targets import freshness_of
from sgcl.results import pruning
from sgcl.runtime.atomic import files_in, remove
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.place import place_of
from sgcl.workflow.driver import take_over


def main(arguments: Namespace) -> int:
    place = place_of(arguments.experiment, overrides_from(arguments))
    if place.is_model:
        raise UserError(f"{place.folder} is a single model. Name the experiment, or its results folder.")
    run = FinishedRun(place.folder, place.machine.cache_folder)
    plans = [run.plan]
    # The experiment's file may have gone back to the settings of a replaced model since the latest run.
    with suppress(UserError):
        plans.append(place.plan())
    if not arguments.dry_run:
        take_over(place.folder)
        migrate(plans[-1])
    unneeded = [pruning.WORKING, pruning.ROUNDS, pruning.LEFTOVERS, *[pruning.REPLACED] * arguments.replaced]
    judges = [*map(freshness_of, plans[1:]), run.freshness]
    sizes = Counter[str]()
    for path, kind in list(
        pruning.prunable_files(run.folder, run.models, lambda path: all(one.is_fresh(path) for one in judges))
    ):
        sizes[kind] += sum(file.stat().st_size for file in files_in(path))
        if kind in unneeded and not arguments.dry_run:
            remove(path)
    freed = sum(sizes[kind] for kind in unneeded)
    print(f"{'Would free' if arguments.dry_run else 'Freed'} {_shown(freed)} in {place.folder}.")
    for kind, size in sizes.items():
        advice = ", which --replaced removes" if kind == pruning.REPLACED else ""
        print(f"  {_shown(size):>9}  {kind if kind in unneeded else f'kept: {kind}{advice}'}")
    return 0


def _shown(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
