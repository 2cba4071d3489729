"""One system with one seed, and where its files lie in a results folder."""

from typing import NamedTuple


class Run(NamedTuple):
    system: str
    seed: int

    def __str__(self) -> str:
        return f"{self.system}, seed {self.seed}"

    @property
    def record(self) -> str:
        """The file that its job writes last."""
        if self.system == "mert":
            return f"mert/seed-{self.seed}/weights.json"
        return self.table("training.json")

    def table(self, name: str) -> str:
        return f"models/{self.system}/seed-{self.seed}/{name}"

    def translation(self, test_set: str) -> str:
        return f"translations/{self.system}/seed-{self.seed}/{test_set}.txt"
