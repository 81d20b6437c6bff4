"""The rules for PyTorch's own operators, on tensors of the CPU, in mode both with labels."""

import ctypes
import gc
import threading
import unittest

import gputaint
import numpy
import torch
from torch.nn import functional

gputaint.torch.install()


def elements(tensor):
    """Returns whether each element of the tensor is secret."""
    taint, size = gputaint.query(tensor), tensor.element_size()
    return [any(taint[at : at + size]) for at in range(0, len(taint), size)]


def secret(*shape, name="key"):
    tensor = torch.rand(shape)
    gputaint.mark(tensor, name)
    return tensor


def is_all_secret(tensor):
    return all(gputaint.query(tensor))


def into_slice(x):
    target = torch.zeros(4, 3, 6)
    target[:, :, ::3] = x.permute(2, 1, 0)
    return target


# Each of these moves elements, so applying it to a mask says where the secret must be.
MOVES = [
    lambda x: x.view(6, 4)[1:, ::2],
    lambda x: x.clone(),
    lambda x: x.permute(2, 0, 1).contiguous(),
    lambda x: x.transpose(0, 2).reshape(-1),
    lambda x: x[:, :1].expand(2, 5, 4).clone(),
    lambda x: x.transpose(1, 2).double(),
    lambda x: x.to(torch.int32),
    lambda x: torch.cat([torch.zeros(2, 1, 4), x, torch.zeros(0), x.double()], -2),
    lambda x: torch.stack([x, torch.zeros(2, 3, 4)], -1),
    lambda x: torch.cat(x.unbind(1)[::-1], out=torch.empty(0)),
    lambda x: torch.from_numpy(x.numpy()[1]),
    lambda x: torch.tensor(x.numpy()),
    lambda x: x.clone().resize_(4000)[:24],
    into_slice,
]


def in_place(x):
    result = torch.ones(2, 3, 4)
    result.mul_(x)
    return result


def running_mean(x):
    layer = torch.nn.BatchNorm1d(3)
    layer(x)
    return layer.running_mean


def weights_after_a_step(x):
    layer = torch.nn.Linear(4, 2)
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.1, foreach=True)
    with torch.inference_mode(False):
        layer(x).square().sum().backward()
    optimiser.step()
    return layer.weight


COMPUTATIONS = [
    lambda x: x + 1,
    lambda x: x @ torch.ones(4, 5),
    lambda x: x.softmax(-1),
    lambda x: x.sort().indices,
    lambda x: x.sum(),
    lambda x: torch.arange(10.0)[x.long()],
    lambda x: torch.add(x, 1, out=torch.empty(0)),
    lambda x: torch.zeros(3).fill_(x[1, 2, 3]),
    lambda x: torch.zeros(3).bernoulli_(x[1, 2, 3]),
    lambda x: functional.conv1d(x, torch.ones(2, 3, 2)),
    lambda x: functional.layer_norm(x, [4]),
    lambda x: functional.scaled_dot_product_attention(torch.ones(2, 3, 4), x, x),
    lambda x: x.to_sparse().to_dense(),
    lambda x: x[1].to_sparse_csr().to_dense(),
    in_place,
    running_mean,
]


class Rules(unittest.TestCase):
    def partly_secret(self):
        x, mask = torch.rand(2, 3, 4), torch.zeros(2, 3, 4)
        for index in (0, 0, slice(1, 3)), (1, slice(None), 3):
            gputaint.mark(x[index], "key")
            mask[index] = 1
        return x, mask

    def test_copies_and_views_are_exact(self):
        for is_inference in False, True:
            for number, move in enumerate(MOVES):
                with self.subTest((is_inference, number)), torch.inference_mode(is_inference):
                    x, mask = self.partly_secret()
                    self.assertEqual(elements(move(x)), move(mask).bool().flatten().tolist())
                    self.assertEqual(elements(x), mask.bool().flatten().tolist())

    def test_a_copy_is_exact_to_the_byte(self):
        x = torch.zeros(2, 2)
        gputaint.mark(x.view(torch.uint8)[0, 5], "key")
        taint = gputaint.query(x.t().contiguous())
        self.assertEqual([index for index, each in enumerate(taint) if each], [9])

    def test_other_results_take_the_taint_of_their_inputs(self):
        for is_inference in False, True:
            for number, compute in enumerate(
                COMPUTATIONS + [weights_after_a_step] * (not is_inference)
            ):
                with self.subTest((is_inference, number)), torch.inference_mode(is_inference):
                    x, mask = self.partly_secret()
                    self.assertTrue(is_all_secret(compute(x)))
                    self.assertEqual(gputaint.count(compute(mask)), 0)

    def test_what_is_not_read_gives_no_taint(self):
        x, _ = self.partly_secret()
        for result in torch.zeros_like(x), x.new_ones(3), torch.rand_like(x), x[:, 1:, :3] * 2:
            self.assertEqual(gputaint.count(result), 0)
        x = secret(6)
        x[1].zero_()
        x[2:4] = torch.ones(2)
        torch.neg(torch.ones(1), out=x[5:])
        self.assertEqual(elements(x), [True, False, False, False, True, False])

    def test_labels(self):
        alice, bob = secret(4, name="alice"), secret(4, name="bob")

        def names(tensor):
            return [gputaint.count(tensor, name) for name in ("alice", "bob")]

        self.assertEqual(names(alice * bob), [16, 16])
        self.assertEqual(names(torch.cat([alice, bob[:1]])), [16, 4])
        self.assertEqual(list(map(names, torch._foreach_neg([alice, bob]))), [[16, 0], [0, 16]])

    def test_a_new_thread_is_followed(self):
        x, results = secret(4), []
        thread = threading.Thread(target=lambda: results.append(x + 1))
        thread.start()
        thread.join()
        self.assertTrue(is_all_secret(results[0]))

    def test_results_do_not_change(self):
        x = torch.rand(4, 4, dtype=torch.complex64)

        def compute():
            with torch.autocast("cpu"):
                mixed = (
                    torch.linalg.multi_dot([x.real] * 2),
                    torch.cdist(*[x.real.repeat(9, 1)] * 2),
                )
            return torch.fft.hfft2(x), torch.linalg.pinv(x), x.conj().narrow(0, 1, 2), *mixed

        for is_inference in False, True:
            with torch.inference_mode(is_inference):
                with torch.utils._python_dispatch._disable_current_modes():
                    expected = compute()
                torch.testing.assert_close(compute(), expected, rtol=0, atol=0)

    def test_the_rules_outlive_printing(self):
        for _ in range(20):
            self.assertEqual(str(torch.ones(1)), "tensor([1.])")
            gc.collect(0)
        self.assertTrue(is_all_secret(secret(4) + 1))

    def test_an_operator_of_the_program(self):
        @torch.library.custom_op("tests::double", mutates_args=())
        def double(x: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(numpy.multiply(x.numpy(), 2))

        self.assertTrue(is_all_secret(double(secret(4))))

        # An operator may take its secret from elsewhere than its arguments.
        cache = secret(4)
        for name, function in ("cached", lambda _: cache), ("computed", lambda x: cache + x):
            torch.library.define(f"tests::{name}", "(Tensor x) -> Tensor")
            torch.library.impl(f"tests::{name}", "cpu", function)
            self.assertTrue(is_all_secret(getattr(torch.ops.tests, name)(torch.ones(4))))

    def test_what_hides_its_tensors_is_reported(self):
        def last_reason():
            return gputaint.report()["findings"][-1]["reason"]

        result = torch.ops.higher_order.cond(torch.tensor(True), torch.sin, torch.cos, [secret(4)])
        self.assertTrue(is_all_secret(result))
        self.assertEqual(last_reason(), "taint does not follow the functions that cond calls")
        torch.ops.quantized.linear_prepack_fp16(secret(2, 2))
        self.assertRegex(last_reason(), "the packed weights of quantized::linear_prepack_fp16")

    def test_a_collective_on_the_cpu_is_reported(self):
        # This backend needs no network.
        from torch.testing._internal.distributed.fake_pg import FakeStore

        torch.distributed.init_process_group("fake", store=FakeStore(), rank=0, world_size=2)
        self.addCleanup(torch.distributed.destroy_process_group)
        torch.distributed.all_reduce(secret(2))
        reason = gputaint.report()["findings"][-1]["reason"]
        self.assertEqual(reason, "taint does not follow c10d::allreduce_ between ranks on the CPU")

    def test_a_tensor_that_has_no_address_is_reported(self):
        secret(2, 2).to_mkldnn()
        finding = gputaint.report()["findings"][-1]
        self.assertRegex(
            finding["reason"], "does not follow aten::to_mkldnn on a tensor of torch._mkldnn"
        )

    def test_the_route_names_the_operator_and_the_lines(self):
        x = secret(4)
        y = x.exp()
        emulator, device, back = ctypes.CDLL(None), ctypes.c_void_p(), torch.zeros(4)
        emulator.cudaMalloc(ctypes.byref(device), ctypes.c_size_t(16))
        for to, source in (
            (device, ctypes.c_void_p(y.data_ptr())),
            (ctypes.c_void_p(back.data_ptr()), device),
        ):
            emulator.cudaMemcpy(to, source, ctypes.c_size_t(16), 4)
        steps = gputaint.report()["findings"][-1]["routes"][0]["steps"]
        self.assertRegex(
            steps[1]["text"], "^computed by aten::exp .* takes the taint of all its inputs$"
        )
        start = self.test_the_route_names_the_operator_and_the_lines.__code__.co_firstlineno
        self.assertEqual((steps[1]["file"], steps[1]["line"]), (__file__, start + 2))
