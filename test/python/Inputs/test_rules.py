"""The runtime's rules for a framework's operators, on random layouts, against a model.

PyTorch's own kernels cannot run in the emulator, so this is where the rules meet device memory.
"""

import ctypes
import math
import random
import unittest

import gputaint
from device import Array, library
from gputaint import _layout, _operators, _runtime

SIZE = 2048
NAMES = "a", "b", "c"
LEGACY_STREAM = 0


def random_layout(choice, start, shape, item, may_repeat):
    """Returns a layout whose axes lie in any order, with gaps, within SIZE bytes from `start`."""
    strides, stride = [0] * len(shape), item
    for axis in choice.sample(range(len(shape)), len(shape)):
        if not may_repeat or choice.random() < 0.8:
            strides[axis] = stride
            stride = stride * shape[axis] + choice.choice([0, 0, item])
    return _layout.strided(start + choice.randrange(8) * item, shape, strides, item)


def places(layout, start):
    return [layout.address - start + offset for offset in _layout.offsets(layout.axes)]


class Rules(unittest.TestCase):
    def check(self, memory, start, stream):
        choice, findings = random.Random(1), gputaint.report()["findings"]
        for trial in range(45):
            gputaint.declassify(memory)
            shape = [choice.randint(1, 3) for _ in range(choice.randint(0, 4))]
            rule = ("copy", "convert", "mix")[trial % 3]
            items = [choice.choice([1, 2, 4]) for _ in range(2)]
            source = random_layout(choice, start, shape, items[0], True)
            target = random_layout(choice, start + SIZE, shape, items[rule != "copy"], False)
            origins, targets = places(source, start), places(target, start)
            for name in NAMES:
                for near in origins, targets:
                    at = choice.choice(near) + choice.randrange(3)
                    gputaint.mark(Array(2, address=start + at), name)

            expected = bytearray(gputaint.query(memory))
            # The bytes of one group of the target get all the taint of one group of the source.
            groups = {"copy": len(targets), "convert": math.prod(shape), "mix": 1}[rule]
            read, written = len(origins) // groups, len(targets) // groups
            for group in range(groups):
                taint = 0
                for at in origins[group * read :][:read]:
                    taint |= expected[at]
                for at in targets[group * written :][:written]:
                    expected[at] = taint
            if rule == "mix":
                _operators.mix([target], [source], "test::mix", stream)
            else:
                _operators.copy(target, source, "test::copy", stream, converts=rule == "convert")
            self.assertEqual(gputaint.query(memory), expected, (rule, source, target))
        self.assertEqual(gputaint.report()["findings"], findings)

    def test_on_the_device(self):
        memory = Array(2 * SIZE)
        self.check(memory, memory.address, LEGACY_STREAM)

    def test_on_the_host(self):
        memory = ctypes.create_string_buffer(2 * SIZE)
        self.check(memory, ctypes.addressof(memory), None)

    def test_a_long_mix_in_place_and_its_route(self):
        size = (1 << 19) + 5
        large, small = Array(size), Array(4)
        gputaint.mark(large.view(size - 1, 1), "a")
        layouts = [_layout.of(small), _layout.of(large)]
        _operators.mix(layouts, layouts[1:], "test::mix", LEGACY_STREAM)
        self.assertEqual((gputaint.count(large), gputaint.count(small)), (size, 4))
        small.read()
        steps = [step["text"] for step in gputaint.report()["findings"][-1]["routes"][0]["steps"]]
        self.assertEqual(len(steps), 3, steps)
        self.assertRegex(steps[1], "^computed by test::mix at .*test_rules.py.* all its inputs$")

    def test_an_operators_scratch_memory_is_erased_whole(self):
        def erased_by_a_free(memory):
            before = gputaint.report()["erased"]
            library.release(ctypes.c_void_p(memory.address))
            return gputaint.report()["erased"] - before

        gputaint.mark(Array(1), "a")
        with _runtime.Scope(is_operator=True):
            scratch = Array(64)
        self.assertEqual([erased_by_a_free(scratch), erased_by_a_free(Array(64))], [64, 0])

    def test_a_forbidden_output_and_a_revealed_input(self):
        secret, clean, log = Array(4), Array(4), Array(64)
        gputaint.mark(secret, "b")
        gputaint.forbid(log)
        before = gputaint.findings()
        _operators.mix([_layout.of(log)], [_layout.of(clean)], "test::mix", LEGACY_STREAM)
        _operators.reveal([_layout.of(clean)], "test::equal", LEGACY_STREAM)
        self.assertEqual(gputaint.findings(), before)
        _operators.mix([_layout.of(log)], [_layout.of(secret)], "test::mix", LEGACY_STREAM)
        library.download(ctypes.create_string_buffer(4), clean.address, 4)
        _operators.reveal([_layout.of(secret)], "test::equal", LEGACY_STREAM)
        found = [
            (each["kind"], each["bytes"], each["sources"]) for each in gputaint.report()["findings"]
        ]
        self.assertEqual(found[-2:], [("leak-to-sink", 64, ["b"]), ("leak-to-host", 1, ["b"])])
