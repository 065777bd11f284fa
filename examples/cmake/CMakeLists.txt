cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES NONE)

find_program(WAVESMITH wavesmith REQUIRED)

# add_code_object(NAME SOURCES a.s b.s [FLAGS -D TILE=16]) builds NAME.co.
function(add_code_object name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${name}.co")
  list(TRANSFORM arg_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${WAVESMITH}" as ${arg_SOURCES} ${arg_FLAGS} -o "${output}" -MF "${output}.d"
    DEPENDS ${arg_SOURCES}
    DEPFILE "${output}.d"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS "${output}")
endfunction()

add_code_object(copy SOURCES ../unrolled_copy.s FLAGS -D UNROLL=8)
