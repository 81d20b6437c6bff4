add_library(gputaint_support STATIC Process.cpp Text.cpp)
