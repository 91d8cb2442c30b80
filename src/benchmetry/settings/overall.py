"""The `[overall]` section."""

from pydantic import Field, FiniteFloat, field_validator

from benchmetry.settings.section import Section

DEFAULT_ANCHOR = "gpqa_diamond"


class OverallSettings(Section):
    anchor_benchmark: str = DEFAULT_ANCHOR
    """Abilities are log odds of the expected score on this benchmark. Without it, the most measured one serves."""

    anchor_models: dict[str, FiniteFloat] = Field(default_factory=dict)
    """Anchor on two or more models instead, each with the ability to give it, such as `{ old = 100, new = 150 }`."""

    min_scores: int = Field(default=3, ge=1)
    """Measured scores that a model needs to take a rank. It is lowered if under a quarter of the models have them."""

    estimate_weight: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """In the completed fit, a model's or a benchmark's estimates weigh at most this many times its measured scores."""

    @field_validator("anchor_models")
    @classmethod
    def _spans_a_scale(cls, models: dict[str, float]) -> dict[str, float]:
        if len(set(models.values())) == 1:
            raise ValueError("name at least two models with different values")
        return models
