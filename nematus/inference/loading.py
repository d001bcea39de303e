"""From opened models to what translates with them. TensorFlow loads here, and no sooner."""

from typing import TYPE_CHECKING

from nematus.inference.model_set import ModelSet

if TYPE_CHECKING:
    from nematus.inference.aligner import Aligner
    from nematus.inference.ensemble import Ensemble


def load_ensemble(models: ModelSet) -> tuple[Ensemble, Aligner]:
    loaded = models.load()
    from nematus.inference.aligner import Aligner
    from nematus.inference.ensemble import Ensemble

    return Ensemble(loaded, models.codecs, models.shortlist), Aligner(loaded, models.codecs)
