import pytest

from regexp.data.tables import Reading, load_table


@pytest.fixture
def write(tmp_path):
    """Save text or bytes, and give the path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(write):
    """Load text with the given `dataset.*` keys."""
    return lambda content, **keys: load_table(write(content), Reading(**keys))


@pytest.fixture
def load_columns(load):
    """Load a dict of columns, with a numeric target "y" unless it has its own."""

    def load_columns(columns, **keys):
        n = len(next(iter(columns.values())))
        columns = {"base": [i * i + 0.5 for i in range(n)]} | columns
        columns.setdefault("y", [i + 0.25 for i in range(n)])
        rows = [columns, *zip(*columns.values(), strict=True)]
        text = "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)
        return load(text, **{"target": ("y",)} | keys)

    return load_columns
