"""An experiment as the rules see it."""

import json
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, HELD_OUT, Sources
from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.experiment import Experiment
from sgcl.plan.ordering import Ordering
from sgcl.plan.parameters import Unrecorded, recorded
from sgcl.results.training_folder import digest
from sgcl.runtime.atomic import write_lines


class Plan(BaseModel):
    experiment: Experiment
    checksums: dict[str, str]
    """Of each local file, by its path."""

    def freeze(self) -> Path:
        """Store the plan for jobs that start later, which must not see an edit made meanwhile."""
        text = self.model_dump_json()
        path = self.folder / ".snakemake" / "plans" / f"{digest([text.encode()])}.json"
        if not path.exists():
            write_lines(path, [text])
        return path

    @property
    def folder(self) -> Path:
        return Path(self.experiment.results) / self.experiment.name

    @property
    def machine_json(self) -> str:
        return json.dumps(self.experiment.machine.changed())

    @property
    def step_command(self) -> str:
        return shlex.join([sys.executable, "-m", "sgcl.steps"])

    @property
    def model_step_command(self) -> str:
        return shlex.join([sys.executable, "-m", "sgcl.steps.launch", self.machine_json])

    @property
    def sets(self) -> list[str]:
        """The validation set and the test sets."""
        return ["valid", *self.experiment.data.test_sets]

    @property
    def ordering(self) -> Ordering:
        return Ordering(self.experiment, self.checksums)

    @property
    def misaligned_lines(self) -> list[str]:
        """The file that lists them, where they are known."""
        if self.experiment.data.synthetic:
            return ["corpus/synthetic-misaligned-lines.txt"]
        return ["corpus/misaligned-lines.txt"] if self.experiment.noise else []

    def for_each_seed(self, pattern: str, systems: Iterable[str]) -> list[str]:
        """Fills in `{system}` and `{seed}`, seed by seed."""
        experiment, wanted = self.experiment, list(systems)
        pairs = [
            (system, seed) for seed in experiment.seeds for system in wanted if seed in experiment.seeds_of(system)
        ]
        return [pattern.format(system=system, seed=seed) for system, seed in pairs]

    @property
    def corpora(self) -> dict[str, list[Corpus]]:
        """The sets that are read from files."""
        data = self.experiment.data
        given = {"train": data.train, "valid": [data.valid] if data.valid else []}
        given |= {name: [corpus] for name, corpus in data.test.items()}
        return {name: corpora for name, corpora in given.items() if corpora}

    @property
    def held_out(self) -> dict[str, int]:
        """The sizes of the sets that are drawn from the training corpus, in the order of drawing."""
        data = self.experiment.data
        sizes = {
            "valid": 0 if data.valid or data.synthetic else data.hold_out.valid,
            HELD_OUT: data.held_out_test_pairs,
        }
        return {name: size for name, size in sizes.items() if size}

    def drawn_before(self, name: str) -> list[str]:
        order = list(self.held_out)
        return order[: order.index(name)]

    @property
    def downloads(self) -> dict[str, Corpus]:
        """The name of each download that is used, and a corpus that uses it."""
        return {name: corpus for corpus in self.experiment.data.corpora.values() for name in _downloads_of(corpus)}

    def receipts(self, name: str) -> list[str]:
        downloads = {download for corpus in self.corpora[name] for download in _downloads_of(corpus)}
        return [f"fetched/downloads/{download}.json" for download in sorted(downloads)]

    def content(self, name: str) -> str:
        """What decides a set's pairs."""

        def by_content(location: str) -> str:
            # The ending of a file's name tells its format.
            return self.checksums[location] + Path(location).suffix if location in self.checksums else location

        data = self.experiment.data
        corpora = [corpus.relocated(by_content).changed() for corpus in self.corpora[name]]
        return json.dumps([data.source, data.target, corpora], sort_keys=True)

    def basis(self, system: str) -> dict[str, Any]:
        """The settings and files that a training rests on, under the keys that users know."""
        experiment, data = self.experiment, self.experiment.data
        model, training = experiment.shape_of(system)
        deciding = {"train", "valid", *experiment.cleaning.drop_overlap} & self.corpora.keys()
        basis = {
            "data": {
                **{name: digest([self.content(name).encode()])[:8] for name in sorted(deciding)},
                "hold_out": {**self.held_out, "seed": data.hold_out.seed} if self.held_out else {},
                "synthetic": data.synthetic.changed() if data.synthetic else {},
            },
            **{key: getattr(experiment, key).changed() for key in ("text", "cleaning", "bpe")},
            "model": model.changed(),
            "training": training.changed(),
        }
        if experiment.noise:
            basis["noise"] = experiment.noise.changed()
        if system == "language_model":
            basis["mert"] = {"monolingual": self.monolingual_content}
        if system in experiment.curricula:
            basis |= self.ordering.basis(system)
            basis["curriculum"] = {"subsets": experiment.curriculum.subsets, **experiment.schedule_of(system).changed()}
        return basis

    def basis_json(self, system: str) -> Unrecorded:
        return Unrecorded(json.dumps(self.basis(system)))

    @property
    def monolingual_content(self) -> list[str]:
        mert = self.experiment.mert
        return [f"{self.checksums[file][:16]} in {mert.encoding}" for file in mert.monolingual]

    @property
    def mert_content(self) -> str:
        """What decides the tuning, beside its input files."""
        mert = self.experiment.mert
        programs = {name: self.checksums[program] for name, program in mert.own_features.items()}
        return recorded(mert.model_copy(update={"own_features": programs}), without=["monolingual", "encoding"])

    @property
    def decoder_models(self) -> list[str]:
        return [
            *self.experiment.mert.forward_systems(self.experiment.combined_systems),
            *self.experiment.feature_models,
        ]

    def decoder_parts(self, seed: str) -> Unrecorded:
        experiment, mert = self.experiment, self.experiment.mert
        parts = DecoderParts(
            checkpoints={name: Path(f"models/{name}/seed-{seed}/weights/average.pt") for name in self.decoder_models},
            lexicon=Path("features/lexical") if "lexical" in mert.features else None,
            features=mert.built_in_features(experiment.combined_systems),
            settings=mert,
            language=experiment.data.target,
            text=experiment.text,
        )
        return Unrecorded(parts.model_dump_json())

    def download_content(self, name: str) -> list[str]:
        data = self.experiment.data
        return sorted({address.sha256 for address in data.downloads.get(name, [])}) or [
            data.source,
            data.target,
        ]

    def sources(self, name: str) -> Unrecorded:
        return self._sources(self.corpora[name])

    def download_sources(self, name: str) -> Unrecorded:
        return self._sources([self.downloads[name]])

    def _sources(self, corpora: list[Corpus]) -> Unrecorded:
        data, mirror = self.experiment.data, self.experiment.mirror
        used = {name for corpus in corpora for name in _downloads_of(corpus)}
        sources = Sources(
            source=data.source,
            target=data.target,
            corpora=corpora,
            downloads={name: addresses for name, addresses in data.downloads.items() if name in used},
            cache=self.experiment.machine.cache_folder,
            mirror=Path(mirror) if mirror else None,
        )
        return Unrecorded(json.dumps(sources.changed()))


def _downloads_of(corpus: Corpus) -> list[str]:
    if corpus.sacrebleu:
        return [f"sacrebleu-{corpus.sacrebleu.replace('/', '-')}"]
    return [location.removeprefix(DOWNLOAD) for location in corpus.locations if location.startswith(DOWNLOAD)]
