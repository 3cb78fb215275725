find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE mixinfer)
mixinfer_parse_once(_core
  <pybind11/pybind11.h> <pybind11/eigen.h> <pybind11/functional.h> <pybind11/stl.h>)
mixinfer_private_options(_core)
# Conversion is never the hot path, and this halves its build time.
target_compile_options(_core PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O1>)

# The stub is written from the built module, so it cannot drift.
add_custom_command(TARGET _core POST_BUILD
  COMMAND Python::Interpreter -m pybind11_stubgen _core --output-dir .
  WORKING_DIRECTORY $<TARGET_FILE_DIR:_core>)
install(TARGETS _core DESTINATION mixinfer COMPONENT python)
install(FILES $<TARGET_FILE_DIR:_core>/_core.pyi DESTINATION mixinfer COMPONENT python)
