"""What the worker says of a solve that fails."""

import numpy as np
import pytest
import torch

from mamm.worker import server


@pytest.mark.parametrize("empty", [np.empty, torch.empty])
def test_running_out_of_memory_is_said_in_plain_words(empty):
    with pytest.raises((MemoryError, RuntimeError)) as caught:
        empty(2**55)
    assert server._describe(caught.value).startswith("The solver ran out of memory. Close")
