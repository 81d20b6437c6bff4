# gputaint_instrument(<target> [EMULATE] [RELOCATABLE] [MODE <mode>] [OPTIONS <--gputaint-...>...])
#
# Builds a target of the user's project with gputaint, by giving it the flags that `gputaint flags`
# prints. The call itself only records the options. _gputaint_apply() adds the flags when CMake has
# read the whole project, because the target's sources and properties may change until then.

include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

function(gputaint_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMULATE;RELOCATABLE" MODE OPTIONS)
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "gputaint_instrument: bad argument '${arg_UNPARSED_ARGUMENTS}${arg_KEYWORDS_MISSING_VALUES}'")
  endif()
  set(options --gputaint-mode=both ${arg_OPTIONS})
  if(arg_EMULATE)
    list(APPEND options --emulate)
  endif()
  if(arg_RELOCATABLE)
    list(APPEND options -fgpu-rdc)
  endif()
  if(arg_MODE)
    list(APPEND options --gputaint-mode=${arg_MODE})
  endif()
  list(TRANSFORM options REPLACE "^(--gputaint-ignorelist=)([^/].*)" "\\1${CMAKE_CURRENT_SOURCE_DIR}/\\2")
  # The options are checked now, so that an error names the line of the project that gave them.
  _gputaint_flags(unused --compile ${options})
  get_target_property(earlier ${target} GPUTAINT_OPTIONS)
  set_target_properties(${target} PROPERTIES GPUTAINT_OPTIONS "${options}")
  if(NOT earlier)
    cmake_language(EVAL CODE
      "cmake_language(DEFER DIRECTORY [[${CMAKE_SOURCE_DIR}]] CALL _gputaint_apply [[${target}]])")
  endif()
endfunction()

# Sets <result> to what `gputaint flags` prints for the remaining arguments.
function(_gputaint_flags result)
  execute_process(COMMAND "${GPUTaint_PREFIX}/bin/gputaint" flags ${ARGN}
    OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE
    ERROR_VARIABLE problem RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "gputaint_instrument: ${problem}")
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Sets <result> to the value that the variable <name> has in the folder that defines <target>.
function(_gputaint_variable result target name)
  get_target_property(folder ${target} BINARY_DIR)
  get_directory_property(value DIRECTORY "${folder}" DEFINITION ${name})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# Sets <result> to the language of the target's device code: CUDA, HIP, or empty if it has none.
function(_gputaint_language result target)
  set(${result} "" PARENT_SCOPE)
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" OUTPUT_VARIABLE path)
    set(language "")
    if(EXISTS "${path}")
      get_source_file_property(language "${path}" TARGET_DIRECTORY ${target} LANGUAGE)
    endif()
    if(language STREQUAL "HIP" OR source MATCHES "\\.hip>*$")
      set(${result} HIP PARENT_SCOPE)
    elseif(language STREQUAL "CUDA" OR source MATCHES "\\.cu>*$")
      set(${result} CUDA PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Stops with an error unless the compiler of <language> is the clang that can load the plugin.
function(_gputaint_require_clang target language)
  _gputaint_variable(id ${target} CMAKE_${language}_COMPILER_ID)
  _gputaint_variable(version ${target} CMAKE_${language}_COMPILER_VERSION)
  if(id AND (NOT id STREQUAL "Clang" OR NOT version MATCHES "^${GPUTaint_CLANG_MAJOR}\\."))
    message(FATAL_ERROR "gputaint_instrument(${target}) needs clang ${GPUTaint_CLANG_MAJOR} as the "
      "${language} compiler, not '${id} ${version}'. Set CMAKE_${language}_COMPILER, or for CUDA and "
      "HIP call find_package(GPUTaint) before enable_language().")
  endif()
endfunction()

# Sets <result> to those flags of a HIP target that decide the version of its code objects.
# `gputaint flags` must see them, or it would choose a version itself.
function(_gputaint_code_object_options result target)
  _gputaint_variable(type ${target} CMAKE_BUILD_TYPE)
  string(TOUPPER "${type}" type)
  _gputaint_variable(common ${target} CMAKE_HIP_FLAGS)
  _gputaint_variable(of_type ${target} CMAKE_HIP_FLAGS_${type})
  get_target_property(own ${target} COMPILE_OPTIONS)
  get_target_property(chips ${target} HIP_ARCHITECTURES)
  list(TRANSFORM chips PREPEND --offload-arch=)
  string(REGEX MATCHALL "-mcode-object-version=[0-9]+|--offload-arch=[-,0-9a-z]+-generic" found
    "${common} ${of_type} ${own} ${chips}")
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

# Adds the compile and link flags for the options that gputaint_instrument() recorded.
function(_gputaint_apply target)
  get_target_property(options ${target} GPUTAINT_OPTIONS)
  _gputaint_language(language ${target})
  _gputaint_variable(has_cuda ${target} CMAKE_CUDA_COMPILER_LOADED)
  if(language STREQUAL "CUDA" OR (NOT language AND has_cuda))
    set(language CUDA)
    _gputaint_variable(root ${target} CMAKE_CUDA_COMPILER_LIBRARY_ROOT)
    list(APPEND options -xcuda "--cuda-path=${root}")
  else()
    set(language HIP)
    _gputaint_variable(root ${target} CMAKE_HIP_COMPILER_ROCM_ROOT)
    _gputaint_code_object_options(chosen ${target})
    list(APPEND options -xhip "--rocm-path=${root}" ${chosen})
  endif()
  _gputaint_require_clang(${target} ${language})

  # CMake's own device link fails with clang and CUDA 13, so clang does it in the final link.
  get_target_property(separable ${target} CUDA_SEPARABLE_COMPILATION)
  get_target_property(own_flags ${target} COMPILE_OPTIONS)
  if(separable OR (language STREQUAL "HIP" AND own_flags MATCHES "-fgpu-rdc") OR "-fgpu-rdc" IN_LIST options)
    _gputaint_require_clang(${target} CXX)
    list(APPEND options -fgpu-rdc)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:-fgpu-rdc>")
    target_link_options(${target} PUBLIC -fgpu-rdc)
  endif()
  _gputaint_flags(compile --compile ${options})
  _gputaint_flags(link --link ${options})
  string(REPLACE " -no-hip-rt" " $<$<LINK_LANGUAGE:HIP>:-no-hip-rt>" link "${link}")
  # CMake always links libamdhip64, which can load another LLVM beside the emulator's.
  if(language STREQUAL "HIP" AND "--emulate" IN_LIST options)
    string(APPEND link " -Wl,--as-needed")
  endif()

  # Reports need line tables, but that flag would replace the full debug information of a Debug build.
  if(compile MATCHES " -gline-tables-only")
    string(REPLACE " -gline-tables-only" "" compile "${compile}")
    target_compile_options(${target} PRIVATE
      "$<$<AND:$<COMPILE_LANGUAGE:${language}>,$<NOT:$<CONFIG:Debug,RelWithDebInfo>>>:-gline-tables-only>")
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:SHELL:${compile}>")
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${GPUTaint_PREFIX}/include>")
  target_link_options(${target} PUBLIC "SHELL:${link}")
  # CMake's default, the static libcudart, would bypass the runtime.
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY None
    CUDA_SEPARABLE_COMPILATION OFF CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${GPUTaint_PREFIX}/lib/libGPUTaint.so")
endfunction()

# Instruments each target with device code in <folder> and below, for toolchain.cmake. A target for
# which the project called gputaint_instrument() itself keeps its own options.
function(_gputaint_instrument_all folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(own ${target} GPUTAINT_OPTIONS)
    if(own OR type MATCHES "UTILITY|INTERFACE")
      continue()
    endif()
    _gputaint_language(language ${target})
    if(language)
      gputaint_instrument(${target} ${ARGN})
      get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
      set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER
        "${GPUTaint_PREFIX}/bin/gputaint" --as-launcher ${launcher})
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    _gputaint_instrument_all("${inner}" ${ARGN})
  endforeach()
endfunction()
