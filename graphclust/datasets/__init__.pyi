from .baskets import make_baskets as make_baskets
from .concepts import make_concepts as make_concepts
from .subspaces import make_subspaces as make_subspaces
