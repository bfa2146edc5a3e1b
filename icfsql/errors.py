"""Every failure a user can act on. Each message is one line that names the cause."""


class IcfError(Exception):
    """Base of all icfsql errors."""


class InputError(IcfError, ValueError):
    """A file, a rating, an id, a setting or an argument is not acceptable. Nothing was changed."""


class ModelError(IcfError):
    """The recommender is missing, too new, damaged, or cannot do what was asked."""


class DatabaseError(IcfError):
    """The database could not be reached, or refused a statement."""


class ConflictError(DatabaseError):
    """Another transaction was in the way. Trying again is safe."""
