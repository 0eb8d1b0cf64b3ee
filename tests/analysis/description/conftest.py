import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def shoppers():
    """A table of three segments with an id, dates, categories and gaps, and each row's segment."""
    rng = np.random.default_rng(0)
    segment = np.repeat([0, 1, 2], [150, 100, 50])
    days = rng.integers(60, size=300) + 300 * (segment == 1)
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{row}" for row in range(300)],
            "income": rng.normal(np.array([30_000, 60_000, 90_000])[segment], 4_000),
            "last_order": pd.Timestamp("2024-12-31") - pd.to_timedelta(days, "D"),
            "channel": np.where(segment == 2, "store", rng.choice(["app", "web"], 300)),
            "region": rng.choice(["north", "south"], 300),
        }
    )
    frame.loc[::25, "income"] = np.nan
    return frame, segment


@pytest.fixture(scope="session")
def cells():
    """Counts of 60 genes at uneven depths. Cell type t has the marker genes 3t to 3t + 2."""
    rng = np.random.default_rng(0)
    types = np.repeat([0, 1, 2], [90, 60, 30])
    rates = 0.25 + 3 * (np.arange(60) // 3 == types[:, None])
    return rng.poisson(rates * rng.uniform(0.5, 2, (180, 1))), types
