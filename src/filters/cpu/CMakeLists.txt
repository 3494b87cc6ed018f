if(Kokkos_ENABLE_CUDA OR Kokkos_ENABLE_HIP OR Kokkos_ENABLE_SYCL)
  return()
endif()

target_sources(kith PRIVATE int8_filter.cpp)

# Each kernel is compiled for its own instruction set, and one is chosen at run time.
include(CheckCXXCompilerFlag)
function(kith_int8_kernel name)
  target_sources(kith PRIVATE ${name}.cpp)
  set_source_files_properties(${name}.cpp TARGET_DIRECTORY kith
                              PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;${ARGN}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  check_cxx_compiler_flag(-mamx-int8 KITH_COMPILER_HAS_AMX)
  if(KITH_COMPILER_HAS_AMX)
    kith_int8_kernel(amx -mavx512f -mamx-tile -mamx-int8)
    kith_int8_kernel(avx512_vnni -mavx512f -mavx512vnni)
    kith_int8_kernel(avx_vnni -mavx2 -mfma -mavxvnni)
    kith_int8_kernel(avx2 -mavx2 -mfma)
    target_compile_definitions(kith PRIVATE KITH_X86_KERNELS)
  else()
    message(WARNING "Kith's int8 filters need GCC 11 or Clang 12; this build has only the portable one.")
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  kith_int8_kernel(neon_dot -march=armv8.2-a+dotprod)
  target_compile_definitions(kith PRIVATE KITH_ARM_KERNELS)
endif()
