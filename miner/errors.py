"""Every failure that miner foresees. A message names the cause and the fix."""


class MinerError(Exception):
    """The work failed, and stored results are as they were."""

    exit_code = 1


class InputError(MinerError):
    """Wrong usage or bad input: trying again unchanged cannot help."""

    exit_code = 2


class OptionTypeError(InputError, TypeError):
    """An option's value has the wrong type."""


class UnclearError(InputError):
    """Several readings are plausible. `choices` has the options for each, and its meaning."""

    def __init__(self, doubt: str, command: str, choices: dict[str, str]) -> None:
        self.doubt, self.choices = doubt, choices
        super().__init__(self.advising(command))

    def advising(self, command: str) -> str:
        lines = (f"\n  # {meaning}\n  {command} {more}" for more, meaning in self.choices.items())
        return self.doubt + "".join(lines)


class LimitError(InputError):
    """The job would pass a stated limit."""


class LockedError(MinerError):
    """Another run holds the store's lock."""

    exit_code = 75  # EX_TEMPFAIL


class CancelledError(MinerError):
    """A signal or the timeout stopped the run."""


class SignalledError(CancelledError):
    """A signal did, and it is meant for any job that would follow too."""
