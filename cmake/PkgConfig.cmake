# A script that writes gputaint-<vendor>.pc, from what `gputaint flags` prints.

file(REAL_PATH ${prefix} prefix)
foreach(step compile link)
  execute_process(COMMAND ${prefix}/bin/gputaint flags --${step} -x${vendor}
    OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE " " "\\ " escaped "${prefix}")
  string(REPLACE "${escaped}" "\${prefix}" flags "${flags}")
  # pkg-config drops words that it has seen before, so each option is one word.
  string(REGEX REPLACE " -DGPUTAINT_BUILD=[0-9]+" "" flags "${flags}")
  string(REPLACE "-Xclang " "-Xclang=" flags "${flags}")
  string(REPLACE "-include " "--include=" flags "${flags}")
  string(REPLACE "-isystem " "-isystem" ${step} "${flags}")
endforeach()
set(text "prefix=\${pcfiledir}/../..
Name: gputaint-${vendor}
Description: Taint tracking and secret erasure for GPU code, with clang++ 22
Version: ${version}
Cflags: ${compile}
Libs: ${link}
")
file(WRITE ${prefix}/lib/pkgconfig/gputaint-${vendor}.pc "${text}")
if(vendor STREQUAL "cuda" OR NOT EXISTS ${prefix}/lib/pkgconfig/gputaint-cuda.pc)
  file(WRITE ${prefix}/lib/pkgconfig/gputaint.pc "${text}")
endif()
