# Writes gputaint-<vendor>.pc from what `gputaint flags` prints, so that the two cannot disagree.
# tools/CMakeLists.txt runs this script after it links `gputaint`, and defines the variables
# `prefix`, `vendor` and `version`.

file(REAL_PATH ${prefix} prefix)
foreach(step compile link)
  execute_process(COMMAND ${prefix}/bin/gputaint flags --${step} -x${vendor}
    OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE " " "\\ " escaped "${prefix}")
  string(REPLACE "${escaped}" "\${prefix}" flags "${flags}")
  # This macro is the plugin's modification time, which a file that is written once cannot follow.
  string(REGEX REPLACE " -DGPUTAINT_BUILD=[0-9]+" "" flags "${flags}")
  # The tree may be installed in /usr. Clang ignores -I/usr/include, whereas -isystem would break the
  # order of its system folders.
  string(REPLACE "-isystem \${prefix}/include" "-I\${prefix}/include" flags "${flags}")
  # pkg-config drops a word that it has seen before, so each option is joined to its value.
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
