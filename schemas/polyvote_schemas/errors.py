"""The errors that polyvote raises on purpose. Each message is one line that names the cause."""


class PolyvoteError(Exception):
    """The base of every error below."""


class UsageError(PolyvoteError, ValueError):
    """The call, or a file that it names, is wrong."""


class EcosystemError(UsageError):
    """The ecosystem file, or a model or recording that it names, cannot be used."""


class DownloadError(EcosystemError):
    """A model could not be fetched. The pair's other systems may go on without it."""


class StorageError(PolyvoteError):
    """The file of `[memory]` cannot be read or written."""


class PipelineError(PolyvoteError):
    """The broker cannot be used, or no pipeline answers on it."""


class PipelineTimeoutError(PipelineError, TimeoutError):
    """No result came within the timeout. Requests already sent may still be translated."""
