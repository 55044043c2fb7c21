cmake_minimum_required(VERSION 3.18)
project(pagerush LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

nanobind_add_module(_native NOMINSIZE csrc/module.cpp csrc/memory.cpp csrc/mixture.cpp csrc/pool.cpp csrc/targets.cpp)
target_link_libraries(_native PRIVATE Threads::Threads)

# Compiles the one kernel source for one instruction set. targets.cpp chooses among them at import.
function(add_kernels name)
  add_library(kernels_${name} OBJECT csrc/kernels/table.cpp)
  target_compile_definitions(kernels_${name} PRIVATE PAGERUSH_TARGET=${name} PAGERUSH_SIMD="../simd/${name}.h")
  target_compile_options(kernels_${name} PRIVATE ${ARGN})
  if(NOT MSVC)
    # A compiler that fuses multiply-adds as it likes could round a row differently in tiles of different heights.
    target_compile_options(kernels_${name} PRIVATE -ffp-contract=off -fno-math-errno -Wall -Wextra)
  endif()
  target_link_libraries(_native PRIVATE kernels_${name})
  string(TOUPPER ${name} upper)
  target_compile_definitions(_native PRIVATE PAGERUSH_HAS_${upper})
endfunction()

add_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  if(MSVC)
    add_kernels(avx2 /arch:AVX2)
  else()
    add_kernels(avx2 -mavx2 -mfma)
  endif()
endif()

install(TARGETS _native LIBRARY DESTINATION pagerush/backends/cpu)
