# Helpers that need no LLVM, so that the host runtime can use them too.
add_library(gputaint_common STATIC Text.cpp)
