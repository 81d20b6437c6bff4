# Makes the static runtime from the objects of the shared one. It runs as a script, with these set:
#
#   objects   the runtime's objects and libraries
#   archive   the vendor's static library, if it has one
#   output    the path of the results, without their extensions
#   compiler, tools   clang, and the folder of LLVM's other tools
#
# A static program has one name space, so the runtime cannot hide the vendor's functions as the shared
# library does. Its own get the prefix `__wrap_`, and OUTPUT.options tells the linker to send the
# program's calls there. All its other symbols become local, so none can clash with the program's.

cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" printed "${printed}")
  set(lines "${printed}" PARENT_SCOPE)
endfunction()
set(symbols ${tools}/llvm-nm --defined-only --extern-only --just-symbol-name)
set(link ${compiler} -fuse-ld=lld -r -nostdlib -Wl,--force-group-allocation)

# With GCC, CMake lists each target's precompiled header among its objects.
list(FILTER objects EXCLUDE REGEX "\\.gch$")
run(${link} ${objects} -o ${output}.o)
run(${symbols} ${output}.o)
set(wrapped ${lines})
list(FILTER wrapped INCLUDE REGEX "^(cu|__cuda|hip|__hip|_Z2.hip|_[eE]xit$)")
set(kept ${lines})
list(FILTER kept INCLUDE REGEX "^__gputaint_")
set(renames)
set(options)
foreach(name IN LISTS wrapped)
  list(APPEND renames --redefine-sym=${name}=__wrap_${name})
  list(APPEND kept __wrap_${name})
  string(APPEND options "--wrap=${name}\n")
endforeach()
run(${tools}/llvm-objcopy ${renames} ${output}.o)
file(WRITE ${output}.options "${options}")

# The functions of a static library cannot be looked up by name when the program runs.
set(functions)
if(archive)
  run(${symbols} ${archive})
  # The program may be linked with another major version, which has functions that this one lacks.
  set(functions ${lines} ${wrapped})
  list(REMOVE_DUPLICATES functions)
  list(FILTER functions INCLUDE REGEX "^(__)?cuda[A-Za-z0-9_]*$")
endif()
set(table ".section .data.rel.ro\n.balign 8\n.globl GputaintLinkedFunctions\nGputaintLinkedFunctions:\n")
set(names ".section .rodata\n")
foreach(name IN LISTS functions)
  set(real ${name})
  if(name IN_LIST wrapped)
    set(real __real_${name})
  endif()
  string(APPEND table ".weak ${real}\n.quad .L${name}, ${real}\n")
  string(APPEND names ".L${name}: .asciz \"${name}\"\n")
endforeach()
file(WRITE ${output}.s "${table}.quad 0, 0\n${names}.section .note.GNU-stack,\"\",@progbits\n")
run(${link} ${output}.o ${output}.s -o ${output}.whole.o)

# A shared library that is linked with this gets a copy of its own, which nothing else may reach.
list(TRANSFORM kept REPLACE .+ "--set-symbol-visibility=\\0=hidden" OUTPUT_VARIABLE hidden)
list(TRANSFORM kept PREPEND --keep-global-symbol=)
run(${tools}/llvm-objcopy --strip-debug ${kept} ${hidden} ${output}.whole.o)
file(REMOVE ${output}.a)
run(${tools}/llvm-ar rcD ${output}.a ${output}.whole.o)
file(REMOVE ${output}.o ${output}.whole.o ${output}.s)
