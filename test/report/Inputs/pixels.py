"""Copies a page, and adds a script that prints the colours of its first picture's first column."""

import re
import sys

PROBE = """<script>
const picture = document.querySelector("canvas");
const column = picture.getContext("2d").getImageData(0, 0, 1, picture.height).data;
document.body.append(`pixels: ${column.filter((_, at) => at % 4 < 3).join(" ")}`);
</script>"""

print(re.sub("<meta http-equiv[^>]*>", "", sys.stdin.read()) + PROBE)
