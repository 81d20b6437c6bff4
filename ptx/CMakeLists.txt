add_library(gputaint_ptx STATIC Expander.cpp Images.cpp Matrix.cpp Parser.cpp)
target_link_libraries(gputaint_ptx PUBLIC gputaint_llvm)
