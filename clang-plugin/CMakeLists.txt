# Its references to clang are resolved by the clang that loads it.
add_library(GPUTaintClang MODULE Attributes.cpp Checks.cpp ManagedVariables.cpp Plugin.cpp SharedBarriers.cpp
  SpacedLaunches.cpp)
target_link_libraries(GPUTaintClang PRIVATE gputaint_llvm)
add_dependencies(GPUTaint GPUTaintClang)
install(TARGETS GPUTaintClang LIBRARY DESTINATION lib)
