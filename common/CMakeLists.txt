add_library(gputaint_common STATIC Text.cpp)
