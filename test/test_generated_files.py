import pytest

import settings_reference


@pytest.mark.parametrize("name", settings_reference.FILES)
def test_files_generated_from_the_settings_are_current(name, root):
    expected = settings_reference.FILES[name]()
    assert (root / name).read_text() == expected, "run scripts/support/settings_reference.py"
