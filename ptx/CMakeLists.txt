# The parser of inline PTX, which the passes and the emulator share.
add_library(gputaint_ptx STATIC Expander.cpp Images.cpp Matrix.cpp Parser.cpp)
target_link_libraries(gputaint_ptx PUBLIC gputaint_llvm)
