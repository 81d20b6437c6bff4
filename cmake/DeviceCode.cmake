# Builds the files of runtime/device, and embeds the results in libraries.

# The oldest architecture that CUDA 13 supports.
set(GPUTAINT_BASE_ARCH 75)
set(GPUTAINT_DEVICE_FLAGS --target=nvptx64-nvidia-cuda -march=sm_${GPUTAINT_BASE_ARCH}
  --cuda-feature=+ptx70 -std=c++20 -O2 -ffreestanding -nostdlibinc -nogpulib
  -fno-exceptions -Wno-unknown-cuda-version -I${PROJECT_SOURCE_DIR})
string(JOIN " " flags ${GPUTAINT_DEVICE_FLAGS})
file(WRITE ${PROJECT_BINARY_DIR}/device-flags.txt "${flags}\n") # For clang-tidy.

# gputaint_device_code(<output> <source> <flag>... [DEPENDS <target>...])
function(gputaint_device_code output source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" DEPENDS)
  set(source ${PROJECT_SOURCE_DIR}/runtime/device/${source})
  add_custom_command(OUTPUT ${output}
    COMMAND ${GPUTAINT_CLANG} ${GPUTAINT_DEVICE_FLAGS} ${GPUTAINT_WARNINGS}
      ${arg_UNPARSED_ARGUMENTS} -MD -MF ${output}.d -MT ${CMAKE_CURRENT_BINARY_DIR}/${output}
      ${source} -o ${output}
    DEPENDS ${source} ${arg_DEPENDS} DEPFILE ${output}.d
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# Defines <name>Begin and <name>End in <target>, around the contents of <file>.
function(gputaint_embed target name file)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${file})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
__asm__(".section .rodata\n.balign 16\n"
        ".globl ${name}Begin, ${name}End\n.hidden ${name}Begin, ${name}End\n"
        "${name}Begin: .incbin \"${file}\"\n${name}End:\n.previous");
]])
  target_sources(${target} PRIVATE ${source} ${file})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  # A compiler cache cannot see what the assembler includes.
  set_target_properties(${target} PROPERTIES C_COMPILER_LAUNCHER "")
endfunction()
