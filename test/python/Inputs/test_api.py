"""The functions of the package. Each class is for the mode in its name."""

import array
import ctypes
import os
import threading
import time
import unittest

import gputaint
from device import Array, library, library_with_gil, line


def tainted(x):
    return [index for index, taint in enumerate(gputaint.query(x)) if taint]


def last_finding():
    return gputaint.report()["findings"][-1]


class Both(unittest.TestCase):
    def test_a_kernel_carries_a_mark_that_came_before_it(self):
        source, target = Array(16), Array(16)
        gputaint.mark(source.view(4, 3), "key")
        library.launch(source.address, target.address, 16)
        self.assertEqual(tainted(target), [4, 5, 6])
        self.assertEqual(gputaint.count(target), 3)
        gputaint.declassify(target.view(5, 1))
        self.assertEqual(tainted(target), [4, 6])
        gputaint.erase(target)
        self.assertEqual(target.read(), bytes([2] * 4 + [0, 2, 0] + [2] * 9))

    def test_strides(self):
        whole = Array(4, 6, item=2)
        column = whole.view(2, 4, item=2, strides=(12,))
        gputaint.mark(column)
        self.assertEqual(tainted(whole), [2, 3, 14, 15, 26, 27, 38, 39])
        self.assertEqual(gputaint.count(column), 8)
        transposed = whole.view(0, 6, 4, item=2, strides=(2, 12))
        self.assertEqual(tainted(transposed), list(range(8, 16)))
        backwards = whole.view(10, 6, item=2, strides=(-2,))
        self.assertEqual(tainted(backwards), [8, 9])
        broadcast = whole.view(2, 3, item=2, strides=(0,))
        self.assertEqual((len(tainted(broadcast)), gputaint.count(broadcast)), (6, 2))
        overlapping = whole.view(0, 3, 2, item=2, strides=(3, 2))
        self.assertEqual(gputaint.count(overlapping), 2)
        self.assertEqual(
            (gputaint.count(Array(0, address=1)), tainted(Array(0, address=1))), (0, [])
        )

    def test_other_kinds_of_array(self):
        numbers = array.array("I", range(6))
        gputaint.mark(memoryview(numbers)[4::-2])
        self.assertEqual(tainted(numbers), [*range(4), *range(8, 12), *range(16, 20)])
        gputaint.erase(numbers)
        self.assertEqual(list(numbers), [0, 1, 0, 3, 0, 5])

        class Pointer:
            nbytes = 4

            def data_ptr(self):
                return device.address + 2

        device = Array(8)
        gputaint.mark(Pointer())
        self.assertEqual(tainted(device), [2, 3, 4, 5])

    def test_errors(self):
        self.assertRaisesRegex(TypeError, "which memory a list has", gputaint.mark, [1])
        self.assertRaisesRegex(TypeError, "is a str", gputaint.mark, Array(4), 7)
        self.assertRaisesRegex(ValueError, "null character", gputaint.mark, Array(4), "a\0b")
        self.assertRaisesRegex(ValueError, "read-only", gputaint.erase, b"constant")
        self.assertRaises(gputaint.BadAddressError, gputaint.mark, Array(4).view(2, 100))
        self.assertRaises(gputaint.BadAddressError, gputaint.count, Array(4, address=64))
        self.assertRaises(gputaint.NoLabelsError, gputaint.count, Array(4), "key")
        self.assertRaises(gputaint.NoLabelsError, gputaint.retire, "key")

    def test_a_leak_names_its_lines(self):
        secret, before = Array(8), gputaint.findings()
        _, marked_at = gputaint.mark(secret, "key"), line()
        host = ctypes.create_string_buffer(8)
        # The first call releases the GIL, and the second keeps it.
        _, released_at = library.download(host, secret.address, 8), line()
        _, kept_at = library_with_gil.download(host, secret.address, 8), line()
        self.assertEqual(gputaint.findings(), before + 2)
        for finding, number in zip(
            gputaint.report()["findings"][-2:], (released_at, kept_at), strict=True
        ):
            native, python = finding["stack"][:2]
            self.assertEqual((finding["kind"], native["function"]), ("leak-to-host", "download"))
            self.assertEqual((python["file"], python["line"]), (__file__, number))
            first_step = finding["routes"][0]["steps"][0]
            self.assertEqual((first_step["file"], first_step["line"]), (__file__, marked_at))
        gputaint.allow(host)
        library.download(host, secret.address, 8)
        self.assertEqual(gputaint.findings(), before + 2)

    def test_a_finding_in_a_kernel_names_the_line_of_its_launch(self):
        secret, log, lines = Array(8), Array(8), []
        gputaint.mark(secret, "key")
        gputaint.forbid(log)

        def work():
            lines.append((library.launch(secret.address, log.address, 8), line())[1])

        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        frames = last_finding()["kernel"]["launch"]
        self.assertIn({"function": "work", "file": __file__, "line": lines[0]}, frames)

    def test_a_look_up_past_the_runtime_is_reported(self):
        gputaint.mark(Array(1))
        prefix = "hip" if "-xhip" in os.environ["GPUTAINT_FLAGS"] else "cuda"
        emulator = ctypes.CDLL(os.environ["LD_PRELOAD"].split(":")[1])
        before = gputaint.report()["findings"]
        ctypes.CDLL(None)[prefix + "Memcpy"], emulator[prefix + "GetErrorName"]
        self.assertEqual(gputaint.report()["findings"], before)
        emulator[prefix + "Memcpy"]
        self.assertRegex(last_finding()["reason"], f"looked up '{prefix}Memcpy' past the runtime")

    def test_no_hang_if_the_gil_cannot_be_had(self):
        thread = threading.Thread(target=library.allocateWhileGilIsHeld)
        thread.start()
        while not library.hasOtherThreadStarted():
            time.sleep(0.01)
        library_with_gil.waitForOtherThread()
        thread.join()
        self.assertEqual(library.hasOtherThreadStarted(), 3)


class Labels(unittest.TestCase):
    def test_tenants(self):
        cache, reply = Array(8), Array(8)
        gputaint.mark(cache.view(0, 4), "alice")
        gputaint.mark(cache.view(4, 2, strides=(2,)), "bob")
        self.assertEqual(
            [gputaint.count(cache, name) for name in ("alice", "bob", None)], [4, 2, 6]
        )
        gputaint.allow_only(reply, "alice")
        library.launch(cache.address, reply.address, 8)
        finding = last_finding()
        self.assertEqual((finding["kind"], finding["sources"]), ("leak-to-other", ["bob"]))
        gputaint.retire("bob")
        self.assertEqual(last_finding()["kind"], "residue")
        self.assertEqual(tainted(cache), [0, 1, 2, 3])

    def test_too_many_labels_still_mark_every_run(self):
        memory = Array(16)
        with self.assertRaises(gputaint.TooManyLabelsError):
            for number in range(9):
                gputaint.declassify(memory)
                gputaint.mark(memory.view(0, 8, strides=(2,)), f"tenant {number}")
        self.assertEqual(gputaint.count(memory), 8)


class Untracked:
    """One script serves the modes that do not track, but gets no answer that could be false."""

    def test_marks_pass_and_questions_fail(self):
        memory = Array(4)
        for function in gputaint.mark, gputaint.allow_only:
            function(memory, "key")
        gputaint.retire("key")
        self.assertRaises(gputaint.InactiveError, gputaint.count, memory)
        self.assertRaises(gputaint.InactiveError, gputaint.query, memory)
        gputaint.erase(memory)
        self.assertEqual((memory.read(), gputaint.findings()), (self.after_erase, 0))


class Erase(Untracked, unittest.TestCase):
    after_erase = bytes(4)


class Off(Untracked, unittest.TestCase):
    after_erase = bytes([1] * 4)
