"""A device that is not the CPU, as far as torch code can tell. It counts what crosses to it."""

from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")


class Remote(torch.Tensor):
    """A tensor that says it is on that device, and keeps its numbers at home."""

    @staticmethod
    def __new__(cls, held):
        shape = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        remote = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **shape
        )
        remote.held = held
        return remote

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise AssertionError(f"{func} ran outside the pretend GPU.")


class PretendGpu(TorchDispatchMode):
    """Runs each call on the CPU. It refuses mixed devices, and float64 as an Apple GPU does."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        was_there = any(isinstance(tensor, Remote) for tensor in tensors)
        is_there = was_there if kwargs.get("device") is None else kwargs["device"] == DEVICE
        if kwargs.get("device") is not None:
            kwargs["device"] = torch.device("cpu")
        if func is torch.ops.aten._to_copy.default and was_there != is_there:
            self.counts["uploads" if is_there else "downloads"] += 1
        elif func is torch.ops.aten._local_scalar_dense.default and was_there:
            self.counts["downloads"] += 1
        elif was_there:
            self.counts["calls"] += 1
            assert all(isinstance(t, Remote) or not t.ndim for t in tensors), (
                f"{func} mixes devices"
            )
        owners = {id(tensor.held): tensor for tensor in tensors if isinstance(tensor, Remote)}
        args, kwargs = tree_map(lambda x: x.held if isinstance(x, Remote) else x, (args, kwargs))

        def sent(value):
            if not (is_there and isinstance(value, torch.Tensor)):
                return value
            assert value.dtype != torch.float64, f"{func} gives float64"
            return owners[id(value)] if id(value) in owners else Remote(value)

        return tree_map(sent, func(*args, **kwargs))
