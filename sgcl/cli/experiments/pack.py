"""`sgcl pack`: the downloads and the model environment, for a site without internet."""

from argparse import Namespace

from sgcl.cli.experiments import run
from sgcl.cli.experiments.options import plan_from
from sgcl.errors import UserError
from sgcl.runtime.atomic import files_in
from sgcl.workflow.pack import write_pack


def main(arguments: Namespace) -> int:
    plan, folder = plan_from(arguments), arguments.folder.absolute()
    if folder.resolve() == plan.experiment.machine.cache_folder.resolve() or folder.is_file():
        raise UserError(f"{folder} cannot take the pack. Name a folder of its own.")
    fetching = {"targets": ["fetch"], "profile": "local", "cores": None, "dry_run": False}
    if status := run.main(Namespace(**vars(arguments), **fetching)):
        return status
    write_pack(plan, folder)
    size = sum(file.lstat().st_size for file in files_in(folder))
    print(f"Pack: {folder} ({size / 1e6:,.0f} MB). Copy it to the site, and name it there with --mirror.")
    return 0
