"""The `[audit]` section."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from benchmetry.settings.section import Section


class AuditSettings(Section):
    fdr: float = Field(0.05, gt=0, lt=0.5)
    """The false discovery rate of each detector."""
    neighbours: int = Field(3, ge=1, le=50)
    """Nearest runs kept for each run in `run_neighbours`."""
    surprises: int = Field(5, ge=1, le=1000)
    """Responses kept for each run in `surprising_responses`."""
    group_attributes: tuple[str, ...] | None = None
    """The model attributes to compare groups by. Default: all of them."""
    second_opinion_url: str | None = None
    """The base address of an OpenAI-compatible API, such as `http://localhost:8000/v1`. Default: none, so it is off."""
    second_opinion_model: str | None = None
    """The model to ask there."""
    second_opinion_key_variable: str = Field("BENCHMETRY_SECOND_OPINION_KEY", pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the API key, if the endpoint needs one."""
    second_opinion_timeout_seconds: float = Field(120, gt=0, le=3600)
    """How long to wait for each answer."""

    @field_validator("second_opinion_url")
    @classmethod
    def _holds_no_secret(cls, url: str | None) -> str | None:
        """Settings are stored with each version."""
        if url is not None:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
                raise ValueError("must be an http or https address without a user or a query")
        return url
