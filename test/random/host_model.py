"""Predicts, byte by byte, what a host program reads and what it leaks.

The model runs commands in the order in which they were generated. It knows nothing of streams or
threads, as host_generator.py orders all the commands that share a buffer.
"""

import collections

# host_programs.cu has the same numbers.
THREADS, LARGEST_BUFFER, SYNCHRONOUS = 3, 8192, -1
DEVICE, POOLED, PINNED, HEAP, PAGES, MAPPED = range(6)
BLOCKING, NON_BLOCKING, URGENT, LEGACY, PER_THREAD = range(5)

# Depending on the mode, gputaint_erase does nothing, zeroes everything or zeroes only secrets. So
# the model keeps three variants of each buffer's data.
VARIANT = {"off": 0, "erase": 1, "track": 2, "both": 2}


class Buffer:
    def __init__(self, kind, size):
        self.kind, self.is_registered = kind, False
        self.data = [bytearray(size) for _ in range(3)]
        # Each byte has the labels of its secrets. Without labels, all secrets have the first.
        self.taint = bytearray(size)
        # A byte is 1 here if a secret that arrives in it is a leak.
        self.guarded = bytearray([self.is_on_host]) * size
        # These are the labels that may arrive in a guarded byte nevertheless.
        self.allowed = bytearray(size)

    @property
    def size(self):
        return len(self.taint)

    @property
    def is_on_host(self):
        return self.kind in (PINNED, HEAP, PAGES)

    @property
    def is_pageable(self):
        return self.kind in (HEAP, PAGES) and not self.is_registered


def assign(array, at, size, value):
    array[at : at + size] = bytes([value]) * size


def add(array, at, size, label):
    array[at : at + size] = bytes(each | label for each in array[at : at + size])


def label_of(size):
    """Returns the label for a range of this size, as host_programs.cu picks it."""
    return 1 << size % 3


def number(array):
    """Returns the bytes as one integer, so that one operation combines them all."""
    return int.from_bytes(array, "little")


class Model:
    """Each method do_NAME runs the command NAME. Other commands change no byte."""

    def __init__(self, has_labels):
        self.has_labels, self.buffers = has_labels, {}
        self.leaked = collections.Counter()
        # These count the secret bytes that memory of each kind held when it was released.
        self.released, self.released_nonzero = collections.Counter(), collections.Counter()

    def run(self, name, arguments):
        """Returns the bytes that the command reads in each variant, if it reads any."""
        action = getattr(self, f"do_{name}", None)
        return action(*arguments) if action else None

    def do_allocate(self, slot, kind, size, _stream):
        self.buffers[slot] = Buffer(kind, size)

    def do_release(self, slot, _how):
        buffer = self.buffers.pop(slot)
        self.released[buffer.kind] += buffer.size - buffer.taint.count(0)
        pairs = zip(buffer.taint, buffer.data[VARIANT["track"]], strict=True)
        self.released_nonzero[buffer.kind] += sum(1 for secret, value in pairs if secret and value)

    def do_resize(self, slot, size):
        old, new = self.buffers[slot], Buffer(HEAP, size)
        kept = min(size, old.size)
        for to, source in zip([new.taint, *new.data], [old.taint, *old.data], strict=True):
            to[:kept] = source[:kept]
        self.buffers[slot] = new

    def do_register(self, slot):
        self.buffers[slot].is_registered = True

    def do_unregister(self, slot):
        self.buffers[slot].is_registered = False

    def do_write(self, slot, at, size, first):
        """Writes a pattern from the CPU, whose stores are not tracked, so the marks stay."""
        pattern = bytes((first + 37 * i) % 256 for i in range(size))
        for data in self.buffers[slot].data:
            data[at : at + size] = pattern

    def store(self, to, at, source, start, size, leak_on_host, mixes=False):
        def combined(old, new, operation):
            new = new[start : start + size]
            if mixes:
                new = operation(number(old[at : at + size]), number(new)).to_bytes(size, "little")
            old[at : at + size] = new
            return new

        for old, new in zip(to.data, source.data, strict=True):
            combined(old, new, int.__xor__)
        kind = leak_on_host if to.is_on_host else "leak-to-sink"
        for i, taint in enumerate(combined(to.taint, source.taint, int.__or__), at):
            if to.guarded[i] and taint & ~to.allowed[i]:
                self.leaked["leak-to-other" if to.allowed[i] else kind] += 1

    def do_copy(self, to, at, source, start, width, rows, pitch, _stream):
        to, source = self.buffers[to], self.buffers[source]
        for row in range(rows):
            self.store(to, at + row * pitch, source, start + row * pitch, width, "leak-to-host")

    def do_move(self, to, at, source, start, size, _stream):
        self.store(self.buffers[to], at, self.buffers[source], start, size, "leak-to-mapped")

    def do_mix(self, to, at, source, start, size, _stream):
        self.store(self.buffers[to], at, self.buffers[source], start, size, "leak-to-mapped", True)

    def do_fill(self, slot, at, size, value, _stream):
        for data in self.buffers[slot].data:
            assign(data, at, size, value)
        self.do_declassify(slot, at, size)

    do_set = do_fill

    def do_mark(self, slot, at, size):
        add(self.buffers[slot].taint, at, size, label_of(size) if self.has_labels else 1)

    def do_declassify(self, slot, at, size):
        assign(self.buffers[slot].taint, at, size, 0)

    def do_erase(self, slot, at, size):
        buffer = self.buffers[slot]
        assign(buffer.data[VARIANT["erase"]], at, size, 0)
        for i in range(at, at + size):
            if buffer.taint[i]:
                buffer.data[VARIANT["track"]][i] = 0
        self.do_declassify(slot, at, size)

    def do_allow(self, slot, at, size):
        assign(self.buffers[slot].guarded, at, size, 0)
        assign(self.buffers[slot].allowed, at, size, 0)

    def do_forbid(self, slot, at, size):
        assign(self.buffers[slot].guarded, at, size, 1)
        assign(self.buffers[slot].allowed, at, size, 0)

    def do_allow_only(self, slot, at, size):
        assign(self.buffers[slot].guarded, at, size, 1)
        add(self.buffers[slot].allowed, at, size, label_of(size))

    def do_data(self, slot, _stream):
        return [data.hex() for data in self.buffers[slot].data]

    def do_taint(self, slot):
        taint = self.buffers[slot].taint
        return ["00" * len(taint), "00" * len(taint), taint.hex()]
