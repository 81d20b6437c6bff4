# Functions that compile the files of runtime/device for a GPU, and embed the results in host
# libraries. Those files are freestanding C++ that clang compiles straight to the GPU's target, so
# CMake's own CUDA and HIP languages are not used.

# The oldest architecture that CUDA 13, and so gputaint, supports.
set(GPUTAINT_BASE_ARCH 75)

# The AMD architectures are read from their table, so that adding one needs no change here.
set(table ${PROJECT_SOURCE_DIR}/common/Architectures.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(STRINGS ${table} GPUTAINT_AMD_ARCHITECTURES REGEX "^ *{\"gfx")
list(TRANSFORM GPUTAINT_AMD_ARCHITECTURES REPLACE "^ *{\"([^\"]*).*" "\\1")

# The device runtime accesses the same taint in several widths. Without -fno-strict-aliasing, clang
# could reorder those accesses.
set(common -std=c++20 -O2 -ffreestanding -nostdlibinc -nogpulib -fno-exceptions -fno-vectorize
  -fno-strict-aliasing -I${PROJECT_SOURCE_DIR})
set(GPUTAINT_NVPTX_FLAGS --target=nvptx64-nvidia-cuda -march=sm_${GPUTAINT_BASE_ARCH}
  --cuda-feature=+ptx70 -Wno-unknown-cuda-version ${common})
# Clang's default is version 6 of the code object, which ROCm reads only from 6.3 on. The two flags
# for atomics tell clang that the taint map is in ordinary device memory, so that it emits atomic
# instructions and not compare-and-swap loops.
set(GPUTAINT_AMDGPU_FLAGS --target=amdgcn-amd-amdhsa -mcode-object-version=5
  -fno-atomic-fine-grained-memory -fno-atomic-remote-memory ${common})

# The device files are not in compile_commands.json, so scripts/lint gives clang-tidy these flags.
string(JOIN " " nvptx ${GPUTAINT_NVPTX_FLAGS})
string(JOIN " " amdgpu ${GPUTAINT_AMDGPU_FLAGS} -mcpu=gfx942)
file(WRITE ${PROJECT_BINARY_DIR}/device-flags.txt "${nvptx}\n${amdgpu}\n")

# gputaint_device_code(<output> <source> NVPTX|AMDGPU <flag>... [DEPENDS <target>...])
#
# Compiles runtime/device/<source>. The flags choose whether <output> is bitcode, assembly or an object.
function(gputaint_device_code output source target)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" DEPENDS)
  set(source ${PROJECT_SOURCE_DIR}/runtime/device/${source})
  add_custom_command(OUTPUT ${output}
    COMMAND ${GPUTAINT_CLANG} ${GPUTAINT_${target}_FLAGS} ${GPUTAINT_WARNINGS}
      ${arg_UNPARSED_ARGUMENTS} -MD -MF ${output}.d -MT ${CMAKE_CURRENT_BINARY_DIR}/${output}
      ${source} -o ${output}
    DEPENDS ${source} ${arg_DEPENDS} DEPFILE ${output}.d
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# gputaint_service_fatbinary(<output> <ptx>)
#
# Makes the fat binary of the runtime's own kernel, runtime/device/Service.cpp. It holds machine code
# for every supported NVIDIA chip, so that the GPU driver need not compile <ptx> at start-up.
# A cubin also runs on the later chips of its major version, so one for the oldest chip of each is
# enough. The fat binary holds the PTX too, for chips that are newer than the table or the toolkit.
#
# The function also makes <ptx>.fatbin, with the PTX alone, for a GPU driver that is older than
# the toolkit.
function(gputaint_service_fatbinary output ptx)
  set(tools ${GPUTAINT_CUDA_PATH}/bin)
  execute_process(COMMAND ${tools}/ptxas --help OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
  file(STRINGS ${PROJECT_SOURCE_DIR}/common/Architectures.h numbers REGEX "^ *{\"sm_")
  list(TRANSFORM numbers REPLACE "^ *{\"sm_([0-9]+).*" "\\1")
  list(SORT numbers COMPARE NATURAL)
  set(majors "")
  set(cubins "")
  set(images "")
  foreach(number IN LISTS numbers)
    math(EXPR major "${number} / 10")
    if(major IN_LIST majors OR NOT known MATCHES "'sm_${number}'")
      continue()
    endif()
    set(cubin ${output}.sm_${number}.cubin)
    add_custom_command(OUTPUT ${cubin}
      COMMAND ${tools}/ptxas --gpu-name sm_${number} ${ptx} --output-file ${cubin}
      DEPENDS ${ptx} VERBATIM)
    list(APPEND majors ${major})
    list(APPEND cubins ${cubin})
    list(APPEND images --image3=kind=elf,sm=${number},file=${cubin})
  endforeach()
  add_custom_command(OUTPUT ${output}
    COMMAND ${tools}/fatbinary -64 --create ${output} ${images}
      --image3=kind=ptx,sm=${GPUTAINT_BASE_ARCH},file=${ptx}
    DEPENDS ${ptx} ${cubins} VERBATIM)
  add_custom_command(OUTPUT ${ptx}.fatbin
    COMMAND ${tools}/fatbinary -64 --create ${ptx}.fatbin --compress=false
      --image3=kind=ptx,sm=${GPUTAINT_BASE_ARCH},file=${ptx}
    DEPENDS ${ptx} VERBATIM)
endfunction()

# Embeds the bytes of <file> in <target>, where they lie between the symbols <name>Begin and <name>End.
function(gputaint_embed target name file)
  cmake_path(GET file FILENAME source)
  cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${source}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
__asm__(".section .rodata\n.balign 4096\n"
        ".globl ${name}Begin, ${name}End\n.hidden ${name}Begin, ${name}End\n"
        "${name}Begin: .incbin \"${file}\"\n${name}End:\n.previous");
]])
  target_sources(${target} PRIVATE ${source} ${file})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file})
  # A compiler cache does not notice that a file of .incbin has changed, so it must not be used here.
  set_target_properties(${target} PROPERTIES C_COMPILER_LAUNCHER "")
endfunction()
