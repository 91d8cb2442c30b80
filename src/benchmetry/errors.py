"""Errors that a user can act on. The command line prints them without a traceback."""


class BenchmetryError(Exception):
    """Something the user can fix; the message says what and how."""


class InputError(BenchmetryError):
    """A file that cannot be read safely. The message names the file, the place and the cause."""

    def __init__(self, file: str, cause: str, place: str | None = None) -> None:
        super().__init__(file, cause, place)
        self.file, self.cause, self.place = file, cause, place

    def __str__(self) -> str:
        return f"{self.file}, {self.place}: {self.cause}" if self.place else f"{self.file}: {self.cause}"


class TooLittleData(ValueError):
    """The data cannot support this result. A stage records the reason and carries on."""
