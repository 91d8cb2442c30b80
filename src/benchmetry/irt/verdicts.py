"""A judgement with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    """`level` is `trusted`, `caution` or `withheld`."""

    level: str
    reason: str

    @classmethod
    def weighing(cls, found: str, doubts: dict[str, bool], remark: str = "") -> "Verdict":
        """Trusted, unless one of the doubts holds. A remark is passed on and changes nothing."""
        raised = [doubt for doubt, holds in doubts.items() if holds]
        return cls("caution" if raised else "trusted", " ".join([found, *raised, remark]).strip())

    def __str__(self) -> str:
        return f"{self.level}. {self.reason}"
