"""Makes a random host program that obeys the vendors' rules and has no races.

Commands are made in one order and dealt out to threads. Two rules keep the outcome the same under
every schedule:

- A thread starts a command only after the earlier commands that share a buffer, stream, event or
  graph with it. Each of those objects is known by a number, called its slot.
- Before a stream or the host touches a buffer, it waits for the last work on that buffer.
"""

import dataclasses
import itertools
import random

from host_model import (
    BLOCKING,
    DEVICE,
    HEAP,
    LARGEST_BUFFER,
    LEGACY,
    MAPPED,
    NON_BLOCKING,
    PAGES,
    PER_THREAD,
    PINNED,
    POOLED,
    SYNCHRONOUS,
    THREADS,
    URGENT,
    Model,
)

# These are the vendors' numbers for the modes of a capture.
GLOBAL, THREAD_LOCAL, RELAXED = range(3)
# Stream 0 is the legacy stream, and the next ones are the threads' own.
LEGACY_STREAM = 0


@dataclasses.dataclass
class Command:
    name: str
    thread: int
    after: list
    arguments: tuple
    # The bytes that the command reads, for each of the model's variants of the data.
    result: list | None

    def __str__(self):
        return " ".join(map(str, [self.name, self.thread, *self.after, *self.arguments]))


@dataclasses.dataclass
class Graph:
    """A graph. While it is being captured, `stream` and `mode` describe the capture."""

    stream: int
    mode: int
    nodes: list = dataclasses.field(default_factory=list)
    buffers: set = dataclasses.field(default_factory=set)
    # These streams have joined the capture, and belong to it until it ends.
    joined: set = dataclasses.field(default_factory=set)


class Program:
    def __init__(self, seed, has_labels=False):
        self.seed, self.rng, self.model = seed, random.Random(seed), Model(has_labels)
        self.commands, self.slots = [], itertools.count(1 + THREADS)
        self.threads = self.rng.randint(1, THREADS)
        self.thread, self.counts = 0, [0] * THREADS
        # `last_use` has, for each slot, the thread and the number of the last command that used it.
        # `barrier` has each thread's count of commands at the last command that all threads wait
        # for.
        self.last_use, self.barrier = {}, [0] * THREADS
        # For each buffer with unfinished work, the stream or event through which to wait for it.
        self.pending = {}
        self.streams, self.events, self.graphs = {}, [], {}
        # The open capture of each thread that has one.
        self.captures = {}

        self.create_stream(LEGACY, LEGACY_STREAM)
        for thread in range(THREADS):
            self.create_stream(PER_THREAD, 1 + thread)
        self.create_stream(NON_BLOCKING)
        for kind in (DEVICE, DEVICE, None, None):
            self.allocate(kind)
        # Each program leaves out some steps and favours others, which reaches rarer states.
        weights = [weight * self.rng.choice([0, 1, 1, 1, 3]) for weight in STEPS.values()]
        weights[0] += 1
        for step in self.rng.choices(list(STEPS), weights, k=self.rng.randint(10, 70)):
            self.thread = self.rng.randrange(self.threads)
            step(self)
        self.finish()

    def text(self):
        return "".join(f"{command}\n" for command in self.commands) + "end\n"

    # Ordering.

    def emit(self, name, *arguments, uses=(), thread=None, is_barrier=False, runs=True):
        """Adds a command, which the model runs unless it is only being captured."""
        thread = self.thread if thread is None else thread
        after = list(self.counts if is_barrier else self.barrier)
        self.counts[thread] += 1
        for slot in uses:
            other, count = self.last_use.get(slot, (0, 0))
            after[other] = max(after[other], count)
        self.last_use.update(dict.fromkeys(uses, (thread, self.counts[thread])))
        if is_barrier:
            self.barrier = list(self.counts)
        result = self.model.run(name, arguments) if runs else None
        self.commands.append(Command(name, thread, after, arguments, result))

    def may_block(self):
        """Whether the open captures let this thread allocate, free and wait."""
        return not any(
            graph.mode == GLOBAL or (graph.mode == THREAD_LOCAL and thread == self.thread)
            for thread, graph in self.captures.items()
        )

    def owner(self, stream):
        return stream - 1 if self.streams[stream] == PER_THREAD else self.thread

    def free_streams(self):
        """Returns the streams to which this thread may submit work now."""
        busy = {s for graph in self.captures.values() for s in (graph.stream, *graph.joined)}
        busy |= {LEGACY_STREAM} if self.captures else set()
        return [s for s in self.streams if s not in busy and self.owner(s) == self.thread]

    def pick_stream(self, may_be_synchronous=False):
        if may_be_synchronous and not self.captures and self.rng.random() < 0.25:
            return SYNCHRONOUS
        return self.rng.choice(self.free_streams())

    def record(self, stream):
        event = next(self.slots)
        self.events.append(event)
        self.emit("event", event, uses=[event])
        self.emit("record", event, stream, uses=[event, stream], thread=self.owner(stream))
        return event

    def replace_by_event(self, stream):
        """Records an event, through which the stream's pending work is waited for from now on."""
        if slots := [slot for slot, where in self.pending.items() if where == stream]:
            self.pending.update(dict.fromkeys(slots, self.record(stream)))

    def wait_on_host(self, slot):
        if (where := self.pending.get(slot)) is None:
            return
        if where in self.streams and (self.owner(where) != self.thread or self.rng.random() < 0.3):
            self.replace_by_event(where)
            where = self.pending[slot]
        # The emulator starts work late if nothing waits for it, so polling is slow and kept rare.
        how = "poll" if self.rng.random() < 0.004 else "wait"
        done = [slot for slot, other in self.pending.items() if other == where]
        kind = "stream" if where in self.streams else "event"
        self.emit(f"{how}_{kind}", where, uses=[where, *done])
        for each in done:
            del self.pending[each]

    def submit(self, stream, slots, name, *arguments, uses=()):
        """Adds a command that works in a stream, after the earlier work on its buffers."""
        stream = LEGACY_STREAM if stream == SYNCHRONOUS else stream
        for slot in slots:
            if self.pending.get(slot, stream) == stream:
                continue
            # A copy may read or write pageable memory during the call.
            is_pageable = self.model.buffers[slot].is_pageable
            if is_pageable or (self.may_block() and self.rng.random() < 0.3):
                self.wait_on_host(slot)
                continue
            if self.pending[slot] in self.streams:
                self.replace_by_event(self.pending[slot])
            event = self.pending[slot]
            self.emit("follow", event, stream, uses=[event, stream])
        self.emit(name, *arguments, uses=[stream, *slots, *uses])
        self.pending.update(dict.fromkeys(slots, stream))

    def wait_for_device(self):
        if not self.captures:
            self.emit("wait_device", is_barrier=True)
            self.pending.clear()

    # Choices.

    def pick(self, condition=lambda buffer: True, other_than=()):
        slots = [s for s, b in self.model.buffers.items() if condition(b) and s not in other_than]
        return self.rng.choice(slots) if slots else None

    def pick_to_change(self, condition):
        """Picks a buffer that is about to go or move, waits for it, and destroys its graphs."""
        captured = [slot for graph in self.captures.values() for slot in graph.buffers]
        slot = self.pick(condition, captured) if self.may_block() else None
        for graph in [graph for graph, each in self.graphs.items() if slot in each.buffers]:
            self.destroy_graph(graph)
        return slot

    def size(self):
        return self.rng.choice(
            [4, 32, 256, 256, 512, *(self.rng.randint(2, most) for most in (40, 300, 700))]
            if self.rng.random() < 0.97
            else [4096, LARGEST_BUFFER]
        )

    def length(self, most):
        return most if self.rng.random() < 0.4 else self.rng.randint(1, most)

    def offset(self, slot, length):
        return self.rng.randint(0, self.model.buffers[slot].size - length)

    def part(self, slot):
        length = self.length(self.model.buffers[slot].size)
        return slot, self.offset(slot, length), length

    # Memory.

    def allocate(self, kind=None):
        if not self.may_block() or len(self.model.buffers) >= 10:
            return
        if kind is None:
            kinds = [DEVICE, POOLED, PINNED, HEAP, PAGES, MAPPED]
            (kind,) = self.rng.choices(kinds, [4, 4, 4, 5, 2, 0.5])
        slot, size, stream = next(self.slots), self.size(), self.pick_stream()
        self.emit("allocate", slot, kind, size, stream, uses=[slot, stream])
        if kind == POOLED:
            self.pending[slot] = stream
        # New memory often has the address of old, whose marks must not come with it.
        if self.rng.random() < 0.4:
            self.emit("taint", slot, uses=[slot])
        value = self.rng.randrange(256)
        if self.model.buffers[slot].is_on_host:
            self.emit("write", slot, 0, size, value, uses=[slot])
        else:
            self.submit(stream, [slot], "fill", slot, 0, size, value, stream)
        if self.rng.random() < 0.5:
            self.emit("mark", *self.part(slot), uses=[slot])

    def release(self, slot=None):
        if slot is None and len(self.model.buffers) > 3:
            slot = self.pick_to_change(lambda buffer: True)
        if slot is None:
            return
        buffer = self.model.buffers[slot]
        if buffer.kind == POOLED and self.rng.random() < 0.8:
            stream = self.pick_stream()
            self.submit(stream, [slot], "release", slot, stream)
        else:
            # The vendor's free waits for the work on plain device memory by itself.
            if buffer.kind != DEVICE or self.captures:
                self.wait_on_host(slot)
            if buffer.is_registered:
                self.emit("unregister", slot, uses=[slot])
            how = self.rng.randrange(2) if buffer.kind == MAPPED else SYNCHRONOUS
            self.emit("release", slot, how, uses=[slot])
        self.pending.pop(slot, None)

    def resize(self):
        slot = self.pick_to_change(lambda buffer: buffer.kind == HEAP and buffer.is_pageable)
        if slot is None:
            return
        self.wait_on_host(slot)
        old, new = self.model.buffers[slot].size, self.size()
        # Whether permissions last depends on whether the block moves, so they are ended here.
        self.emit("forbid", slot, 0, old, uses=[slot])
        self.emit("resize", slot, new, uses=[slot])
        if new > old:
            self.emit("write", slot, old, new - old, self.rng.randrange(256), uses=[slot])

    def remap(self):
        if (slot := self.pick_to_change(lambda buffer: buffer.kind == MAPPED)) is not None:
            self.wait_on_host(slot)
            # Taint belongs to the physical memory, and so outlives a view. It is not specified
            # whether the view's permissions do, so they are reset here.
            self.emit("allow", slot, 0, self.model.buffers[slot].size, uses=[slot])
            self.emit("remap", slot, uses=[slot])

    def change_registration(self):
        if (slot := self.pick_to_change(lambda buffer: buffer.kind in (HEAP, PAGES))) is not None:
            self.wait_on_host(slot)
            name = "unregister" if self.model.buffers[slot].is_registered else "register"
            self.emit(name, slot, uses=[slot])

    def write(self):
        slot = self.pick(lambda buffer: buffer.is_on_host)
        if slot is not None and self.may_block():
            self.wait_on_host(slot)
            self.emit("write", *self.part(slot), self.rng.randrange(256), uses=[slot])

    # Work in streams.

    def random_work(self, may_read_pageable, may_write_pageable):
        """Returns a command's name, its buffers and its arguments but the stream, or None."""
        name = self.rng.choice(["copy", "copy", "copy", "move", "move", "mix", "fill", "set"])
        if name in ("fill", "set"):
            to = self.pick(lambda b: not (b.is_on_host if name == "fill" else b.is_pageable))
            return to and (name, [to], (*self.part(to), self.rng.randrange(256)))
        to = self.pick(lambda b: not b.is_pageable or (name == "copy" and may_write_pageable))
        if to is None:
            return None

        def is_source(buffer):
            if name != "copy":
                return not buffer.is_pageable
            if buffer.is_on_host and self.model.buffers[to].is_on_host:
                return False
            return may_read_pageable or not buffer.is_pageable

        if (source := self.pick(is_source, [to])) is None:
            return None
        span = self.length(min(self.model.buffers[slot].size for slot in (to, source)))
        shape = (span,)
        if name == "copy":
            rows = self.rng.randint(2, 4) if span >= 4 and self.rng.random() < 0.2 else 1
            shape = (self.length(span // rows) if rows > 1 else span, rows, span // rows)
        places = (to, self.offset(to, span), source, self.offset(source, span))
        return name, [to, source], places + shape

    def work(self):
        if chosen := self.random_work(self.may_block(), self.may_block()):
            name, slots, arguments = chosen
            stream = self.pick_stream(may_be_synchronous=True)
            for slot in slots:
                if self.model.buffers[slot].is_pageable:
                    self.wait_on_host(slot)
            self.submit(stream, slots, name, *arguments, stream)

    def create_stream(self, kind=None, stream=None):
        if self.may_block() and len(self.streams) < 8:
            kind = self.rng.choice([BLOCKING, NON_BLOCKING, URGENT]) if kind is None else kind
            stream = next(self.slots) if stream is None else stream
            self.streams[stream] = kind
            self.emit("stream", stream, kind, uses=[stream])

    def own_streams(self):
        """Returns those of free_streams() that the program has created."""
        return [s for s in self.free_streams() if self.streams[s] not in (LEGACY, PER_THREAD)]

    def destroy_stream(self):
        """Destroys a stream. Its work goes on, and a new stream may get the same handle."""
        if self.may_block() and (streams := self.own_streams()):
            stream = self.rng.choice(streams)
            self.replace_by_event(stream)
            self.emit("destroy_stream", stream, uses=[stream])
            del self.streams[stream]

    # Captures and graphs.

    def capture(self):
        """Begins this thread's capture, adds to it or ends it. Other steps come in between."""
        if self.thread not in self.captures:
            self.begin_capture()
        elif self.rng.random() < 0.5:
            self.capture_work()
        elif self.may_instantiate():
            self.end_capture()

    def begin_capture(self):
        streams = self.own_streams()
        if not streams or len(self.graphs) >= 4:
            return
        graph = Graph(self.rng.choice(streams), self.rng.choice([GLOBAL, THREAD_LOCAL, RELAXED]))
        # Only one capture is global, so that its thread can always end it.
        if graph.mode == GLOBAL and any(each.mode == GLOBAL for each in self.captures.values()):
            return
        # Neither stream can be waited for during the capture, but its earlier work may be needed.
        self.replace_by_event(graph.stream)
        self.replace_by_event(LEGACY_STREAM)
        self.emit("capture", graph.stream, graph.mode, is_barrier=True)
        self.captures[self.thread] = graph
        for _ in range(self.rng.randint(1, 3)):
            self.capture_work()

    def capture_work(self):
        graph = self.captures[self.thread]
        # A graph's copy of secrets out of pageable memory is `untracked`, so there is none.
        if not (chosen := self.random_work(False, self.rng.random() < 0.5)):
            return
        name, slots, arguments = chosen
        graph.nodes.append((name, (*arguments, graph.stream)))
        graph.buffers.update(slots)
        # Now and then a second stream joins the capture for this one node.
        others = self.own_streams() if self.rng.random() < 0.2 else []
        stream = self.rng.choice(others) if others else graph.stream
        if stream != graph.stream:
            self.replace_by_event(stream)
            graph.joined.add(stream)
            self.emit("follow", self.record(graph.stream), stream, is_barrier=True)
        self.emit(name, *arguments, stream, uses=[stream, *slots], runs=False)
        if stream != graph.stream:
            self.emit("follow", self.record(stream), graph.stream)

    def may_instantiate(self):
        others = (graph for thread, graph in self.captures.items() if thread != self.thread)
        return all(graph.mode != GLOBAL for graph in others)

    def end_capture(self):
        graph, slot = self.captures.pop(self.thread), next(self.slots)
        self.emit("end_capture", graph.stream, slot, uses=[slot], is_barrier=True)
        self.graphs[slot] = graph
        if self.rng.random() < 0.5:
            self.replay(slot)

    def replay(self, slot=None):
        if not self.graphs or not self.may_block():
            return
        slot = slot or self.rng.choice(list(self.graphs))
        graph, stream = self.graphs[slot], self.pick_stream()
        self.submit(stream, sorted(graph.buffers), "replay", slot, stream, uses=[slot])
        for name, arguments in graph.nodes:
            self.model.run(name, arguments)
        # A graph marks pageable memory only where that is allowed, so the rest is declassified.
        for each in sorted(graph.buffers):
            buffer = self.model.buffers[each]
            if buffer.is_pageable and 1 in buffer.guarded:
                self.wait_on_host(each)
                first, last = buffer.guarded.index(1), buffer.guarded.rindex(1)
                self.emit("declassify", each, first, last + 1 - first, uses=[each])

    def destroy_graph(self, slot=None):
        if self.graphs and self.may_block():
            slot = slot or self.rng.choice(list(self.graphs))
            self.emit("destroy_graph", slot, uses=[slot])
            del self.graphs[slot]

    # gputaint.h, and checks.

    def is_ready_for_api(self, slot):
        """Returns whether a function of gputaint.h may be called on a buffer, after any wait.

        Those functions wait for earlier work by themselves, except on pageable memory.
        """
        if self.model.buffers[slot].is_pageable and slot in self.pending:
            if not self.may_block():
                return False
            self.wait_on_host(slot)
        return True

    def annotate(self):
        names = ["mark", "declassify", "erase", "allow", "forbid"]
        weights = [4, 1, 1, 2, 2]
        if self.model.has_labels:
            names, weights = [*names, "allow_only"], [*weights, 5]
        (name,) = self.rng.choices(names, weights)
        if self.is_ready_for_api(slot := self.pick()):
            self.emit(name, *self.part(slot), uses=[slot])

    def check_taint(self, slot=None):
        if self.is_ready_for_api(slot := slot or self.pick()):
            self.emit("taint", slot, uses=[slot])

    def check_data(self, slot=None):
        if not self.may_block():
            return
        if self.model.buffers[slot := slot or self.pick()].is_on_host:
            self.wait_on_host(slot)
            self.emit("data", slot, SYNCHRONOUS, uses=[slot])
        else:
            stream = self.pick_stream()
            self.submit(stream, [slot], "data", slot, stream)
            del self.pending[slot]

    def count_findings(self):
        self.emit("findings")

    def misuse(self):
        to = self.pick(lambda buffer: buffer.kind == DEVICE)
        if to is not None and not self.captures:
            source = self.pick(other_than=[to])
            self.emit("misuse", self.rng.randrange(4), to, source, uses=[to, source])

    def last_error(self):
        self.emit("last_error")

    def fork(self):
        """Forks a child that only exits.

        The child runs exit handlers only if no other thread can be holding a lock.
        """
        runs_handlers = self.rng.randrange(2)
        if not self.captures:
            self.emit("fork", runs_handlers, is_barrier=runs_handlers)

    def finish(self):
        """Checks every buffer, and leaves nothing behind for the next program of the process."""
        while self.captures:
            self.thread = min(self.captures, key=lambda thread: self.captures[thread].mode)
            self.end_capture()
        while self.graphs:
            self.replay()
            self.destroy_graph()
        for slot in list(self.model.buffers):
            self.thread = self.rng.randrange(self.threads)
            self.check_taint(slot)
            self.check_data(slot)
            self.release(slot)
        self.wait_for_device()
        while self.own_streams():
            self.destroy_stream()
        for event in self.events:
            self.emit("destroy_event", event)
        # A thread's own stream goes with the thread, so each stays until all work is over.
        for thread in range(THREADS):
            self.emit("last_error", thread=thread)


# The steps of a program, and how often each is chosen.
STEPS = {
    Program.work: 26,
    Program.annotate: 16,
    Program.allocate: 8,
    Program.release: 7,
    Program.resize: 2,
    Program.remap: 3,
    Program.change_registration: 3,
    Program.write: 2,
    Program.capture: 9,
    Program.replay: 7,
    Program.destroy_graph: 0.5,
    Program.create_stream: 3,
    Program.destroy_stream: 1,
    Program.wait_for_device: 1,
    Program.check_taint: 5,
    Program.check_data: 3,
    Program.count_findings: 0.5,
    Program.misuse: 1.5,
    Program.last_error: 2,
    Program.fork: 0.1,
}
