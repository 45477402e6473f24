"""A stand-in for torch_npu and CANN: two devices of type "npu", whose operator library is the emulator's.

In a test, with conftest.py's fixture `npu`, or with the context manager:

    with npu_stand_in.installed(tmp_path) as npu:        # also device_name=, socs=
        x = ascquant.npu.to_device(array)                # x.device.type == "npu"
        with npu.forbidding_sync():                      # a host read of device data now raises Violation
            y, amax = ascquant.grouped_quant_max(x, ...)
        npu.launches                                     # (function, device, stream) of each second phase

In a subprocess, put this file before the usual arguments of Python:

    python tests/npu_stand_in.py -m ascquant check --device npu
    python tests/npu_stand_in.py -m pytest --device npu
    python tests/npu_stand_in.py -c "import ascquant; print(ascquant.npu.soc())"

The tensors are plain torch.Tensors on torch's PrivateUse1 backend, over host memory that starts as garbage. Launches
and copies on a device go through a task queue, whose worker thread is as slow as can be: it runs only when something
needs the results. Violation is raised then for a launch that overtook the queue, used a stream, core limit or device
that was not current, or was given memory that is freed, on another device or in a private format; and on leaving, for
a descriptor or executor that was not freed. `npu.fail(function, ...)` makes an aclnn function fail, and `npu.blocking`
stands for ASCEND_LAUNCH_BLOCKING. Of torch_npu's operators, the module `npu.torch_npu` has only npu_matmul.py's: set
what else a test needs.
"""

import ctypes
import json
import runpy
import subprocess
import sys
import tempfile
import threading
import weakref
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_char_p, c_void_p
from functools import cache, partial
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from torch.utils import backend_registration
from torch.utils._pytree import tree_leaves, tree_map_only

import ascquant
import npu_matmul
from ascquant._core.registry import library_folder
from ascquant._runtime import plan, target
from ascquant.npu import library, package
from c_interface import c_function as real

aten = torch.ops.aten
ND, FRACTAL_NZ = 2, 29
DEVICES = 2
WORKER = ThreadPoolExecutor(1)

active = None  # the Npu of the enclosing installed()


class Violation(AssertionError):
    """On hardware, this would be a race, a stall, a leak or a fault."""


def require(condition, message):
    if not condition:
        raise Violation(message)


def current_device_name(device=None):
    return active.device_name


def host_view(tensor):
    """A CPU tensor over the same memory, which it does not keep alive."""
    if tensor.device.type != "npu":
        return tensor
    storage = tensor.untyped_storage()
    alias = torch._C._construct_storage_from_data_pointer(storage.data_ptr(), torch.device("cpu"), storage.nbytes())
    view = torch.empty(0, dtype=tensor.dtype, device="cpu")
    view.set_(alias, tensor.storage_offset(), tensor.shape, tensor.stride())
    return torch._neg_view(view) if tensor.is_neg() else view


def relabel(host, index):
    """Python's only way to give memory to a PrivateUse1 tensor is a DLPack capsule that names kDLExtDev."""
    capsule = torch.utils.dlpack.to_dlpack(host)
    pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    (ctypes.c_int32 * 2).from_address(address + 8)[:] = 12, index
    return torch.utils.dlpack.from_dlpack(capsule)


class Stream:
    def __init__(self, device=None):
        self.index = active.index_of(device)
        self.handle = id(self)

    @property
    def npu_stream(self):
        active.drains += 1
        active.catch_up(self.index)
        return self.handle


class Npu:
    """The devices, and what torch_npu knows of them."""

    def __init__(self, device_name):
        self.device_name = device_name
        self.current = 0
        self.streams = {}
        self.queues, self.drains = defaultdict(list), 0
        self.thread = threading.local()  # `limit` is the stream whose core limit it has; the worker has `task` too
        self.blocks = {}  # live allocations, by address
        self.initialized = self.blocking = self.capturing = self.sync_forbidden = False
        self.launched, self.loaded, self.violations, self.callbacks = [], [], [], []
        self.descriptors, self.executors = {}, {}
        self.failures, self.error_text, self.adds_workspace = {}, None, True
        self.torch_npu = new_module(
            "torch_npu",
            __version__=torch.__version__.partition("+")[0],
            __path__=[queue_folder().name],
            npu=torch.npu,
            get_npu_format=lambda tensor: self.block_of(tensor).format,
            npu_format_cast=self.format_cast,
            **npu_matmul.members(current_device_name),
        )

    @property
    def launches(self):
        for index in range(DEVICES):
            self.catch_up(index)
        return self.launched

    def hide_queue(self):
        """As in a torch_npu that does not export its functions."""
        (self.package / "lib").mkdir()
        (self.package / "lib/libtorch_npu.so").symlink_to(library_folder() / "libascquant_launcher.so")
        self.torch_npu.__path__ = [self.package]

    def callback(self, function, result, *arguments):
        """An exception cannot pass through C, so it waits."""

        def guarded(*values):
            try:
                return function(*values)
            except Violation as violation:
                self.violations.append(violation)
                return 1

        self.callbacks.append(CFUNCTYPE(result, *arguments)(guarded))
        return self.callbacks[-1]

    def connect_queue(self):
        def current_stream():
            self.thread.limit = self.current_stream().handle
            return self.thread.limit

        for name, function in {
            "enqueue": self.callback(self.enqueue, c_void_p, c_char_p, c_void_p),
            "currentStream": self.callback(current_stream, c_void_p),
            "enterWorker": self.callback(partial(setattr, self.thread, "limit"), None, c_void_p),
        }.items():
            c_void_p.in_dll(queue_library(), name).value = ctypes.cast(function, c_void_p).value

    def enqueue(self, name, address):
        # As in torch's allocator, memory that is freed now is not used again before the queue has passed this point.
        memory = [block.memory() for block in list(self.blocks.values())]
        place = SimpleNamespace(device=self.current, stream=self.current_stream().handle, memory=memory)

        def task(dropped=False):
            self.thread.task, pointer = place, c_void_p(address)
            # torch_npu tries again when a launch runs out of memory.
            status = 0 if dropped else queue_library().RunTask(pointer) and queue_library().RunTask(pointer)
            self.thread.task = None
            queue_library().FreeTask(pointer)
            if status:
                text = self.call("aclGetRecentErrMsg", bytes).decode()
                raise RuntimeError(f"{name.decode()} failed in the queue: {text}")

        self.queues[self.current].append(task)
        try:
            return self.catch_up(self.current) if self.blocking else None
        except RuntimeError as error:
            return self.c_string(str(error).encode())

    def c_string(self, text):
        self.callbacks.append(ctypes.create_string_buffer(text))
        return ctypes.addressof(self.callbacks[-1])

    def catch_up(self, index):
        """As in torch_npu, the tasks after a failed one are dropped."""
        tasks, error = self.queues.pop(index, []), None
        for task in filter(callable, tasks):
            error = WORKER.submit(task, dropped=error is not None).exception() or error
        if error := self.violations.pop() if self.violations else error:
            raise error

    def index_of(self, device):
        index = device if device is None or isinstance(device, int) else torch.device(device).index
        return self.current if index is None else index

    def current_stream(self, device=None):
        return self.streams.setdefault(self.index_of(device), Stream(device))

    def device(self, device):
        return mock.patch.object(self, "current", self.index_of(device))

    @contextmanager
    def stream(self, stream):
        self.current_stream(stream.index)
        with mock.patch.dict(self.streams, {stream.index: stream}):
            yield

    def forbidding_sync(self):
        return mock.patch.object(self, "sync_forbidden", True)

    def synchronize(self, device=None):
        require(not self.sync_forbidden, "the host waited for the device")
        self.catch_up(self.index_of(device))

    def fail(self, function, status, text):
        self.failures[function] = status, text

    def allocate(self, shape, stride=None, dtype=None, device=None, **_):
        self.initialized = True
        like = torch.empty(shape, dtype=dtype, device="meta")
        like = like if stride is None else torch.empty_strided(shape, stride, dtype=dtype, device="meta")
        memory = np.full(max(like.untyped_storage().nbytes(), 16), 0xA5, np.uint8)
        address, index = memory.ctypes.data, self.index_of(device)
        self.blocks[address] = SimpleNamespace(
            end=address + memory.size, device=index, format=ND, memory=weakref.ref(memory)
        )
        weakref.finalize(memory, self.blocks.pop, address)
        return relabel(torch.from_numpy(memory), index).view(like.dtype).as_strided(shape, like.stride())

    def holding(self, values, device):
        tensor = self.allocate(values.shape, dtype=values.dtype, device=device)
        host_view(tensor).copy_(values)
        return tensor

    def arange(self, *bounds, dtype=None, device=None, **_):
        """torch's own resizes an empty tensor, which memory from DLPack does not allow."""
        return self.holding(torch.arange(*bounds, dtype=dtype, device="cpu"), device)

    def block_of(self, tensor):
        return self.blocks[tensor.untyped_storage().data_ptr()]

    def format_cast(self, tensor, layout):
        result = tensor.clone()
        self.block_of(result).format = layout
        return result

    def copy(self, destination, source, non_blocking=False):
        device = (destination if destination.is_npu else source).device
        views = host_view(destination), host_view(source), destination, source

        def task(dropped=False):
            with torch.inference_mode():
                views[0].copy_(views[1])

        if destination.is_npu and source.is_npu:
            is_fp8 = source.is_floating_point() and source.element_size() == 1
            require(not is_fp8, "not every SoC can copy FP8 tensors")
            self.queues[device.index].append(task)
            return destination
        host = destination if source.is_npu else source
        if not (non_blocking and getattr(host, "stand_in_pinned", False)):
            self.synchronize(device)
        self.catch_up(device.index)
        task()
        self.queues[device.index].append("copy")
        return destination

    def run(self, op, *arguments, **options):
        """Any other torch operator."""
        tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor) and leaf.is_npu]
        device = tensors[0].device
        views = {id(tensor): host_view(tensor) for tensor in tensors}
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags):
            self.synchronize(device)
        arguments, options = tree_map_only(torch.Tensor, lambda t: views.get(id(t), t), (arguments, options))
        self.catch_up(device.index)
        self.queues[device.index].append(str(op))  # it runs at once, but counts as queued
        given = {id(views[id(tensor)]): tensor for tensor in tensors}

        def on_device(result):
            return given[id(result)] if id(result) in given else self.holding(result, device)

        return tree_map_only(torch.Tensor, on_device, op(*arguments, **options))

    def require_memory(self, name, device, address, size=1):
        block = next((each for start, each in list(self.blocks.items()) if start <= address < each.end), None)
        require(block and address + size <= block.end, f"{name} is not in live device memory")
        require(block.device == device, f"{name} is on device {block.device}, but {device} is current")
        require(block.format == ND, f"{name} has a private format")

    def call(self, name, function, *arguments):
        """A function of the operator library or of CANN."""
        if name == "aclGetRecentErrMsg":
            text, self.error_text = self.error_text, None
            return text or function()
        if name in ("aclDestroyTensor", "aclDestroyIntArray"):
            require(self.descriptors.pop(arguments[0], None) is not None, "a descriptor was freed twice")
        elif name == "aclDestroyAclOpExecutor":
            require(self.executors.pop(arguments[0], None) is not None, "the executor is not the caller's")
        elif name.startswith("aclnn"):
            phase = self.first_phase if name.endswith("GetWorkspaceSize") else self.second_phase
            return phase(name, function, *arguments)
        if name == "aclCreateTensor" and name in self.failures and self.descriptors:
            return None
        result = function(*arguments)
        if name.startswith("aclCreate"):
            has_memory = name == "aclCreateTensor" and all(arguments[0][: arguments[1]])
            self.descriptors[result] = [arguments[-1] or 0] if has_memory else []
        return result

    def injected(self, name, executor):
        real("aclDestroyAclOpExecutor")(executor)
        status, self.error_text = self.failures[name]
        return status

    def first_phase(self, name, function, *arguments):
        *ports, size, executor = arguments
        if status := function(*arguments):
            return status
        if name in self.failures:  # as in CANN, the executor has been set, but is not the caller's to free
            return self.injected(name, executor[0])
        given = [each for each, kind in zip(ports, function.argtypes, strict=False) if each and kind is c_void_p]
        limit = getattr(self.thread, "limit", None)
        self.executors[executor[0]] = SimpleNamespace(device=self.current, descriptors=given, limit=limit)
        size[0] += 512 * self.adds_workspace  # CANN adds room of its own
        return 0

    def second_phase(self, name, function, workspace, size, executor, stream):
        made, place = self.executors.pop(executor), getattr(self.thread, "task", None)
        if place:
            require(made.limit == self.thread.limit == stream, "a phase ran under another stream's core limit")
        else:
            place = SimpleNamespace(device=self.current, stream=self.current_stream().handle)
            require(not self.queues[self.current], f"the launch overtook {self.queues[self.current]} in the task queue")
        require(made.device == place.device, "the two phases ran on different devices")
        require(stream == place.stream, "the stream handle is not that of the current stream")
        if size:
            self.require_memory("the workspace", place.device, workspace or 0, size)
        for descriptor in made.descriptors:
            require(descriptor in self.descriptors, "a descriptor was freed before the second phase")
            for address in self.descriptors[descriptor]:
                self.require_memory("a tensor", place.device, address)
        if name in self.failures:
            return self.injected(name, executor)
        self.launched.append((name, place.device, stream))
        return function(workspace, size, executor, stream)

    def load(self, path):
        self.loaded.append(path)
        return Watched(target.cpu().library.handle._name)


class Watched(ctypes.CDLL):
    """The emulator's library, with each call passing through Npu.call."""

    def __getitem__(self, name):
        function, npu = real(name), active
        if name == "aclGetRecentErrMsg":
            return npu.callback(lambda: npu.c_string(npu.call(name, function) or b""), c_void_p)
        return npu.callback(partial(npu.call, name, function), function.restype, *function.argtypes)


@cache
def queue_folder():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "lib").mkdir()
    source, output = Path(__file__).with_name("task_queue.cpp"), f"{folder.name}/lib/libtorch_npu.so"
    subprocess.run(["c++", "-std=c++17", "-shared", "-fPIC", source, "-o", output], check=True)
    return folder


@cache
def queue_library():
    return ctypes.CDLL(f"{queue_folder().name}/lib/libtorch_npu.so")


def new_module(name, **members):
    module = ModuleType(name)
    vars(module).update(members, __spec__=ModuleSpec(name, None))
    return module


def forward(method):
    return lambda *arguments, **options: getattr(active, method)(*arguments, **options)


@cache
def register_backend():
    """torch cannot undo this. Outside installed(), the backend has no devices."""
    module = new_module(
        "torch_npu.npu",
        is_available=lambda: active is not None,
        is_initialized=lambda: active is not None and active.initialized,
        device_count=lambda: DEVICES if active else 0,
        current_device=lambda: active.current if active else 0,
        get_device_name=current_device_name,
        is_current_stream_capturing=lambda: active.capturing,
        manual_seed_all=lambda seed: None,
        _is_in_bad_fork=lambda: False,
        Stream=Stream,
        **{name: forward(name) for name in ("device", "stream", "current_stream", "synchronize")},
    )
    backend_registration._setup_privateuseone_for_python_backend("npu", module)
    kernels, others = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
    cpu = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
    for view in (aten.as_strided.default, aten.view.default, aten._reshape_alias.default):
        kernels.impl(view, lambda *arguments, view=view: view.redispatch(cpu, *arguments), "PrivateUse1")
    for name, method in {"empty.memory_format": "allocate", "empty_strided": "allocate", "copy_": "copy"}.items():
        kernels.impl(name, forward(method), "PrivateUse1")
    for name in ("arange", "arange.start", "arange.start_step"):
        kernels.impl(name, forward("arange"), "PrivateUse1")
    others.fallback(forward("run"), "PrivateUse1")
    return kernels, others


def pin_memory(tensor):
    """A backend that is written in Python has no pinned allocator."""
    pinned = tensor.clone()
    pinned.stand_in_pinned = True
    return pinned


def write_package(folder, **changes):
    """Gives `folder` the files that ascquant looks for in an operator package."""
    (folder / "op_api/lib").mkdir(parents=True, exist_ok=True)
    (folder / "op_api/lib/libcust_opapi.so").touch()
    manifest = {"version": 1, "ascquant": ascquant.__version__, "socs": ["ascend950"], "cann": "9.1.0"}
    (folder / "ascquant.json").write_text(json.dumps(manifest | changes))
    return folder


@contextmanager
def installed(folder, device_name="Ascend950PR_9599", socs=("ascend950",)):
    """Writes an operator package for `socs` under `folder`, and makes it the only one."""
    global active
    if not register_backend.cache_info().currsize and find_spec("torch_npu"):
        pytest.skip("the real torch_npu is installed, and torch has room for one such backend")
    if not hasattr(backend_registration, "_setup_privateuseone_for_python_backend"):
        pytest.skip("this torch cannot have a backend that is written in Python")
    register_backend()
    enclosing, npu = active, Npu(device_name)
    active = npu
    npu.connect_queue()
    npu.package = write_package(Path(folder, "vendors/ascquant"), socs=socs)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(sys.modules, "torch_npu", npu.torch_npu)
            patch.setitem(sys.modules, "torch_npu.npu", torch.npu)
            patch.setenv(package.SEARCH_VARIABLE, str(npu.package))
            patch.delenv("ASCEND_OPP_PATH", raising=False)
            patch.setattr(package, "bundled", lambda: Path(folder, "wheel/vendors/ascquant"))
            patch.setattr(package, "announced_late", False)
            patch.setattr(library, "CDLL", npu.load)
            patch.setattr(torch.Tensor, "pin_memory", pin_memory)
            from ascquant.npu import memory

            patch.setattr(memory, "torch_npu", npu.torch_npu)
            patch.setattr(memory, "memory_on", cache(memory.NpuMemory))
            patch.setattr(library, "target", cache(library.target.__wrapped__))
            yield npu
            npu.launches  # noqa: B018  (the worker finishes)
    finally:
        if active := enclosing:
            active.connect_queue()
    plan.forget()
    require(not npu.descriptors, "a descriptor was not freed")
    require(not npu.executors, "an executor was not freed")


if __name__ == "__main__":
    sys.modules["npu_stand_in"] = sys.modules[__name__]
    flag, program, *sys.argv[1:] = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch, installed(scratch):
        if flag == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            exec(program, {"__name__": "__main__"})
