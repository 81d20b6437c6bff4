add_library(gputaint_support STATIC Text.cpp)
