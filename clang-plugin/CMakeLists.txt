# The plugin's part for clang's front end. It is not linked with clang's libraries, because the clang
# that loads it has them already. It is apart from passes/ so that `opt`, which lacks them, can load
# the passes.
add_library(GPUTaintClang MODULE Attributes.cpp Checks.cpp ManagedVariables.cpp Plugin.cpp SharedBarriers.cpp
  SpacedLaunches.cpp)
target_link_libraries(GPUTaintClang PRIVATE gputaint_llvm)
add_dependencies(GPUTaint GPUTaintClang)
install(TARGETS GPUTaintClang LIBRARY DESTINATION lib)
