"""A softmax over a batch of requests, whose mask lets one request see a score of the next.

    gputaint run --emulate python batched_softmax.py            # reports the leak
    gputaint run --emulate python batched_softmax.py --fixed    # reports nothing

The result is only slightly wrong, so a test with a tolerance would pass.
"""

import sys

import gputaint
import gputaint.triton
import numpy as np
import triton
import triton.language as tl
from device_array import DeviceArray

REQUESTS, COLUMNS = 4, 1000


@triton.jit  # type: ignore[untyped-decorator]
def softmax(
    scores: tl.tensor, out: tl.tensor, columns: int, FIXED: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    column = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * columns + column
    is_read = column < columns if FIXED else column <= columns
    row = tl.load(scores + offsets, mask=is_read, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + offsets, powers / tl.sum(powers), mask=column < columns)


def main() -> None:
    gputaint.triton.install()
    # A spare row keeps the last request's stray read inside the allocation.
    values = np.random.default_rng(1).random((REQUESTS + 1, COLUMNS), np.float32)
    scores = DeviceArray.from_numpy(values)
    out = DeviceArray.empty((REQUESTS, COLUMNS), np.float32)

    # Request 2 is private, and request 1 belongs to someone else.
    gputaint.mark(scores[2], "request 2")
    gputaint.forbid(out[1])
    softmax[(REQUESTS,)](scores, out, COLUMNS, FIXED="--fixed" in sys.argv, BLOCK=1024)

    for request in range(REQUESTS):
        print(f"result {request} has {gputaint.count(out[request])} secret bytes")
    print(f"result 0 sums to {out[0].numpy().sum():.2f}")


if __name__ == "__main__":
    main()
