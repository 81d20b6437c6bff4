add_library(gputaint_common STATIC Process.cpp Text.cpp)
