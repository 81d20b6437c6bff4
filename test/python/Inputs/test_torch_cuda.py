"""PyTorch for CUDA, in the emulator or on a GPU, in mode both. No kernel of PyTorch's runs."""

import ctypes
import unittest

import gputaint
import torch

gputaint.torch.install()


def secret(*shape):
    tensor = torch.rand(shape).add(1).cuda()
    gputaint.mark(tensor, "key")
    return tensor


class Device(unittest.TestCase):
    def leaks(self, action):
        """Returns the bytes of each new finding, all of which must be leaks to the host."""
        before = len(gputaint.report()["findings"])
        action()
        new = gputaint.report()["findings"][before:]
        self.assertEqual({each["kind"] for each in new} - {"leak-to-host"}, set())
        return [each["bytes"] for each in new]

    def test_a_released_tensor_is_erased(self):
        for stream in torch.cuda.default_stream(), torch.cuda.Stream():
            with torch.cuda.stream(stream):
                x = secret(100)
                address = x.data_ptr()
                del x
                reused = torch.empty(100, device="cuda")
                self.assertEqual((reused.data_ptr(), gputaint.count(reused)), (address, 0))
                self.assertEqual(reused.cpu().tolist(), [0] * 100)

    def test_a_block_that_is_freed_during_a_capture_is_not_erased_by_the_graph(self):
        # torch.cuda.graph would run a kernel, so this captures through the runtime's API.
        cuda, stream = ctypes.CDLL(None), torch.cuda.Stream()
        handle, graph, launchable = (
            ctypes.c_void_p(stream.cuda_stream),
            ctypes.c_void_p(),
            ctypes.c_void_p(),
        )
        with torch.cuda.stream(stream):
            x = secret(100)
            address = x.data_ptr()
            self.assertEqual(cuda.cudaStreamBeginCapture(handle, 0), 0)
            del x
            self.assertEqual(cuda.cudaStreamEndCapture(handle, ctypes.byref(graph)), 0)
            reused = torch.empty(100, device="cuda")
            self.assertEqual((reused.data_ptr(), reused.cpu().tolist()), (address, [0] * 100))
            reused.copy_(torch.ones(100))
            gputaint.mark(reused, "key")
            self.assertEqual(
                cuda.cudaGraphInstantiateWithFlags(ctypes.byref(launchable), graph, 0), 0
            )
            self.assertEqual(cuda.cudaGraphLaunch(launchable, handle), 0)
            self.assertEqual(gputaint.count(reused), 400)

    def test_an_upload_that_pytorch_stages_keeps_its_taint(self):
        x = torch.zeros(4, 6)
        gputaint.mark(x[1, 2], "key")
        for uploaded, place in (x[:, ::2].cuda(), 4), (x.to("cuda", torch.float64), 8):
            taint, size = gputaint.query(uploaded), uploaded.element_size()
            self.assertEqual([at for at, each in enumerate(taint[::size]) if each], [place])

    def test_downloads(self):
        x, allowed = secret(2, 3), torch.empty(2, 3)
        gputaint.allow(allowed)
        self.assertEqual(self.leaks(lambda: allowed.copy_(x)), [])
        self.assertEqual(self.leaks(lambda: x[0, 1].item()), [4])
        self.assertEqual(self.leaks(lambda: x.t().cpu()), [24])
        results = []
        self.assertEqual(self.leaks(lambda: results.append(x.to("cpu", torch.float64))), [24])
        self.assertEqual(gputaint.count(results[0]), 48)
        self.assertEqual(results[0].tolist(), allowed.tolist())

    def test_operators_on_the_device(self):
        x, weights = torch.ones(2, 3).cuda(), torch.ones(3, 4).cuda()
        gputaint.mark(x[1, 1], "key")
        self.assertEqual(gputaint.query(x.clone()), gputaint.query(x))
        product = x @ weights
        self.assertEqual(gputaint.count(product), 32)
        self.assertEqual(self.leaks(product.cpu), [32])
        steps = gputaint.report()["findings"][-1]["routes"][0]["steps"]
        self.assertRegex(steps[-2]["text"], "^computed by aten::mm at .*test_torch_cuda.py")
