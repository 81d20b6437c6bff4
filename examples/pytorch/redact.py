"""A record is redacted on the GPU before it is logged, but the mask is off by one.

gputaint run --emulate python redact.py            # reports 4 secret bytes at .cpu()
gputaint run --emulate python redact.py --fixed    # is silent
"""

import sys
from pathlib import Path

import gputaint
import torch
from torch.utils import cpp_extension

gputaint.torch.install()
cpp_extension.load("mask", [str(Path(__file__).with_name("mask.cu"))], is_python_module=False)

record = torch.arange(16.0).cuda()
gputaint.mark(record[8:], "salaries")

public_fields = 8 if "--fixed" in sys.argv else 9
redacted = torch.ops.example.mask(record, (torch.arange(16) < public_fields).cuda())
print("log:", redacted.cpu().tolist())

# PyTorch keeps the memory of a tensor for the next one. gputaint erases it first.
del record
print("reused:", torch.empty(16, device="cuda").cpu().tolist())
