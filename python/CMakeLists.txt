# The package needs no building. `gputaint run` puts this copy of it on Python's path, and so it
# serves every version of Python.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  gputaint/*.py gputaint/*.cpp gputaint/py.typed)
foreach(file ${files})
  configure_file(${file} ${PROJECT_BINARY_DIR}/lib/gputaint/python/${file} COPYONLY)
endforeach()
install(DIRECTORY gputaint DESTINATION lib/gputaint/python PATTERN __pycache__ EXCLUDE)
