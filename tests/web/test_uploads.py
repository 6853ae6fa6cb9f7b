from io import BytesIO

import pytest
from fastapi import UploadFile

from workbench.web.uploads import Batch
from workbench_plugins.iq_readers.names import named


@pytest.mark.parametrize("length", [40, 200, *range(236, 242)])
def test_a_long_name_never_gives_another_centre(length):
    name = f"roof_2800MHz_{'x' * length}_10Msps.cs8"
    batch = Batch([UploadFile(BytesIO(b"ab"), filename=name)])
    assert named(batch.files[0].path.name)[:2] == (10e6, 2800e6 if len(name) - len("roof_") <= 255 else None)
    batch.close()
