"""How far a run has come, as saved in .progress.json. The original's fields keep its names."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, fields

from nematus.checkpoint.files import BEST, BEST_BY_BLEU, BEST_BY_LOSS
from nematus.config.optimisation import SEEDS
from nematus.config.training import TrainingOptions
from nematus.errors import NematusError
from nematus.text.files import read_json
from nematus.training.cluster import Cluster


@dataclass
class Progress:
    seed: int
    uidx: int = 0  # updates done
    eidx: int = 0  # the current epoch
    epoch_batches: int = 0  # batches done in it
    estop: bool = False  # the run has ended
    bad_counter: int = 0  # validations since the last gain
    validation_due: bool = False  # this update's validation has yet to finish
    gains: list[str] = field(default_factory=list)  # the kinds of best model that this update is
    history_errs: list[float] = field(default_factory=list)
    valid_script_scores: list[float] = field(default_factory=list)
    valid_bleu_scores: list[float] = field(default_factory=list)

    def load(self, path: str) -> None:
        saved = read_json(path, "progress file")
        for name in saved.keys() & {each.name for each in fields(self)}:
            if not self._can_hold(name, saved[name]):
                raise NematusError(f"{path}: {name} cannot be {saved[name]!r}")
            setattr(self, name, saved[name])
        # The original carries our fields along unchanged, so they can be out of date.
        if saved.get("position_at", self.uidx) != self.uidx:
            self.epoch_batches, self.validation_due, self.gains = 0, False, []

    def _can_hold(self, name: str, value: object) -> bool:
        if type(value) is not type(getattr(self, name)):
            return False
        if not isinstance(value, list):
            return isinstance(value, int) and 0 <= value < SEEDS
        if name == "gains":
            return all(best in BEST for best in value)
        return all(isinstance(item, int | float) for item in value)

    def as_json(self) -> dict[str, object]:
        return vars(self) | {"position_at": self.uidx}

    def follow_chief(self, cluster: Cluster) -> None:
        vars(self).update(cluster.gather(vars(self))[0])

    def copy(self) -> Progress:
        return deepcopy(self)

    def count_update(self, options: TrainingOptions, ends_epoch: bool) -> None:
        self.uidx += 1
        self.epoch_batches += 1
        self.validation_due, self.gains, self.estop = self.is_due(options.valid_freq), [], False
        # A rate that falls to zero gives its best weights last.
        if options.learning_schedule == "linear" and options.valid_freq:
            ends_epochs = ends_epoch and self.eidx + 1 == options.max_epochs
            self.validation_due |= ends_epochs or self.uidx == options.finish_after

    def count_epoch(self) -> None:
        vars(self).update(eidx=self.eidx + 1, epoch_batches=0)  # no signal can come between them

    def count_validation(self, values: Mapping[str, float]) -> None:
        """Each measure keeps its own best model, and a gain in any of them renews the patience."""
        for best, value in values.items():
            self.history(best).append(value)
        self.validation_due, self.gains = False, list(filter(self.improves, values))
        self.bad_counter = 0 if self.gains else self.bad_counter + bool(values)

    def is_due(self, frequency: int) -> bool:
        return frequency > 0 and self.uidx % frequency == 0

    def history(self, best: str) -> list[float]:
        """The values of the measure that chooses a kind of best model."""
        if best == BEST_BY_LOSS:
            return self.history_errs
        return self.valid_bleu_scores if best == BEST_BY_BLEU else self.valid_script_scores

    def improves(self, best: str, on: Progress | None = None) -> bool:
        """Whether the latest value beats all the earlier ones, or all those of another progress."""
        if not (history := self.history(best)):
            return False
        sign = -1 if best == BEST_BY_LOSS else 1
        rivals = on.history(best) if on else history[:-1]
        return not any(sign * value >= sign * history[-1] for value in rivals)

    def reason_to_stop(self, options: TrainingOptions) -> str | None:
        if self.bad_counter > options.patience:
            return "Early Stop!"
        if 0 < options.finish_after <= self.uidx:
            return "Maximum number of updates reached"
        if self.eidx >= options.max_epochs:
            return "Maximum number of epochs reached"
        return None
