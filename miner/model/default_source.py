"""Tell a source that was asked for from one that the environment supplies."""


class DefaultSource(str):
    """The value of MINER_SOURCE. It is read only for what the store cannot answer."""


def is_explicit_source(source: object) -> bool:
    return source is not None and not isinstance(source, DefaultSource)
